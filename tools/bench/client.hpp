// The application whose frames are timed. It is this program again, started with the layers of each case.
#pragma once

#include <string>

#include "cuda/model/frame_format.hpp"

namespace cupost::bench {

enum class ClientMode {
  plain,
  shader,       ///< sharpens its own frames with a compute shader
  bare_switch,  ///< hands each frame to CUDA and back, with no work there
};

/// Every frame shows noise(format, kClientSeed), or the photograph if there is one.
constexpr uint32_t kClientSeed = 2;

/// Returns its figures as JSON. bgra8 is presented as sRGB. Throws Error.
std::string run_client(const FrameFormat& format, ClientMode mode, const std::string& photograph);

}  // namespace cupost::bench
