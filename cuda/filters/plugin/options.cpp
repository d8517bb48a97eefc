#include "cuda/filters/plugin/options.hpp"

#include "common/json.hpp"
#include "common/text.hpp"

namespace cupost::plugins {

Setup::Setup(const CupostSetup& plain) : CupostSetup(plain) {
  const Json object = parse_json(options, formatted("plugin {}: its options", file));
  for (const Json& value : object.children) {
    Option& option = options_[value.key] = {};
    if (value.kind == Json::Kind::number) option.number = value.number();
    if (value.kind == Json::Kind::boolean) option.number = value.is_true() ? 1 : 0;
    if (value.kind == Json::Kind::string) option.text = value.text;
  }
  number = [](const CupostSetup* setup, const char* name, double absent) {
    const Option* const option = static_cast<const Setup*>(setup)->read(name, true);
    return option != nullptr ? *option->number : absent;
  };
  text = [](const CupostSetup* setup, const char* name, const char* absent) {
    const Option* const option = static_cast<const Setup*>(setup)->read(name, false);
    return option != nullptr ? option->text->c_str() : absent;
  };
}

const Setup::Option* Setup::read(const char* name, bool as_number) const {
  was_asked_ = true;
  const auto found = options_.find(name);
  if (found == options_.end()) return nullptr;
  Option& option = found->second;
  option.was_read = true;
  if (as_number ? option.number.has_value() : option.text.has_value()) return &option;
  mistake_ =
      formatted("option \"{}\" must be {}", name, as_number ? "a number, true or false" : "text in quotes");
  return nullptr;
}

std::vector<std::string> Setup::unread() const {
  std::vector<std::string> names;
  for (const auto& [name, option] : options_) {
    if (was_asked_ && !option.was_read) names.push_back(name);
  }
  return names;
}

}  // namespace cupost::plugins
