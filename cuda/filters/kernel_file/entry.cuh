// Comes after every kernel file. Its names are prefixed, since the file's macros are in force.
#pragma once

#ifdef CUPOST_DETAIL_SHADE

#define CUPOST_DETAIL_ENTRY(name, bytes)                                                            \
  extern "C" __global__ void __launch_bounds__(cupost::detail::kShadeThreads)                       \
      name(const cupost::detail::KernelArguments cupost_arguments) {                                \
    cupost::detail::Entry::run<bytes>(cupost_arguments,                                             \
                                      [](cupost::Frame& cupost_frame, int cupost_x, int cupost_y) { \
                                        return shade(cupost_frame, cupost_x, cupost_y);             \
                                      });                                                           \
  }
CUPOST_DETAIL_ENTRY(cupost_shade_bytes, true)
CUPOST_DETAIL_ENTRY(cupost_shade, false)

#else

static_assert(cupost::detail::kIsProcess<decltype(&process)>,
              "write it as: __global__ void process(cupost::Frame frame)");

#endif
