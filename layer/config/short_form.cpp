#include "layer/config/short_form.hpp"

#include <algorithm>

#include "common/spelling.hpp"
#include "common/text.hpp"

namespace cupost {
namespace {

class ShortFormParser {
 public:
  ShortFormParser(std::string_view text, const std::string& name) : text_(text), name_(name) {}

  Json parse() {
    Json filters = Json::array();
    bool after_colon = false;
    for (; at_ < text_.size(); ++at_) {
      const size_t start = at_;
      const std::string word(trimmed(take_until(",:=")));
      if (peek() == '=') {
        // After a comma too: `grade:exposure=1,contrast=2` can mean only one thing.
        if (word.empty() || filters.children.empty()) refuse(start, "expected filter:key=value");
        ++at_;
        filters.children.back().add(word, value());
      } else if (after_colon && !word.empty()) {
        refuse(start, formatted("expected key=value, not \"{}\"; a value with : or , in it needs quotes",
                                abridged(word)));
      } else if (!word.empty()) {
        filters.children.push_back(Json::object({{"type", {Json::Kind::word, word}}}));
      } else if (peek() == ':') {
        refuse(start, "expected a name before the colon");
      }
      after_colon = peek() == ':';
    }
    return filters;
  }

 private:
  char peek(size_t ahead = 0) const { return at_ + ahead < text_.size() ? text_[at_ + ahead] : '\0'; }

  std::string_view take_until(std::string_view stops) {
    const size_t start = at_;
    at_ = std::min(text_.find_first_of(stops, at_), text_.size());
    return text_.substr(start, at_ - start);
  }

  void skip_spaces() { at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size()); }

  [[noreturn]] void refuse(size_t offset, const std::string& cause) const {
    fail("{}: at character {}: {}", name_, offset + 1, cause);
  }

  Json value() {
    skip_spaces();
    if (peek() != '"' && peek() != '\'' && peek() != '{') return {Json::Kind::word, bare_word()};
    Json result = peek() == '{' ? object() : Json(Json::Kind::word, quoted_word());
    skip_spaces();
    if (at_ < text_.size() && peek() != ',' && peek() != ':') refuse(at_, "expected : or , after the value");
    return result;
  }

  std::string bare_word() {
    std::string word(trimmed(take_until(",:")));
    // No filter's name starts with a digit, so this is a decimal comma. The key's reader will say so.
    if (peek() == ',' && is_digit(peek(1)) && parse_number(word)) {
      ++at_;
      word += ',' + std::string(trimmed(take_until(",:")));
    }
    return word;
  }

  /// A doubled quote stands for one.
  std::string quoted_word() {
    const size_t start = at_;
    const std::string_view quote = text_.substr(at_, 1);
    std::string word;
    while (true) {
      ++at_;
      word += take_until(quote);
      if (at_ == text_.size()) refuse(start, "the quote is never closed");
      ++at_;
      if (peek() != quote[0]) return word;
      word += quote;
    }
  }

  Json object() {
    const size_t start = at_;
    bool in_string = false;
    for (size_t depth = 0; at_ < text_.size(); ++at_) {
      if (in_string && peek() == '\\') {
        ++at_;
      } else if (peek() == '"') {
        in_string = !in_string;
      } else if (!in_string && peek() == '{') {
        ++depth;
      } else if (!in_string && peek() == '}' && --depth == 0) {
        ++at_;
        Json result = parse_json(text_.substr(start, at_ - start), name_);
        result.line = 0;
        return result;
      }
    }
    refuse(start, "the { is never closed");
  }

  std::string_view text_;
  const std::string& name_;
  size_t at_ = 0;
};

std::string written(const Json& value) {
  if (value.kind == Json::Kind::object) return value.compact();
  if (value.text.find_first_of(",:\"'{") == std::string::npos && trimmed(value.text) == value.text) {
    return value.text;
  }
  return '"' + joined(split(value.text, '"'), "\"\"") + '"';
}

}  // namespace

Json parse_short_form(std::string_view text, const std::string& name) {
  if (text.size() > kLargestConfig) fail("{}: is longer than the limit of 1 MiB", name);
  if (lowered(trimmed(text)) == "none") return Json::array();
  if (trimmed(text).starts_with('[') || trimmed(text).starts_with('{')) {
    fail("{}: takes the short form, such as cas:sharpness=0.6,vignette; JSON belongs in a config file", name);
  }
  return ShortFormParser(text, name).parse();
}

std::string short_form_of(const Json& filters) {
  std::vector<std::string> entries;
  for (const Json& filter : filters.children) {
    std::string entry = filter["type"].text;
    for (const Json& member : filter.children) {
      if (&member != filter.find("type")) entry += ':' + member.key + '=' + written(member);
    }
    entries.push_back(std::move(entry));
  }
  return entries.empty() ? "none" : joined(entries, ",");
}

}  // namespace cupost
