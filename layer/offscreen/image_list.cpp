#include "layer/offscreen/image_list.hpp"

#include "layer/config/vulkan_names.hpp"

namespace cupost::offscreen {
namespace {

constexpr size_t kMostInPlaceRules = 8;

bool is_drawn(const ListedImage& image) {
  return image.times_written != 0 &&
         (image.facts.usage & (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_STORAGE_BIT));
}

std::string remark(const ListedImage& image) {
  const std::string obstacle = image.facts.obstacle();
  if (image.times_read_back != 0 && !obstacle.empty()) return "readback cannot follow this: " + obstacle;
  if (image.note_unfiltered_read_back)
    return formatted("readback cannot follow this: {}", image.note_unfiltered_read_back);
  if (is_drawn(image) && !obstacle.empty()) return "cannot be filtered: " + obstacle;
  if (is_drawn(image) && (image.host_visible || image.facts.has_host_copies()) &&
      image.times_read_back == 0) {
    return "readback cannot follow this: the host can read it without a command";
  }
  return {};
}

ImageMatch shape_of(const ListedImage& image) {
  return {.width = image.facts.width, .height = image.facts.height, .format = image.facts.format};
}

/// A name outlasts changes to the application, which an index need not. Without a name, a `readback` rule
/// takes all of a shape: those that are not read back cost nothing, and many applications cycle through
/// several.
ImageMatch match_for(const ListedImage& image, std::span<const ListedImage> images, When when) {
  ImageMatch match = shape_of(image);
  if (!image.name.empty()) match.name = literal_glob(image.name);
  const auto is_confused = [&](const ListedImage& other) {
    return &other != &image && other.times_written != 0 &&
           differences(match, other.facts, other.name).empty();
  };
  const auto is_confused_by_name = [&](const ListedImage& other) {
    return match.name && other.name != image.name && is_confused(other);
  };
  if (when == When::readback ? std::ranges::none_of(images, is_confused_by_name)
                             : std::ranges::none_of(images, is_confused)) {
    return match;
  }
  match.name.reset();
  match.index = image.index;
  return match;
}

std::vector<const ListedImage*> choose(std::span<const ListedImage> images, When when) {
  std::vector<const ListedImage*> chosen;
  for (const ListedImage& image : images) {
    const bool is_likely = when == When::readback ? image.times_read_back != 0 : is_drawn(image);
    if (is_likely && image.facts.obstacle().empty()) chosen.push_back(&image);
  }
  std::ranges::stable_sort(chosen, std::greater(), [](const ListedImage* image) {
    return uint64_t{image->facts.width} * image->facts.height;
  });
  if (when != When::readback && chosen.size() > kMostInPlaceRules) chosen.resize(kMostInPlaceRules);
  return chosen;
}

std::string numbers_of(const std::vector<std::string>& numbers) {
  constexpr size_t kMost = 8;
  if (numbers.size() == 1) return "image " + numbers.front();
  const std::string first =
      joined({numbers.begin(), numbers.begin() + std::min(kMost, numbers.size())}, ", ");
  return formatted(R"(images {}{}; add "index" to take only one)", first,
                   numbers.size() > kMost ? " and more" : "");
}

}  // namespace

std::string image_table(std::span<const ListedImage> images) {
  using Row = std::array<std::string, 8>;
  std::vector<Row> rows{{"image", "size", "format", "index", "written", "read back", "name", "usage"}};
  for (const ListedImage& image : images) {
    const ImageFacts& facts = image.facts;
    rows.push_back({std::to_string(image.number),
                    formatted("{}x{}", facts.width, facts.height) +
                        (facts.layers > 1 ? formatted(", {} layers", facts.layers) : ""),
                    format_name(facts.format), std::to_string(image.index),
                    std::to_string(image.times_written), std::to_string(image.times_read_back),
                    image.name.empty() ? "-" : in_quotes(image.name), joined(usage_names(facts.usage), " ")});
  }
  std::array<size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (size_t line = 0; line < rows.size(); ++line) {
    for (size_t i = 0; i + 1 < widths.size(); ++i) text += formatted("{:{}}  ", rows[line][i], widths[i]);
    text += rows[line].back() + "\n";
    if (const std::string note = line > 0 ? remark(images[line - 1]) : ""; !note.empty()) {
      text += formatted("{:{}}  ! {}\n", "", widths[0], note);
    }
  }
  return text;
}

std::string suggested_rules(std::span<const ListedImage> images) {
  // What is read back is the output, and whatever else is drawn is then a command on the way to it.
  const When when = choose(images, When::readback).empty() ? When::submit : When::readback;
  std::vector<std::pair<ImageMatch, std::vector<std::string>>> rules;
  for (const ListedImage* image : choose(images, when)) {
    const ImageMatch match = match_for(*image, images, when);
    auto rule = std::ranges::find(rules, match, &decltype(rules)::value_type::first);
    if (rule == rules.end()) rule = rules.insert(rule, {match, {}});
    rule->second.push_back(std::to_string(image->number));
  }
  if (rules.empty()) return "No image that could be filtered was drawn or read back.\n";

  std::string text = "Rules to paste into the config's \"offscreen\" list:\n\n";
  for (const auto& [match, numbers] : rules) {
    text += formatted("// {}\n", numbers_of(numbers));
    const Json invert = Json::array({Json::object({{"type", "invert"}})});
    text +=
        Json::object({{"match", to_json(match)}, {"when", to_string(when)}, {"filters", invert}}).spaced();
    text += ",\n";
  }
  return text;
}

}  // namespace cupost::offscreen
