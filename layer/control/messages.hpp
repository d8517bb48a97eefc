// What passes over a control socket: one line of JSON each way, and after a screenshot's, its pixels.
#pragma once

#include "common/json.hpp"
#include "layer/control/controlled.hpp"

namespace cupost::control {

constexpr size_t kLongestRequest = 4096;
constexpr size_t kLongestReply = size_t{1} << 20;

enum class Request { status, toggle, on, off, screenshot };

/// Each of these ends in a newline.
std::string request_line(Request request);
std::string reply_line(const Json& reply);
std::string refusal_line(const std::string& cause);

/// Both throw an Error for a malformed line, and the second for a refusal, with its cause.
Request parse_request(std::string_view line);
Json parse_reply(std::string_view line);

/// As `cupost status --json` shows one process.
Json status_reply(const Status& status);

/// The bytes of two such pictures follow it: before, then after.
Json screenshot_reply(const Image& image);
/// A picture of that kind, as yet without bytes. Throws Error.
Image parse_screenshot_reply(const Json& reply);

}  // namespace cupost::control
