// One picture through the real layer, shown by cupost-probe on the virtual display.
#pragma once

#include "common/image/image_file.hpp"
#include "common/json.hpp"
#include "layer/config/config.hpp"

namespace cupost::cli {

/// Replaces the picture's pixels. Throws an Error with the layer's own words unless that route filtered them.
void filter_through_layer(Image& image, const Json& filters, RouteName route, bool fuse = true);

/// The Vulkan devices: name, vendor, driver_version, uuid. Throws Error.
Json vulkan_devices();

}  // namespace cupost::cli
