// Writing to a pipe, socket or terminal whose reader may have stopped, or gone. Thread safe.
#pragma once

#include <chrono>
#include <string_view>

namespace cupost {

/// Returns what could not be written, with errno set: EAGAIN if the reader took nothing for `patience`.
/// Raises no signal, and leaves the descriptor's flags alone, which other programs share.
std::string_view write_within(int fd, std::string_view bytes, std::chrono::milliseconds patience);

/// Whether it is a pipe that is more than half full.
bool is_filling_up(int fd);

}  // namespace cupost
