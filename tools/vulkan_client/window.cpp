#include "tools/vulkan_client/window.hpp"

#include <xcb/xcb.h>
// Needs xcb's types.
#include <vulkan/vulkan_xcb.h>

#include <array>
#include <cstdlib>

namespace cupost::client {

Window::Window(const Instance& instance, VkExtent2D size)
    : connection_(xcb_connect(nullptr, nullptr), xcb_disconnect) {
  if (xcb_connection_has_error(connection_)) fail("cannot open the X display \"{}\"", environment("DISPLAY"));
  const xcb_screen_t* screen = xcb_setup_roots_iterator(xcb_get_setup(connection_)).data;
  window_ = xcb_generate_id(connection_);
  xcb_create_window(connection_, XCB_COPY_FROM_PARENT, window_, screen->root, 0, 0, size.width, size.height,
                    0, XCB_WINDOW_CLASS_INPUT_OUTPUT, screen->root_visual, 0, nullptr);
  xcb_map_window(connection_, window_);
  synchronize();
  surface_ = create(instance, vkCreateXcbSurfaceKHR, vkDestroySurfaceKHR,
                    {VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, nullptr, 0, connection_, window_},
                    "vkCreateXcbSurfaceKHR");
}

void Window::resize(VkExtent2D size) {
  const std::array values{size.width, size.height};
  xcb_configure_window(connection_, window_, XCB_CONFIG_WINDOW_WIDTH | XCB_CONFIG_WINDOW_HEIGHT,
                       values.data());
  synchronize();
}

void Window::synchronize() {
  std::free(xcb_get_input_focus_reply(connection_, xcb_get_input_focus(connection_), nullptr));
}

}  // namespace cupost::client
