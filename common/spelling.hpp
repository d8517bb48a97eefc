// Helps with what the user typed. Thread safe.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace cupost {

/// It comes along with text copied from web pages.
constexpr std::string_view kNoBreakSpace = "\xC2\xA0";

/// The edits between two words, where swapping neighbours is one (Damerau's distance, restricted).
size_t edit_distance(std::string_view from, std::string_view to);

/// What to add to a message about an unknown name: `did you mean "cas"?` where one of `names` is near,
/// else the list of them.
std::string suggestion(std::string_view typed, const std::vector<std::string>& names);

/// The user's text fit for one line of a message: short, and without control characters.
std::string abridged(std::string_view text);

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view trimmed(std::string_view text);

/// Always at least one part.
std::vector<std::string> split(std::string_view text, char separator);

}  // namespace cupost
