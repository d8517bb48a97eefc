// From files as people save them to what a strict parser takes. Thread safe.
#pragma once

#include <string>
#include <string_view>

namespace cupost {

/// UTF-8 with LF line ends, from UTF-8 or UTF-16 with or without a byte-order mark and with any line
/// ends. Throws an Error that starts with `name`.
std::string plain_text(std::string_view bytes, const std::string& name);

/// Plain text, further rid of comments (//, /* */ and #), trailing commas and no-break spaces, and with
/// numbers such as .75, 1. and +1 completed. Everything stays on its line.
std::string strict_json(std::string_view bytes, const std::string& name);

}  // namespace cupost
