// Reads typed values out of a JSON tree, and notes each mistake with its place instead of stopping at it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/json.hpp"
#include "common/text.hpp"
#include "layer/config/config.hpp"

namespace cupost {

/// Where a tree came from, and where its problems go.
struct Document {
  std::string name;    ///< a path, or the variable or option that held the text
  std::string folder;  ///< where its relative paths start
  LoadedConfig& report;
};

/// Adds to the errors, up to a number that a person could still read.
void note_error(LoadedConfig& report, std::string message);
/// Adds to the files to watch.
void note_file(LoadedConfig& report, const std::string& path);

std::vector<std::string> names_of(const std::vector<Parameter>& parameters);

/// A value and the way to it. The tree and the document must outlive it.
class Field {
 public:
  Field(const Json& value, const Document& document, std::string path = "")
      : json_(&value), document_(&document), path_(std::move(path)) {}

  const Json& json() const { return *json_; }
  const Document& document() const { return *document_; }
  const std::string& path() const { return path_; }
  LoadedConfig& report() const { return document_->report; }

  /// The same value under another name in messages.
  Field called(std::string path) const { return {*json_, *document_, std::move(path)}; }
  /// Such as "config.json:4: filters[1].sharpness".
  std::string place() const;

  template <class... Arguments>
  void error(fmt::format_string<const Arguments&...> pattern, const Arguments&... arguments) const {
    note_error(report(), place() + ": " + formatted_from(pattern, fmt::make_format_args(arguments...)));
  }

  // Each of these notes an error where the value is not what is asked for.

  bool is_object() const;
  /// Notes the members that are not among `known`, and those that come twice.
  void allow_keys(const std::vector<std::string>& known) const;
  /// Of an array of at most `limit` elements, which messages call `what`.
  std::vector<Field> elements(size_t limit, const char* what) const;
  /// A choice comes in its declared spelling, a file as an absolute path, an object as JSON text.
  std::optional<Value> value(const Parameter& parameter) const;
  std::optional<std::string> text() const;
  /// Of one text or an array of them.
  std::vector<Field> one_or_more() const;

  std::optional<Field> member(std::string_view key) const;
  /// The member that `parameter` names; nothing if it is absent or wrong.
  std::optional<Value> member_value(const Parameter& parameter) const;

 private:
  Field child(const Json& member) const;
  void wrong_type(const char* wanted) const;
  std::optional<Value> number(const Parameter& parameter) const;
  std::optional<Value> triple(const Parameter& parameter) const;
  std::optional<Value> boolean() const;
  std::optional<Value> choice(const Parameter& parameter) const;
  std::optional<Value> file(const Parameter& parameter) const;

  const Json* json_;
  const Document* document_;
  std::string path_;
};

}  // namespace cupost
