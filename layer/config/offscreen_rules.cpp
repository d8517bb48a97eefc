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

std::vector<std::string> match_keys() {
  std::vector<std::string> known = names_of(keys::image_match());
  known.insert(known.end(), {"format", "usage"});
  return known;
}

ImageMatch read_match(const Field& field) {
  ImageMatch match;
  match.width = whole_number(field.member_value(keys::width()));
  match.height = whole_number(field.member_value(keys::height()));
  match.index = whole_number(field.member_value(keys::index()));
  if (const auto format = field.member("format")) match.format = read_format(*format);
  if (const auto usage = field.member("usage")) match.usage = read_usage(*usage);
  if (const auto name = field.member("name")) match.name = name->text();
  match.every = whole_number(field.member_value(keys::every()));
  match.alternate = whole_number(field.member_value(keys::alternate())).value_or(1);
  match.readback = whole_number(field.member_value(keys::readback()));
  match.readbacks = whole_number(field.member_value(keys::readbacks())).value_or(1);
  if (match.every && uint64_t{match.index.value_or(0)} + match.alternate > *match.every) {
    field.error("index {} is outside a group of {} images, which counts from 0",
                uint64_t{match.index.value_or(0)} + match.alternate - 1, *match.every);
  }
  if (match.readback && (*match.readback >= match.readbacks || !field.member("readbacks"))) {
    field.error(R"("readback": {} counts from 0 and needs a larger "readbacks", the number in each step)",
                *match.readback);
  }
  return match;
}

std::optional<double> number_at(const Field& field, const Parameter& key) {
  const std::optional<Value> value = field.member_value(key);
  return value ? std::optional(std::get<double>(*value)) : std::nullopt;
}

void read_distances(const Field& field, PlaneRule& depth) {
  const std::optional<double> near = number_at(field, keys::near()), far = number_at(field, keys::far());
  const std::optional<double> scale = number_at(field, keys::scale());
  if (const auto reversed = field.member_value(keys::reversed()))
    depth.is_reversed = std::get<bool>(*reversed);
  if (scale && (near || far))
    return field.error(R"(takes "near" and "far" for a z-buffer or "scale", not both)");
  if (scale == 0) return field.error(R"("scale" must not be 0)");
  if (far && !field.member("near")) return field.error(R"(needs "near" beside "far")");
  if (near && far && *near >= *far) {
    return field.error(R"("near" must be less than "far"; where 1 is near, add "reversed": true)");
  }
  if (scale) depth.metres = {.scale = static_cast<float>(*scale)};
  if (!near) return;
  const double inverse_far = far ? 1 / *far : 0;
  depth.metres = {1, static_cast<float>(inverse_far), static_cast<float>(1 / *near - inverse_far),
                  depth.is_reversed.value_or(false)};
}

PlaneRule read_plane(const Field& field, size_t kind) {
  PlaneRule plane;
  if (kind == kDepth && field.json().kind == Json::Kind::string) {
    field.value(Parameter::choice("depth", {"auto"}, ""));
    return plane;
  }
  if (!field.is_object()) return plane;
  std::vector<std::string> known = match_keys();
  const bool has_match =
      std::ranges::any_of(known, [&](const std::string& key) { return field.member(key).has_value(); });
  for (const Parameter& key : keys::plane(kind)) known.push_back(key.name);
  field.allow_keys(known);
  if (has_match) plane.match = read_match(field);
  if (!has_match && kind == kLabels)
    field.error(R"(needs the keys of a match, such as {{"format": "R32_UINT"}})");
  plane.channel = whole_number(field.member_value(keys::channel()));
  plane.fill = number_at(field, keys::fill());
  if (kind == kDepth) read_distances(field, plane);
  return plane;
}

void read_images(const Field& field, OffscreenRule& rule) {
  const std::optional<Field> match = field.member("match");
  if (!match) field.error("needs \"match\"; `cupost run --list-images -- APP` suggests some");
  if (match && match->is_object()) {
    match->allow_keys(match_keys());
    rule.match = read_match(*match);
    if (rule.match.readbacks > 1 && rule.when != When::readback)
      match->error(R"("readbacks" needs "when": "readback")");
  }
  for (size_t kind = 0; kind < rule.planes.size(); ++kind) {
    if (const auto plane = field.member(kPlaneNames.at(kind))) rule.planes[kind] = read_plane(*plane, kind);
  }
  rule.is_upside_down = std::get<bool>(field.member_value(keys::flip()).value_or(false));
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

std::optional<PlaneRule> read_window_depth(const Field& field) {
  PlaneRule depth;
  if (field.json().kind == Json::Kind::string)
    return field.value(keys::auto_or_off()) == Value("off") ? std::nullopt : std::optional(depth);
  if (!field.is_object()) return std::nullopt;
  std::vector<std::string> known = names_of(keys::window_depth());
  known.insert(known.end(), {"format", "usage"});
  field.allow_keys(known);
  if (const ImageMatch match = read_match(field); match != ImageMatch()) depth.match = match;
  if (depth.match && depth.match->format &&
      (depth.match->format < VK_FORMAT_D16_UNORM || depth.match->format > VK_FORMAT_D32_SFLOAT_S8_UINT))
    field.member("format")->error("a window's depth is a z-buffer, such as D32_SFLOAT");
  if (const auto flip = field.member_value(keys::flip())) depth.is_upside_down = std::get<bool>(*flip);
  read_distances(field, depth);
  return depth;
}

std::vector<OffscreenRule> read_offscreen_rules(const Field& list, ChainReader& chains,
                                                ChainReader::Depth depth) {
  std::vector<OffscreenRule> rules;
  for (const Field& field : list.elements(kMostRules, "rules")) {
    if (!field.is_object()) continue;
    field.allow_keys(
        {"name", "match", "when", "color_space", "depth", "labels", "flip", "filters", "description"});
    field.member_value(keys::description());
    OffscreenRule& rule = rules.emplace_back();
    if (const auto name = field.member("name")) rule.name = read_name(*name, rules);
    if (const auto when = field.member_value(keys::when())) rule.when = chosen<When>(keys::when(), *when);
    read_images(field, rule);
    if (const auto space = field.member_value(keys::color_space())) {
      rule.color_space = chosen<ColorSpace>(keys::color_space(), *space);
    }
    if (const auto filters = field.member("filters")) rule.filters = chains.read(*filters, depth);
    if (!rule.planes[kDepth] && needs_depth(rule.filters)) rule.planes[kDepth] = PlaneRule();
  }
  return rules;
}

}  // namespace cupost
