// What passes over a control socket: a line of JSON for each request and each reply, and after a
// screenshot's, its pixels. A connection may bring one request after the other.
#pragma once

#include "common/json.hpp"
#include "layer/control/controlled.hpp"

namespace cupost::control {

constexpr size_t kLongestRequest = size_t{1} << 16;
constexpr size_t kLongestReply = size_t{1} << 20;

enum class Request { status, toggle, on, off, screenshot, set, reset, step, record };

/// Each of these ends in a newline.
std::string request_line(Request request);
/// {"request": "set", "values": {"grade.exposure": 1}, "folder": "/home/me"}
std::string request_line(const NewValues& values);
/// The taps last until the connection is closed.
std::string request_line(const RecordRequest& request);
std::string reply_line(const Json& reply);
std::string refusal_line(const std::string& cause);

/// Both throw an Error for what is malformed, and the second for a refusal, with its cause.
Request kind_of(const Json& request);
Json parse_reply(std::string_view line);

// Each of a request of its kind. They throw Error.
NewValues parse_new_values(const Json& request);
/// {"request": "reset", "seed": 7}
uint32_t parse_seed(const Json& request);
/// {"request": "step", "tag": 12, "dt": 0.02}, where either may be null.
std::pair<std::optional<int64_t>, std::optional<double>> parse_step(const Json& request);
RecordRequest parse_record(const Json& request);

/// {"warnings": [...], "problems": [...]}
Json set_reply(const SetOutcome& outcome);

/// As `cupost status --json` shows one process.
Json status_reply(const Status& status);

/// The bytes of two such pictures follow it: before, then after.
Json screenshot_reply(const Screenshot& screenshot);
/// Pictures of those kinds, as yet without bytes. Throws Error.
Screenshot parse_screenshot_reply(const Json& reply);

}  // namespace cupost::control
