// A device as the layer's own objects see it, and the owner of one handle. Thread safe.
#pragma once

#include <vulkan/vk_layer.h>

#include <atomic>
#include <utility>
#include <vector>

#include "common/text.hpp"
#include "layer/vulkan/functions.hpp"

namespace cupost {

class VulkanError : public Error {
 public:
  VulkanError(const char* doing, VkResult result);
  VkResult result() const { return result_; }

 private:
  VkResult result_;
};

inline bool is_device_lost(const std::exception& error) {
  const auto* refusal = dynamic_cast<const VulkanError*>(&error);
  return refusal != nullptr && refusal->result() == VK_ERROR_DEVICE_LOST;
}

/// Throws a VulkanError for an error, and returns any other result.
inline VkResult check(VkResult result, const char* doing) {
  if (result < 0) throw VulkanError(doing, result);
  return result;
}

inline bool is_out_of_memory(VkResult result) {
  return result == VK_ERROR_OUT_OF_HOST_MEMORY || result == VK_ERROR_OUT_OF_DEVICE_MEMORY;
}

/// For a submit or a present. One that runs out of memory leaves all as it was, so it gets a second try.
template <class Call>
VkResult with_retry(Call call) {
  const VkResult result = call();
  return is_out_of_memory(result) ? call() : result;
}

template <class Container>
uint32_t count_of(const Container& container) {
  return static_cast<uint32_t>(std::size(container));
}

struct VulkanDevice : DeviceFunctions {
  VkDevice handle = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  InstanceFunctions instance;
  PFN_vkSetDeviceLoaderData set_loader_data = nullptr;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  /// The families in which the application has queues.
  std::vector<uint32_t> families;
  /// Whether an image's depth and stencil may have different layouts.
  bool separates_depth_and_stencil = false;
  /// Set when the device is gone while a kernel that never ends holds some of the layer's objects.
  std::atomic<bool> abandoned = false;

  /// An application may destroy its device from an exit handler, after a layer below has lost its own state
  /// and can no longer look up a semaphore. So the layer's work is waited for as the exit begins, and from
  /// then on a Timeline answers from memory, unless there is another submission.
  bool is_at_rest() const { return submissions == submissions_at_exit; }
  mutable std::atomic<uint64_t> submissions = 0;
  std::atomic<uint64_t> submissions_at_exit = UINT64_MAX;
};

/// Owns a handle. `Destroy` is a member of DeviceFunctions.
template <class Handle, auto Destroy>
class Owned {
 public:
  Owned() = default;
  Owned(const VulkanDevice& device, Handle handle) : device_(&device), handle_(handle) {}
  template <class Info>
  Owned(const VulkanDevice& device,
        VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
        const std::type_identity_t<Info>& info, const char* doing)
      : device_(&device) {
    check(create(device.handle, &info, nullptr, &handle_), doing);
  }
  Owned(Owned&& other) noexcept : device_(other.device_), handle_(std::exchange(other.handle_, {})) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() {
    if (handle_ && !device_->abandoned) (device_->*Destroy)(device_->handle, handle_, nullptr);
  }

  Handle get() const { return handle_; }
  explicit operator bool() const { return handle_ != Handle{}; }

 private:
  const VulkanDevice* device_ = nullptr;
  Handle handle_{};
};

using OwnedView = Owned<VkImageView, &DeviceFunctions::DestroyImageView>;
using OwnedSemaphore = Owned<VkSemaphore, &DeviceFunctions::DestroySemaphore>;

}  // namespace cupost
