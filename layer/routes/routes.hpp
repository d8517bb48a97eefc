// A device's routes. Nothing above this asks which route it is on: it asks what images and queues need.
// Thread safe.
#pragma once

#include "layer/routes/host_signals.hpp"
#include "layer/routes/route.hpp"

namespace cupost {

/// The routes that a device was created for: none, one, or under `fastest` both GPU routes.
struct RouteSet {
  bool interop = false;
  bool in_line = false;
  bool cpu = false;
};

class Routes {
 public:
  Routes(const VulkanDevice& vulkan, RouteSet set);

  /// Inline where it is the only one, or else if the chain has built-in filters alone and the queue can
  /// compute. Throws an Error if there is none that could run the chain.
  Route& choose(const Chain& chain, bool queue_computes);
  /// As a config would name the set.
  const char* description() const {
    return on_queue_ && off_queue_ ? to_string(RouteName::fastest) : name_in_use();
  }
  /// The name of the route that was chosen last, or "none".
  const char* name_in_use() const;

  /// What the images that a chain reads in place must be made of.
  MemoryKind image_memory() const { return set_.interop ? MemoryKind::exportable : MemoryKind::device; }
  /// The same for a buffer, whichever of the routes reads it.
  MemoryKind buffer_memory() const;
  /// Whether such images need storage views, and their queue must run compute shaders.
  bool uses_shaders() const { return set_.interop || set_.in_line; }
  /// Whether even a chain on a mirror may need its queue to compute.
  bool may_run_on_queue() const { return set_.in_line; }
  /// With a view if `storage`, which the image must allow. Throws Error.
  ImageAccess access(VkImage image, PixelFormat pixels, bool concurrent, bool storage);

  /// Null unless the host ends the handoffs.
  HostSignals* host_signals() { return set_.cpu ? &host_signals_ : nullptr; }

  /// As Route::finish.
  bool finish(Route::Ending ending);

  RouteContext context;

 private:
  const RouteSet set_;
  HostSignals host_signals_;
  std::unique_ptr<Route> on_queue_;
  std::unique_ptr<Route> off_queue_;
  std::atomic<const Route*> in_use_ = nullptr;
};

std::unique_ptr<Route> make_cpu_route(RouteContext& context, HostSignals& signals);
std::unique_ptr<Route> make_inline_route(RouteContext& context);
std::unique_ptr<Route> make_interop_route(RouteContext& context);

}  // namespace cupost
