#include "layer/process.hpp"

#include <set>

#include "cuda/base/log.hpp"
#include "cuda/tap/server.hpp"
#include "layer/control/control.hpp"
#include "layer/device.hpp"
#include "layer/exit_gate.hpp"
#include "layer/offscreen/offscreen.hpp"
#include "layer/swapchain/swapchains.hpp"

namespace cupost {

Process::Process() { tap::wait_only_while(enabled_); }

Process& Process::get() {
  static auto* const process = new Process;
  return *process;
}

void Process::add(Device& device) noexcept {
  try {
    const std::lock_guard lifetime(lifetime_mutex_);
    {
      const std::lock_guard lock(mutex_);
      if (devices_.empty()) enabled_ = device.instance.config()->config.enabled;
      devices_.push_back(&device);
    }
    ExitGate::close_at_exit(report_at_exit);
    if (!control_) control_ = std::make_unique<Control>(*this);
  } catch (const std::exception& error) {
    log::warn("no live reload and no control of this process: {}", error.what());
  }
}

void Process::remove(Device& device) noexcept {
  const std::lock_guard lifetime(lifetime_mutex_);
  if (devices_.size() == 1 && devices_.front() == &device) control_.reset();
  const std::lock_guard unused(use_mutex_);
  const std::lock_guard lock(mutex_);
  std::erase(devices_, &device);
}

void Process::report_at_exit() {
  const std::shared_lock in_use(get().use_mutex_, std::chrono::seconds(1));
  if (!in_use) return;
  for (Device* device : get().devices()) {
    if (device->route) device->route->drain();
    if (device->offscreen) device->offscreen->report.finish();
    device->write_statistics();
  }
}

std::vector<Device*> Process::devices() {
  const std::lock_guard lock(mutex_);
  return devices_;
}

void Process::add_window(VkSurfaceKHR surface, uint32_t window) {
  const std::lock_guard lock(mutex_);
  windows_[surface] = window;
}

void Process::remove_window(VkSurfaceKHR surface) {
  const std::lock_guard lock(mutex_);
  windows_.erase(surface);
}

std::vector<uint32_t> Process::x11_windows() {
  const std::lock_guard lock(mutex_);
  std::vector<uint32_t> windows;
  windows.reserve(windows_.size());
  for (const auto& [surface, window] : windows_) windows.push_back(window);
  return windows;
}

void Process::reload() {
  const ExitGate gate;
  if (!gate.is_open()) return;
  const std::shared_lock in_use(use_mutex_);
  log::forget_repeats();
  std::map<Instance*, bool> reloaded;
  for (Device* device : devices()) {
    Instance& instance = device->instance;
    if (!reloaded.contains(&instance)) {
      const bool was_enabled = instance.config()->config.enabled;
      reloaded[&instance] = instance.reload();
      if (instance.config()->config.enabled != was_enabled) set_enabled(!was_enabled);
    }
    if (reloaded[&instance]) {
      device->follow_config();
    } else {
      log::info("keeping the last good config");
    }
  }
}

std::vector<std::string> Process::watched_files() {
  const std::lock_guard lock(mutex_);
  std::set<std::string> files;
  for (Device* device : devices_) {
    for (std::string& file : device->instance.watched_files()) files.insert(std::move(file));
  }
  return {files.begin(), files.end()};
}

void Process::set_enabled(bool enabled) {
  if (enabled_.exchange(enabled) != enabled) log::info("filters are {}", enabled ? "on" : "off");
}

Status Process::status() {
  const ExitGate gate;
  if (!gate.is_open()) fail("the application is exiting");
  const std::shared_lock in_use(use_mutex_);
  Status status{.enabled = enabled_, .last_error = log::last_error()};
  for (Device* device : devices()) {
    const std::shared_ptr<const LoadedConfig> loaded = device->instance.config();
    status.application = device->instance.application;
    status.origin = loaded->origin;
    status.chain = describe(loaded->config.filters);
    status.devices.push_back(device->status());
  }
  return status;
}

Screenshot Process::screenshot() {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 3s;
  bool has_swapchain = false;
  // In short attempts: a swapchain may be replaced meanwhile, and its device must be able to go.
  for (; std::chrono::steady_clock::now() < end; std::this_thread::sleep_for(2ms)) {
    const ExitGate gate;
    if (!gate.is_open()) fail("the application is exiting");
    const std::shared_lock in_use(use_mutex_);
    for (Device* device : devices()) {
      if (!device->swapchains) continue;
      for (const std::shared_ptr<Swapchain>& swapchain : device->swapchains->all()) {
        has_swapchain = true;
        if (std::optional<Screenshot> taken = swapchain->camera().collect(end)) return std::move(*taken);
      }
    }
  }
  fail("{}", has_swapchain ? "the application presented no frame within 3 seconds"
                           : "the application has no swapchain that cupost filters");
}

std::string Process::toggle_key() {
  const std::lock_guard lock(mutex_);
  return devices_.empty() ? "" : devices_.back()->instance.config()->config.toggle_key;
}

}  // namespace cupost
