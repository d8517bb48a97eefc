#include "tools/cli/vkbasalt.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "layer/config/field.hpp"
#include "layer/config/key_combination.hpp"
#include "layer/config/keys.hpp"
#include "layer/config/locations.hpp"
#include "layer/config/spelling.hpp"
#include "layer/config/strict_json.hpp"
#include "tools/cli/declarations.hpp"

namespace cupost::cli {
namespace {

struct Effect {
  const char* name;
  /// Empty for an effect that our filter of the same name reproduces.
  const char* caveat;
};

constexpr std::array kEffects = {
    Effect{"cas", ""},
    Effect{"fxaa", ""},
    Effect{"lut", ""},
    Effect{"deband", "works differently here, and starts from its own defaults"},
    Effect{"dls", "has no equivalent and is left out; the nearest filters are cas and unsharp"},
    Effect{"smaa", "has no equivalent and is left out; the nearest filter is fxaa"},
};

struct Setting {
  const char* key;
  const char* effect;
  /// Null where ours has none that means the same.
  const char* parameter = nullptr;
  /// vkBasalt's, which holds for a file that is silent.
  const char* preset = nullptr;
};

constexpr std::array kSettings = {
    Setting{"casSharpness", "cas", "sharpness", "0.4"},
    Setting{"fxaaQualitySubpix", "fxaa", "subpixel", "0.75"},
    Setting{"fxaaQualityEdgeThreshold", "fxaa", "edge_threshold", "0.125"},
    Setting{"fxaaQualityEdgeThresholdMin", "fxaa", "edge_threshold_min", "0.0312"},
    Setting{"lutFile", "lut", "file"},
    Setting{"debandAvgdiff", "deband"},
    Setting{"debandMaxdiff", "deband"},
    Setting{"debandMiddiff", "deband"},
    Setting{"debandRange", "deband"},
    Setting{"debandIterations", "deband"},
    Setting{"dlsSharpness", "dls"},
    Setting{"dlsDenoise", "dls"},
    Setting{"smaaEdgeDetection", "smaa"},
    Setting{"smaaThreshold", "smaa"},
    Setting{"smaaMaxSearchSteps", "smaa"},
    Setting{"smaaMaxSearchStepsDiag", "smaa"},
    Setting{"smaaCornerRounding", "smaa"},
};

constexpr size_t kMostKeys = 1024;

/// Without its comment, its quotes, and the spaces around it.
std::string value_of(std::string_view text) {
  bool quoted = false;
  std::string value;
  for (const char letter : text) {
    if (letter == '#' && !quoted) break;
    if (letter == '"') quoted = !quoted;
    if (letter != '"') value += letter;
  }
  return std::string(trimmed(value));
}

class Translator {
 public:
  explicit Translator(const std::string& path)
      : document_{path, folder_of(absolute_path(path, starting_folder())), report_} {}

  Translation translate(std::string_view bytes) {
    read_lines(plain_text(bytes, document_.name));
    Json config = Json::object({{"version", static_cast<double>(kConfigVersion)}, {"filters", filters()}});
    if (const auto enabled = take("enableOnLaunch", "true").value(keys::enabled())) {
      config.add("enabled", std::get<bool>(*enabled));
    }
    const Field key = take("toggleKey", "Home");
    try {
      parse_key_combination(key.json().text);
      config.add("toggle_key", key.json().text);
    } catch (const Error& error) {
      warn(key, formatted("is left out: {}", error.what()));
    }
    for (const auto& [name, entry] : entries_) {
      if (!entry.taken) explain_leftover(Field(entry.value, document_, abridged(name)), name);
    }
    return {std::move(config), std::move(report_.warnings), std::move(report_.errors)};
  }

 private:
  struct Entry {
    Json value;
    bool taken = false;
  };

