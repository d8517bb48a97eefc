// What a Vulkan layer needs to take its place in the loader's chain.
#pragma once

#include <vulkan/vk_layer.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string_view>
#include <utility>

namespace cupost::layer_kit {

inline VkResult negotiate(VkNegotiateLayerInterface& interface, PFN_vkGetInstanceProcAddr instance_functions,
                          PFN_vkGetDeviceProcAddr device_functions) {
  constexpr uint32_t kVersion = 2;
  if (interface.loaderLayerInterfaceVersion < kVersion) return VK_ERROR_INITIALIZATION_FAILED;
  interface = {interface.sType, interface.pNext, kVersion, instance_functions, device_functions, nullptr};
  return VK_SUCCESS;
}

/// The structure of this type in a pNext chain, or null.
template <class Structure>
Structure* find_next(const void* chain, VkStructureType type) {
  for (auto* link = static_cast<const VkBaseInStructure*>(chain); link; link = link->pNext) {
    if (link->sType == type) return reinterpret_cast<Structure*>(const_cast<VkBaseInStructure*>(link));
  }
  return nullptr;
}

template <class Info>
Info* find_loader_info(const void* chain, VkStructureType type, VkLayerFunction function) {
  auto* info = find_next<Info>(chain, type);
  while (info->function != function) info = find_next<Info>(info->pNext, type);
  return info;
}

/// Returns this layer's link to the next, and moves the chain on for that one.
inline VkLayerInstanceLink take_link(const VkInstanceCreateInfo& create) {
  auto* info = find_loader_info<VkLayerInstanceCreateInfo>(
      create.pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
  return *std::exchange(info->u.pLayerInfo, info->u.pLayerInfo->pNext);
}

inline VkLayerDeviceLink take_link(const VkDeviceCreateInfo& create) {
  auto* info = find_loader_info<VkLayerDeviceCreateInfo>(
      create.pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO, VK_LAYER_LINK_INFO);
  return *std::exchange(info->u.pLayerInfo, info->u.pLayerInfo->pNext);
}

/// Takes the layers further down for which `is_unwanted` holds out of the chain. It gets a layer's
/// vkGetInstanceProcAddr.
template <class Create, class Test>
void drop_links(const Create& create, Test is_unwanted) {
  constexpr bool kIsDevice = std::is_same_v<Create, VkDeviceCreateInfo>;
  using Info = std::conditional_t<kIsDevice, VkLayerDeviceCreateInfo, VkLayerInstanceCreateInfo>;
  constexpr VkStructureType kType =
      kIsDevice ? VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO : VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO;
  for (auto** link = &find_loader_info<Info>(create.pNext, kType, VK_LAYER_LINK_INFO)->u.pLayerInfo;
       *link != nullptr;) {
    if (is_unwanted((*link)->pfnNextGetInstanceProcAddr)) {
      *link = (*link)->pNext;
    } else {
      link = &(*link)->pNext;
    }
  }
}

/// Undoes what the layers below did to the chain, for a second attempt after take_link.
inline void rewind_link(const VkInstanceCreateInfo& create, const VkLayerInstanceLink& taken) {
  find_loader_info<VkLayerInstanceCreateInfo>(create.pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO,
                                              VK_LAYER_LINK_INFO)
      ->u.pLayerInfo = taken.pNext;
}

inline void rewind_link(const VkDeviceCreateInfo& create, const VkLayerDeviceLink& taken) {
  find_loader_info<VkLayerDeviceCreateInfo>(create.pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
                                            VK_LAYER_LINK_INFO)
      ->u.pLayerInfo = taken.pNext;
}

/// The function that makes a layer's own queues and command buffers known to the layers below.
inline PFN_vkSetDeviceLoaderData loader_data_setter(const VkDeviceCreateInfo& create) {
  return find_loader_info<VkLayerDeviceCreateInfo>(create.pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO,
                                                   VK_LOADER_DATA_CALLBACK)
      ->u.pfnSetDeviceLoaderData;
}

/// Finds an instance's or a device's state from any dispatchable handle that belongs to it. Thread safe, and
/// without a lock that a fork or an ended thread could leave behind. Nothing of it is destroyed at exit,
/// since applications call Vulkan from their exit handlers.
template <class State>
class Registry {
 public:
  static void add(const void* handle, std::unique_ptr<State> state) {
    for (Slot* slot = &first_;; slot = slot->next) {
      if (const void* vacant = nullptr; slot->key.compare_exchange_strong(vacant, key(handle))) {
        slot->state = state.release();
        return;
      }
      if (slot->next != nullptr) continue;
      auto more = std::make_unique<Slot>();
      if (Slot* none = nullptr; slot->next.compare_exchange_strong(none, more.get())) more.release();
    }
  }
  static State& at(const void* handle) { return *slot_of(handle).state; }
  static std::unique_ptr<State> remove(const void* handle) {
    Slot& slot = slot_of(handle);
    std::unique_ptr<State> state(std::exchange(slot.state, nullptr));
    slot.key = nullptr;
    return state;
  }

 private:
  struct Slot {
    std::atomic<const void*> key;
    State* state;
    std::atomic<Slot*> next;
  };

  static Slot& slot_of(const void* handle) {
    Slot* slot = &first_;
    while (slot->key != key(handle)) [[unlikely]] {
        slot = slot->next;
      }
    return *slot;
  }
  static const void* key(const void* handle) { return *static_cast<const void* const*>(handle); }

  static inline Slot first_{};
};

struct Hook {
  template <class Function>
  Hook(std::string_view name, Function* function)
      : name(name), function(reinterpret_cast<PFN_vkVoidFunction>(function)) {}

  std::string_view name;
  PFN_vkVoidFunction function;
};

inline PFN_vkVoidFunction find_hook(std::span<const Hook> hooks, std::string_view name) {
  const auto hook = std::ranges::find(hooks, name, &Hook::name);
  return hook == hooks.end() ? nullptr : hook->function;
}

/// Answers a call that takes a count and an array. `store` puts one item into one element.
template <class Items, class Element, class Store>
VkResult fill_array(const Items& items, uint32_t* count, Element* array, Store store) {
  const auto total = static_cast<uint32_t>(std::size(items));
  *count = array ? std::min(*count, total) : total;
  for (uint32_t index = 0; array && index < *count; ++index) store(items[index], array[index]);
  return *count < total ? VK_INCOMPLETE : VK_SUCCESS;
}

template <class Items, class Element>
VkResult fill_array(const Items& items, uint32_t* count, Element* array) {
  return fill_array(items, count, array, [](const Element& item, Element& element) { element = item; });
}

}  // namespace cupost::layer_kit
