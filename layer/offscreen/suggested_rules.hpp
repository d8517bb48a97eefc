// The rules that `cupost run --list-images` offers. Thread safe.
#pragma once

#include "layer/offscreen/image_list.hpp"

namespace cupost::offscreen {

/// A rule for each picture that is likely to be the application's output, with its depth and labels.
std::string suggested_rules(std::span<const ListedImage> images);

}  // namespace cupost::offscreen
