// JPEG through libjpeg-turbo. Decoding and encoding throw an Error that calls the file `name`.
// Thread safe.
#pragma once

#include "common/image/image_file.hpp"

namespace cupost {

Image decode_jpeg(std::string_view file, const std::string& name);

bool fits_in_jpeg(const std::vector<uint8_t>& exif);

/// Rounds 16 bits to 8, and drops alpha.
std::string encode_jpeg(const Image& image, const std::string& name);

}  // namespace cupost
