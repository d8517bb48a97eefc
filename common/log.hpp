// The log, set by CUPOST_LOG and CUPOST_LOG_FILE. Thread safe, never throws, raises no signal, drops what is
// not read rather than wait, and is usable during exit() and after fork().
#pragma once

#include "common/text.hpp"

namespace cupost::log {

enum class Level { debug, info, warn, error };

/// A warning or error that repeats an earlier one word for word is dropped, so that a fault which
/// recurs in every frame or swapchain is told once.
void write(Level level, fmt::string_view pattern, fmt::format_args arguments) noexcept;

/// Lets earlier messages be told again: after a reload they are news.
void forget_repeats() noexcept;

/// The latest error, or nothing.
std::string last_error();

template <class... Arguments>
void debug(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) noexcept {
  write(Level::debug, pattern, fmt::make_format_args(arguments...));
}

template <class... Arguments>
void info(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) noexcept {
  write(Level::info, pattern, fmt::make_format_args(arguments...));
}

template <class... Arguments>
void warn(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) noexcept {
  write(Level::warn, pattern, fmt::make_format_args(arguments...));
}

template <class... Arguments>
void error(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) noexcept {
  write(Level::error, pattern, fmt::make_format_args(arguments...));
}

}  // namespace cupost::log
