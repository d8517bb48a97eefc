#include "layer/offscreen/image_list.hpp"

#include <map>

#include "layer/config/vulkan_names.hpp"

namespace cupost::offscreen {
namespace {

/// A list up to this long is not folded, and a folded one is at most twice as long.
constexpr size_t kMostRows = 20;

std::string remark(const ListedImage& image) {
  const std::string obstacle = image.facts.obstacle();
  if (image.times_read_back != 0 && !obstacle.empty()) return "readback cannot follow this: " + obstacle;
  if (image.note_unfiltered_read_back)
    return formatted("readback cannot follow this: {}", image.note_unfiltered_read_back);
  if (image.is_drawn() && !obstacle.empty()) return "cannot be filtered: " + obstacle;
  if (image.is_drawn() && (image.host_visible || image.facts.has_host_copies()) &&
      image.times_read_back == 0) {
    return "readback cannot follow this: the host can read it without a command";
  }
  return {};
}

/// The first of some images that are alike, with the counts of them all.
struct Group {
  ListedImage first;
  size_t others = 0;
};

uint64_t area_of(const ListedImage& image) { return uint64_t{image.facts.width} * image.facts.height; }

auto rank(const Group& group) {
  const ListedImage& image = group.first;
  return std::tuple(image.is_output(), image.is_drawn(), image.times_shown,
                    image.is_drawn() ? area_of(image) : 0);
}

std::vector<Group> groups_of(std::span<const ListedImage> images, bool folds) {
  const bool folds_outputs =
      folds && std::cmp_greater(std::ranges::count_if(images, &ListedImage::is_output), kMostRows);
  uint64_t largest_output = 0;
  for (const ListedImage& image : images) {
    if (image.is_output()) largest_output = std::max(largest_output, area_of(image));
  }
  std::vector<Group> groups;
  std::map<std::tuple<uint32_t, uint32_t, VkFormat, VkImageUsageFlags, bool>, size_t> places;
  for (const ListedImage& image : images) {
    const bool is_minor = !image.is_drawn() || area_of(image) < largest_output / 16;
    if (folds && !image.is_output() && is_minor) continue;
    const ImageFacts& facts = image.facts;
    const auto [place, is_new] = places.try_emplace(
        {facts.width, facts.height, facts.format, facts.usage, image.is_output()}, groups.size());
    if (is_new || !(image.is_output() ? folds_outputs : folds)) {
      groups.push_back({image});
      continue;
    }
    Group& group = groups[place->second];
    ++group.others;
    group.first.times_written += image.times_written;
    group.first.times_read_back += image.times_read_back;
    group.first.times_shown += image.times_shown;
  }
  std::ranges::stable_sort(groups, std::greater(), rank);
  if (folds && groups.size() > 2 * kMostRows) groups.erase(groups.begin() + 2 * kMostRows, groups.end());
  return groups;
}

}  // namespace

std::string image_table(std::span<const ListedImage> images, bool is_unfolded) {
  const std::vector<Group> groups = groups_of(images, !is_unfolded && images.size() > kMostRows);
  using Row = std::array<std::string, 9>;
  std::vector<Row> rows{
      {"image", "size", "format", "index", "written", "read back", "shown", "name", "usage"}};
  size_t left_out = images.size();
  for (const auto& [image, others] : groups) {
    const ImageFacts& facts = image.facts;
    left_out -= 1 + others;
    rows.push_back({std::to_string(image.number) + (others != 0 ? formatted(" and {} alike", others) : ""),
                    formatted("{}x{}", facts.width, facts.height) +
                        (facts.layers > 1 ? formatted(", {} layers", facts.layers) : ""),
                    format_name(facts.format), std::to_string(image.index),
                    std::to_string(image.times_written), std::to_string(image.times_read_back),
                    std::to_string(image.times_shown), image.name.empty() ? "-" : in_quotes(image.name),
                    joined(usage_names(facts.usage), " ")});
  }
  std::array<size_t, std::tuple_size_v<Row>> widths{};
  for (const Row& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (size_t line = 0; line < rows.size(); ++line) {
    for (size_t i = 0; i + 1 < widths.size(); ++i) text += formatted("{:{}}  ", rows[line][i], widths[i]);
    text += rows[line].back() + "\n";
    if (const std::string note = line > 0 ? remark(groups[line - 1].first) : ""; !note.empty()) {
      text += formatted("{:{}}  ! {}\n", "", widths[0], note);
    }
  }
  if (groups.size() == images.size()) return text;
  if (left_out != 0) text += formatted("{} more are textures, small or unused. ", left_out);
  return text + "--all-images gives each image a row.\n";
}

}  // namespace cupost::offscreen
