// What all devices in the process share: the switch, the windows, and the threads that take commands.
// Thread safe.
#pragma once

#include <vulkan/vulkan_core.h>

#include <atomic>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <shared_mutex>

#include "layer/config/live_config.hpp"
#include "layer/control/controlled.hpp"

namespace cupost {

class Control;
class Device;
class Instance;

class Process final : public Controlled {
 public:
  /// Never destroyed. The child of a fork gets a new one, which knows nothing of the parent's devices.
  static Process& get();
  Process();
  ~Process() override;

  /// Before a device is made: only instances that have one follow their files.
  void catch_up(Instance& instance);

  /// The control threads run while there is a device.
  void add(Device& device) noexcept;
  void remove(Device& device) noexcept;

  void note_swapchain() { had_swapchain_ = true; }
  void add_window(VkSurfaceKHR surface, uint32_t window);
  void remove_window(VkSurfaceKHR surface);

  /// What the user toggled last, for all instances, and until then what this one's config says.
  bool is_enabled(const Instance& instance) const;
  Steering steering() const;
  std::vector<Recorder> recorders() const;

  void reload() override;
  SetOutcome set(const NewValues& values) override;
  void reset(uint32_t seed) override;
  void step(std::optional<int64_t> tag, std::optional<double> seconds) override;
  std::shared_ptr<const void> record(const RecordRequest& request) override;
  void tend() override;
  std::vector<std::string> watched_files() override;
  bool enabled() override;
  void set_enabled(bool enabled) override;
  Status status() override;
  Screenshot screenshot() override;
  std::string toggle_key() override;
  std::vector<uint32_t> x11_windows() override;

 private:
  enum class Toggle { untouched, on, off };

  std::vector<Device*> devices();
  /// Under mutex_: the one whose frames the user most likely means, or null.
  Device* main_device() const;
  bool reload(Instance& instance);
  /// Taps wait for their readers only while filters are on.
  void tell_taps();
  /// Prepares all chains again. Returns what stood in the way.
  std::vector<std::string> follow_values();
  void say_why_idle();
  static void report_at_exit();

  std::atomic<Toggle> toggle_ = Toggle::untouched;
  /// A chain for swapchains, and since when it has been waiting for the first; under mutex_.
  std::string unused_chain_;
  std::optional<std::chrono::steady_clock::time_point> unused_since_;
  std::atomic<bool> had_swapchain_ = false;

  mutable std::mutex steering_mutex_;  // no other is taken under it
  Steering steering_;
  std::list<Recorder> recorders_;

  std::mutex lifetime_mutex_;  // of control_, whose threads take the others
  std::unique_ptr<Control> control_;

  /// Shared by whoever is using the devices, which takes time; a device's removal waits for it.
  std::shared_timed_mutex use_mutex_;
  std::mutex change_mutex_;  // one reload or set at a time; taken after use_mutex_
  std::mutex mutex_;
  std::vector<Device*> devices_;
  std::map<VkSurfaceKHR, uint32_t> windows_;
};

}  // namespace cupost
