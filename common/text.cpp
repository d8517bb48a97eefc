#include "common/text.hpp"

#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <system_error>

namespace cupost {
namespace {

/// Of one whole character.
uint32_t code_point(std::string_view character) {
  uint32_t code = static_cast<uint8_t>(character[0]);
  if (character.size() > 1) code &= 0x7FU >> character.size();
  for (const char byte : character.substr(1)) code = code << 6 | (static_cast<uint8_t>(byte) & 0x3F);
  return code;
}

bool is_control(uint32_t code) {
  const bool breaks_or_reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
  return code < 0x20 || (code >= 0x7F && code < 0xA0) || breaks_or_reorders;
}

}  // namespace

std::string formatted_from(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string result;
  for (const std::string& part : parts) {
    if (&part != parts.data()) result += separator;
    result += part;
  }
  return result;
}

std::string lowered(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

size_t utf8_length(std::string_view text) {
  if (text.empty()) return 0;
  const auto length = static_cast<size_t>(std::countl_one(static_cast<uint8_t>(text[0])));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xC0) != 0x80) return 0;
  }
  constexpr std::array<uint32_t, 5> kLeast = {0, 0, 0x80, 0x800, 0x10000};
  const uint32_t code = code_point(text.substr(0, length));
  const bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeast.at(length) || code > 0x10FFFF || is_surrogate ? 0 : length;
}

std::string printable(std::string_view text, bool keep_lines) {
  std::string result;
  while (keep_lines && text.ends_with('\n')) text.remove_suffix(1);
  while (!text.empty()) {
    const std::string_view character = text.substr(0, utf8_length(text));
    if (character.empty()) {
      result += formatted("\\x{:02x}", unsigned{static_cast<uint8_t>(text[0])});
    } else if (character == "\n") {
      result += keep_lines ? "\n    " : "\\n";
    } else if (character == "\t") {
      result += keep_lines ? "\t" : "\\t";
    } else if (is_control(code_point(character))) {
      result += formatted("\\u{:04x}", code_point(character));
    } else {
      result += character;
    }
    text.remove_prefix(character.empty() ? 1 : character.size());
  }
  return result;
}

std::string environment(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

std::string system_message(int error_number) { return std::generic_category().message(error_number); }

}  // namespace cupost
