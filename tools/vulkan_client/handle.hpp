// What every part of the client library uses: errors, ownership and enumeration.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "common/text.hpp"

namespace cupost::client {

class VulkanError : public Error {
 public:
  VulkanError(const char* call, VkResult result);
  VkResult result() const { return result_; }

 private:
  VkResult result_;
};

/// Throws a VulkanError that names `call` for an error, and returns any other result.
inline VkResult check(VkResult result, const char* call) {
  if (result < 0) throw VulkanError(call, result);
  return result;
}

/// Owns one Vulkan object.
template <class Handle>
class Owned {
 public:
  Owned() = default;
  Owned(Handle handle, std::function<void(Handle)> destroy) : handle_(handle), destroy_(std::move(destroy)) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_) destroy_(handle_);
  }

  operator Handle() const { return handle_; }
  /// For structures that take an array of one.
  const Handle* address() const { return &handle_; }

 private:
  Handle handle_{};
  std::function<void(Handle)> destroy_;
};

/// Makes any object whose pair of functions has the usual shape:
/// `create(device, vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, "vkCreateFence")`.
template <class Parent, class Info, class Handle>
Owned<Handle> create(std::type_identity_t<Parent> parent,
                     VkResult (*make)(Parent, const Info*, const VkAllocationCallbacks*, Handle*),
                     void (*destroy)(Parent, Handle, const VkAllocationCallbacks*),
                     const std::type_identity_t<Info>& info, const char* call) {
  Handle handle{};
  check(make(parent, &info, nullptr, &handle), call);
  return {handle, [parent, destroy](Handle made) { destroy(parent, made, nullptr); }};
}

/// Calls a function that takes a count and an array, once for each.
template <class Item, class Function, class... Arguments>
std::vector<Item> enumerate(Function function, Arguments... arguments) {
  uint32_t count = 0;
  function(arguments..., &count, nullptr);
  std::vector<Item> items(count);
  function(arguments..., &count, items.data());
  items.resize(count);
  return items;
}

template <class Container>
uint32_t count_of(const Container& container) {
  return static_cast<uint32_t>(container.size());
}

}  // namespace cupost::client
