// Comes after every kernel file. Its names are prefixed, since the file's macros are in force.
#pragma once

#ifdef CUPOST_DETAIL_SHADE

#define CUPOST_DETAIL_ENTRY(name, bytes)                                                            \
  extern "C" __global__ void __launch_bounds__(cupost::detail::kShadeThreads)                       \
      name(const cupost::detail::Launch<cupost::detail::KernelArguments> cupost_launch) {           \
    cupost::detail::Entry::run<bytes>(cupost_launch.cupost_begin(),                                 \
                                      [](cupost::Frame& cupost_frame, int cupost_x, int cupost_y) { \
                                        return shade(cupost_frame, cupost_x, cupost_y);             \
                                      });                                                           \
  }
CUPOST_DETAIL_ENTRY(cupost_shade_bytes, true)
CUPOST_DETAIL_ENTRY(cupost_shade, false)

#elif CUPOST_DETAIL_PARAMETER_COUNT > 0

static_assert(cupost::detail::kIsProcess<decltype(&cupost_process_body)>,
              "write it as: __global__ void process(cupost::Frame frame)");

CUPOST_PORTABLE void cupost::detail::run_process(const cupost::Frame& cupost_frame) {
  cupost_process_body(cupost_frame);
}

#else

static_assert(cupost::detail::kIsProcess<decltype(&process)>,
              "write it as: __global__ void process(cupost::Frame frame)");

#endif
