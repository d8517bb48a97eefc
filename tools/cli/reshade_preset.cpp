#include <algorithm>
#include <map>

#include "common/spelling.hpp"
#include "common/strict_json.hpp"
#include "layer/config/keys.hpp"
#include "tools/cli/reshade_effects.hpp"
#include "tools/cli/translation.hpp"

namespace cupost::cli {
namespace {

constexpr size_t kMostTechniques = 1024;

/// By section and key, both in lower case. The first section has no name.
using Values = std::map<std::pair<std::string, std::string>, Json>;

/// Nothing if it has vkBasalt's list of effects: people paste presets into such files.
std::optional<Values> read_values(std::string_view text) {
  Values values;
  std::string section;
  uint32_t number = 0;
  for (const std::string& whole : split(text, '\n')) {
    ++number;
    std::string bare = whole.substr(0, std::min(whole.find(';'), whole.find(" #")));
    std::erase(bare, '"');
    const std::string_view line = trimmed(bare);
    if (line.starts_with('[')) section = lowered(abridged(trimmed(line.substr(1, line.find(']') - 1))));
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) continue;
    const std::string_view key = trimmed(line.substr(0, equals));
    if (key == "effects" && section.empty() && !lowered(line).ends_with(".fx")) return std::nullopt;
    Json& value = values[{section, lowered(key)}];
    value = {Json::Kind::word, std::string(trimmed(line.substr(equals + 1)))};
    value.line = number;
  }
  return values;
}

std::vector<std::string> list_in(const Json& value) {
  std::vector<std::string> names;
  for (const std::string& part : split(value.text, ',')) {
    if (!trimmed(part).empty()) names.emplace_back(trimmed(part));
  }
  return names;
}

/// Techniques says which run, and TechniqueSorting in what order.
void sort_by(const Json& sorting, std::vector<std::string>& techniques) {
  std::map<std::string, size_t> ranks;
  for (const std::string& name : list_in(sorting)) ranks.try_emplace(lowered(name), ranks.size());
  std::ranges::stable_sort(techniques, {}, [&](const std::string& name) {
    const auto found = ranks.find(lowered(name));
    return found != ranks.end() ? found->second : ranks.size();
  });
}

}  // namespace

std::optional<Translation> translate_reshade_preset(std::string_view text, const std::string& path) {
  const std::optional<Values> values = read_values(text);
  if (!values) return std::nullopt;
  LoadedConfig report;
  const Document document{path, "", report};
  const auto find = [&](const std::string& section, const std::string& key) {
    const auto found = values->find({section, lowered(key)});
    return found != values->end() ? std::optional(Field(found->second, document, key)) : std::nullopt;
  };
  const std::optional<Field> list = find("", "Techniques");
  if (!list) return std::nullopt;
  std::vector<std::string> techniques = list_in(list->json());
  if (techniques.size() > kMostTechniques)
    fail("{}: has more than the limit of {}", list->place(), kMostTechniques);
  if (const std::optional<Field> sorting = find("", "TechniqueSorting")) sort_by(sorting->json(), techniques);

  Translation result;
  Json filters = Json::array();
  for (const std::string& technique : techniques) {
    // Technique@File.fx, or in older presets the technique alone.
    const std::string name = technique.substr(0, technique.find('@'));
    const std::string file = lowered(name == technique ? name + ".fx" : technique.substr(name.size() + 1));
    try {
      if (file != lowered(name) + ".fx") fail("no filter gives its picture");
      filters.children.push_back(built_in_for(name, [&](const std::string& key) { return find(file, key); }));
    } catch (const Error& error) {
      result.warnings.push_back(
          formatted("{}: {} is left out: {}", list->place(), abridged(technique), error.what()));
      ++result.effects_left_out;
    }
  }
  if (filters.children.size() > kMostFilters)
    fail("{}: has more than the limit of {} effects", list->place(), kMostFilters);
  result.config = Json::object({{"version", static_cast<double>(kConfigVersion)},
                                {"route", to_string(RouteName::fastest)},
                                {"filters", filters}});
  return result;
}

Translation translate(std::string_view bytes, const std::string& path) {
  const std::string text = plain_text(bytes, path);
  if (std::optional<Translation> preset = translate_reshade_preset(text, path)) return *std::move(preset);
  return translate_vkbasalt(text, path);
}

}  // namespace cupost::cli
