#include "layer/control/keyboard.hpp"

#include <X11/extensions/XKBproto.h>

#include <algorithm>
#include <cstring>

namespace cupost::control {
namespace {

/// Zeros where the bytes end too soon.
template <class Part>
Part part_at(std::span<const uint8_t> bytes, size_t offset) {
  Part part{};
  if (offset + sizeof part <= bytes.size()) std::memcpy(&part, &bytes[offset], sizeof part);
  return part;
}

}  // namespace

Keyboard::Keyboard(std::span<const uint8_t> reply) {
  const auto header = part_at<xkbGetMapReply>(reply, 0);
  const size_t end = std::min(size_t{header.firstKeySym} + header.nKeySyms, kKeyCodes);
  size_t offset = sizeof header;
  for (size_t code = header.firstKeySym; code < end; ++code) {
    const auto key = part_at<xkbSymMapWireDesc>(reply, offset);
    offset += sizeof key;
    keys_[code].resize(key.width > 0 ? key.nSyms / key.width : 0);
    for (size_t layout = 0; layout < keys_[code].size(); ++layout) {
      Levels& levels = keys_[code][layout];
      for (size_t level = 0; level < std::min<size_t>(key.width, levels.size()); ++level) {
        levels[level] = part_at<uint32_t>(reply, offset + (layout * key.width + level) * sizeof(uint32_t));
      }
    }
    offset += key.nSyms * sizeof(uint32_t);
  }
}

bool Keyboard::has(uint32_t keysym) const {
  for (size_t code = 0; code < kKeyCodes; ++code) {
    if (gives_in_any_layout(code, keysym)) return true;
  }
  return false;
}

bool Keyboard::gives_in_any_layout(size_t code, uint32_t keysym) const {
  return std::ranges::any_of(keys_.at(code),
                             [&](const Levels& levels) { return std::ranges::count(levels, keysym) > 0; });
}

bool Keyboard::is_key_for(size_t code, uint32_t keysym, size_t layout) const {
  // A key that is the same in every layout has only one.
  const auto gives = [&](const std::vector<Levels>& key) {
    return !key.empty() && std::ranges::count(key[layout % key.size()], keysym) > 0;
  };
  return std::ranges::any_of(keys_, gives) ? gives(keys_.at(code)) : gives_in_any_layout(code, keysym);
}

}  // namespace cupost::control
