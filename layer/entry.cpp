// The library's one exported function, and the life of instances and devices.
#include <dlfcn.h>

#include "layer/config/locations.hpp"
#include "layer/hooks.hpp"
#include "layer/process.hpp"

namespace cupost {
namespace {

/// The layer has several manifests, as manifest/meson.build explains, and may be installed more than once.
bool is_cupost(PFN_vkGetInstanceProcAddr layer) {
  Dl_info found{};
  return dladdr(reinterpret_cast<void*>(layer), &found) != 0 &&
         name_of(found.dli_fname) == "libVkLayer_cupost.so";
}

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* created) {
  return guarded([&] {
    layer_kit::drop_links(*info, is_cupost);
    auto instance = std::make_unique<Instance>(*info);
    const VkResult result = instance->create(*info, allocator, created);
    if (result == VK_SUCCESS) Instances::add(*created, std::move(instance));
    return result;
  });
}

void destroy_instance(VkInstance instance, const VkAllocationCallbacks* allocator) {
  if (instance) Instances::remove(instance)->functions.DestroyInstance(instance, allocator);
}

PFN_vkVoidFunction from_hook_table(VkDevice handle, const char* name) {
  const Device& device = Devices::at(handle);
  // A function that is absent below stays absent.
  const PFN_vkVoidFunction below = device.next(handle, name);
  if (!below || device.needs() == 0) return below;
  for (const auto section : {object_hooks(), command_hooks(), queue_hooks(), swapchain_hooks()}) {
    const auto hook = std::ranges::find(section, without_khr(name), &DeviceHook::name);
    if (hook != section.end() && (hook->needs & device.needs())) return hook->function;
  }
  return below;
}

PFN_vkVoidFunction from_scene_hooks(VkDevice handle, const char* name) {
  const PFN_vkVoidFunction below = from_hook_table(handle, name);
  const PFN_vkVoidFunction hook = below && Devices::at(handle).scene ? find_scene_hook(name) : nullptr;
  return hook ? hook : below;
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* created) {
  return guarded([&] {
    if (!Instances::at(physical).is_idle()) Process::get().catch_up(Instances::at(physical));
    layer_kit::drop_links(*info, is_cupost);
    auto device = std::make_unique<Device>(Instances::at(physical));
    const VkResult result = device->create(physical, *info, allocator, created);
    if (result != VK_SUCCESS) return result;
    Devices::add(*created, std::move(device));
    Device& added = Devices::at(*created);
    if (added.scene) added.scene->below.load(from_hook_table, *created);
    if (added.crop_guard) added.below_crop_guard.load(from_scene_hooks, *created);
    if (!Instances::at(physical).is_idle()) Process::get().add(added);
    return result;
  });
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (!handle) return;
  std::unique_ptr<Device> device = Devices::remove(handle);
  const PFN_vkDestroyDevice destroy = device->vulkan.DestroyDevice;
  if (!device->instance.is_idle()) Process::get().remove(*device);
  if (!device->shut_down()) static_cast<void>(device.release());
  destroy(handle, allocator);
}

PFN_vkVoidFunction get_device_function(VkDevice handle, const char* name) {
  static const auto hooks = std::to_array<layer_kit::Hook>(
      {{"vkDestroyDevice", destroy_device}, {"vkGetDeviceProcAddr", get_device_function}});
  if (const PFN_vkVoidFunction hook = layer_kit::find_hook(hooks, name)) return hook;
  const PFN_vkVoidFunction below = from_scene_hooks(handle, name);
  const PFN_vkVoidFunction hook = below && Devices::at(handle).crop_guard ? find_crop_hook(name) : nullptr;
  return hook ? hook : below;
}

PFN_vkVoidFunction get_instance_function(VkInstance handle, const char* name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkCreateDevice", create_device},
      {"vkCreateInstance", create_instance},
      {"vkDestroyDevice", destroy_device},
      {"vkDestroyInstance", destroy_instance},
      {"vkGetDeviceProcAddr", get_device_function},
      {"vkGetInstanceProcAddr", get_instance_function},
  });
  if (const PFN_vkVoidFunction hook = layer_kit::find_hook(hooks, name)) return hook;
  if (!handle) return nullptr;
  const Instance& instance = Instances::at(handle);
  const PFN_vkVoidFunction below = instance.next(handle, name);
  if (!below || instance.is_idle()) return below;
  if (const PFN_vkVoidFunction hook = find_naming_hook(name)) return hook;
  if (const PFN_vkVoidFunction hook = find_surface_size_hook(name); hook && instance.render_scale)
    return hook;
  const PFN_vkVoidFunction hook = find_surface_hook(name);
  return hook ? hook : below;
}

}  // namespace
}  // namespace cupost

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  return cupost::layer_kit::negotiate(*pVersionStruct, cupost::get_instance_function,
                                      cupost::get_device_function);
}
