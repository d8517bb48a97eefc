// What passes over a control socket: one line of JSON each way, and after a screenshot's, its pixels.
#pragma once

#include "common/json.hpp"
#include "layer/control/controlled.hpp"

namespace cupost::control {

constexpr size_t kLongestRequest = size_t{1} << 16;
constexpr size_t kLongestReply = size_t{1} << 20;

enum class Request { status, toggle, on, off, screenshot, set };

/// Each of these ends in a newline.
std::string request_line(Request request);
/// {"request": "set", "values": {"grade.exposure": 1}, "folder": "/home/me"}
std::string request_line(const NewValues& values);
std::string reply_line(const Json& reply);
std::string refusal_line(const std::string& cause);

/// Both throw an Error for a malformed line, and the second for a refusal, with its cause.
Request parse_request(std::string_view line);
Json parse_reply(std::string_view line);

/// Of a line that is a Request::set. Throws Error.
NewValues parse_new_values(std::string_view line);
/// {"warnings": [...], "problems": [...]}
Json set_reply(const SetOutcome& outcome);

/// As `cupost status --json` shows one process.
Json status_reply(const Status& status);

/// The bytes of two such pictures follow it: before, then after.
Json screenshot_reply(const Screenshot& screenshot);
/// Pictures of those kinds, as yet without bytes. Throws Error.
Screenshot parse_screenshot_reply(const Json& reply);

}  // namespace cupost::control