  void read_lines(std::string_view text) {
    for (uint32_t number = 1; !text.empty(); ++number) {
      const std::string_view line = trimmed(text.substr(0, text.find('\n')));
      text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
      if (line.empty() || line.starts_with('#')) continue;
      const size_t equals = line.find('=');
      if (equals == std::string_view::npos || equals == 0) {
        note_error(report_, formatted("{}:{}: expected key = value, not \"{}\"", document_.name, number,
                                      abridged(line)));
        continue;
      }
      // As in vkBasalt, the last of two lines wins.
      Json& value = entries_[std::string(trimmed(line.substr(0, equals)))].value;
      value = {Json::Kind::word, value_of(line.substr(equals + 1))};
      value.line = number;
      if (entries_.size() > kMostKeys) {
        fail("{}: has more than the limit of {} keys", document_.name, kMostKeys);
      }
    }
    if (entries_.empty() && report_.errors.empty()) fail("{}: is empty", document_.name);
  }

  Field take(const std::string& key, const char* preset) {
    Entry& entry = entries_.try_emplace(key, Entry{{Json::Kind::word, preset}}).first->second;
    entry.taken = true;
    return {entry.value, document_, key};
  }

  void warn(const Field& field, const std::string& text) {
    report_.warnings.push_back(field.place() + ": " + text);
  }

  Json filters() {
    const Field effects = take("effects", "cas");
    Json list = Json::array();
    if (static_cast<size_t>(std::ranges::count(effects.json().text, ':')) >= kMostFilters) {
      effects.error("has more than the limit of {} effects", kMostFilters);
      return list;
    }
    for (const std::string& part : split(effects.json().text, ':')) {
      const std::string name(trimmed(part));
      if (name.empty()) continue;
      const auto* effect = std::ranges::find(kEffects, lowered(name), &Effect::name);
      if (effect == kEffects.end()) {
        warn(effects, unknown_effect(name));
        continue;
      }
      if (*effect->caveat != '\0') warn(effects, formatted("{} {}", effect->name, effect->caveat));
      if (const FilterType* type = find_filter_type(effect->name)) list.children.push_back(filter(*type));
    }
    return list;
  }

  std::string unknown_effect(const std::string& name) {
    if (entries_.contains(name)) {
      entries_[name].taken = true;
      return formatted("{} is a ReShade shader, which has no equivalent and is left out", abridged(name));
    }
    std::vector<std::string> names;
    for (const Effect& effect : kEffects) names.emplace_back(effect.name);
    return formatted("{} is unknown, has no equivalent and is left out; {}", abridged(name),
                     suggestion(name, names));
  }

  Json filter(const FilterType& type) {
    Json result = Json::object({{"type", type.name}});
    for (const Setting& setting : kSettings) {
      if (setting.effect != type.name) continue;
      const auto parameter = std::ranges::find(
          type.parameters, setting.parameter != nullptr ? setting.parameter : "", &Parameter::name);
      if (parameter != type.parameters.end()) {
        const auto value =
            take(setting.key, setting.preset != nullptr ? setting.preset : "").value(*parameter);
        if (value) result.add(parameter->name, json_of(*parameter, *value));
      } else if (entries_.contains(setting.key)) {
        warn(take(setting.key, ""), "has no equivalent");
      }
    }
    if (type.name == "lut") result.add("interpolation", "trilinear");  // what vkBasalt's sampler does
    return result;
  }

  void explain_leftover(const Field& field, const std::string& key) {
    std::vector<std::string> known = {"effects", "toggleKey", "enableOnLaunch"};
    for (const Setting& setting : kSettings) known.emplace_back(setting.key);
    if (std::ranges::count(known, key) > 0) return;  // of an effect that is not in use
    if (key == "depthCapture") {
      if (lowered(field.json().text) != "off") warn(field, "has no equivalent: filters do not see depth");
    } else if (key.starts_with("reshade") || lowered(field.json().text).ends_with(".fx")) {
      warn(field, "has no equivalent: ReShade shaders do not run here");
    } else {
      warn(field, "has no equivalent; if it is not a ReShade shader's setting, " + suggestion(key, known));
    }
  }

  LoadedConfig report_;
  Document document_;
  std::map<std::string, Entry> entries_;
};

}  // namespace

Translation translate_vkbasalt(std::string_view bytes, const std::string& path) {
  return Translator(path).translate(bytes);
}

}  // namespace cupost::cli
