// What the kernel that fills a tap's buffer is given.
#pragma once

#include "cuda/device/arguments.hpp"

namespace cupost::tap {

/// It takes two addresses, and copies the Address at the first to the second.
constexpr const char* kFetchKernel = "cupost_tap_fetch";

struct StoreArguments {
  static constexpr const char* kKernel = "cupost_tap_store";
  static constexpr int kThreadsAcross = 32;  ///< each takes four pixels
  static constexpr int kThreadsDown = 8;

  ImageView input;
  ImageView output;
  /// Where the output's handle is 0, it is read from here; if it is 0 there too, nothing is stored.
  Address chosen;
  int width, height;
};

}  // namespace cupost::tap
