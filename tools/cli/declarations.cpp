#include "tools/cli/declarations.hpp"

namespace cupost::cli {
namespace {

const char* name_of(Light light) {
  switch (light) {
    case Light::display: return "display";
    case Light::linear: return "linear";
    case Light::bounded: return "bounded";
    case Light::stored: break;
  }
  return "stored";
}

Json declaration_of(const Parameter& parameter) {
  Json json = Json::object(
      {{"name", parameter.name}, {"type", cli::name_of(parameter.kind)}, {"required", parameter.required}});
  if (!parameter.required) json.add("default", json_of(parameter, parameter.default_value));
  if (has_range(parameter)) {
    json.add("minimum", parameter.low);
    json.add("maximum", parameter.high);
  }
  if (!parameter.choices.empty()) json.add(has_range(parameter) ? "words" : "choices", parameter.choices);
  json.add("help", parameter.help);
  return json;
}

}  // namespace

const char* name_of(Parameter::Kind kind) {
  switch (kind) {
    case Parameter::Kind::number: return "number";
    case Parameter::Kind::integer: return "integer";
    case Parameter::Kind::boolean: return "boolean";
    case Parameter::Kind::choice: return "choice";
    case Parameter::Kind::text: return "text";
    case Parameter::Kind::file: return "file";
    case Parameter::Kind::triple: return "triple";
    case Parameter::Kind::object: break;
  }
  return "object";
}

bool has_range(const Parameter& parameter) {
  return parameter.kind == Parameter::Kind::number || parameter.kind == Parameter::Kind::integer;
}

Json json_of(const Parameter& parameter, const Value& value) {
  if (parameter.kind == Parameter::Kind::object) {
    return parse_json(std::get<std::string>(value), parameter.name);
  }
  return std::visit([](const auto& held) { return Json(held); }, value);
}

Json json_of(const Chain& chain) {
  Json list = Json::array();
  for (const Filter& filter : chain) {
    if (!filter.enabled) continue;
    std::vector<Parameter> parameters = filter.type->parameters;
    if (filter.type->more_parameters != nullptr) {
      for (Parameter& more : filter.type->more_parameters(filter)) parameters.push_back(std::move(more));
    }
    Json& entry = list.children.emplace_back(Json::object({{"type", filter.type->name}}));
    for (const Parameter& parameter : parameters) {
      const Value& value = filter.value(parameter.name);
      if (parameter.required || value != parameter.default_value) {
        entry.add(parameter.name, json_of(parameter, value));
      }
    }
  }
  return list;
}

Json json_of(const FilterType& type) {
  Json parameters = Json::array();
  for (const Parameter& parameter : type.parameters) parameters.children.push_back(declaration_of(parameter));
  return Json::object({{"name", type.name},
                       {"summary", type.summary},
                       {"details", type.details},
                       {"light", name_of(type.light)},
                       {"handles_hdr", type.handles_hdr},
                       {"parameters", parameters},
                       {"more_parameters", type.more_parameters != nullptr}});
}

}  // namespace cupost::cli
