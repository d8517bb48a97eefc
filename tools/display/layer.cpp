// The virtual display's entry point, and the life of instances and devices.
#include <cstring>

#include "tools/display/hooks.hpp"

namespace cupost::display {
namespace {

/// Their functions would hand the driver a swapchain that is not its own.
constexpr auto kHiddenExtensions = std::to_array<std::string_view>({
    "VK_AMD_display_native_hdr",
    "VK_EXT_display_control",
    "VK_EXT_present_timing",
    "VK_GOOGLE_display_timing",
    "VK_KHR_display_swapchain",
    "VK_KHR_present_wait2",
    "VK_KHR_shared_presentable_image",
    "VK_NV_low_latency2",
    "VK_NV_present_barrier",
});

constexpr std::array kOwnExtensions{
    VkExtensionProperties{VK_KHR_SWAPCHAIN_EXTENSION_NAME, VK_KHR_SWAPCHAIN_SPEC_VERSION},
    VkExtensionProperties{VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME, 1}};

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* instance) {
  return guarded([&] {
    Settings settings = Settings::from_environment();
    const PFN_vkGetInstanceProcAddr next = layer_kit::take_link(*info).pfnNextGetInstanceProcAddr;
    check(
        reinterpret_cast<PFN_vkCreateInstance>(next(nullptr, "vkCreateInstance"))(info, allocator, instance));
    Instances::add(*instance, std::make_unique<Instance>(*instance, next, std::move(settings)));
    return VK_SUCCESS;
  });
}

void destroy_instance(VkInstance handle, const VkAllocationCallbacks* allocator) {
  if (!handle) return;
  const std::unique_ptr<Instance> instance = Instances::remove(handle);
  const Settings& settings = instance->settings;
  if (!settings.save.empty() && !settings.frames.empty() && instance->frames != 0 &&
      instance->frames <= *settings.frames.rbegin()) {
    log::warn("CUPOST_DISPLAY_FRAME: frame {} was not saved, as the last one was {}",
              *settings.frames.rbegin(), instance->frames - 1);
  }
  instance->DestroyInstance(handle, allocator);
}

VkResult enumerate_extensions(VkPhysicalDevice physical, const char* layer, uint32_t* count,
                              VkExtensionProperties* properties) {
  const PFN_vkEnumerateDeviceExtensionProperties next =
      Instances::at(physical).EnumerateDeviceExtensionProperties;
  if (layer && *layer) return next(physical, layer, count, properties);
  return guarded([&] {
    uint32_t total = 0;
    check(next(physical, nullptr, &total, nullptr));
    std::vector<VkExtensionProperties> extensions(total);
    check(next(physical, nullptr, &total, extensions.data()));
    std::erase_if(extensions, [](const VkExtensionProperties& extension) {
      const std::string_view name = extension.extensionName;
      return std::ranges::count(kHiddenExtensions, name) != 0 ||
             std::ranges::any_of(kOwnExtensions, [&](const auto& own) { return name == own.extensionName; });
    });
    extensions.insert(extensions.end(), kOwnExtensions.begin(), kOwnExtensions.end());
    return layer_kit::fill_array(extensions, count, properties);
  });
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  return guarded([&] {
    const VkLayerDeviceLink link = layer_kit::take_link(*info);
    const PFN_vkVoidFunction create =
        link.pfnNextGetInstanceProcAddr(Instances::at(physical).handle, "vkCreateDevice");
    check(reinterpret_cast<PFN_vkCreateDevice>(create)(physical, info, allocator, device));
    Devices::add(*device, std::make_unique<Device>(*device, physical, *info, link.pfnNextGetDeviceProcAddr));
    return VK_SUCCESS;
  });
}

void destroy_device(VkDevice handle, const VkAllocationCallbacks* allocator) {
  if (!handle) return;
  // Our state is destroyed first, since it owns command pools of the device.
  const PFN_vkDestroyDevice destroy = Devices::remove(handle)->DestroyDevice;
  destroy(handle, allocator);
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char* name) {
  static const auto hooks = std::to_array<layer_kit::Hook>(
      {{"vkDestroyDevice", destroy_device}, {"vkGetDeviceProcAddr", get_device_function}});
  if (const PFN_vkVoidFunction hook = layer_kit::find_hook(hooks, name)) return hook;
  const PFN_vkVoidFunction below = Devices::at(device).next(device, name);
  const PFN_vkVoidFunction hook = find_device_hook(name);
  // A function of an extension that is not enabled must stay absent, but presenting needs no driver.
  const bool presents = std::strstr(name, "Swapchain") || std::strstr(name, "AcquireNextImage") ||
                        std::strstr(name, "QueuePresent");
  return hook && (below || presents) ? hook : below;
}

PFN_vkVoidFunction get_instance_function(VkInstance instance, const char* name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkCreateDevice", create_device},
      {"vkCreateInstance", create_instance},
      {"vkDestroyInstance", destroy_instance},
      {"vkEnumerateDeviceExtensionProperties", enumerate_extensions},
      {"vkGetDeviceProcAddr", get_device_function},
      {"vkGetInstanceProcAddr", get_instance_function},
  });
  if (const PFN_vkVoidFunction hook = layer_kit::find_hook(hooks, name)) return hook;
  if (const PFN_vkVoidFunction hook = find_surface_hook(name)) return hook;
  if (!instance) return nullptr;
  const PFN_vkVoidFunction below = Instances::at(instance).next(instance, name);
  const PFN_vkVoidFunction hook = find_device_hook(name);
  return below && hook ? hook : below;
}

}  // namespace
}  // namespace cupost::display

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  return cupost::layer_kit::negotiate(*pVersionStruct, cupost::display::get_instance_function,
                                      cupost::display::get_device_function);
}
