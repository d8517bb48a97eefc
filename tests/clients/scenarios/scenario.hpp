// What the scenarios share. Each is a small application that does one legal but unusual thing.
//
// Every picture that a scenario presents is also written to shown/N.raw, so that a test can compare it
// with what reached the display.
#pragma once

#include <deque>
#include <map>
#include <optional>

#include "tools/vulkan_client/swapchain.hpp"

namespace cupost::client {

using Arguments = std::vector<std::string>;
using Scenarios = std::map<std::string, void (*)(const Arguments&)>;

Scenarios guest_scenarios();
Scenarios chain_scenarios();
Scenarios image_scenarios();
Scenarios presenting_scenarios();
Scenarios lifetime_scenarios();
Scenarios driven_scenarios();
Scenarios size_scenarios();

constexpr VkExtent2D kSize{40, 24};

/// Ends the program with the status that makes the test report itself as skipped.
[[noreturn]] void skip(const std::string& reason);
void expect(bool condition, const char* what);

void record_shown(std::span<const uint8_t> bytes);

/// Four bytes a pixel of noise, never twice the same. The latest few stay alive while the GPU reads them.
class Pictures {
 public:
  explicit Pictures(const Device& device) : device_(device) {}

  /// Records the picture as shown.
  const Buffer& next(VkExtent2D size);
  /// Acquires an image and draws the next picture into it.
  Frame& draw(Swapchain& swapchain);
  void draw(Frame& frame, VkExtent2D size);
  void show(Swapchain& swapchain, int frames);
  /// Once the device is idle.
  void forget() { buffers_.clear(); }

 private:
  const Device& device_;
  std::deque<Buffer> buffers_;
};

/// As the application is told.
VkExtent2D size_of(const Device& device, VkSurfaceKHR surface);

InstanceOptions with_surfaces(InstanceOptions options = {});
DeviceOptions with_swapchains(DeviceOptions options = {});

struct Application {
  explicit Application(const InstanceOptions& instance_options = {}, const DeviceOptions& device_options = {})
      : instance(with_surfaces(instance_options)), device(instance, with_swapchains(device_options)) {}

  /// A swapchain's whole life.
  void show(int frames, const SwapchainOptions& options = {.size = kSize}) {
    Swapchain swapchain(device, surface, options);
    pictures.show(swapchain, frames);
  }

  Instance instance;
  Owned<VkSurfaceKHR> surface = headless_surface(instance);
  Device device;
  Pictures pictures{device};
};

/// The little of CUDA that an application of its own mind needs.
class OwnCuda {
 public:
  /// Makes the first device's primary context current.
  OwnCuda();

  void* context() const { return context_; }
  void* current_context() const;
  size_t free_memory() const;
  /// Records a graph in the global mode meanwhile, as PyTorch does. Throws if anything has spoilt it.
  void capture_during(const std::function<void()>& body) const;

 private:
  template <class... Parameters>
  void call(const char* name, Parameters... parameters) const;

  void* library_;
  void* context_ = nullptr;
};

/// Prints the process's descriptors, threads and memory as one line of JSON.
void print_resources(const std::optional<OwnCuda>& cuda = {});

}  // namespace cupost::client
