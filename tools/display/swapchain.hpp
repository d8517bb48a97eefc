// A swapchain of ordinary images. Presenting one only waits, on the GPU, for the application's semaphores.
#pragma once

#include <deque>

#include "tools/display/state.hpp"

namespace cupost::display {

class Swapchain {
 public:
  Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info);
  Swapchain(const Swapchain&) = delete;
  Swapchain& operator=(const Swapchain&) = delete;
  ~Swapchain();

  static Swapchain& of(VkSwapchainKHR handle) { return *reinterpret_cast<Swapchain*>(handle); }

  VkResult get_images(uint32_t* count, VkImage* images) const;
  /// Another image like the swapchain's own, for binding to `memory`.
  VkResult create_image(const VkAllocationCallbacks* allocator, VkImage* image) const;
  VkDeviceMemory memory(uint32_t index) const { return slots_.at(index).memory; }

  VkResult acquire(uint64_t timeout, VkSemaphore semaphore, VkFence fence, uint32_t* index);
  void present(Queue& queue, uint32_t index, std::span<const VkSemaphore> waits, uint64_t id);
  void release(uint32_t index);
  VkResult wait_for_present(uint64_t id, uint64_t timeout);

 private:
  struct Slot {
    VkImage image = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    /// Signals when the present has happened.
    VkFence shown = VK_NULL_HANDLE;
    bool pending = false;
    uint64_t id = 0;
  };

  void create_slot(Slot& slot);
  void destroy_slots();
  /// False if the slot's present has not happened within the timeout.
  bool finish(Slot& slot, uint64_t timeout);

  Device& device_;
  std::vector<uint32_t> families_;
  std::vector<VkFormat> view_formats_;
  VkImageFormatListCreateInfo format_list_{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO};
  VkImageCreateInfo image_info_;

  /// Applications wait for presents on a thread of their own.
  std::mutex mutex_;
  std::vector<Slot> slots_;
  /// The images that the application does not hold, oldest first.
  std::deque<uint32_t> available_;
  Queue* last_queue_;
  uint64_t shown_id_ = 0;
  bool retired_ = false;
};

}  // namespace cupost::display
