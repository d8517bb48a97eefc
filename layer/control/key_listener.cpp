#include "layer/control/key_listener.hpp"

#include <X11/keysym.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>

namespace cupost::control {
namespace {

// From the XInput 2 protocol. Two requests and one event do not warrant a further library at run time.
constexpr uint8_t kSelectEvents = 46;
constexpr uint8_t kQueryVersion = 47;
constexpr uint16_t kAllMasterDevices = 1;
constexpr uint16_t kRawKeyPress = 13;
constexpr uint16_t kRawKeyRelease = 14;

struct QueryVersion {
  uint32_t header = 0;
  uint16_t major = 2;
  uint16_t minor = 2;  // from 2.1 on, raw events arrive even while a game has grabbed the keyboard
};

struct SelectRawKeys {
  uint32_t header = 0;
  xcb_window_t window = 0;
  uint16_t mask_count = 1;
  uint16_t padding = 0;
  uint16_t device = kAllMasterDevices;
  uint16_t mask_words = 1;
  uint32_t mask = 1U << kRawKeyPress | 1U << kRawKeyRelease;
};

struct RawKeyEvent {
  uint8_t response_type;
  uint8_t extension;
  uint16_t sequence;
  uint32_t length;
  uint16_t type;
  uint16_t device;
  uint32_t time;
  uint32_t code;
};

xcb_extension_t xinput{"XInputExtension", 0};  // libxcb numbers it, under a lock of its own

/// Only a key's own two levels count, not those that AltGr or another layout give it.
constexpr size_t kLevels = 2;

}  // namespace

template <class Reply>
XcbMessage<Reply> KeyListener::reply_to(unsigned sequence) const {
  xcb_generic_error_t* error = nullptr;
  XcbMessage<Reply> reply(static_cast<Reply*>(xcb_.xcb_wait_for_reply(connection_.get(), sequence, &error)));
  XcbFree()(error);  // a window that has just closed, for instance
  return reply;
}

template <class Request>
unsigned KeyListener::send_xinput(uint8_t opcode, Request request, bool has_reply) {
  std::array<iovec, 3> parts{};  // libxcb takes the first two for itself
  parts[2] = {&request, sizeof request};
  const xcb_protocol_request_t protocol{1, &xinput, opcode, static_cast<uint8_t>(has_reply ? 0 : 1)};
  return xcb_.xcb_send_request(connection_.get(), has_reply ? XCB_REQUEST_CHECKED : 0, &parts[2], &protocol);
}

KeyListener::KeyListener() : connection_(xcb_.xcb_connect(nullptr, nullptr), xcb_.xcb_disconnect) {
  if (xcb_.xcb_connection_has_error(connection_.get()) != 0) fail("cannot connect to the X server");
  root_ = xcb_.xcb_setup_roots_iterator(xcb_.xcb_get_setup(connection_.get())).data->root;
  const xcb_query_extension_reply_t* extension = xcb_.xcb_get_extension_data(connection_.get(), &xinput);
  if (extension == nullptr || extension->present == 0 ||
      !reply_to<xcb_generic_reply_t>(send_xinput(kQueryVersion, QueryVersion{}, true))) {
    fail("the X server lacks XInput 2");
  }
  xinput_opcode_ = extension->major_opcode;
  send_xinput(kSelectEvents, SelectRawKeys{.window = root_}, false);
  read_keyboard();
}

int KeyListener::fd() const { return xcb_.xcb_get_file_descriptor(connection_.get()); }

void KeyListener::read_keyboard() {
  const xcb_setup_t& setup = *xcb_.xcb_get_setup(connection_.get());
  const auto count = static_cast<uint8_t>(setup.max_keycode - setup.min_keycode + 1);
  const auto reply = reply_to<xcb_get_keyboard_mapping_reply_t>(
      xcb_.xcb_get_keyboard_mapping(connection_.get(), setup.min_keycode, count).sequence);
  keysyms_.assign(held_.size(), {});
  if (!reply || reply->length < size_t{count} * reply->keysyms_per_keycode) return;
  const auto* row = reinterpret_cast<const xcb_keysym_t*>(reply.get() + 1);
  for (size_t code = setup.min_keycode; code <= setup.max_keycode;
       ++code, row += reply->keysyms_per_keycode) {
    keysyms_[code].assign(row, row + std::min<size_t>(reply->keysyms_per_keycode, kLevels));
  }
}

bool KeyListener::is_key(size_t code, uint32_t keysym) const {
  return std::ranges::count(keysyms_[code], keysym) > 0;
}

unsigned KeyListener::modifiers_held() const {
  unsigned modifiers = 0;
  for (size_t code = 0; code < held_.size(); ++code) {
    if (!held_[code]) continue;
    if (is_key(code, XK_Shift_L) || is_key(code, XK_Shift_R)) modifiers |= KeyCombination::shift;
    if (is_key(code, XK_Control_L) || is_key(code, XK_Control_R)) modifiers |= KeyCombination::control;
    if (is_key(code, XK_Alt_L) || is_key(code, XK_Alt_R)) modifiers |= KeyCombination::alt;
    if (is_key(code, XK_Super_L) || is_key(code, XK_Super_R)) modifiers |= KeyCombination::super;
  }
  return modifiers;
}

bool KeyListener::is_within(xcb_window_t window, xcb_window_t outer) const {
  while (window != outer && window != XCB_NONE) {
    const auto tree =
        reply_to<xcb_query_tree_reply_t>(xcb_.xcb_query_tree(connection_.get(), window).sequence);
    window = tree ? tree->parent : XCB_NONE;
  }
  return window != XCB_NONE;
}

bool KeyListener::has_focus(const std::vector<uint32_t>& windows) const {
  const auto reply =
      reply_to<xcb_get_input_focus_reply_t>(xcb_.xcb_get_input_focus(connection_.get()).sequence);
  xcb_window_t focus = reply ? reply->focus : XCB_NONE;
  if (focus == XCB_INPUT_FOCUS_POINTER_ROOT || focus == root_) {
    // Without a window manager, keys go to the window under the pointer.
    const auto pointer =
        reply_to<xcb_query_pointer_reply_t>(xcb_.xcb_query_pointer(connection_.get(), root_).sequence);
    focus = pointer ? pointer->child : XCB_NONE;
  }
  // Wine and toolkits draw in a child of the window that has the focus, or give the focus to a child.
  return focus != XCB_NONE && std::ranges::any_of(windows, [&](xcb_window_t window) {
           return is_within(window, focus) || is_within(focus, window);
         });
}

int KeyListener::presses(const KeyCombination& combination, const std::vector<uint32_t>& windows) {
  int count = 0;
  while (const XcbMessage<xcb_generic_event_t> event{xcb_.xcb_poll_for_event(connection_.get())}) {
    if (event->response_type == XCB_MAPPING_NOTIFY) read_keyboard();
    const auto& key = *reinterpret_cast<const RawKeyEvent*>(event.get());
    if (key.response_type != XCB_GE_GENERIC || key.extension != xinput_opcode_ || key.code >= held_.size()) {
      continue;
    }
    const bool is_new_press = key.type == kRawKeyPress && !held_[key.code];
    if (is_new_press && is_key(key.code, combination.keysym) && modifiers_held() == combination.modifiers &&
        has_focus(windows)) {
      ++count;
    }
    held_[key.code] = key.type == kRawKeyPress;
  }
  if (xcb_.xcb_connection_has_error(connection_.get()) != 0) fail("the X server closed the connection");
  return count;
}

}  // namespace cupost::control
