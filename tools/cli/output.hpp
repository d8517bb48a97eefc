// Writes the files that the command is asked for.
#pragma once

#include <string>
#include <string_view>

namespace cupost::cli {

/// Whole or not at all, even at Ctrl+C. A FIFO is waited for, as a shell would. Throws Error.
void write_output(const std::string& path, std::string_view bytes);

}  // namespace cupost::cli
