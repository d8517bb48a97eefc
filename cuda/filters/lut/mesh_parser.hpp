// The .3dl format of Autodesk's Flame and Lustre, which Photoshop exports too. Thread safe.
#pragma once

#include "cuda/filters/lut/lut_file.hpp"

namespace cupost {

/// Throws an Error that names the file, the line and the cause.
Lut parse_3dl(std::string_view bytes, const std::string& name);

}  // namespace cupost
