#include "layer/vulkan/commands.hpp"

#include <algorithm>
#include <atomic>

#include "layer/vulkan/formats.hpp"
#include "layer/vulkan/handle_hash.hpp"

namespace cupost {
namespace {

constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

VkBufferImageCopy columns(Rows rows, const FrameFormat& format, uint32_t left, uint32_t right) {
  const size_t pixel = bytes_per_pixel(format.pixels);
  return {.bufferOffset = rows.offset + left * pixel,
          .bufferRowLength = static_cast<uint32_t>(format.pitch() / pixel),
          .imageSubresource = kFirstLayer,
          .imageOffset = {static_cast<int32_t>(left), 0, 0},
          .imageExtent = {right - left, format.height, 1}};
}

}  // namespace

void record_full_barrier(const VulkanDevice& device, VkCommandBuffer commands,
                         const VkImageMemoryBarrier* image) {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                            kAnyAccess};
  device.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                            0, 1, &all, 0, nullptr, image ? 1 : 0, image);
}

VkBufferImageCopy whole_layer(const FrameFormat& format, uint32_t layer, VkDeviceSize offset) {
  VkBufferImageCopy region = columns({.offset = offset}, format, 0, format.width);
  region.imageSubresource = {aspect_of(format.pixels), 0, layer, 1};
  return region;
}

Commands::Commands(const VulkanDevice& device, VkCommandPool pool, uint32_t family)
    : device_(device), family_(family) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                         VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(device.AllocateCommandBuffers(device.handle, &info, &handle_), "allocating a command buffer");
  // The loader never saw this command buffer, and layers below look for its data in it.
  check(device.set_loader_data(device.handle, handle_), "registering a command buffer");
  images_.reserve(16);
  buffers_.reserve(8);
}

void Commands::begin(bool kept) {
  static std::atomic<uint64_t> begun = 0;
  serial_ = ++begun;
  // A recording that a failure cut short cannot be begun again.
  if (std::exchange(recording_, false)) device_.ResetCommandBuffer(handle_, 0);
  images_.clear();
  buffers_.clear();
  barrier_due_ = with_host_ = are_independent_ = false;
  VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  if (!kept) info.flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
  check(device_.BeginCommandBuffer(handle_, &info), "recording commands");
  recording_ = true;
}

void Commands::end() {
  next();
  check(device_.EndCommandBuffer(handle_), "recording commands");
  recording_ = false;
}

void Commands::end_before_semaphore() {
  record_barrier(VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, 0);
  end();
}

VkCommandBuffer Commands::next() {
  record_barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, kAnyAccess);
  return handle_;
}

VkCommandBuffer Commands::next_shader() {
  if (are_independent_) return next();
  record_barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                 VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
  barrier();
  return handle_;
}

void Commands::record_barrier(VkPipelineStageFlags stages, VkAccessFlags accesses) {
  if (!std::exchange(barrier_due_, false)) return;
  for (VkImageMemoryBarrier& image : images_) image.dstAccessMask = accesses;
  for (VkBufferMemoryBarrier& buffer : buffers_) buffer.dstAccessMask = accesses;
  VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, accesses};
  VkPipelineStageFlags host = 0;
  if (std::exchange(with_host_, false)) {
    memory.srcAccessMask |= VK_ACCESS_HOST_WRITE_BIT;
    memory.dstAccessMask |= VK_ACCESS_HOST_READ_BIT;
    host = VK_PIPELINE_STAGE_HOST_BIT;
  }
  device_.CmdPipelineBarrier(handle_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | host, stages | host, 0, 1, &memory,
                             count_of(buffers_), buffers_.data(), count_of(images_), images_.data());
  images_.clear();
  buffers_.clear();
}

void Commands::add(VkImage image, VkImageLayout from, VkImageLayout to, uint32_t giver, uint32_t taker) {
  // The parts of one barrier have no order among themselves.
  const size_t hash = hash_of(image, kImageBits);
  if (may_be_among_images_[hash] && std::ranges::count(images_, image, &VkImageMemoryBarrier::image) != 0)
    next();
  if (images_.empty()) may_be_among_images_.reset();
  may_be_among_images_.set(hash);
  images_.push_back({VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, 0, from, to,
                     giver, taker, image, kFirstLevel});
  barrier();
}

void Commands::add(const Buffer& buffer, uint32_t giver, uint32_t taker) {
  buffers_.push_back({VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT, 0, giver,
                      taker, buffer.get(), 0, VK_WHOLE_SIZE});
  barrier();
}

void Commands::transition(VkImage image, VkImageLayout from, VkImageLayout to, uint32_t layer,
                          VkImageAspectFlags aspects) {
  add(image, from, to, VK_QUEUE_FAMILY_IGNORED, VK_QUEUE_FAMILY_IGNORED);
  images_.back().subresourceRange = {aspects, 0, 1, layer, 1};
}

void Commands::release(VkImage image, bool concurrent) {
  add(image, kGeneral, kGeneral, own_family(concurrent), VK_QUEUE_FAMILY_EXTERNAL);
}

void Commands::acquire(VkImage image, bool concurrent) {
  add(image, kGeneral, kGeneral, VK_QUEUE_FAMILY_EXTERNAL, own_family(concurrent));
}

void Commands::release(const Buffer& buffer) {
  add(buffer, own_family(buffer.is_concurrent()), VK_QUEUE_FAMILY_EXTERNAL);
}

void Commands::acquire(const Buffer& buffer) {
  add(buffer, VK_QUEUE_FAMILY_EXTERNAL, own_family(buffer.is_concurrent()));
}

void Commands::copy(VkImage from, VkImage to, const FrameFormat& format) {
  const VkImageCopy region{kFirstLayer, {}, kFirstLayer, {}, {format.width, format.height, 1}};
  device_.CmdCopyImage(next(), from, kGeneral, to, kGeneral, 1, &region);
}

void Commands::copy(VkImage from, Rows to, const FrameFormat& format) {
  const VkBufferImageCopy region = columns(to, format, 0, format.width);
  device_.CmdCopyImageToBuffer(next(), from, kGeneral, to.buffer, 1, &region);
}

void Commands::copy(Rows from, VkImage to, const FrameFormat& format, uint32_t left, uint32_t right) {
  if (left >= right) return;
  const VkBufferImageCopy region = columns(from, format, left, right);
  device_.CmdCopyBufferToImage(next(), from.buffer, to, kGeneral, 1, &region);
}

}  // namespace cupost
