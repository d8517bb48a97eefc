// The layer's state for one VkDevice. Thread safe.
#pragma once

#include "common/fork.hpp"
#include "layer/instance.hpp"
#include "layer/reaper.hpp"
#include "layer/target.hpp"

#include <deque>

namespace cupost {

class DeviceRequest;
class Offscreen;
class Swapchains;

class Device {
 public:
  explicit Device(Instance& instance);
  ~Device();

  /// Creates the device below, with what its route needs, and says in the log how it will be filtered.
  VkResult create(VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
                  const VkAllocationCallbacks* allocator, VkDevice* created);

  /// Destroys all that the layer made on the device. False if some of it is held by a kernel that does not
  /// end, or by threads that only the parent process has: this object must then be leaked.
  bool shut_down() noexcept;

  /// As the process exits: waits a while for the layer's work, and leaves no queue waiting for CUDA.
  void come_to_rest();

  /// Where a call of the application's goes when the swapchain hooks are done with it.
  PFN_vkVoidFunction onward_function(const char* name) const;

  Queue& queue(VkQueue handle);
  /// For the thread that holds the queue. Throws Error.
  Lane& lane(Queue& queue);

  /// Prepares the target, which then follows reloads.
  void add(const std::shared_ptr<Target>& target);
  /// Closes the target.
  void remove(Target& target);

  bool has_targets() const { return target_count_ != 0; }

  /// After the instance has a new config.
  void follow_config();
  DeviceStatus status();
  /// To the file that CUPOST_STATS names, if any.
  void write_statistics() noexcept;

  Instance& instance;
  PFN_vkGetDeviceProcAddr next = nullptr;
  VulkanDevice vulkan;     ///< for the layer's own calls
  DeviceFunctions onward;  ///< for the application's
  Counters counters;
  std::deque<Queue> queues;
  bool can_present = false;
  /// These two are null on a device that the layer leaves alone.
  std::unique_ptr<Route> route;
  std::unique_ptr<Reaper> reaper;
  /// Null as well if the device cannot present.
  std::unique_ptr<Swapchains> swapchains;
  /// Null unless there are offscreen rules that the route can serve, or images to list.
  std::unique_ptr<Offscreen> offscreen;

 private:
  std::unique_ptr<DeviceRequest> make_request(const VkDeviceCreateInfo& info);
  void start(const DeviceRequest& request, const VkDeviceCreateInfo& original);
  void start_offscreen(const VkDeviceCreateInfo& info);
  void find_queues(const VkDeviceCreateInfo& info);
  std::vector<std::shared_ptr<Target>> targets();

  RouteName asked_route_ = RouteName::automatic;
  const unsigned generation_ = fork_generation();
  std::atomic<size_t> target_count_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<Target>> targets_;
  std::vector<PassTime> closed_passes_;  // of the target that was closed last
};

}  // namespace cupost
