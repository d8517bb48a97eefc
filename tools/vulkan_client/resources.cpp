#include "tools/vulkan_client/resources.hpp"

namespace cupost::client {

Buffer::Buffer(const Device& device, size_t size, VkBufferUsageFlags usage)
    : handle_(create(device, vkCreateBuffer, vkDestroyBuffer,
                     {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = size, .usage = usage},
                     "vkCreateBuffer")) {
  VkMemoryRequirements requirements;
  vkGetBufferMemoryRequirements(device, handle_, &requirements);
  memory_ = device.allocate(requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                                              VK_MEMORY_PROPERTY_HOST_COHERENT_BIT |
                                              VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
  check(vkBindBufferMemory(device, handle_, memory_, 0), "vkBindBufferMemory");
  void* mapped = nullptr;
  check(vkMapMemory(device, memory_, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
  bytes_ = {static_cast<uint8_t*>(mapped), size};
}

VkImageCreateInfo image_info(VkExtent2D size, VkFormat format, VkImageUsageFlags usage) {
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
          .imageType = VK_IMAGE_TYPE_2D,
          .format = format,
          .extent = {size.width, size.height, 1},
          .mipLevels = 1,
          .arrayLayers = 1,
          .samples = VK_SAMPLE_COUNT_1_BIT,
          .usage = usage};
}

Image::Image(const Device& device, const VkImageCreateInfo& info)
    : handle_(create(device, vkCreateImage, vkDestroyImage, info, "vkCreateImage")) {
  VkMemoryRequirements requirements;
  vkGetImageMemoryRequirements(device, handle_, &requirements);
  memory_ = device.allocate(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  check(vkBindImageMemory(device, handle_, memory_, 0), "vkBindImageMemory");
}

VkImageAspectFlags aspects_of(VkFormat format) {
  if (format < VK_FORMAT_D16_UNORM || format > VK_FORMAT_D32_SFLOAT_S8_UINT) return VK_IMAGE_ASPECT_COLOR_BIT;
  return (format != VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_DEPTH_BIT : 0) |
         (format >= VK_FORMAT_S8_UINT ? VK_IMAGE_ASPECT_STENCIL_BIT : 0);
}

Owned<VkImageView> image_view(const Device& device, VkImage image, VkFormat format) {
  return create(device, vkCreateImageView, vkDestroyImageView,
                {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                 .image = image,
                 .viewType = VK_IMAGE_VIEW_TYPE_2D,
                 .format = format,
                 .subresourceRange = {aspects_of(format), 0, 1, 0, VK_REMAINING_ARRAY_LAYERS}},
                "vkCreateImageView");
}

Commands::Commands(const Device& device, Queue queue)
    : device_(device),
      queue_(queue),
      pool_(create(device, vkCreateCommandPool, vkDestroyCommandPool,
                   {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, queue.family},
                   "vkCreateCommandPool")),
      fence_(device.fence()) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                         VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  check(vkAllocateCommandBuffers(device, &info, &handle_), "vkAllocateCommandBuffers");
}

Commands::~Commands() {
  if (pending_ && fence_) vkWaitForFences(device_, 1, fence_.address(), VK_TRUE, UINT64_MAX);
}

VkCommandBuffer Commands::begin() {
  wait();
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(handle_, &info), "vkBeginCommandBuffer");
  recording_ = true;
  return handle_;
}

void Commands::submit(VkSemaphore wait, VkSemaphore signal) {
  if (std::exchange(recording_, false)) check(vkEndCommandBuffer(handle_), "vkEndCommandBuffer");
  this->wait();
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .waitSemaphoreCount = wait ? 1U : 0U,
                          .pWaitSemaphores = &wait,
                          .pWaitDstStageMask = &stage,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &handle_,
                          .signalSemaphoreCount = signal ? 1U : 0U,
                          .pSignalSemaphores = &signal};
  check(vkQueueSubmit(queue_.handle, 1, &info, fence_), "vkQueueSubmit");
  pending_ = true;
}

void Commands::wait() {
  if (!std::exchange(pending_, false)) return;
  device_.wait(fence_);
  check(vkResetFences(device_, 1, fence_.address()), "vkResetFences");
}

void transition(VkCommandBuffer commands, VkImage image, VkImageLayout from, VkImageLayout to,
                uint32_t from_family, uint32_t to_family) {
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     .oldLayout = from,
                                     .newLayout = to,
                                     .srcQueueFamilyIndex = from_family,
                                     .dstQueueFamilyIndex = to_family,
                                     .image = image,
                                     .subresourceRange = kWholeImage};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0,
                       nullptr, 0, nullptr, 1, &barrier);
}

void upload(VkCommandBuffer commands, VkBuffer source, VkImage image, VkExtent2D size, VkImageLayout layout,
            VkDeviceSize offset) {
  const VkBufferImageCopy region{
      .bufferOffset = offset, .imageSubresource = kFirstLayer, .imageExtent = {size.width, size.height, 1}};
  transition(commands, image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
  vkCmdCopyBufferToImage(commands, source, image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
  transition(commands, image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, layout);
}

void read_back(VkCommandBuffer commands, VkImage image, VkImageLayout layout, VkExtent2D size,
               VkBuffer destination) {
  const VkBufferImageCopy region{.imageSubresource = kFirstLayer,
                                 .imageExtent = {size.width, size.height, 1}};
  transition(commands, image, layout, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL);
  vkCmdCopyImageToBuffer(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, destination, 1, &region);
  transition(commands, image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, layout);
  const VkMemoryBarrier to_host{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                                VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &to_host,
                       0, nullptr, 0, nullptr);
}

}  // namespace cupost::client
