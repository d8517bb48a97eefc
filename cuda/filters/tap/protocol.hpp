// What a tap and its readers say to each other; tools/python/cupost/_protocol.py is the other end.
//
// The socket is of type SOCK_SEQPACKET, with the abstract name cupost/tap/UID/NAME. Such names have no
// permissions, so each end checks that the other is the same user. A message is one of these structures.
#pragma once

#include <array>
#include <cstdint>

namespace cupost::tap {

constexpr uint32_t kProtocolVersion = 1;

/// From the tap, first of all.
struct Hello {
  uint32_t kind = 1;
  uint32_t version = kProtocolVersion;
};

enum class Dtype : uint32_t { uint8, float16, float32 };

/// From the tap, before a ring's first frame, with the descriptor of its memory. Rows have no padding.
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
};

/// From the tap, once the pixels are complete. The reader has the buffer until it releases it or hangs up.
struct FrameReady {
  uint32_t kind = 3;
  uint32_t ring;
  uint32_t buffer;
  uint32_t number;
  uint64_t sequence;
  uint64_t dropped;
  int64_t timestamp_ns;
  double time;
};

/// From the tap: the ring gets no more frames.
struct RingClosed {
  uint32_t kind = 4;
  uint32_t ring;
};

/// From a reader.
struct Request {
  enum Kind : uint32_t {
    want = 1,     ///< in mode latest, the reader gets one frame for each
    release = 2,  ///< of the ring's buffer
    detach = 3,   ///< it takes no more frames, but may still hold some
  };
  uint32_t kind;
  uint32_t ring;
  uint32_t buffer;
};

static_assert(sizeof(RingOpened) == 64 && sizeof(FrameReady) == 48 && sizeof(Request) == 12);

}  // namespace cupost::tap
