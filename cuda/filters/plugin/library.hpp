// Loading a plugin's shared library. Thread safe.
#pragma once

#include <string>

#include "cuda/include/cupost/plugin.h"

namespace cupost::plugins {

/// What the file holds now, even if an earlier build of it is loaded. Nothing is ever unloaded: a library
/// may have threads and exit handlers, as the CUDA runtime does. Throws an Error that names the file.
const CupostPlugin& open_plugin(const std::string& path);

}  // namespace cupost::plugins
