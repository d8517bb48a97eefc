// What taps and remotes say to other processes; tools/python/cupost/_protocol.py is the other end.
//
// The socket is of type SOCK_SEQPACKET, with the abstract name cupost/tap/UID/NAME or cupost/remote/UID/NAME.
// Such names have no permissions, so each end checks that the other is the same user. A message is one of
// these structures, and perhaps text. A reader ignores what follows the part that it knows, so they grow at
// the end.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "common/pixel_format.hpp"

namespace cupost::sharing {

constexpr size_t kLongestText = size_t{60} << 10;

/// From the layer, first of all. Its text is the path of the layer's library.
struct Hello {
  /// The second if a reader of the first would misread the frames, which it takes for interleaved RGBA.
  /// `taken` is all that a remote says to a second server.
  enum Version : uint32_t { taken = 0, plain = 1, described = 2 };

  uint32_t kind = 1;
  Version version;
};

enum class Dtype : uint32_t { uint8, float16, float32 };

/// An array within a buffer. Its rows have no padding.
struct ArrayLayout {
  uint64_t offset;
  ChannelType type;
  uint32_t channels;  ///< 0 if there is no such array
  uint32_t is_planar;
};

/// From the layer, before a ring's first frame, with the descriptor of its memory, and for a remote that of
/// its RemoteSignals. Its text is the camera's name.
struct RingOpened {
  uint32_t kind = 2;
  uint32_t ring;
  uint32_t width, height;
  Dtype dtype;
  uint32_t color_space;
  uint32_t buffers;
  uint32_t on_gpu;  ///< if so the descriptor is a CUDA allocation's, and otherwise one to mmap
  uint64_t stride;  ///< from buffer to buffer
  uint64_t size;
  std::array<uint8_t, 16> device;  ///< the GPU's UUID

  uint32_t source;  ///< a camera has the same in all its rings
  uint32_t camera_number;
  uint64_t order;  ///< sorts the cameras of a batch
  ArrayLayout picture, depth, labels;
  /// Of a remote. At the picture's size, it is the picture.
  ArrayLayout result;
  uint32_t result_width, result_height;
};

/// From a tap, once the pixels are complete; the reader has the buffer until it releases it or hangs up. From
/// a remote on the GPU it comes at once. Its text is the chain's values, if they are new.
struct FrameReady {
  uint32_t kind = 3;
  uint32_t ring;
  uint32_t buffer;
  uint32_t number;
  uint64_t sequence;
  uint64_t dropped;
  int64_t timestamp_ns;
  double time;

  int64_t tag;
  uint16_t has_tag;
  uint16_t lacks_depth;
  uint32_t ticket;  ///< of a remote
  /// Goes up whenever the application announces a step, or a camera has its next frame.
  uint64_t step;
  uint64_t step_size;  ///< the cameras that have had a frame in it so far
};

/// From the layer: the ring gets no more frames.
struct RingClosed {
  uint32_t kind = 4;
  uint32_t ring;
};

/// From the other process.
struct Request {
  enum Kind : uint32_t {
    want = 1,     ///< in mode latest, the reader gets one frame for each, or a step of `value` cameras
    release = 2,  ///< of the ring's buffer `value`
    detach = 3,   ///< it takes no more frames, but may still hold some
    look = 4,     ///< a remote's server has written to the RemoteSignals
    resize = 5,  ///< it wants results of `value` % 65536 by `value` / 65536 pixels for frames like the ring's
  };
  uint32_t kind;
  uint32_t ring;
  uint32_t value;
};

/// Shared by a remote and its server, and by their streams. Each word holds a frame's ticket, which counts up
/// in steps of eight, has the frame's buffer as its remainder, and wraps around.
///
/// The layer's stream fills a buffer and writes `ready`. The server's stream waits for that, does its work,
/// and writes `committed` if there is a result, then `done`, then `gate`, for which the layer's stream waits.
/// If that takes too long, the layer's thread writes `voided` and `gate`, and no result up to that ticket is
/// taken. A killed server's stream runs on for a moment, and may set `gate` back. So the thread writes that
/// until the layer's stream has written `passed`, and no result counts past `lost[0]` and up to `lost[1]`.
struct RemoteSignals {
  alignas(64) uint32_t ready;
  alignas(64) uint32_t committed;
  alignas(64) uint32_t done;
  alignas(64) uint32_t gate;
  alignas(64) uint32_t voided;
  std::array<uint32_t, 2> lost;
  uint32_t passed;
};

static_assert(sizeof(RingOpened) == 184 && sizeof(FrameReady) == 80 && sizeof(Request) == 12);

constexpr bool has_reached(uint32_t counter, uint32_t ticket) {
  return static_cast<int32_t>(counter - ticket) >= 0;
}

}  // namespace cupost::sharing
