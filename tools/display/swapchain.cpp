#include "tools/display/swapchain.hpp"

#include <chrono>
#include <thread>

#include "tools/display/capture.hpp"

namespace cupost::display {

Swapchain::Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info)
    : device_(device),
      image_info_{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                  .imageType = VK_IMAGE_TYPE_2D,
                  .format = info.imageFormat,
                  .extent = {info.imageExtent.width, info.imageExtent.height, 1},
                  .mipLevels = 1,
                  .arrayLayers = info.imageArrayLayers,
                  .samples = VK_SAMPLE_COUNT_1_BIT,
                  .usage = info.imageUsage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT,
                  .sharingMode = info.imageSharingMode},
      slots_(info.minImageCount),
      last_queue_(&device.first_queue()) {
  if (info.oldSwapchain) of(info.oldSwapchain).retired_ = true;
  if (device.BindImageMemory2) image_info_.flags |= VK_IMAGE_CREATE_ALIAS_BIT;
  if (info.flags & VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR) {
    image_info_.flags |= VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  }
  if (const auto* list = layer_kit::find_next<VkImageFormatListCreateInfo>(info.pNext, format_list_.sType)) {
    view_formats_.assign(list->pViewFormats, list->pViewFormats + list->viewFormatCount);
    format_list_.viewFormatCount = list->viewFormatCount;
    format_list_.pViewFormats = view_formats_.data();
    image_info_.pNext = &format_list_;
  }
  if (info.imageSharingMode == VK_SHARING_MODE_CONCURRENT) {
    families_.assign(info.pQueueFamilyIndices, info.pQueueFamilyIndices + info.queueFamilyIndexCount);
    image_info_.queueFamilyIndexCount = info.queueFamilyIndexCount;
    image_info_.pQueueFamilyIndices = families_.data();
  }
  try {
    for (uint32_t index = 0; index < slots_.size(); ++index) {
      create_slot(slots_[index]);
      available_.push_back(index);
    }
  } catch (...) {
    destroy_slots();
    throw;
  }
}

Swapchain::~Swapchain() { destroy_slots(); }

void Swapchain::create_slot(Slot& slot) {
  check(create_image(nullptr, &slot.image));
  VkMemoryRequirements requirements;
  device_.GetImageMemoryRequirements(device_.handle, slot.image, &requirements);
  slot.memory = device_.allocate(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
  check(device_.BindImageMemory(device_.handle, slot.image, slot.memory, 0));
  const VkFenceCreateInfo fence{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  check(device_.CreateFence(device_.handle, &fence, nullptr, &slot.shown));
}

void Swapchain::destroy_slots() {
  for (const Slot& slot : slots_) {
    if (slot.pending) device_.WaitForFences(device_.handle, 1, &slot.shown, VK_TRUE, UINT64_MAX);
    device_.DestroyFence(device_.handle, slot.shown, nullptr);
    device_.DestroyImage(device_.handle, slot.image, nullptr);
    device_.FreeMemory(device_.handle, slot.memory, nullptr);
  }
}

VkResult Swapchain::get_images(uint32_t* count, VkImage* images) const {
  return layer_kit::fill_array(slots_, count, images,
                               [](const Slot& slot, VkImage& image) { image = slot.image; });
}

VkResult Swapchain::create_image(const VkAllocationCallbacks* allocator, VkImage* image) const {
  return device_.CreateImage(device_.handle, &image_info_, allocator, image);
}

bool Swapchain::finish(Slot& slot, uint64_t timeout) {
  if (!slot.pending) return true;
  if (check(device_.WaitForFences(device_.handle, 1, &slot.shown, VK_TRUE, timeout)) == VK_TIMEOUT) {
    return false;
  }
  check(device_.ResetFences(device_.handle, 1, &slot.shown));
  slot.pending = false;
  shown_id_ = std::max(shown_id_, slot.id);
  return true;
}

VkResult Swapchain::acquire(uint64_t timeout, VkSemaphore semaphore, VkFence fence, uint32_t* index) {
  const std::lock_guard lock(mutex_);
  if (retired_) return VK_ERROR_OUT_OF_DATE_KHR;
  if (available_.empty() || !finish(slots_[available_.front()], timeout)) {
    return timeout == 0 ? VK_NOT_READY : VK_TIMEOUT;
  }
  device_.signal(*last_queue_, semaphore, fence);
  *index = available_.front();
  available_.pop_front();
  return VK_SUCCESS;
}

void Swapchain::present(Queue& queue, uint32_t index, std::span<const VkSemaphore> waits, uint64_t id) {
  const std::scoped_lock lock(mutex_, queue.present_mutex);
  Slot& slot = slots_.at(index);
  const std::optional<std::string> path = device_.instance.settings.path_for(device_.instance.frames++);
  std::optional<Capture> capture;
  if (path) capture.emplace(device_, queue, slot.image, image_info_);
  device_.submit(queue, waits, capture ? capture->commands() : VK_NULL_HANDLE, slot.shown);
  slot.pending = true;
  slot.id = id;
  available_.push_back(index);
  last_queue_ = &queue;
  if (capture) {
    finish(slot, UINT64_MAX);
    capture->save(*path);
  }
}

void Swapchain::release(uint32_t index) {
  const std::lock_guard lock(mutex_);
  available_.push_back(index);
}

VkResult Swapchain::wait_for_present(uint64_t id, uint64_t timeout) {
  using std::chrono::steady_clock;
  const steady_clock::time_point start = steady_clock::now();
  // The present may not have been queued yet, and then there is no fence to wait for.
  for (;; std::this_thread::sleep_for(std::chrono::microseconds(100))) {
    const std::lock_guard lock(mutex_);
    for (Slot& slot : slots_) finish(slot, 0);
    if (shown_id_ >= id) return VK_SUCCESS;
    if (retired_) return VK_ERROR_OUT_OF_DATE_KHR;
    const std::chrono::nanoseconds waited = steady_clock::now() - start;
    if (static_cast<uint64_t>(waited.count()) >= timeout) return VK_TIMEOUT;
  }
}

}  // namespace cupost::display
