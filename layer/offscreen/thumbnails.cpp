#include "layer/offscreen/thumbnails.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "common/image/image_file.hpp"
#include "common/log.hpp"
#include "cuda/filters/shared/random.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::offscreen {
namespace {

constexpr uint32_t kLongestSide = 256;
constexpr size_t kMostThumbnails = 256;

/// Each label gets a colour, and values past 0 to 1, or of a z-buffer, are stretched over the range that they
/// have.
Image picture_of(const std::byte* rows, const FrameFormat& format, bool is_color) {
  const int channels = layout_of(format.pixels).channels, shown = std::min(channels, 3);
  const auto words_at = [&](size_t pixel) {
    return reinterpret_cast<const Word*>(rows + pixel / format.width * format.pitch()) +
           pixel % format.width * channels;
  };
  const size_t pixels = size_t{format.width} * format.height;
  float low = INFINITY, high = -INFINITY;
  for (size_t i = 0; i < pixels * shown; ++i) {
    const auto value = std::bit_cast<float>(words_at(i / shown)[i % shown]);
    if (std::isfinite(value)) std::tie(low, high) = std::pair(std::min(low, value), std::max(high, value));
  }
  if (is_color && low >= 0) std::tie(low, high) = std::pair(0.0F, 1.0F);

  Image image{.width = format.width,
              .height = format.height,
              .has_alpha = false,
              .bytes = std::vector<uint8_t>(4 * pixels)};
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    const Word* const words = words_at(pixel);
    Word hash = 0;
    for (int i = 0; i < channels; ++i) hash = filters::random::scrambled(hash + words[i]);
    for (int i = 0; i < 3; ++i) {
      const float share = (std::bit_cast<float>(words[std::min(i, shown - 1)]) - low) / (high - low);
      const auto level = static_cast<uint8_t>(std::lround(255 * (share > 0 ? std::min(share, 1.0F) : 0)));
      image.bytes[4 * pixel + i] = is_integer(format.pixels) ? static_cast<uint8_t>(hash >> 8 * i) : level;
    }
  }
  return image;
}

}  // namespace

bool Thumbnails::is_due(const tracking::TrackedImage& image) {
  if (!are_wanted() || !image.facts.is_drawable() || !image.facts.obstacle_to_reading().empty() ||
      !(image.widening.usage & VK_IMAGE_USAGE_SAMPLED_BIT)) {
    return false;
  }
  const std::lock_guard lock(mutex_);
  const auto known = thumbnails_.find(image.number);
  if (known == thumbnails_.end()) return thumbnails_.size() < kMostThumbnails;
  // First frames are often empty.
  return (known->second.is_saved || std::has_single_bit(image.times_written.load())) &&
         known->second.end.is_reached();
}

void Thumbnails::record(Commands& commands, const tracking::Glance& glance, TimelinePoint end) {
  tracking::TrackedImage& image = *glance.image;
  const std::lock_guard lock(mutex_);
  if (!thumbnails_.contains(image.number)) {
    const FrameFormat own = image.format();
    const uint32_t longest = std::max({own.width, own.height, kLongestSide});
    const auto side = [&](uint32_t length) { return std::max(1U, length * kLongestSide / longest); };
    const ChannelType type{is_integer(own.pixels) ? ChannelType::unsigned_integer : ChannelType::floating, 4};
    const int channels = image.facts.has_color() ? 4 : layout_of(own.pixels).channels;
    const FrameFormat format{side(own.width), side(own.height), format_of({type, channels})};
    Buffer rows(commands.device(), format.byte_size(), MemoryKind::host);
    DescriptorSet described = reader_.describe(rows);
    thumbnails_.emplace(image.number,
                        Thumbnail{format, image.facts.has_color(), std::move(rows), std::move(described)});
  }
  Thumbnail& thumbnail = thumbnails_.at(image.number);
  reader_.record(commands, *image.source(reader_, glance.layer), {thumbnail.format.pixels},
                 thumbnail.format.size(), thumbnail.described, 0);
  commands.barrier_with_host();
  thumbnail.end = end;
  thumbnail.is_saved = false;
}

void Thumbnails::save() {
  std::vector<std::pair<uint64_t, Image>> pictures;
  {
    const std::lock_guard lock(mutex_);
    for (auto& [number, thumbnail] : thumbnails_) {
      if (!thumbnail.end.is_reached() || std::exchange(thumbnail.is_saved, true)) continue;
      pictures.emplace_back(
          number, picture_of(thumbnail.rows.memory().mapped(), thumbnail.format, thumbnail.is_color));
    }
  }
  try {
    for (const auto& [number, picture] : pictures)
      write_png(formatted("{}/{}.png", folder_, number), picture);
  } catch (const Error& error) {
    log::error("no thumbnails: {}", error.what());
  }
}

}  // namespace cupost::offscreen
