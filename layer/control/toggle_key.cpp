#include "layer/control/toggle_key.hpp"

#include <sys/socket.h>

#include "cuda/base/log.hpp"

namespace cupost::control {

void ToggleKey::update() {
  const std::string key = layer_.toggle_key();
  if (key != key_) given_up_ = false;
  key_ = key;
  const std::vector<uint32_t> windows = key.empty() ? std::vector<uint32_t>() : layer_.x11_windows();
  if (windows.empty() || given_up_) return set_listener(nullptr);
  try {
    if (!listener_) {
      set_listener(std::make_unique<KeyListener>());
      log::debug("listening for the toggle key");
    }
    if (listener_->presses(parse_key_combination(key), windows) % 2 == 1) {
      layer_.set_enabled(!layer_.enabled());
    }
  } catch (const Error& error) {
    given_up_ = true;
    set_listener(nullptr);
    const std::lock_guard lock(mutex_);
    if (!interrupted_) {
      log::warn("toggle_key {} will not work: {}; `cupost toggle` still does", key, error.what());
    }
  }
}

void ToggleKey::set_listener(std::unique_ptr<KeyListener> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
}

void ToggleKey::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  if (listener_) shutdown(listener_->fd(), SHUT_RDWR);
}

}  // namespace cupost::control
