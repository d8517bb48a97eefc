// VK_LAYER_CUPOST_test goes below cupost. It fails calls as faults.hpp says, and makes lavapipe look like
// another device, by the words in CUPOST_TEST_DEVICE:
//
//   nvidia       shares memory and semaphores with the CUDA double
//   amd          a discrete GPU of another vendor
//   queues       two graphics queues, a compute family and a transfer family
//   presents     present ids, waits and fences, which the virtual display below implements
//   no_storage   swapchain images do not offer storage use
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "layer/vulkan/layer_kit.hpp"
#include "tests/doubles/faults.hpp"

/// The next layer's function, for any dispatchable handle.
#define CUPOST_BELOW(handle, name) reinterpret_cast<PFN_##name>(cupost::doubles::below(handle, #name))

namespace cupost::doubles {

using layer_kit::find_next;

inline bool simulates(const char* word) {
  return std::strstr(setting("CUPOST_TEST_DEVICE"), word) != nullptr;
}

struct InstanceState {
  VkInstance handle;
  PFN_vkGetInstanceProcAddr next;
  /// Looked up at creation: later, the loader would answer with the top of the chain.
  std::map<std::string, PFN_vkVoidFunction, std::less<>> functions;
};

struct SimulatedQueue {
  void* loader_data;
  VkQueue real;
};

struct DeviceState {
  DeviceState(VkDevice device, PFN_vkGetDeviceProcAddr find) : handle(device), next(find) {}

  VkDevice handle;
  PFN_vkGetDeviceProcAddr next;
  std::atomic<bool> lost = false;
  std::array<SimulatedQueue, 4> queues{};
};

using Instances = layer_kit::Registry<InstanceState>;
using Devices = layer_kit::Registry<DeviceState>;

/// Under its core name or its KHR name.
PFN_vkVoidFunction below(VkPhysicalDevice physical, const char* name);
PFN_vkVoidFunction below(const void* of_device, const char* name);

/// The simulation's function for a core name, or null.
PFN_vkVoidFunction find_sharing_hook(std::string_view name);
PFN_vkVoidFunction find_queue_hook(std::string_view name);
PFN_vkVoidFunction find_property_hook(std::string_view name);
/// Any of the three.
PFN_vkVoidFunction find_simulation(std::string_view name);
/// A function that fails as planned, or else calls the simulation or the next layer.
PFN_vkVoidFunction find_fault_hook(std::string_view name);

inline std::string_view core_name(std::string_view name) {
  return name.substr(0, name.size() - (name.ends_with("KHR") ? 3 : 0));
}

}  // namespace cupost::doubles
