// Hears the toggle key under X11. One thread at a time may use it.
#pragma once

#include <bitset>
#include <vector>

#include "layer/config/key_combination.hpp"
#include "layer/control/keyboard.hpp"
#include "layer/control/xcb.hpp"

namespace cupost::control {

/// Listens to XInput 2's raw events on a connection of its own. Unlike a grab or an event mask on the
/// application's window, that cannot keep a key from the application; unlike polling, it misses no press.
class KeyListener {
 public:
  /// Connects to DISPLAY, and waits for as long as another client has grabbed the server. Throws Error.
  KeyListener();

  /// Readable when presses() has work.
  int fd() const;

  bool has_key(const KeyCombination& combination) const { return keyboard_.has(combination.keysym); }

  /// How often the combination was pressed since the last call while one of `windows` had the focus.
  /// Throws Error once the connection is lost.
  int presses(const KeyCombination& combination, const std::vector<uint32_t>& windows);

 private:
  template <class Reply>
  XcbMessage<Reply> reply_to(unsigned sequence) const;
  template <class Request>
  unsigned send(xcb_extension_t& extension, uint8_t opcode, Request request, bool has_reply);

  const xcb_query_extension_reply_t& require(xcb_extension_t& extension) const;
  void follow_keys();
  void follow_layouts();
  void read_keyboard();
  unsigned modifiers_held() const;
  bool is_within(xcb_window_t window, xcb_window_t outer) const;
  bool has_focus(const std::vector<uint32_t>& windows) const;

  Xcb xcb_;
  std::unique_ptr<xcb_connection_t, decltype(&xcb_disconnect)> connection_;
  xcb_window_t root_ = 0;
  uint8_t xinput_opcode_ = 0;
  uint8_t xkb_event_ = 0;
  Keyboard keyboard_;
  size_t layout_ = 0;
  std::bitset<Keyboard::kKeyCodes> held_;
};

}  // namespace cupost::control
