// libxcb, opened with dlopen so that the layer loads without it. Xlib would not do for a guest: its error
// handlers belong to the whole process, and it exits when a connection breaks.
#pragma once

#include <dlfcn.h>
#include <xcb/xcb.h>
#include <xcb/xcbext.h>

#include <cstdlib>
#include <memory>

#include "common/text.hpp"

namespace cupost::control {

#define CUPOST_XCB_FUNCTIONS(X) \
  X(xcb_connect)                \
  X(xcb_connection_has_error)   \
  X(xcb_disconnect)             \
  X(xcb_get_extension_data)     \
  X(xcb_get_file_descriptor)    \
  X(xcb_get_input_focus)        \
  X(xcb_get_setup)              \
  X(xcb_poll_for_event)         \
  X(xcb_query_pointer)          \
  X(xcb_query_tree)             \
  X(xcb_send_request)           \
  X(xcb_setup_roots_iterator)   \
  X(xcb_wait_for_reply)

struct Xcb {
  /// Throws Error.
  Xcb() {
    void* const library = dlopen("libxcb.so.1", RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) fail("libxcb.so.1 is not installed");
#define CUPOST_RESOLVE(name)                                      \
  name = reinterpret_cast<decltype(name)>(dlsym(library, #name)); \
  if ((name) == nullptr) fail("libxcb.so.1 lacks " #name);
    CUPOST_XCB_FUNCTIONS(CUPOST_RESOLVE)
#undef CUPOST_RESOLVE
  }

#define CUPOST_MEMBER(name) decltype(&::name) name = nullptr;
  CUPOST_XCB_FUNCTIONS(CUPOST_MEMBER)
#undef CUPOST_MEMBER
};

struct XcbFree {
  void operator()(void* message) const { std::free(message); }
};

/// A reply or an event.
template <class Message>
using XcbMessage = std::unique_ptr<Message, XcbFree>;

}  // namespace cupost::control
