// What a kernel file sees. cupost carries its own copy of this header; the installed one is for editors and
// for reading. A file defines one of these two functions:
//
//   __device__ float4 shade(const cupost::Frame& frame, int x, int y);  // or float3, which keeps alpha
//   __global__ void process(cupost::Frame frame);                       // calls frame.write()
#pragma once

#include <cupost/detail/kernel_arguments.h>
#include <cupost/vectors.cuh>

// Parameters. Each is a read-only variable in the kernel and a key in the config; a new value needs no
// compiling. cupost reads these lines itself, so their arguments are literals. The help text may be left out.

/// CUPOST_FLOAT(strength, 0.5, 0, 1, "Help.") has a default, a lowest and a highest value.
#define CUPOST_FLOAT(name, preset, ...) CUPOST_DETAIL_PARAMETER(float, name, preset)
/// CUPOST_INT(radius, 2, 1, 8, "Help.")
#define CUPOST_INT(name, preset, ...) CUPOST_DETAIL_PARAMETER(int, name, preset)
/// CUPOST_BOOL(mirror, false, "Help.")
#define CUPOST_BOOL(name, preset, ...) CUPOST_DETAIL_PARAMETER(bool, name, preset)
/// CUPOST_CHOICE(shape, "dots lines", "Help.") is an int that counts the words from 0, the default.
#define CUPOST_CHOICE(name, ...) CUPOST_DETAIL_PARAMETER(int, name, 0)

/// The values that the file gets and gives: stored (the default), display, linear or bounded.
#define CUPOST_LIGHT(light) static_assert(true)
/// The threads of a block of `process`. The default is 16 by 16.
#define CUPOST_BLOCK(width, height) static_assert(true)
/// The pixels that a block of `process` covers. The default is one for each thread.
#define CUPOST_TILE(width, height) static_assert(true)

// cupost defines CUPOST_DETAIL_FOUND_name for each parameter that it has read. Any other keeps its default.
#define CUPOST_DETAIL_PARAMETER(type, name, preset) \
  CUPOST_DETAIL_CHOOSE(CUPOST_DETAIL_FOUND_##name, CUPOST_DETAIL_CONSTANT, ~)(type, name, preset)
#define CUPOST_DETAIL_CHOOSE(...) CUPOST_DETAIL_SECOND(__VA_ARGS__)
#define CUPOST_DETAIL_SECOND(first, second, ...) second
#define CUPOST_DETAIL_CONSTANT(type, name, preset) \
  extern "C" {                                     \
  __constant__ type name = preset;                 \
  }                                                \
  static_assert(true)

namespace cupost {

/// Colours are red, green, blue and alpha in x, y, z and w, whatever the image's channel order. Pixel (0, 0)
/// is at the top left. A read outside the image gives the nearest pixel inside.
class Frame {
 public:
  __device__ int width() const { return arguments_.width; }
  __device__ int height() const { return arguments_.height; }
  /// Counts the frames of this swapchain or image, from 0.
  __device__ unsigned number() const;
  /// Seconds since frame 0.
  __device__ float time() const;
  /// Seconds since the previous frame.
  __device__ float delta() const;

  __device__ float4 input(int x, int y) const;
  /// Interpolates the input bilinearly. The unit is the pixel, and a pixel's centre is at x + 0.5, y + 0.5.
  __device__ float4 sample(float x, float y) const;

  /// What this filter gave in the previous frame, unclamped and unrounded; without one, the input.
  __device__ float4 previous(int x, int y) const;
  /// False in the first frame after a start, a resize, a toggle or a change to this file's text.
  __device__ bool has_previous() const;

  /// As a tap has it: from 0 at the near plane to 1 at the far one, or in metres where the config's "depth"
  /// has "near". Without depth it is 1. A file that calls this implies "depth": "auto".
  __device__ float depth(int x, int y) const;
  __device__ bool has_depth() const;

#ifndef CUPOST_DETAIL_SHADE
  /// `process` must write every pixel. A write outside the image does nothing.
  __device__ void write(int x, int y, float4 color) const;
#endif

 private:
  friend struct detail::Entry;
  detail::KernelArguments arguments_;
#ifdef CUPOST_DETAIL_SHADE
  bool reads_bytes_;
  int own_x_, own_y_;
  float4 own_color_;
#endif
};

}  // namespace cupost
