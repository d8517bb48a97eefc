// How rules are held against images. Thread safe.
#pragma once

#include "common/json.hpp"
#include "layer/config/config.hpp"
#include "layer/tracking/camera_rig.hpp"

namespace cupost::offscreen {

using namespace tracking;

/// Whether a rule that fits is meant for such an image. One for a size alone is not meant for the depth,
/// labels and masks of that size.
bool means(const ImageMatch& match, const ImageFacts& facts);

/// The keys, `index` aside, in which an image is not what the rule asks for.
std::vector<std::string> differences(const ImageMatch& match, const ImageFacts& facts,
                                     const std::string& name);

/// As the config spells them.
Json to_json(const ImageMatch& match);
const char* to_string(When when);

/// The glob that matches this name alone.
std::string literal_glob(const std::string& name);

}  // namespace cupost::offscreen
