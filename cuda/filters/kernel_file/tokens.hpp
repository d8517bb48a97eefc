// Cuts CUDA C++ into tokens, well enough to tell code from comments, strings and disabled blocks.
#pragma once

#include <algorithm>
#include <string_view>

namespace cupost::kernel_files {

struct Token {
  enum class Kind { end, word, number, string, mark };
  Kind kind = Kind::end;
  std::string_view text;  ///< of a string, without its quotes
  int line = 0;
  bool starts_line = false;
  bool in_directive = false;

  bool is(std::string_view other) const { return kind != Kind::string && text == other; }
};

/// Takes any bytes: finding faults in them is the compiler's job.
class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) { next(); }

  const Token& peek() const { return ahead_; }

  Token next() {
    const Token token = ahead_;
    ahead_ = scan();
    return token;
  }

 private:
  static bool is_digit(char c) { return c >= '0' && c <= '9'; }
  static bool is_letter(char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || (c & 0x80) != 0;
  }
  char at(size_t index) const { return index < rest_.size() ? rest_[index] : '\n'; }

  std::string_view take(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    line_ += static_cast<int>(std::ranges::count(taken, '\n'));
    return taken;
  }

  void skip_blanks() {
    while (!rest_.empty()) {
      if (at(0) == '\n') {
        starts_line_ = true;
        in_directive_ = false;
        take(1);
      } else if (rest_.starts_with("\\\n")) {
        take(2);
      } else if (rest_.starts_with("//")) {
        take(rest_.find('\n'));
      } else if (rest_.starts_with("/*")) {
        take(std::min(rest_.find("*/", 2), rest_.size()) + 2);
      } else if (static_cast<unsigned char>(at(0)) <= ' ') {
        take(1);
      } else {
        return;
      }
    }
  }

  Token scan() {
    skip_blanks();
    in_directive_ = in_directive_ || (starts_line_ && at(0) == '#');
    Token token{.line = line_, .starts_line = starts_line_, .in_directive = in_directive_};
    starts_line_ = false;
    if (rest_.empty()) return token;

    size_t size = 1;
    if (is_letter(at(0))) {
      token.kind = Token::Kind::word;
      while (is_letter(at(size)) || is_digit(at(size))) ++size;
    } else if (is_digit(at(0)) || (at(0) == '.' && is_digit(at(1)))) {
      token.kind = Token::Kind::number;
      while (continues_number(at(size - 1), at(size))) ++size;
    } else if (at(0) == '"' || at(0) == '\'' || (at(0) == '<' && in_directive_ && ahead_.is("include"))) {
      const char closing = at(0) == '<' ? '>' : at(0);
      while (at(size) != closing && at(size) != '\n') size += at(size) == '\\' ? 2 : 1;
      token.kind = Token::Kind::string;
      token.text = take(size).substr(1);
      if (at(0) == closing) take(1);
      return token;
    } else {
      token.kind = Token::Kind::mark;
    }
    token.text = take(size);
    return token;
  }

  static bool continues_number(char last, char c) {
    if (c == '+' || c == '-') return last == 'e' || last == 'E';
    return is_letter(c) || is_digit(c) || c == '.' || c == '\'';
  }

  std::string_view rest_;
  Token ahead_;
  int line_ = 1;
  bool starts_line_ = true;
  bool in_directive_ = false;
};

}  // namespace cupost::kernel_files
