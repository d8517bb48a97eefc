#include "cuda/filters/lut/cube_parser.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <utility>

namespace cupost {
namespace {

constexpr size_t kLongestLine = size_t{1} << 20;
/// Memory for more is taken only as the rows turn up.
constexpr size_t kMostRowsOnTrust = size_t{1} << 22;
/// Far past any colour, and small enough that sums and differences of entries stay finite.
constexpr double kLargestNumber = 1e30;

struct Keyword {
  std::string_view name;
  int numbers;
};

constexpr std::array kKeywords{
    Keyword{"LUT_3D_SIZE", 1},        Keyword{"LUT_1D_SIZE", 1},         Keyword{"DOMAIN_MIN", 3},
    Keyword{"DOMAIN_MAX", 3},         Keyword{"LUT_3D_INPUT_RANGE", 2},  Keyword{"LUT_1D_INPUT_RANGE", 2},
    Keyword{"LUT_IN_VIDEO_RANGE", 0}, Keyword{"LUT_OUT_VIDEO_RANGE", 0}, Keyword{"TITLE", 0}};

bool is_space(char letter) { return letter == ' ' || letter == '\t'; }
bool is_letter(char letter) { return (letter | 0x20) >= 'a' && (letter | 0x20) <= 'z'; }

/// Text copied from a web page has no-break spaces, and files from DOS end in a Ctrl-Z.
size_t blank_length(std::string_view text) {
  if (text.empty() || (text[0] > ' ' && text[0] < 0x7F)) return 0;
  if (is_space(text[0]) || text[0] == '\x1A') return 1;
  if (text.starts_with("\xC2\xA0")) return 2;
  return text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
}

/// Drops the blanks in front, and all of a comment.
void skip_blanks(std::string_view& text) {
  while (const size_t length = blank_length(text)) text.remove_prefix(length);
  if (text.starts_with('#')) text = {};
}

bool ends_word(std::string_view rest) { return rest.empty() || rest[0] == '#' || blank_length(rest) != 0; }

std::string_view first_word(std::string_view text) {
  size_t length = 0;
  while (!ends_word(text.substr(length))) ++length;
  return text.substr(0, length);
}

/// Short and printable, whatever the file holds.
std::string shown(std::string_view word) {
  constexpr size_t kLongest = 32;
  std::string text(word.substr(0, kLongest));
  std::ranges::replace_if(
      text, [](char letter) { return letter < ' ' || letter > '~'; }, '?');
  return word.size() > kLongest ? text + "..." : text;
}

/// The keyword that shares the most letters with the word's two ends, which one slip leaves intact.
std::string_view nearest_keyword(const std::string& word) {
  const auto likeness = [&](const Keyword& keyword) {
    const std::string name = lowered(keyword.name);
    return (std::ranges::mismatch(name, word).in1 - name.begin()) +
           (std::mismatch(name.rbegin(), name.rend(), word.rbegin(), word.rend()).first - name.rbegin());
  };
  return std::ranges::max_element(kKeywords, {}, likeness)->name;
}

}  // namespace

void CubeParser::feed(std::string_view bytes) {
  if (encoding_ == Encoding::unknown) {
    encoding_ = bytes.starts_with("\xFF\xFE")   ? Encoding::little_endian
                : bytes.starts_with("\xFE\xFF") ? Encoding::big_endian
                                                : Encoding::bytes;
  }
  if (encoding_ == Encoding::bytes) return split_lines(bytes);
  // UTF-16. Only titles and comments hold more than ASCII, and neither is used.
  std::string text;
  for (const unsigned char byte : bytes) {
    const bool is_second = bytes_seen_++ % 2 == 1;
    code_unit_ |= is_second == (encoding_ == Encoding::little_endian) ? byte << 8 : byte;
    if (!is_second) continue;
    const bool is_blank = code_unit_ == 0xFEFF || code_unit_ == 0xA0;
    text += is_blank ? ' ' : code_unit_ < 0x80 ? static_cast<char>(code_unit_) : '?';
    code_unit_ = 0;
  }
  split_lines(text);
}

void CubeParser::split_lines(std::string_view text) {
  while (!text.empty()) {
    if (std::exchange(after_return_, false) && text[0] == '\n') text.remove_prefix(1);
    size_t length = 0;
    while (length < text.size() && text[length] != '\n' && text[length] != '\r') ++length;
    if (unfinished_line_.size() + length > kLongestLine) {
      refuse("the line is longer than the limit of 1 MiB: this is no .cube file");
    }
    if (length == text.size()) {
      unfinished_line_ += text;
      return;
    }
    read_line(unfinished_line_.empty() ? text.substr(0, length) : unfinished_line_.append(text, 0, length));
    unfinished_line_.clear();
    after_return_ = text[length] == '\r';
    text.remove_prefix(length + 1);
    ++line_;
  }
}

void CubeParser::read_line(std::string_view line) {
  skip_blanks(line);
  if (line.empty()) return;
  last_filled_line_ = line_;
  if (!is_letter(line[0])) return read_row(line);
  const std::string_view word = first_word(line);
  const std::string name = lowered(word);
  if (name == "nan" || name == "inf" || name == "infinity") refuse_number(word);
  if (!name.starts_with("title")) read_keyword(word, line.substr(word.size()));
}

void CubeParser::read_keyword(std::string_view word, std::string_view rest) {
  const std::string wanted = lowered(word);
  const auto* const known =
      std::ranges::find(kKeywords, wanted, [](const Keyword& keyword) { return lowered(keyword.name); });
  if (known == kKeywords.end()) {
    refuse("unknown keyword \"{}\"; the nearest is {}", shown(word), nearest_keyword(wanted));
  }
  const std::string keyword(known->name);
  const Rgb values = read_numbers(rest, known->numbers, keyword);
  if (const Setting* earlier = setting(keyword)) {
    refuse("{} was already given on line {}", keyword, earlier->line);
  }
  settings_[keyword] = {line_, values};
  if (keyword == "LUT_1D_SIZE") read_size(lut_.curves, keyword, values.r, kLongestCurves);
  if (keyword == "LUT_3D_SIZE") read_size(lut_.cube, keyword, values.r, kLargestCube);
}

void CubeParser::read_size(LutTable& table, const std::string& keyword, float size, int limit) {
  if (size > static_cast<float>(limit)) refuse("{} {} is more than the limit of {}", keyword, size, limit);
  if (size < 2 || size != std::floor(size)) {
    refuse("{} must be a whole number from 2 to {}, not {}", keyword, limit, size);
  }
  // Resolve puts both sizes first; some tools put each before its own rows.
  const bool follows_curves = &table == &lut_.cube && rows_ == lut_.curves.entries.size();
  if (rows_ != 0 && !follows_curves) refuse("{} must come before the rows", keyword);
  table.size = static_cast<int>(size);
}

void CubeParser::read_row(std::string_view line) {
  const Rgb color = read_numbers(line, 3, "a row");
  if (rows_ == rows_wanted()) {
    if (rows_ == 0) refuse("a row comes before LUT_3D_SIZE or LUT_1D_SIZE");
    refuse("too many rows: {} calls for {}", sizes(), rows_wanted());
  }
  LutTable& table = rows_ < static_cast<size_t>(lut_.curves.size) ? lut_.curves : lut_.cube;
  if (&table == &lut_.cube && table.entries.empty()) {
    table.entries.reserve(std::min(rows_wanted() - rows_, kMostRowsOnTrust));
  }
  table.entries.push_back({color, 0});
  ++rows_;
}

Rgb CubeParser::read_numbers(std::string_view text, int count, std::string_view owner) const {
  std::array<float, 3> numbers{};
  int found = 0;
  for (skip_blanks(text); !text.empty(); skip_blanks(text), ++found) {
    const size_t sign = text.starts_with('+') && !text.starts_with("+-") ? 1 : 0;
    double number = 0;
    const auto [end, error] = std::from_chars(text.data() + sign, text.data() + text.size(), number);
    const std::string_view rest = text.substr(end - text.data());
    const bool is_in_range = std::abs(number) <= kLargestNumber;
    if (error != std::errc() || !is_in_range || !ends_word(rest)) refuse_number(first_word(text));
    if (found < count) numbers[found] = static_cast<float>(number);
    text = rest;
  }
  if (found != count) refuse("{} needs {} number{}, and has {}", owner, count, count == 1 ? "" : "s", found);
  return {numbers[0], numbers[1], numbers[2]};
}

void CubeParser::refuse_number(std::string_view word) const {
  const size_t commas = std::ranges::count(word, ',');
  if (commas == 1 && !word.ends_with(',') && word.find('.') == std::string_view::npos) {
    refuse("\"{}\" has a decimal comma; write a point", shown(word));
  }
  if (commas != 0 || word.find(';') != std::string_view::npos) {
    refuse("\"{}\" is not a number: put spaces between numbers, and a point before decimals", shown(word));
  }
  refuse("\"{}\" is not a finite number{}", shown(word), settings_.empty() ? ": is this a .cube file?" : "");
}

size_t CubeParser::rows_wanted() const {
  const auto side = static_cast<size_t>(lut_.cube.size);
  return lut_.curves.size + side * side * side;
}

std::string CubeParser::sizes() const {
  std::vector<std::string> parts;
  if (lut_.curves.size != 0) parts.push_back(formatted("LUT_1D_SIZE {}", lut_.curves.size));
  if (lut_.cube.size != 0) parts.push_back(formatted("LUT_3D_SIZE {}", lut_.cube.size));
  return joined(parts, " with ");
}

const CubeParser::Setting* CubeParser::setting(const std::string& keyword) const {
  const auto found = settings_.find(keyword);
  return found != settings_.end() ? &found->second : nullptr;
}

void CubeParser::set_domain(LutTable& table, Rgb low, Rgb high, size_t line) const {
  const Rgb width = high - low;
  if (std::min({width.r, width.g, width.b}) < 1 / kLargestNumber) {
    fail("{}:{}: the range's minimum must be less than its maximum", name_, line);
  }
  table.low = low;
  table.high = high;
}

void CubeParser::set_domains() {
  LutTable& first = lut_.curves.size != 0 ? lut_.curves : lut_.cube;
  const Setting* const low = setting("DOMAIN_MIN");
  const Setting* const high = setting("DOMAIN_MAX");
  if (low != nullptr || high != nullptr) {
    set_domain(first, low != nullptr ? low->values : gray(0), high != nullptr ? high->values : gray(1),
               (high != nullptr ? high : low)->line);
  }
  const auto set_range = [&](const std::string& keyword, LutTable& table, const std::string& other_keyword) {
    const Setting* const range = setting(keyword);
    if (range == nullptr) return;
    const bool has_domain = low != nullptr || high != nullptr;
    if (table.size == 0) {
      const bool stands_in = !has_domain && setting(other_keyword) == nullptr;
      lut_.warnings.push_back(formatted("{}:{}: {} is for a table that the file does not have; it is {}",
                                        name_, range->line, keyword,
                                        stands_in ? "taken for the other's" : "ignored"));
      if (!stands_in) return;
    }
    LutTable& target = table.size != 0 ? table : first;
    const Rgb low_gap = target.low - gray(range->values.r);
    const Rgb high_gap = target.high - gray(range->values.g);
    if (has_domain && &target == &first && dot(low_gap, low_gap) + dot(high_gap, high_gap) != 0) {
      fail("{}:{}: {} disagrees with DOMAIN_MIN and DOMAIN_MAX", name_, range->line, keyword);
    }
    set_domain(target, gray(range->values.r), gray(range->values.g), range->line);
  };
  set_range("LUT_1D_INPUT_RANGE", lut_.curves, "LUT_3D_INPUT_RANGE");
  set_range("LUT_3D_INPUT_RANGE", lut_.cube, "LUT_1D_INPUT_RANGE");
}

/// Such a table has black at 64 and white at 940 of 1023, where frames have them at 0 and 1.
void CubeParser::undo_video_range() {
  const auto to_full = [](Rgb color) { return (color * 1023 - gray(64)) * (1.0F / (940 - 64)); };
  if (setting("LUT_IN_VIDEO_RANGE") != nullptr) {
    LutTable& first = lut_.curves.size != 0 ? lut_.curves : lut_.cube;
    first.low = to_full(first.low);
    first.high = to_full(first.high);
  }
  if (setting("LUT_OUT_VIDEO_RANGE") != nullptr) {
    for (Texel& entry : (lut_.cube.size != 0 ? lut_.cube : lut_.curves).entries) {
      entry.color = to_full(entry.color);
    }
  }
}

Lut CubeParser::finish() {
  read_line(unfinished_line_);
  if (last_filled_line_ == 0) fail("{}: is empty", name_);
  line_ = last_filled_line_;
  if (rows_wanted() == 0) refuse("the file ends with no LUT_3D_SIZE or LUT_1D_SIZE");
  if (rows_ < rows_wanted()) {
    refuse("too few rows: the file ends after {}, and {} calls for {}; is it cut off?", rows_, sizes(),
           rows_wanted());
  }
  set_domains();
  undo_video_range();
  return std::move(lut_);
}

}  // namespace cupost
