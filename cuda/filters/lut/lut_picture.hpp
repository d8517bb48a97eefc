// 3D tables laid out as pictures. Thread safe.
#pragma once

#include "cuda/filters/lut/lut_file.hpp"

namespace cupost {

/// `start` is the PNG file's first bytes, by which a wrong size is refused before anything is decoded.
Lut read_lut_picture(const std::string& path, std::string_view start);

/// By the header in `start`; 0 if there is none.
size_t count_picture_entries(const std::string& path, std::string_view start);

}  // namespace cupost
