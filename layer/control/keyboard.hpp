// Which keys give which symbols, in each layout that an X11 keyboard has.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace cupost::control {

/// Only a key's own two levels count, not those that AltGr gives it.
class Keyboard {
 public:
  static constexpr size_t kKeyCodes = 256;

  Keyboard() = default;
  /// From the whole reply to an XKB GetMap request for the key symbols alone.
  explicit Keyboard(std::span<const uint8_t> reply);

  /// Whether any key gives the symbol in any layout.
  bool has(uint32_t keysym) const;
  bool gives_in_any_layout(size_t code, uint32_t keysym) const;
  /// Whether this is the key for the symbol while `layout` is active. Where that layout lacks the symbol, as
  /// a Cyrillic one lacks k, the other layouts decide.
  bool is_key_for(size_t code, uint32_t keysym, size_t layout) const;

 private:
  using Levels = std::array<uint32_t, 2>;
  std::array<std::vector<Levels>, kKeyCodes> keys_;  // by key code, then by layout
};

}  // namespace cupost::control
