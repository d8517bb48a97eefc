#include "layer/config/hud_reader.hpp"

#include <algorithm>

#include "common/image/image_file.hpp"
#include "layer/config/keys.hpp"

namespace cupost {
namespace {

/// Throws Error.
std::shared_ptr<const Hud::Mask> read_mask(const std::string& path) {
  const Image image = read_png(path);
  auto mask = std::make_shared<Hud::Mask>();
  mask->size = {image.width, image.height};
  mask->levels.resize(size_t{image.width} * image.height);
  const size_t channel = image.pixel_bytes() / 4;
  for (size_t pixel = 0; pixel < mask->levels.size(); ++pixel) {
    // Each channel's high byte.
    const uint8_t* const first = &image.bytes[pixel * image.pixel_bytes() + channel - 1];
    mask->levels[pixel] = std::max({first[0], first[channel], first[2 * channel]}) * first[3 * channel] / 255;
  }
  mask->name = path;
  mask->bytes = std::as_bytes(std::span(mask->levels));
  return mask;
}

std::array<float, 4> read_region(const Field& field) {
  std::array<float, 4> region{};
  if (field.json().kind != Json::Kind::array || field.json().children.size() != region.size()) {
    field.error("a region is a list of four, as in \"regions\": [[x, y, width, height]]");
    return region;
  }
  const std::vector<Field> numbers = field.elements(region.size(), "numbers");
  for (size_t i = 0; i < region.size(); ++i) {
    if (numbers[i].json().kind == Json::Kind::number && numbers[i].json().number() > 1) {
      numbers[i].error("a region is in shares of the frame, from 0 to 1, and not in pixels");
    } else if (const auto value = numbers[i].value(Parameter::number("region", 0, 0, 1, ""))) {
      region.at(i) = static_cast<float>(std::get<double>(*value));
    }
  }
  return region;
}

}  // namespace

std::optional<Hud> read_hud(const Field& field, bool opens_files) {
  if (field.json().kind == Json::Kind::string)
    return field.value(keys::auto_or_off()) == Value("auto") ? std::optional(Hud{.has_scene = true})
                                                             : std::nullopt;
  if (!field.is_object()) return std::nullopt;
  field.allow_keys({"regions", "mask"});
  if (field.json().children.empty()) field.error(R"(needs "regions" or "mask", or is "auto")");
  Hud hud;
  if (const auto regions = field.member("regions")) {
    for (const Field& region : regions->elements(Hud::kMostRegions, "regions"))
      hud.regions.push_back(read_region(region));
  }
  const std::optional<Value> mask = field.member_value(keys::mask());
  if (!mask || !opens_files) return hud;
  const auto& path = std::get<std::string>(*mask);
  note_file(field.report(), path);
  try {
    hud.mask = read_mask(path);
    if (std::ranges::max(hud.mask->levels) == 0)
      field.report().warnings.push_back(
          formatted("{}: the mask keeps nothing; it has to be white where the HUD is", path));
  } catch (const Error& error) {
    field.member("mask")->error("{}", error.what());
  }
  return hud;
}

}  // namespace cupost
