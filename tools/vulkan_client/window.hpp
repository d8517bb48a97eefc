// An X11 window at the screen's corner. Apart from the rest, so that only its users need libxcb.
#pragma once

#include "tools/vulkan_client/device.hpp"

struct xcb_connection_t;

namespace cupost::client {

class Window {
 public:
  /// The instance needs window_extensions().
  Window(const Instance& instance, VkExtent2D size);

  VkSurfaceKHR surface() const { return surface_; }
  void resize(VkExtent2D size);

 private:
  /// Returns once the server has done all that was asked of it.
  void synchronize();

  Owned<xcb_connection_t*> connection_;
  uint32_t window_ = 0;
  Owned<VkSurfaceKHR> surface_;
};

}  // namespace cupost::client
