// What all devices in the process share: the switch, the windows, and the threads that take commands.
// Thread safe.
#pragma once

#include <vulkan/vulkan_core.h>

#include <atomic>
#include <map>
#include <mutex>
#include <shared_mutex>

#include "layer/control/controlled.hpp"

namespace cupost {

class Control;
class Device;

class Process final : public Controlled {
 public:
  /// Never destroyed: applications call Vulkan from their exit handlers.
  static Process& get();

  /// The control threads run while there is a device.
  void add(Device& device) noexcept;
  void remove(Device& device) noexcept;

  void add_window(VkSurfaceKHR surface, uint32_t window);
  void remove_window(VkSurfaceKHR surface);

  void reload() override;
  std::vector<std::string> watched_files() override;
  bool enabled() override { return enabled_; }
  void set_enabled(bool enabled) override;
  Status status() override;
  Screenshot screenshot() override;
  std::string toggle_key() override;
  std::vector<uint32_t> x11_windows() override;

 private:
  Process();
  std::vector<Device*> devices();
  static void report_at_exit();

  std::atomic<bool> enabled_ = true;

  std::mutex lifetime_mutex_;  // of control_, whose threads take the others
  std::unique_ptr<Control> control_;

  /// Shared by whoever is using the devices, which takes time; a device's removal waits for it.
  std::shared_timed_mutex use_mutex_;
  std::mutex mutex_;
  std::vector<Device*> devices_;
  std::map<VkSurfaceKHR, uint32_t> windows_;
};

}  // namespace cupost
