// cupost list
#include "common/files.hpp"
#include "common/spelling.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/filters/synonyms.hpp"
#include "layer/config/locations.hpp"
#include "layer/config/short_form.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/declarations.hpp"
#include "tools/cli/terminal.hpp"

namespace cupost::cli {
namespace {

using Rows = std::vector<std::vector<std::string>>;

Json preset_listing(const PresetFile& file) {
  Json listing = Json::object({{"name", file.name}, {"file", file.path}});
  try {
    const Json preset = parse_json(read_file(file.path, kLargestConfig), file.path);
    listing.add("description", preset["description"].text);
    listing.add("filters", preset["filters"]);
  } catch (const Error& error) {
    listing.add("description", formatted("broken: {}", error.what()));
    listing.add("filters", Json::array());
  }
  return listing;
}

std::string allowed_values(const Parameter& parameter) {
  if (has_range(parameter)) {
    return formatted("{} to {}{}{}", parameter.low, parameter.high, parameter.choices.empty() ? "" : "|",
                     joined(parameter.choices, "|"));
  }
  return parameter.kind == Parameter::Kind::choice ? joined(parameter.choices, "|") : name_of(parameter.kind);
}

std::string parameter_table(const FilterType& type) {
  Rows rows;
  for (const Parameter& parameter : type.parameters) {
    const Json preset = json_of(parameter, parameter.default_value);
    const std::string text = preset.text.empty() ? preset.compact() : preset.text;
    rows.push_back({parameter.name + (parameter.required ? " (required)" : "=" + text),
                    allowed_values(parameter), parameter.help});
  }
  return table(rows, "    ");
}

void print_everything(const Json& presets) {
  print("Filters, with each parameter's default and range. All of them also take `enabled`.\n");
  for (const FilterType& type : filter_types()) {
    print_text(formatted("  {}: {}\n{}", type.name, type.summary, parameter_table(type)));
  }
  Rows rows;
  for (const Json& preset : presets.children) {
    rows.push_back({preset["name"].text, preset["description"].text});
  }
  if (!rows.empty()) print_text("\nPresets\n\n" + table(rows));
  print("\n`cupost list NAME` tells more about one.");
}

void print_one(const ListOptions& options, const Json& presets) {
  if (const FilterType* type = find_filter_type(options.name)) {
    if (options.json) return print_text(json_of(*type).pretty());
    return print_text(formatted("{}: {}\n\n{}\n{}\n", type->name, type->summary, parameter_table(*type),
                                trimmed(type->details)));
  }
  std::vector<std::string> names;
  for (const Json& preset : presets.children) {
    names.push_back(preset["name"].text);
    if (names.back() != lowered(options.name)) continue;
    if (options.json) return print_text(preset.pretty());
    return print("{}: {}\n\n    {}\n\nFrom {}", names.back(), preset["description"].text,
                 short_form_of(preset["filters"]), preset["file"].text);
  }
  fail("there is no filter or preset \"{}\"; {}", abridged(options.name),
       filter_suggestion(options.name, names));
}

}  // namespace

int list(const ListOptions& options) {
  Json presets = Json::array();
  for (const PresetFile& file : preset_files()) presets.children.push_back(preset_listing(file));
  if (options.schema) {
    print_text(config_schema().pretty());
  } else if (!options.name.empty()) {
    print_one(options, presets);
  } else if (options.json) {
    Json filters = Json::array();
    for (const FilterType& type : filter_types()) filters.children.push_back(json_of(type));
    print_text(Json::object({{"filters", filters}, {"presets", presets}}).pretty());
  } else {
    print_everything(presets);
  }
  return kDone;
}

}  // namespace cupost::cli
