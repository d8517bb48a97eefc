// What cupost hands to a kernel file. No part of the interface: it may change in any version.
#pragma once

namespace cupost::detail {

struct Entry;

struct KernelImage {
  unsigned long long handle;
  unsigned pitch;
  int format;
};

/// In a launch, one word for each of the file's parameters follows it.
struct KernelArguments {
  KernelImage input;
  KernelImage output;
  KernelImage history;       ///< two pictures, one below the other, that are written in turns
  KernelImage depth;         ///< floats; without a handle where there is none
  unsigned long long frame;  ///< the address of the frame's values, or 0 if they are in `values`
  unsigned values[5];
  int width, height;
};

/// A thread of `shade` takes four pixels side by side, in each of two rows.
constexpr int kShadeRows = 2;
constexpr int kShadeThreadsAcross = 32;
constexpr int kShadeThreadsDown = 8;
constexpr int kShadeThreads = kShadeThreadsAcross * kShadeThreadsDown;
constexpr int kShadeTileWidth = 4 * kShadeThreadsAcross;
constexpr int kShadeTileHeight = kShadeRows * kShadeThreadsDown;

}  // namespace cupost::detail
