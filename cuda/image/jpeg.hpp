// JPEG through libjpeg-turbo. Both functions throw an Error that calls the file `name`. Thread safe.
#pragma once

#include "cuda/image/image_file.hpp"

namespace cupost {

Image decode_jpeg(std::string_view file, const std::string& name);

/// Rounds 16 bits to 8, and drops alpha.
std::string encode_jpeg(const Image& image, const std::string& name);

}  // namespace cupost
