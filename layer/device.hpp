// The layer's state for one VkDevice, which wires the parts together. Only hooks and the Process see it.
// Thread safe.
#pragma once

#include "common/fork.hpp"
#include "layer/instance.hpp"
#include "layer/offscreen/offscreen.hpp"
#include "layer/swapchain/swapchains.hpp"

namespace cupost {

class DeviceRequest;

class Device {
 public:
  /// What a device needs hooks for. A hook serves one or more of these.
  enum Need : unsigned { presents = 1, imageless_twins = 2, tracks_commands = 4, finds_scene = 8 };

  explicit Device(Instance& instance) : instance(instance) {}

  /// Creates the device below, with what its routes need, and says in the log how it will be filtered.
  VkResult create(VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
                  const VkAllocationCallbacks* allocator, VkDevice* created);

  /// Destroys all that the layer made on the device. False if some of it is held by a kernel that does not
  /// end, or by threads that only the parent process has: this object must then be leaked.
  bool shut_down() noexcept;

  /// As the process exits: waits a while for the layer's work, and leaves no queue waiting for CUDA.
  void come_to_rest();

  unsigned needs() const {
    return (swapchains ? presents : 0U) | (swapchains && imageless_ ? imageless_twins : 0U) |
           (offscreen ? tracks_commands : 0U) | (scene ? finds_scene : 0U);
  }
  bool is_filtered() const { return has_route_; }
  /// Whether passes must store depth that the application would throw away.
  bool keeps_depth() const { return keeps_depth_; }
  bool has_targets() const { return context && context->has_targets(); }
  uint64_t frames() const {
    return context ? context->counters.frames_filtered + context->counters.frames_passed : 0;
  }

  /// After the instance has a new config.
  void follow_config();
  /// The same where only its chains differ.
  void follow_values();
  DeviceStatus status();
  /// To the file that CUPOST_STATS names, if any.
  void write_statistics() noexcept;

  Instance& instance;
  PFN_vkGetDeviceProcAddr next = nullptr;
  VulkanDevice vulkan;
  bool can_present = false;
  Queues queues;
  /// These three are empty on a device that the layer leaves alone.
  std::optional<FilterContext> context;
  std::optional<FrameSubmitter> submitter;
  std::optional<tracking::Tracking> tracking;
  /// Only beside swapchains whose depth or HUD is to be found.
  std::optional<scene::Scene> scene;
  /// Only beside swapchains under `render_scale`, with the functions that its hooks call.
  std::optional<CropGuard> crop_guard;
  DeviceFunctions below_crop_guard;
  /// Empty as well if the device cannot present, or has no route.
  std::optional<Swapchains> swapchains;
  /// Empty unless there are offscreen rules, or images to list.
  std::optional<offscreen::Offscreen> offscreen;

 private:
  std::vector<std::unique_ptr<DeviceRequest>> make_requests(const VkDeviceCreateInfo& info);
  void start(const DeviceRequest* request, const VkDeviceCreateInfo& original);
  void destroy_parts();

  const unsigned generation_ = fork_generation();
  RouteName asked_route_ = RouteName::automatic;
  bool has_route_ = false;
  bool imageless_ = false;
  bool keeps_depth_ = false;
};

}  // namespace cupost
