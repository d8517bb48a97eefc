#include "layer/config/offscreen_rules.hpp"

#include <algorithm>

#include "common/spelling.hpp"
#include "layer/config/keys.hpp"
#include "layer/config/parameter_path.hpp"
#include "layer/config/vulkan_names.hpp"

namespace cupost {
namespace {

std::optional<uint32_t> whole_number(const std::optional<Value>& value) {
  return value ? std::optional(static_cast<uint32_t>(std::get<double>(*value))) : std::nullopt;
}

std::optional<VkFormat> read_format(const Field& field) {
  if (field.json().kind == Json::Kind::number) {
    const auto number = whole_number(field.value(Parameter::integer("format", 0, 1, VK_FORMAT_MAX_ENUM, "")));
    return number ? std::optional(static_cast<VkFormat>(*number)) : std::nullopt;
  }
  const std::optional<std::string> name = field.text();
  if (!name) return std::nullopt;
  const std::optional<VkFormat> format = find_format(trimmed(*name));
  if (!format) field.error("unknown format \"{}\"; {}", abridged(*name), suggestion(*name, format_names()));
  return format;
}

VkImageUsageFlags read_usage(const Field& field) {
  VkImageUsageFlags all = 0;
  for (const Field& element : field.one_or_more()) {
    const std::optional<std::string> name = element.text();
    if (!name) continue;
    const std::optional<VkImageUsageFlags> usage = find_usage(trimmed(*name));
    if (!usage) element.error("unknown usage \"{}\"; {}", abridged(*name), suggestion(*name, usage_names()));
    all |= usage.value_or(0);
  }
  return all;
}

ImageMatch read_match(const Field& field) {
  ImageMatch match;
  if (!field.is_object()) return match;
  field.allow_keys({"width", "height", "format", "usage", "index", "name"});
  match.width = whole_number(field.member_value(keys::width()));
  match.height = whole_number(field.member_value(keys::height()));
  match.index = whole_number(field.member_value(keys::index()));
  if (const auto format = field.member("format")) match.format = read_format(*format);
  if (const auto usage = field.member("usage")) match.usage = read_usage(*usage);
  if (const auto name = field.member("name")) match.name = name->text();
  return match;
}

std::string read_name(const Field& field, const std::vector<OffscreenRule>& earlier) {
  std::string name = read_path_name(field).value_or("");
  if (name.empty()) return "";
  if (std::ranges::all_of(name, is_digit)) {
    field.error("\"{}\" would be taken for a rule's number; put a letter in it", name);
  }
  for (size_t rule = 0; rule < earlier.size(); ++rule) {
    if (lowered(earlier[rule].name) == lowered(name))
      field.error("\"{}\" is the name of rule {} already", name, rule);
  }
  return name;
}

}  // namespace

std::vector<OffscreenRule> read_offscreen_rules(const Field& list, ChainReader& chains,
                                                ChainReader::Depth depth) {
  std::vector<OffscreenRule> rules;
  for (const Field& field : list.elements(kMostRules, "rules")) {
    if (!field.is_object()) continue;
    field.allow_keys({"name", "match", "when", "color_space", "filters", "description"});
    field.member_value(keys::description());
    OffscreenRule& rule = rules.emplace_back();
    if (const auto name = field.member("name")) rule.name = read_name(*name, rules);
    if (const auto match = field.member("match")) {
      rule.match = read_match(*match);
    } else {
      field.error("needs \"match\"; `cupost run --list-images -- APP` suggests some");
    }
    if (const auto when = field.member_value(keys::when())) rule.when = chosen<When>(keys::when(), *when);
    if (const auto space = field.member_value(keys::color_space())) {
      rule.color_space = chosen<ColorSpace>(keys::color_space(), *space);
    }
    if (const auto filters = field.member("filters")) rule.filters = chains.read(*filters, depth);
  }
  return rules;
}

}  // namespace cupost
