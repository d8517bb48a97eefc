// Keeps a KeyListener for as long as the config names a key and the application has an X11 window.
#pragma once

#include <future>
#include <memory>
#include <mutex>

#include "layer/control/controlled.hpp"
#include "layer/control/key_listener.hpp"

namespace cupost::control {

/// For one thread, but for interrupt().
class ToggleKey {
 public:
  explicit ToggleKey(Controlled& layer) : layer_(layer) {}

  /// Follows the config, and acts on the presses so far.
  void update();
  /// Readable when update() has work; -1 if nothing is listened to.
  int fd() const { return listener_ ? listener_->fd() : -1; }

  /// Ends a wait for the X server, which the application itself may have grabbed.
  void interrupt();

 private:
  /// False while the X server has not answered yet. Throws Error.
  bool connect();
  void set_listener(std::unique_ptr<KeyListener> listener);

  Controlled& layer_;
  std::string key_;
  bool given_up_ = false;
  bool is_checked_ = false;  // whether the keyboard has the key
  std::future<std::unique_ptr<KeyListener>> connecting_;
  std::mutex mutex_;  // for changing listener_, and for interrupted_
  bool interrupted_ = false;
  std::unique_ptr<KeyListener> listener_;
};

}  // namespace cupost::control
