#include "layer/offscreen/suggested_rules.hpp"

#include "layer/vulkan/formats.hpp"

namespace cupost::offscreen {
namespace {

using Images = std::span<const ListedImage>;

constexpr size_t kMostRules = 8;

ImageMatch shape_of(const ListedImage& image) {
  return {.width = image.facts.width, .height = image.facts.height, .format = image.facts.format};
}

bool has_floats(const ListedImage& image) {
  return usual_color_space(pixel_format_of(image.facts.format).value()) == ColorSpace::scrgb;
}

/// How many images of this shape each camera has, if those of its size are made and read back in a pattern
/// that repeats. The other formats count, or a camera's picture and positions could pass for two cameras.
std::optional<uint32_t> period_of(const ListedImage& image, Images images) {
  std::vector<std::pair<VkFormat, bool>> kinds;
  for (const ListedImage& other : images) {
    if (other.facts.width == image.facts.width && other.facts.height == image.facts.height)
      kinds.emplace_back(other.facts.format, other.times_read_back != 0);
  }
  for (ptrdiff_t length = 2; 2 * length <= std::ssize(kinds); ++length) {
    if (kinds.size() % length != 0 || !std::equal(kinds.begin() + length, kinds.end(), kinds.begin()))
      continue;
    const auto count = [&](bool is_read) {
      return std::count(kinds.begin(), kinds.begin() + length, std::pair(image.facts.format, is_read));
    };
    return count(false) != 0 ? std::optional<uint32_t>(count(false) + count(true)) : std::nullopt;
  }
  return std::nullopt;
}

/// A name outlasts changes to the application, which an index need not. Without a name, a `readback` rule
/// takes all of a shape, since many applications cycle through several; but not of floats, which may as well
/// be depth.
ImageMatch match_for(const ListedImage& image, Images images, When when) {
  ImageMatch match = shape_of(image);
  if (!image.name.empty()) match.name = literal_glob(image.name);
  const bool takes_all = when == When::readback && image.facts.has_color() && !has_floats(image);
  const auto is_confused = [&](const ListedImage& other) {
    return &other != &image && other.times_written != 0 &&
           differences(match, other.facts, other.name).empty() &&
           (match.name && when == When::readback ? other.name != image.name : !takes_all);
  };
  if (std::ranges::none_of(images, is_confused)) return match;
  match.name.reset();
  match.every = period_of(image, images);
  match.index = image.index % match.every.value_or(UINT32_MAX);
  return match;
}

std::vector<const ListedImage*> choose(Images images, When when) {
  std::vector<const ListedImage*> chosen;
  for (const ListedImage& image : images) {
    const bool is_likely =
        when == When::readback ? image.times_read_back != 0 : image.is_drawn() && image.facts.width > 1;
    if (is_likely && image.facts.obstacle().empty() && image.facts.has_color()) chosen.push_back(&image);
  }
  std::ranges::stable_sort(chosen, std::greater(), [](const ListedImage* image) {
    return std::pair(image->times_shown, uint64_t{image->facts.width} * image->facts.height);
  });
  return chosen;
}

/// Of the picture's proportions: what is read back, or else drawn.
template <class Test>
const ListedImage* companion_of(const ListedImage& picture, Images images, Test is_of_kind) {
  const ListedImage* best = nullptr;
  for (const ListedImage& image : images) {
    const ImageFacts& facts = image.facts;
    if (!image.is_drawn() || !facts.obstacle_to_reading().empty() ||
        !is_of_kind(pixel_format_of(facts.format).value()) ||
        uint64_t{facts.width} * picture.facts.height != uint64_t{facts.height} * picture.facts.width) {
      continue;
    }
    if (best == nullptr || (best->times_read_back == 0 && image.times_read_back != 0)) best = &image;
  }
  return best;
}

/// All that are like it, since each camera has its own; of those that are not read back, none if it is.
ImageMatch companion_match(const ListedImage& image, Images images) {
  const auto is_other_kind = [&](const ListedImage& other) {
    return fits(shape_of(image), other.facts) && (other.times_read_back != 0) != (image.times_read_back != 0);
  };
  return std::ranges::any_of(images, is_other_kind) ? match_for(image, images, When::submit)
                                                    : shape_of(image);
}

Json rule_for(const ListedImage& picture, const ImageMatch& match, Images images, When when) {
  Json rule = Json::object({{"match", to_json(match)}, {"when", to_string(when)}});
  const auto is_distance = [](PixelFormat pixels) { return pixels == PixelFormat::r32f; };
  if (const ListedImage* depth = companion_of(picture, images, is_distance);
      depth && depth->times_read_back != 0) {
    rule.add("depth", to_json(companion_match(*depth, images)));
  } else if (companion_of(picture, images, is_z_buffer) != nullptr) {
    rule.add("depth", "auto");
  }
  if (const ListedImage* labels = companion_of(picture, images, is_integer)) {
    rule.add("labels", to_json(companion_match(*labels, images)));
  }
  rule.add("filters", Json::array({Json::object({{"type", "invert"}})}));
  return rule;
}

std::string numbers_of(const std::vector<const ListedImage*>& images, const ImageMatch& match) {
  constexpr size_t kMost = 8;
  if (images.size() == 1) return formatted("image {}", images.front()->number);
  std::vector<std::string> numbers;
  for (const ListedImage* image : std::span(images).first(std::min(kMost, images.size())))
    numbers.push_back(std::to_string(image->number));
  return formatted(
      "images {}{}{}", joined(numbers, ", "), images.size() > kMost ? " and more" : "",
      match.every ? "" : R"(; add "index" to take only one, or "alternate" if they are one camera's)");
}

}  // namespace

std::string suggested_rules(Images images) {
  // What is read back is the output, and whatever else is drawn is then a step on the way to it.
  const When when = choose(images, When::readback).empty() ? When::submit : When::readback;
  std::vector<std::pair<ImageMatch, std::vector<const ListedImage*>>> rules;
  for (const ListedImage* image : choose(images, when)) {
    const ImageMatch match = match_for(*image, images, when);
    auto rule = std::ranges::find(rules, match, &decltype(rules)::value_type::first);
    if (rule == rules.end() && rules.size() == kMostRules) break;
    if (rule == rules.end()) rule = rules.insert(rule, {match, {}});
    rule->second.push_back(image);
  }
  if (rules.empty()) return "No picture that could be filtered was drawn or read back.\n";

  std::string text = "Rules to paste into the config's \"offscreen\" list:\n\n";
  for (const auto& [match, its] : rules) {
    text += formatted("// {}\n{},\n", numbers_of(its, match),
                      rule_for(*its.front(), match, images, when).spaced());
  }
  if (std::ranges::any_of(rules, [](const auto& rule) { return has_floats(*rule.second.front()); })) {
    text +=
        "\nFloats are taken for linear light. If the application has gamma-encoded them, as SAPIEN does, "
        "add\n"
        "\"color_space\": \"srgb\". If one of these images holds depth or positions, leave its rule out, and "
        "give its\n"
        "match to the picture's rule as \"depth\". With --thumbnails FOLDER you can look at them.\n";
  }
  return text;
}

}  // namespace cupost::offscreen
