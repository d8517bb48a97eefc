#include "layer/config/parameter_path.hpp"

#include <algorithm>

#include "common/spelling.hpp"

namespace cupost {
namespace {

constexpr size_t kLongestName = 64;

/// A chain, and what a path to one of its filters starts with.
struct Scope {
  Chain* chain;
  std::string prefix;
};

std::string name_of_rule(const Config& config, size_t rule) {
  const std::string& name = config.offscreen[rule].name;
  return name.empty() ? std::to_string(rule) : name;
}

Scope scope_of_rule(Config& config, size_t rule) {
  return {&config.offscreen[rule].filters, name_of_rule(config, rule) + '/'};
}

/// Null if there is none.
Filter* find_filter(const std::vector<Scope>& scopes, std::string_view id) {
  std::vector<Filter*> found;
  std::vector<std::string> paths;
  for (const Scope& scope : scopes) {
    for (Filter& filter : *scope.chain) {
      if (lowered(filter.id) != lowered(id)) continue;
      found.push_back(&filter);
      if (paths.empty() || !paths.back().starts_with(scope.prefix)) paths.push_back(scope.prefix + filter.id);
    }
  }
  if (paths.size() > 1) fail("is ambiguous; choose from {}", joined(paths, ", "));
  if (found.size() > 1) {
    fail(R"(is ambiguous: {} filters are called "{}"; give each its own "id" in the config)", found.size(),
         paths[0]);
  }
  return found.empty() ? nullptr : found[0];
}

[[noreturn]] void refuse_id(const std::vector<Scope>& scopes, std::string_view id) {
  std::vector<std::string> ids;
  for (const Scope& scope : scopes) {
    for (const Filter& filter : *scope.chain) {
      if (filter.type->name == lowered(id)) {
        fail(R"(that filter has an id; did you mean "{}{}"?)", scope.prefix, filter.id);
      }
      if (std::ranges::count(ids, filter.id) == 0) ids.push_back(filter.id);
    }
  }
  fail("no filter in use is called \"{}\"; {}", abridged(id), suggestion(id, ids));
}

}  // namespace

size_t find_rule(const Config& config, std::string_view typed) {
  std::vector<std::string> names;
  for (size_t rule = 0; rule < config.offscreen.size(); ++rule) {
    names.push_back(name_of_rule(config, rule));
    if (lowered(names.back()) == lowered(typed) || std::to_string(rule) == typed) return rule;
  }
  fail("unknown offscreen rule \"{}\"; {}", abridged(typed), suggestion(typed, names));
}

bool is_path_name(std::string_view text) {
  // With a dash first, the command would take the path for an option.
  return !text.empty() && text.size() <= kLongestName && text[0] != '-' &&
         text.find_first_of("./= ") == std::string_view::npos && printable(text) == text;
}

std::optional<std::string> read_path_name(const Field& field) {
  std::optional<std::string> text = field.text();
  if (!text || is_path_name(*text)) return text;
  field.error(
      "\"{}\" cannot be part of a path for `cupost set`: it must have 1 to {} bytes, no space, no control "
      "character, none of . / = and no - at its start",
      abridged(*text), kLongestName);
  return std::nullopt;
}

ParameterPlace follow_path(std::string_view path, Config& config) {
  std::vector<Scope> scopes = {{&config.filters, ""}};
  const size_t slash = path.find('/');
  if (slash != std::string_view::npos) {
    scopes = {scope_of_rule(config, find_rule(config, path.substr(0, slash)))};
    path.remove_prefix(slash + 1);
  }
  const size_t dot = path.find('.');
  if (dot == std::string_view::npos || dot == 0 || dot + 1 == path.size()) {
    fail("a path is ID.PARAMETER or RULE/ID.PARAMETER, such as grade.exposure");
  }
  const std::string_view id = path.substr(0, dot);
  Filter* filter = find_filter(scopes, id);
  if (filter == nullptr && slash == std::string_view::npos) {
    for (size_t rule = 0; rule < config.offscreen.size(); ++rule)
      scopes.push_back(scope_of_rule(config, rule));
    filter = find_filter(scopes, id);
  }
  if (filter == nullptr) refuse_id(scopes, id);
  return {filter, std::string(path.substr(dot + 1))};
}

}  // namespace cupost
