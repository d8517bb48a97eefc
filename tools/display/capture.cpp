#include "tools/display/capture.hpp"

#include <cmath>
#include <cstring>

#include "common/files.hpp"
#include "common/image/image_file.hpp"
#include "common/log.hpp"
#include "tools/vulkan_client/names.hpp"

namespace cupost::display {
namespace {

template <class Value>
Value load(const char* bytes, size_t index) {
  Value value;
  std::memcpy(&value, bytes + index * sizeof(Value), sizeof(Value));
  return value;
}

float from_half(uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const int mantissa = (bits & 1023) | (exponent == 0 ? 0 : 1024);
  return std::ldexp(static_cast<float>(bits >> 15 ? -mantissa : mantissa), std::max(exponent, 1) - 25);
}

float from_bits(uint32_t word, uint32_t shift, uint32_t width) {
  const uint32_t highest = (1U << width) - 1;
  return static_cast<float>(word >> shift & highest) / static_cast<float>(highest);
}

/// Red, green or blue of one pixel, where 1 is full intensity.
float channel_of(VkFormat format, const char* bytes, size_t pixel, uint32_t channel) {
  const uint32_t reversed = 2 - channel;
  switch (format) {
    case VK_FORMAT_B8G8R8A8_UNORM:
    case VK_FORMAT_B8G8R8A8_SRGB: return from_bits(load<uint32_t>(bytes, pixel), 8 * reversed, 8);
    case VK_FORMAT_A2B10G10R10_UNORM_PACK32: return from_bits(load<uint32_t>(bytes, pixel), 10 * channel, 10);
    case VK_FORMAT_A2R10G10B10_UNORM_PACK32:
      return from_bits(load<uint32_t>(bytes, pixel), 10 * reversed, 10);
    case VK_FORMAT_R16G16B16A16_UNORM: return from_bits(load<uint16_t>(bytes, 4 * pixel + channel), 0, 16);
    case VK_FORMAT_R16G16B16A16_SFLOAT: return from_half(load<uint16_t>(bytes, 4 * pixel + channel));
    case VK_FORMAT_R32G32B32A32_SFLOAT: return load<float>(bytes, 4 * pixel + channel);
    case VK_FORMAT_R5G6B5_UNORM_PACK16:
      return from_bits(load<uint16_t>(bytes, pixel), std::array{11U, 5U, 0U}[channel], channel == 1 ? 6 : 5);
    default: return from_bits(load<uint32_t>(bytes, pixel), 8 * channel, 8);
  }
}

/// What an opaque display would show: no alpha, and floats clipped to 0 and 1.
template <class Sample>
Image to_picture(VkFormat format, VkExtent2D size, const char* bytes) {
  const size_t pixels = size_t{size.width} * size.height;
  Image picture{.width = size.width,
                .height = size.height,
                .bits = 8 * sizeof(Sample),
                .has_alpha = false,
                .bytes = std::vector<uint8_t>(4 * sizeof(Sample) * pixels)};
  for (size_t pixel = 0; pixel < pixels; ++pixel) {
    for (uint32_t channel = 0; channel < 3; ++channel) {
      const float value = std::min(1.0F, std::max(0.0F, channel_of(format, bytes, pixel, channel)));
      const auto sample = static_cast<Sample>(std::lrint(value * std::numeric_limits<Sample>::max()));
      std::memcpy(&picture.bytes[(4 * pixel + channel) * sizeof(Sample)], &sample, sizeof(Sample));
    }
  }
  return picture;
}

}  // namespace

// Delegating makes the destructor run if the rest throws.
Capture::Capture(Device& device, Queue& queue, VkImage image, const VkImageCreateInfo& info)
    : Capture(device, queue) {
  format_ = info.format;
  size_ = {info.extent.width, info.extent.height};
  create_buffer(client::frame_bytes(format_, size_));
  record(image);
}

Capture::~Capture() {
  if (commands_) device_.FreeCommandBuffers(device_.handle, queue_.pool, 1, &commands_);
  device_.DestroyBuffer(device_.handle, buffer_, nullptr);
  device_.FreeMemory(device_.handle, memory_, nullptr);
}

void Capture::create_buffer(size_t size) {
  const VkBufferCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  check(device_.CreateBuffer(device_.handle, &info, nullptr, &buffer_));
  VkMemoryRequirements requirements;
  device_.GetBufferMemoryRequirements(device_.handle, buffer_, &requirements);
  memory_ = device_.allocate(requirements,
                             VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  check(device_.BindBufferMemory(device_.handle, buffer_, memory_, 0));
  void* mapped = nullptr;
  check(device_.MapMemory(device_.handle, memory_, 0, VK_WHOLE_SIZE, 0, &mapped));
  bytes_ = {static_cast<const char*>(mapped), size};
}

void Capture::record(VkImage image) {
  commands_ = device_.begin_commands(queue_, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT);
  VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
                               .oldLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                               .newLayout = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
                               .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                               .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                               .image = image,
                               .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  device_.CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0,
                             0, nullptr, 0, nullptr, 1, &barrier);
  const VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                 .imageExtent = {size_.width, size_.height, 1}};
  device_.CmdCopyImageToBuffer(commands_, image, barrier.newLayout, buffer_, 1, &region);

  std::swap(barrier.oldLayout, barrier.newLayout);
  barrier.srcAccessMask = barrier.dstAccessMask = 0;
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  device_.CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1,
                             &to_host, 0, nullptr, 1, &barrier);
  check(device_.EndCommandBuffer(commands_));
}

void Capture::save(const std::string& path) const {
  try {
    if (lowered(path).ends_with(".png")) {
      write_png(path, client::is_deep(format_) ? to_picture<uint16_t>(format_, size_, bytes_.data())
                                               : to_picture<uint8_t>(format_, size_, bytes_.data()));
    } else {
      write_file_atomically(path, bytes_, Wait::for_room);
    }
  } catch (const Error& error) {
    log::error("CUPOST_DISPLAY_SAVE: {}", error.what());
  }
}

}  // namespace cupost::display
