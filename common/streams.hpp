// Writing to a pipe, socket or terminal whose reader may have stopped, or gone. Thread safe.
#pragma once

#include <chrono>
#include <string_view>

namespace cupost {

/// False, with errno set, unless all was written: EAGAIN if the reader took nothing for `patience`, which
/// is endless if negative. Raises no signal, and leaves the descriptor's flags alone, which other programs
/// share.
bool write_within(int fd, std::string_view bytes, std::chrono::milliseconds patience);

/// Whether it is a pipe that is more than half full.
bool is_filling_up(int fd);

}  // namespace cupost
