// A JSON tree that remembers lines, so that messages can name them. It also keeps the slow-to-compile
// nlohmann/json header in one file. Thread safe, and independent of the locale.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace cupost {

constexpr size_t kLargestConfig = size_t{1} << 20;
constexpr size_t kDeepestJson = 32;

struct Json {
  enum class Kind : uint8_t {
    null,
    boolean,
    number,
    string,
    word,  ///< text from the short form or the environment, which takes the type that its key wants
    array,
    object,
  };

  Json() = default;
  Json(Kind of_kind, std::string with_text) : kind(of_kind), text(std::move(with_text)) {}
  // Implicit: these make building a tree read like JSON
  Json(bool value) : Json(Kind::boolean, value ? "true" : "false") {}
  Json(double value);
  Json(std::string value) : Json(Kind::string, std::move(value)) {}
  Json(const char* value) : Json(Kind::string, value) {}
  Json(const std::vector<std::string>& values);

  static Json array(std::initializer_list<Json> elements = {});
  static Json object(std::initializer_list<std::pair<std::string, Json>> members = {});

  /// Appends a member to an object.
  void add(std::string name, Json value);
  /// The first member of that name, or null.
  const Json* find(std::string_view name) const;
  /// The same, but a missing member is a JSON null, whose text is empty and whose number is 0.
  const Json& operator[](std::string_view name) const;
  double number() const;
  bool is_true() const { return kind == Kind::boolean && text == "true"; }

  /// On one line.
  std::string compact() const;
  /// On one line, with a space after each colon and comma, for people to read.
  std::string spaced() const;
  /// Indented, with a final newline.
  std::string pretty() const;

  Kind kind = Kind::null;
  uint32_t line = 0;  ///< from 1; 0 if it is not from a file
  std::string key;    ///< its name in the object around it
  std::string text;   ///< a scalar as written, a string unescaped
  std::vector<Json> children;
};

/// Reads JSON as people save it: see strict_json(). Throws an Error that starts with `name` and the line.
Json parse_json(std::string_view bytes, const std::string& name);

/// A finite number with a decimal point and nothing after it.
std::optional<double> parse_number(std::string_view text);

}  // namespace cupost
