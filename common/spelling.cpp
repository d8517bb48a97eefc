#include "common/spelling.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>

#include "common/text.hpp"

namespace cupost {
namespace {

constexpr size_t kLongestQuote = 60;
constexpr size_t kMostListed = 24;

}  // namespace

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> older(to.size() + 1);
  std::vector<size_t> previous(to.size() + 1);
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= from.size(); ++i) {
    std::swap(older, previous);
    std::swap(previous, row);
    row[0] = i;
    for (size_t j = 1; j <= to.size(); ++j) {
      row[j] =
          std::min({previous[j] + 1, row[j - 1] + 1, previous[j - 1] + (from[i - 1] != to[j - 1] ? 1 : 0)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1]) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

std::string suggestion(std::string_view typed, const std::vector<std::string>& names) {
  if (names.empty()) return "there is none to choose from";
  const std::string word = lowered(typed.substr(0, kLongestQuote));
  const std::string* nearest = nullptr;
  size_t least = SIZE_MAX;
  for (const std::string& name : names) {
    const std::string candidate = lowered(name);
    size_t distance = edit_distance(word, candidate);
    const bool overlaps =
        candidate.find(word) != std::string::npos || word.find(candidate) != std::string::npos;
    if (overlaps && std::min(word.size(), candidate.size()) >= 3) distance = std::min<size_t>(distance, 2);
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  if (least <= std::max<size_t>(2, word.size() / 2) || names.size() > kMostListed) {
    return formatted("did you mean \"{}\"?", *nearest);
  }
  return formatted("choose from {}", joined(names, ", "));
}

std::string abridged(std::string_view text) {
  size_t length = std::min(text.size(), kLongestQuote);
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) --length;  // whole characters
  std::string result(text.substr(0, length));
  std::ranges::replace_if(
      result, [](unsigned char letter) { return letter < ' ' || letter == 0x7F; }, '?');
  return length < text.size() ? result + "..." : result;
}

std::string_view trimmed(std::string_view text) {
  constexpr std::array<std::string_view, 5> kSpaces = {" ", "\t", "\r", "\n", kNoBreakSpace};
  for (size_t size = SIZE_MAX; size != text.size();) {
    size = text.size();
    for (const std::string_view space : kSpaces) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts(1);
  for (const char letter : text) {
    if (letter == separator) {
      parts.emplace_back();
    } else {
      parts.back() += letter;
    }
  }
  return parts;
}

}  // namespace cupost
