// The applications that are timed. Each is this program again, started with the layers of each case.
#pragma once

#include <string>

#include "cuda/graph/frame_format.hpp"
#include "tools/vulkan_client/device.hpp"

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

/// A simulator without a window, which waits for each step. A camera has colour, D32_SFLOAT and R32_UINT, and
/// shows a box at a depth of 0.5 whose label, like its red, is the camera's number plus 1. Returns JSON.
/// Throws Error.
std::string run_camera_client(Extent size, uint32_t cameras, ClientMode mode);

// For the clients.
client::DeviceOptions device_options(ClientMode mode);
/// In bytes; 0 where the driver does not tell.
double device_memory_in_use(VkPhysicalDevice physical);

/// The recording client has one image of this width, for an offscreen rule to invert.
constexpr uint32_t kSelectedWidth = 48;

/// Times the recording of 10,000 draws and 1,000 barriers on other images. Returns JSON. Throws Error.
std::string run_recording_client();

}  // namespace cupost::bench
