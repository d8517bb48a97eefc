#include "tests/doubles/layer/test_layer.hpp"
#include "tests/doubles/unknown_structure.hpp"

namespace cupost::doubles {
namespace {

constexpr std::array kInstanceFunctions{"vkDestroyInstance",
                                        "vkEnumerateDeviceExtensionProperties",
                                        "vkGetPhysicalDeviceExternalBufferProperties",
                                        "vkGetPhysicalDeviceExternalSemaphoreProperties",
                                        "vkGetPhysicalDeviceFeatures2",
                                        "vkGetPhysicalDeviceImageFormatProperties",
                                        "vkGetPhysicalDeviceImageFormatProperties2",
                                        "vkGetPhysicalDeviceProperties",
                                        "vkGetPhysicalDeviceProperties2",
                                        "vkGetPhysicalDeviceQueueFamilyProperties",
                                        "vkGetPhysicalDeviceSurfaceCapabilitiesKHR"};

VkResult create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks* allocator,
                         VkInstance* instance) {
  const PFN_vkGetInstanceProcAddr next = layer_kit::take_link(*info).pfnNextGetInstanceProcAddr;
  if (const int fault = planned_fault("vkCreateInstance", __builtin_return_address(0))) {
    return static_cast<VkResult>(fault);
  }
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(next(nullptr, "vkCreateInstance"));
  if (const VkResult result = create(info, allocator, instance); result != VK_SUCCESS) return result;
  auto state = std::make_unique<InstanceState>(InstanceState{*instance, next});
  for (const char* name : kInstanceFunctions) state->functions[name] = next(*instance, name);
  Instances::add(*instance, std::move(state));
  return VK_SUCCESS;
}

void destroy_instance(VkInstance instance, const VkAllocationCallbacks* allocator) {
  const PFN_vkVoidFunction destroy = Instances::remove(instance)->functions.at("vkDestroyInstance");
  reinterpret_cast<PFN_vkDestroyInstance>(destroy)(instance, allocator);
}

VkResult create_device(VkPhysicalDevice physical, const VkDeviceCreateInfo* info,
                       const VkAllocationCallbacks* allocator, VkDevice* device) {
  const VkLayerDeviceLink link = layer_kit::take_link(*info);
  if (const int fault = planned_fault("vkCreateDevice", __builtin_return_address(0))) {
    return static_cast<VkResult>(fault);
  }
  const auto* unknown = find_next<UnknownStructure>(info->pNext, UnknownStructure::kType);
  if (unknown && unknown->mark == UnknownStructure::kMark) std::puts("the unknown structure arrived");

  VkDeviceCreateInfo changed = *info;
  const float priority = 1;
  const VkDeviceQueueCreateInfo only_queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
  if (simulates("queues")) {
    changed.queueCreateInfoCount = 1;
    changed.pQueueCreateInfos = &only_queue;
  }
  // Lavapipe refuses the features that it knows and lacks. They stand first in the scenario's chain.
  auto* before_ids = reinterpret_cast<VkBaseOutStructure*>(&changed);
  const auto* waits =
      find_next<VkBaseOutStructure>(info->pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_WAIT_FEATURES_KHR);
  if (simulates("presents") && waits) {
    while (before_ids->pNext->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PRESENT_ID_FEATURES_KHR) {
      before_ids = before_ids->pNext;
    }
    before_ids->pNext = waits->pNext;
  }

  const PFN_vkVoidFunction create =
      link.pfnNextGetInstanceProcAddr(Instances::at(physical).handle, "vkCreateDevice");
  const VkResult result = reinterpret_cast<PFN_vkCreateDevice>(create)(physical, &changed, allocator, device);
  if (result != VK_SUCCESS) return result;
  Devices::add(*device, std::make_unique<DeviceState>(*device, link.pfnNextGetDeviceProcAddr));
  if (simulates("queues")) {
    VkQueue real = VK_NULL_HANDLE;
    CUPOST_BELOW(*device, vkGetDeviceQueue)(*device, 0, 0, &real);
    Devices::at(*device).queues.fill({*reinterpret_cast<void**>(*device), real});
  }
  return VK_SUCCESS;
}

void destroy_device(VkDevice device, const VkAllocationCallbacks* allocator) {
  if (!device) return;
  const PFN_vkDestroyDevice destroy = CUPOST_BELOW(device, vkDestroyDevice);
  Devices::remove(device);
  destroy(device, allocator);
}

PFN_vkVoidFunction intercept(std::string_view name, PFN_vkVoidFunction next) {
  const PFN_vkVoidFunction simulation = find_simulation(name);
  const bool only_ours = simulation && name.ends_with("FdKHR");
  if (!next && !only_ours) return nullptr;
  if (const PFN_vkVoidFunction hook = find_fault_hook(name)) return hook;
  return simulation ? simulation : next;
}

PFN_vkVoidFunction get_device_function(VkDevice device, const char* name) {
  const auto copy_nothing = +[](VkCommandBuffer, const void*) {};
  static const auto hooks = std::to_array<layer_kit::Hook>({{"vkCmdCopyImageToMemoryKHR", copy_nothing},
                                                            {"vkDestroyDevice", destroy_device},
                                                            {"vkGetDeviceProcAddr", get_device_function}});
  if (const PFN_vkVoidFunction hook = layer_kit::find_hook(hooks, name)) return hook;
  return intercept(name, Devices::at(device).next(device, name));
}

PFN_vkVoidFunction get_instance_function(VkInstance instance, const char* name) {
  static const auto hooks =
      std::to_array<layer_kit::Hook>({{"vkCreateDevice", create_device},
                                      {"vkCreateInstance", create_instance},
                                      {"vkDestroyInstance", destroy_instance},
                                      {"vkGetDeviceProcAddr", get_device_function},
                                      {"vkGetInstanceProcAddr", get_instance_function}});
  if (const PFN_vkVoidFunction hook = layer_kit::find_hook(hooks, name)) return hook;
  return instance ? intercept(name, Instances::at(instance).next(instance, name)) : nullptr;
}

}  // namespace

PFN_vkVoidFunction below(VkPhysicalDevice physical, const char* name) {
  return Instances::at(physical).functions.at(name);
}

PFN_vkVoidFunction below(const void* of_device, const char* name) {
  const DeviceState& device = Devices::at(of_device);
  const PFN_vkVoidFunction core = device.next(device.handle, name);
  return core ? core : device.next(device.handle, (std::string(name) + "KHR").c_str());
}

PFN_vkVoidFunction find_simulation(std::string_view name) {
  name = core_name(name);
  if (const PFN_vkVoidFunction hook = simulates("nvidia") ? find_sharing_hook(name) : nullptr) return hook;
  if (const PFN_vkVoidFunction hook = simulates("queues") ? find_queue_hook(name) : nullptr) return hook;
  return find_property_hook(name);
}

}  // namespace cupost::doubles

extern "C" __attribute__((visibility("default"))) VkResult vkNegotiateLoaderLayerInterfaceVersion(
    VkNegotiateLayerInterface* pVersionStruct) {
  return cupost::layer_kit::negotiate(*pVersionStruct, cupost::doubles::get_instance_function,
                                      cupost::doubles::get_device_function);
}
