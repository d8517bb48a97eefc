#include "layer/control/key_listener.hpp"

#include <X11/extensions/XKBproto.h>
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

/// A reply's length counts the words after this many bytes.
constexpr size_t kLeastReply = 32;

// libxcb numbers these, under a lock of its own.
xcb_extension_t xinput{"XInputExtension", 0};
xcb_extension_t xkb{XkbName, 0};

}  // namespace

template <class Reply>
XcbMessage<Reply> KeyListener::reply_to(unsigned sequence) const {
  xcb_generic_error_t* error = nullptr;
  XcbMessage<Reply> reply(static_cast<Reply*>(xcb_.xcb_wait_for_reply(connection_.get(), sequence, &error)));
  XcbFree()(error);  // a window that has just closed, for instance
  return reply;
}

template <class Request>
unsigned KeyListener::send(xcb_extension_t& extension, uint8_t opcode, Request request, bool has_reply) {
  std::array<iovec, 3> parts{};  // libxcb takes the first two for itself
  parts[2] = {&request, sizeof request};
  const xcb_protocol_request_t protocol{1, &extension, opcode, static_cast<uint8_t>(has_reply ? 0 : 1)};
  return xcb_.xcb_send_request(connection_.get(), has_reply ? XCB_REQUEST_CHECKED : 0, &parts[2], &protocol);
}

KeyListener::KeyListener() : connection_(xcb_.xcb_connect(nullptr, nullptr), xcb_.xcb_disconnect) {
  if (xcb_.xcb_connection_has_error(connection_.get()) != 0) fail("cannot connect to the X server");
  root_ = xcb_.xcb_setup_roots_iterator(xcb_.xcb_get_setup(connection_.get())).data->root;
  follow_keys();
  follow_layouts();
}

int KeyListener::fd() const { return xcb_.xcb_get_file_descriptor(connection_.get()); }

const xcb_query_extension_reply_t& KeyListener::require(xcb_extension_t& extension) const {
  const xcb_query_extension_reply_t* found = xcb_.xcb_get_extension_data(connection_.get(), &extension);
  if (found == nullptr || found->present == 0) fail("the X server lacks {}", extension.name);
  return *found;
}

void KeyListener::follow_keys() {
  xinput_opcode_ = require(xinput).major_opcode;
  if (!reply_to<xcb_generic_reply_t>(send(xinput, kQueryVersion, QueryVersion{}, true))) {
    fail("the X server lacks XInput 2");
  }
  send(xinput, kSelectEvents, SelectRawKeys{.window = root_}, false);
}

/// The core protocol's key map does not tell a third layout from the levels that AltGr gives.
void KeyListener::follow_layouts() {
  xkb_event_ = require(xkb).first_event;
  reply_to<xcb_generic_reply_t>(send(xkb, X_kbUseExtension, xkbUseExtensionReq{.wantedMajor = 1}, true));
  constexpr uint16_t kEvents = XkbNewKeyboardNotifyMask | XkbMapNotifyMask | XkbStateNotifyMask;
  send(xkb, X_kbSelectEvents,
       xkbSelectEventsReq{.deviceSpec = XkbUseCoreKbd,
                          .affectWhich = kEvents,
                          .selectAll = kEvents,
                          .affectMap = XkbKeySymsMask,
                          .map = XkbKeySymsMask},
       false);
  const auto state =
      reply_to<xkbGetStateReply>(send(xkb, X_kbGetState, xkbGetStateReq{.deviceSpec = XkbUseCoreKbd}, true));
  layout_ = state ? state->group : 0;
  read_keyboard();
}

void KeyListener::read_keyboard() {
  const auto reply = reply_to<xcb_generic_reply_t>(
      send(xkb, X_kbGetMap, xkbGetMapReq{.deviceSpec = XkbUseCoreKbd, .full = XkbKeySymsMask}, true));
  if (!reply) return;
  keyboard_ =
      Keyboard({reinterpret_cast<const uint8_t*>(reply.get()), kLeastReply + 4 * size_t{reply->length}});
}

unsigned KeyListener::modifiers_held() const {
  const auto is_key = [this](size_t code, uint32_t keysym) {
    return keyboard_.gives_in_any_layout(code, keysym);
  };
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
    if (event->response_type == xkb_event_) {
      const auto& change = *reinterpret_cast<const xkbStateNotify*>(event.get());
      if (change.xkbType == XkbStateNotify) {
        layout_ = change.group;
      } else {
        read_keyboard();
      }
    }
    const auto& key = *reinterpret_cast<const RawKeyEvent*>(event.get());
    if (key.response_type != XCB_GE_GENERIC || key.extension != xinput_opcode_ || key.code >= held_.size()) {
      continue;
    }
    const bool is_new_press = key.type == kRawKeyPress && !held_[key.code];
    if (is_new_press && keyboard_.is_key_for(key.code, combination.keysym, layout_) &&
        modifiers_held() == combination.modifiers && has_focus(windows)) {
      ++count;
    }
    held_[key.code] = key.type == kRawKeyPress;
  }
  if (xcb_.xcb_connection_has_error(connection_.get()) != 0) fail("the X server closed the connection");
  return count;
}

}  // namespace cupost::control
