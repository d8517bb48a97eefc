#include "layer/control/toggle_key.hpp"

#include <sys/socket.h>

#include "common/thread.hpp"

namespace cupost::control {

void ToggleKey::update() {
  const std::string key = layer_.toggle_key();
  if (key != key_) given_up_ = is_checked_ = false;
  key_ = key;
  const std::vector<uint32_t> windows = key.empty() ? std::vector<uint32_t>() : layer_.x11_windows();
  if (windows.empty() || given_up_) {
    connecting_ = {};
    return set_listener(nullptr);
  }
  try {
    if (!listener_ && !connect()) return;
    const KeyCombination combination = parse_key_combination(key);
    if (listener_->presses(combination, windows) % 2 == 1) layer_.set_enabled(!layer_.enabled());
    if (!std::exchange(is_checked_, true) && !listener_->has_key(combination)) {
      log::warn("toggle_key {} is on no key of the keyboard's layouts, or only with AltGr", key);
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

bool ToggleKey::connect() {
  if (!connecting_.valid()) {
    // Nothing can end xcb_connect()'s wait for a grabbed server, so its thread is one that nobody joins.
    std::packaged_task<std::unique_ptr<KeyListener>()> task([] { return std::make_unique<KeyListener>(); });
    connecting_ = task.get_future();
    try {
      start_thread("cupost-x11", std::move(task)).detach();
    } catch (const std::system_error& error) {
      fail("cannot start a thread: {}", error.what());
    }
  }
  if (connecting_.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) return false;
  set_listener(connecting_.get());
  log::debug("listening for the toggle key");
  return true;
}

void ToggleKey::set_listener(std::unique_ptr<KeyListener> listener) {
  const std::lock_guard lock(mutex_);
  listener_ = std::move(listener);
  if (listener_ && interrupted_) shutdown(listener_->fd(), SHUT_RDWR);
}

void ToggleKey::interrupt() {
  const std::lock_guard lock(mutex_);
  interrupted_ = true;
  if (listener_) shutdown(listener_->fd(), SHUT_RDWR);
}

}  // namespace cupost::control
