#include "common/strict_json.hpp"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "common/spelling.hpp"
#include "common/text.hpp"

namespace cupost {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr char kDosEndOfFile = '\x1A';

size_t line_after(std::string_view text) { return 1 + static_cast<size_t>(std::ranges::count(text, '\n')); }

std::string from_utf16(std::string_view bytes, bool big_endian, const std::string& name) {
  if (bytes.size() % 2 != 0) fail("{}: is cut off in the middle of a UTF-16 character", name);
  std::u16string units;
  for (size_t at = 0; at < bytes.size(); at += 2) {
    const auto first = static_cast<uint8_t>(bytes[at]);
    const auto second = static_cast<uint8_t>(bytes[at + 1]);
    units += static_cast<char16_t>(big_endian ? first << 8 | second : second << 8 | first);
  }
  std::string out;
  try {
    utf8::utf16to8(units.begin(), units.end(), std::back_inserter(out));
  } catch (const utf8::exception&) {
    fail("{}:{}: holds half of a UTF-16 character", name, line_after(out));
  }
  return out;
}

std::string decoded(std::string_view bytes, const std::string& name) {
  if (bytes.size() >= 2) {
    if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) {
      return from_utf16(bytes, false, name);
    }
    if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) {
      return from_utf16(bytes, true, name);
    }
  }
  return std::string(bytes);
}

/// The length of the string literal at the start, with its quotes.
size_t string_length(std::string_view rest) {
  size_t length = 1;
  while (length < rest.size() && rest[length] != '"' && rest[length] != '\n') {
    length += rest[length] == '\\' ? 2 : 1;
  }
  return std::min(length + 1, rest.size());
}

void append_number(std::string_view number, std::string& out) {
  if (number.size() > 1 && number[0] == '+' && number[1] != '-') number.remove_prefix(1);
  for (size_t at = 0; at < number.size(); ++at) {
    const bool digit_before = at > 0 && is_digit(number[at - 1]);
    const bool digit_after = at + 1 < number.size() && is_digit(number[at + 1]);
    if (number[at] == '.' && !digit_before && digit_after) out += '0';
    out += number[at];
    if (number[at] == '.' && digit_before && !digit_after) out += '0';
  }
}

/// Blanks the comma in `1,]`, but not the ones in `[,]` or `1,,]`.
void drop_trailing_comma(std::string& out) {
  const size_t comma = out.find_last_not_of(" \t\n");
  if (comma == std::string::npos || comma == 0 || out[comma] != ',') return;
  const size_t before = out.find_last_not_of(" \t\n", comma - 1);
  if (before != std::string::npos && out[before] != '[' && out[before] != '{') out[comma] = ' ';
}

}  // namespace

std::string plain_text(std::string_view bytes, const std::string& name) {
  const std::string whole = decoded(bytes, name);
  std::string_view text = whole;
  while (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  if (text.ends_with(kDosEndOfFile)) text.remove_suffix(1);
  std::string out;
  out.reserve(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\0') {
      fail("{}:{}: holds a zero byte: it is not text, or half written", name, line_after(out));
    }
    if (text.substr(at, 2) != "\r\n") out += text[at] == '\r' ? '\n' : text[at];
  }
  return out;
}

std::string strict_json(std::string_view bytes, const std::string& name) {
  const std::string text = plain_text(bytes, name);
  std::string out;
  out.reserve(text.size());
  for (std::string_view rest = text; !rest.empty();) {
    const char first = rest[0];
    size_t length = 1;
    if (first == '"') {
      length = string_length(rest);
      out += rest.substr(0, length);
    } else if (first == '#' || rest.starts_with("//")) {
      length = std::min(rest.find('\n'), rest.size());
    } else if (rest.starts_with("/*")) {
      const size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) {
        fail("{}:{}: is cut off: the /* is never closed", name, line_after(out));
      }
      length = end + 2;
      out.append(line_after(rest.substr(0, length)) - 1, '\n') += ' ';
    } else if (rest.starts_with(kNoBreakSpace)) {
      length = kNoBreakSpace.size();
      out += ' ';
    } else if (is_digit(first) || first == '.' || first == '+' || first == '-') {
      length = std::min(rest.find_first_not_of("0123456789.eE+-"), rest.size());
      append_number(rest.substr(0, length), out);
    } else {
      if (first == ']' || first == '}') drop_trailing_comma(out);
      out += first;
    }
    rest.remove_prefix(length);
  }
  return out;
}

}  // namespace cupost
