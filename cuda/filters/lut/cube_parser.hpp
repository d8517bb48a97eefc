// The .cube format, in Adobe's dialect and in Resolve's.
#pragma once

#include <map>

#include "common/text.hpp"
#include "cuda/filters/lut/lut_file.hpp"

namespace cupost {

/// Takes a file in pieces of any size but the first, which holds the byte-order mark if there is one. For one
/// thread. Its methods throw an Error that names the file, the line and the cause.
class CubeParser {
 public:
  explicit CubeParser(std::string name) : name_(std::move(name)) {}

  void feed(std::string_view bytes);
  Lut finish();

  bool has_rows() const { return rows_ != 0; }
  /// By the sizes that it has read so far.
  size_t rows_wanted() const;

 private:
  enum class Encoding { unknown, bytes, little_endian, big_endian };

  /// A keyword's line.
  struct Setting {
    size_t line;
    Rgb values;
  };

  void split_lines(std::string_view text);
  void read_line(std::string_view line);
  void read_keyword(std::string_view word, std::string_view rest);
  void read_size(LutTable& table, const std::string& keyword, float size, int limit);
  void read_row(std::string_view line);
  Rgb read_numbers(std::string_view text, int count, std::string_view owner) const;
  [[noreturn]] void refuse_number(std::string_view word) const;
  const Setting* setting(const std::string& keyword) const;
  void set_domains();
  void set_domain(LutTable& table, Rgb low, Rgb high, size_t line) const;
  void undo_video_range();
  std::string sizes() const;

  template <class... Arguments>
  [[noreturn]] void refuse(fmt::format_string<const Arguments&...> pattern,
                           const Arguments&... arguments) const {
    fail("{}:{}: {}", name_, line_, formatted(pattern, arguments...));
  }

  std::string name_;
  Encoding encoding_ = Encoding::unknown;
  size_t bytes_seen_ = 0;
  unsigned code_unit_ = 0;
  std::string unfinished_line_;
  bool after_return_ = false;
  size_t line_ = 1;
  size_t last_filled_line_ = 0;
  size_t rows_ = 0;
  std::map<std::string, Setting> settings_;
  Lut lut_;
};

}  // namespace cupost
