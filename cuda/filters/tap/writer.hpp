// What puts frames into a ring: the processor, or a CUDA stream.
#pragma once

#include "cuda/filters/tap/ring.hpp"
#include "cuda/graph/stream_step.hpp"

namespace cupost::tap {

inline PixelFormat pixels_of(Dtype dtype) {
  return std::array{PixelFormat::rgba8, PixelFormat::rgba16f, PixelFormat::rgba32f}.at(
      static_cast<size_t>(dtype));
}

/// The bytes from one buffer of a ring to the next.
inline size_t buffer_stride(const Settings& settings, const FrameFormat& format) {
  return aligned_size(bytes_per_pixel(pixels_of(settings.dtype)) * format.width * format.height);
}

class Writer : public StepInstance {
 public:
  std::chrono::milliseconds longest_hold() const override {
    // The tap's thread notices a time-out a little late.
    constexpr std::chrono::milliseconds kSlack{50};
    return ring_.settings.every ? ring_.settings.timeout + kSlack : std::chrono::milliseconds();
  }

 protected:
  Writer(const Settings& settings, const FrameFormat& format) {
    ring_.settings = settings;
    ring_.layout = {.width = format.width,
                    .height = format.height,
                    .dtype = settings.dtype,
                    .color_space = static_cast<uint32_t>(format.color_space),
                    .buffers = settings.buffers};
    ring_.layout.stride = buffer_stride(settings, format);
    ring_.layout.size = ring_.layout.stride * settings.buffers;
  }

  ImageView buffer_at(Address address) const {
    const PixelFormat format = pixels_of(ring_.layout.dtype);
    return {address, static_cast<Word>(ring_.layout.width * bytes_per_pixel(format)), format};
  }

  Ring ring_;
};

std::unique_ptr<Writer> start_host_writer(const Settings& settings, const FrameFormat& format);
std::unique_ptr<Writer> start_gpu_writer(const Settings& settings, const FrameFormat& format,
                                         const std::shared_ptr<gpu::Context>& context);

}  // namespace cupost::tap
