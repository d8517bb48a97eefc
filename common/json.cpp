#include "common/json.hpp"

// The lexer asserts that strtod reads what it does, which the application's locale decides. Numbers are
// converted here instead.
#define JSON_ASSERT(condition)
#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "common/spelling.hpp"
#include "common/strict_json.hpp"
#include "common/text.hpp"

namespace cupost {
namespace {

using LibraryJson = nlohmann::ordered_json;

/// Lets the builder see how far the parser has read.
struct SharedCursor {
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  reference operator*() const { return **position; }
  SharedCursor& operator++() {
    ++*position;
    return *this;
  }
  bool operator==(const SharedCursor& other) const { return *position == *other.position; }

  const char** position;
};

/// Receives nlohmann's SAX events.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view text, const std::string& name)
      : text_(text), name_(name), position_(text.data()), counted_(text.data()) {}

  Json build() {
    const char* end = text_.data() + text_.size();
    LibraryJson::sax_parse(SharedCursor{&position_}, SharedCursor{&end}, this);
    return std::move(root_);
  }

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(int64_t value) { return add({Json::Kind::number, formatted("{}", value)}); }
  bool number_unsigned(uint64_t value) { return add({Json::Kind::number, formatted("{}", value)}); }
  bool number_float(double /*value*/, std::string text) {
    const size_t point = text.find_first_not_of("0123456789eE+-");  // the lexer put the locale's there
    if (point != std::string::npos) text[point] = '.';
    return add({Json::Kind::number, std::move(text)});
  }
  bool string(std::string& value) { return add(std::move(value)); }
  static bool binary(LibraryJson::binary_t& /*value*/) { return false; }
  bool key(std::string& name) {
    key_ = std::move(name);
    key_line_ = line();
    return true;
  }
  bool start_object(size_t /*size*/) { return open(Json::object()); }
  bool start_array(size_t /*size*/) { return open(Json::array()); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool parse_error(size_t /*offset*/, const std::string& /*token*/, const std::exception& error) {
    fail("{}:{}: {}", name_, line(), cause(error.what()));
  }

 private:
  /// Of the token just read. The parser may have looked one character past it.
  uint32_t line() {
    for (; counted_ + 1 < position_; ++counted_) line_ += *counted_ == '\n' ? 1 : 0;
    return line_;
  }

  Json& place(Json value) {
    const bool is_member = !open_.empty() && open_.back()->kind == Json::Kind::object;
    value.line = is_member ? key_line_ : line();
    if (is_member) value.key = std::move(key_);
    return open_.empty() ? root_ = std::move(value) : open_.back()->children.emplace_back(std::move(value));
  }

  bool add(Json value) {
    place(std::move(value));
    return true;
  }

  bool open(Json container) {
    if (open_.size() == kDeepestJson) {
      fail("{}:{}: is nested deeper than the limit of {} levels", name_, line(), kDeepestJson);
    }
    open_.push_back(&place(std::move(container)));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  /// Whether the parser stumbled over the digits that follow a comma which itself follows a digit.
  bool is_at_decimal_comma() const {
    if (open_.back()->children.empty()) return false;
    const std::string_view read(text_.data(), static_cast<size_t>(position_ - text_.data()));
    const size_t comma = read.substr(0, read.size() - 1).rfind(',');
    return comma != std::string_view::npos && comma > 0 && is_digit(read[comma - 1]) &&
           is_digit(read[comma + 1]) && read.find_first_not_of("0123456789", comma + 1) >= read.size() - 1;
  }

  std::string cause(std::string_view message) const {
    const auto says = [&](std::string_view words) { return message.find(words) != std::string_view::npos; };
    const bool in_object = !open_.empty() && open_.back()->kind == Json::Kind::object;
    if (in_object && says("object key - unexpected number") && is_at_decimal_comma()) {
      return formatted("\"{}\" has a decimal comma; write a point, as in 0.5",
                       abridged(open_.back()->children.back().key));
    }
    if (!open_.empty() && position_ == text_.data() + text_.size() &&
        (says("unexpected end of input") || says("missing closing quote") || is_letter_or_digit_last())) {
      return formatted("is cut off: the {} of line {} is never closed", in_object ? '{' : '[',
                       open_.back()->line);
    }
    if (says("number overflow")) return "the number is too large";
    if (says("ill-formed UTF-8")) return "the text is not UTF-8; save the file as UTF-8";
    if (says("U+000A")) return "the closing quote is missing";
    if (says("after backslash")) return R"(a backslash in text must be doubled; in a path, write /)";
    if (says("invalid literal")) {
      return formatted(
          "not valid JSON at {}: expected text in straight double quotes, a number, true or false",
          abridged(current_word()));
    }
    if (says("literal; expected '}'") || says("'{'; expected ']'")) {
      return "a comma or a closing bracket is missing before this";
    }
    message.remove_prefix(std::min(message.find(" - ") + 3, message.size()));
    return formatted("not valid JSON: {}", message.substr(0, message.find("; last read")));
  }

  std::string_view current_word() const {
    constexpr std::string_view kBreaks = " \t\n:,[]{}";
    const size_t last = text_.find_last_not_of(kBreaks, static_cast<size_t>(position_ - text_.data()) - 1);
    const std::string_view rest = text_.substr(text_.find_last_of(kBreaks, last) + 1);
    return rest.substr(0, rest.find_first_of(kBreaks));
  }

  /// As when a file ends inside `true` or a number.
  bool is_letter_or_digit_last() const {
    const char last = text_.back();
    return is_digit(last) || (last >= 'a' && last <= 'z') || last == '-' || last == '.';
  }

  std::string_view text_;
  const std::string& name_;
  const char* position_;
  const char* counted_;
  uint32_t line_ = 1;
  Json root_;
  std::vector<Json*> open_;
  std::string key_;
  uint32_t key_line_ = 0;
};

template <class Integer>
bool read_whole(std::string_view text, Integer& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size();
}

LibraryJson converted(const Json& value) {
  switch (value.kind) {
    case Json::Kind::null: return nullptr;
    case Json::Kind::boolean: return value.is_true();
    case Json::Kind::string:
    case Json::Kind::word: return value.text;
    case Json::Kind::number:
      if (int64_t whole = 0; read_whole(value.text, whole)) return whole;
      if (uint64_t whole = 0; read_whole(value.text, whole)) return whole;
      return value.number();
    case Json::Kind::array: {
      LibraryJson::array_t elements;
      for (const Json& child : value.children) elements.push_back(converted(child));
      return elements;
    }
    case Json::Kind::object: break;
  }
  // Appended: inserting searches all the keys before it.
  LibraryJson::object_t members;
  members.reserve(value.children.size());
  for (const Json& child : value.children) members.emplace_back(child.key, converted(child));
  return members;
}

/// The library leaves characters unescaped that a terminal would obey, such as U+009B.
std::vector<std::string> written_lines(const Json& value, int indent) {
  std::vector<std::string> lines =
      split(converted(value).dump(indent, ' ', false, LibraryJson::error_handler_t::replace), '\n');
  for (std::string& line : lines) line = printable(line);
  return lines;
}

}  // namespace

Json::Json(double value) {
  if (std::isfinite(value)) *this = {Kind::number, formatted("{}", value)};
}

Json::Json(const std::vector<std::string>& values)
    : kind(Kind::array), children(values.begin(), values.end()) {}

Json Json::array(std::initializer_list<Json> elements) {
  Json result(Kind::array, "");
  result.children.assign(elements);
  return result;
}

Json Json::object(std::initializer_list<std::pair<std::string, Json>> members) {
  Json result(Kind::object, "");
  for (const auto& [name, value] : members) result.add(name, value);
  return result;
}

void Json::add(std::string name, Json value) {
  value.key = std::move(name);
  children.push_back(std::move(value));
}

const Json* Json::find(std::string_view name) const {
  for (const Json& child : children) {
    if (child.key == name) return &child;
  }
  return nullptr;
}

const Json& Json::operator[](std::string_view name) const {
  static const Json* const missing = new Json;  // never destroyed: threads may outlive exit()
  const Json* found = find(name);
  return found != nullptr ? *found : *missing;
}

double Json::number() const { return parse_number(text).value_or(0); }

std::string Json::compact() const { return written_lines(*this, -1).front(); }

std::string Json::spaced() const {
  std::string text;
  for (const std::string& line : written_lines(*this, 0)) text += line.ends_with(',') ? line + ' ' : line;
  return text;
}

std::string Json::pretty() const { return joined(written_lines(*this, 2), "\n") + '\n'; }

Json parse_json(std::string_view bytes, const std::string& name) {
  const std::string text = strict_json(bytes, name);
  if (text.find_first_not_of(" \t\n") == std::string::npos) fail("{}: is empty", name);
  return TreeBuilder(text, name).build();
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(value)) return std::nullopt;
  return value;
}

}  // namespace cupost
