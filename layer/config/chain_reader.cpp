#include "layer/config/chain_reader.hpp"

#include <algorithm>

#include "common/files.hpp"
#include "common/spelling.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/filters/synonyms.hpp"
#include "layer/config/keys.hpp"
#include "layer/config/parameter_path.hpp"

namespace cupost {
namespace {

/// Presets that name presets multiply, and this bounds the work that one config can ask for.
constexpr size_t kMostEntries = 8192;
constexpr size_t kDeepestPresets = 8;

/// True if each is right, or absent and optional.
bool read_values(const Field& entry, const std::vector<Parameter>& parameters, bool watch, Filter& filter) {
  bool complete = true;
  for (const Parameter& parameter : parameters) {
    filter.values[parameter.name] = parameter.default_value;
    const std::optional<Field> field = entry.member(parameter.name);
    if (!field) {
      if (parameter.required) entry.error("{} needs \"{}\"", filter.type->name, parameter.name);
      complete = complete && !parameter.required;
    } else if (const std::optional<Value> value = field->value(parameter)) {
      filter.values[parameter.name] = *value;
      if (watch && parameter.kind == Parameter::Kind::file) {
        note_file(entry.report(), std::get<std::string>(*value));
      }
    } else {
      complete = false;
    }
  }
  return complete;
}

}  // namespace

Chain ChainReader::read(const Field& list, Depth depth) {
  Chain chain;
  // A first look opens no file, so that a chain which is too long is refused before any is read.
  append_list(list, {}, true, chain);
  if (chain.size() > kMostFilters) {
    list.error("has more than the limit of {} filters, with its presets spelled out", kMostFilters);
    return {};
  }
  if (depth.open_files) {
    chain.clear();
    append_list(list, depth, true, chain);
  }
  return chain;
}

void ChainReader::append_list(const Field& list, Depth depth, bool enabled, Chain& chain) {
  for (const Field& entry : list.elements(kMostFilters, "filters")) {
    if (!depth.open_files && ++entries_read_ == kMostEntries + 1) {
      entry.error("the config has more than the limit of {} filters in all", kMostEntries);
    }
    if (entries_read_ > kMostEntries || chain.size() > kMostFilters) return;
    const Json& type = entry.json()["type"];
    append_entry(type.kind == Json::Kind::word ? entry.called(abridged(type.text)) : entry, depth, enabled,
                 chain);
  }
}

void ChainReader::append_entry(const Field& entry, Depth depth, bool enabled, Chain& chain) {
  if (entry.json().kind == Json::Kind::string) {
    entry.error(R"(must be an object, such as {{"type": "{}"}})", abridged(entry.json().text));
    return;
  }
  if (!entry.is_object()) return;
  const std::optional<Field> type_field = entry.member("type");
  if (!type_field) return entry.error(R"(needs "type", the filter's name, such as "cas")");
  const std::optional<std::string> type_text = type_field->text();
  if (!type_text) return;
  const std::string name = lowered(trimmed(*type_text));
  const bool is_short = type_field->json().kind == Json::Kind::word;
  const std::optional<Value> switched_on = entry.member_value(keys::filter_enabled());
  enabled = enabled && (!switched_on || std::get<bool>(*switched_on));

  if (const FilterType* type = find_filter_type(name)) {
    chain.push_back(read_filter(entry, *type, depth.open_files && (enabled || depth.open_disabled)));
    chain.back().enabled = enabled;
    if (depth.open_files && !enabled && !depth.open_disabled) keep_unread(entry, chain.back());
  } else if (name == "preset") {
    entry.allow_keys({"type", "enabled", "name"});
    const std::optional<Field> preset = entry.member("name");
    if (!preset) return entry.error("preset needs \"name\"");
    append_preset(*preset, depth, enabled, chain);
  } else if (find_preset(name) == nullptr) {
    const std::vector<std::string> names = is_short ? preset_names() : std::vector<std::string>{"preset"};
    (is_short ? entry.called("") : *type_field)
        .error("unknown filter \"{}\"; {}", abridged(*type_text), filter_suggestion(name, names));
  } else if (is_short) {
    entry.allow_keys({"type", "enabled"});
    append_preset(type_field->called(name), depth, enabled, chain);
  } else {
    type_field->error(R"("{0}" is a preset: write {{"type": "preset", "name": "{0}"}})", name);
  }
}

Filter ChainReader::read_filter(const Field& entry, const FilterType& type, bool open_files) {
  Filter filter(type);
  std::vector<std::string> known = names_of(type.parameters);
  bool complete = read_values(entry, type.parameters, open_files, filter);
  try {
    if (type.more_parameters != nullptr) {
      if (!open_files || !complete) return filter;  // its other keys cannot be judged
      const std::vector<Parameter> more = type.more_parameters(filter);
      for (const Parameter& parameter : more) known.push_back(parameter.name);
      complete = read_values(entry, more, true, filter);
    }
    // A kernel file may declare a parameter of that name, and the key is then its own.
    if (const auto id = entry.member("id"); id && !filter.values.contains("id")) {
      filter.id = read_path_name(*id).value_or(filter.id);
    }
    known.insert(known.end(), {"enabled", "id", "type"});
    entry.allow_keys(known);
    if (open_files && complete && type.load != nullptr) load(entry, filter);
  } catch (const AssetError& error) {
    for (const std::string& path : error.files) note_file(entry.report(), path);
    entry.error("{}", error.what());
  } catch (const Error& error) {
    entry.error("{}", error.what());
  }
  return filter;
}

void ChainReader::keep_unread(const Field& entry, Filter& filter) {
  if (filter.type->more_parameters == nullptr) return;
  const Json& id = entry.json()["id"];
  const bool is_text = id.kind == Json::Kind::string || id.kind == Json::Kind::word;
  if (is_text && is_path_name(id.text)) filter.id = id.text;
  std::shared_ptr<const Asset>& kept = unread_[{&entry.json(), entry.place()}];
  if (!kept) kept = std::make_shared<UnreadEntry>(entry);
  filter.asset = kept;
}

void ChainReader::load(const Field& entry, Filter& filter) {
  for (const Filter& earlier : loaded_) {
    if (earlier.type == filter.type && earlier.values == filter.values) {
      filter.asset = earlier.asset;
      return;
    }
  }
  const bool is_large = filter.type->bytes_to_load != nullptr;
  const std::pair file{filter.type, is_large ? filter.text("file") : ""};
  if (const auto failed = failures_.find(file); failed != failures_.end()) throw Error(failed->second);
  try {
    filter.asset = filter.type->load(filter);
  } catch (const Error& error) {
    if (is_large) failures_[file] = error.what();
    throw;
  }
  if (!filter.asset || std::ranges::count(loaded_, filter.asset, &Filter::asset) != 0) return;
  loaded_.push_back(filter);
  for (const std::string& path : filter.asset->files) note_file(entry.report(), path);
  for (const std::string& warning : filter.asset->warnings) entry.report().warnings.push_back(warning);
}

void ChainReader::append_preset(const Field& name, Depth depth, bool enabled, Chain& chain) {
  const std::optional<std::string> text = name.text();
  if (!text) return;
  const PresetFile* preset = find_preset(lowered(trimmed(*text)));
  if (preset == nullptr) {
    // Watched, so that writing the preset afterwards mends the config.
    for (const std::string& folder : preset_folders()) note_file(name.report(), folder);
    return name.error("unknown preset \"{}\"; {}", abridged(*text), suggestion(*text, preset_names()));
  }
  if (std::ranges::count(open_presets_, preset->path) > 0) {
    return name.error("preset \"{}\" includes itself", preset->name);
  }
  if (open_presets_.size() == kDeepestPresets) {
    return name.error("presets are nested deeper than the limit of {}", kDeepestPresets);
  }
  note_file(name.report(), preset->path);
  try {
    if (!preset_trees_.contains(preset->path)) {
      preset_trees_[preset->path] = parse_json(read_file(preset->path, kLargestConfig), preset->path);
    }
  } catch (const Error& error) {
    return note_error(name.report(), error.what());
  }
  const Document document{preset->path, folder_of(preset->path), name.report()};
  const Field root(preset_trees_[preset->path], document);
  if (!root.is_object() || !is_known_version(root)) return;
  root.allow_keys({"$schema", "version", "description", "filters"});
  const std::optional<Field> filters = root.member("filters");
  if (!filters) return root.error("a preset needs \"filters\"");
  open_presets_.push_back(preset->path);
  append_list(*filters, depth, enabled, chain);
  open_presets_.pop_back();
}

const std::vector<PresetFile>& ChainReader::presets() {
  if (!presets_) presets_ = preset_files();
  return *presets_;
}

const PresetFile* ChainReader::find_preset(const std::string& name) {
  const auto found = std::ranges::find(presets(), name, &PresetFile::name);
  return found != presets().end() ? &*found : nullptr;
}

std::vector<std::string> ChainReader::preset_names() {
  std::vector<std::string> names;
  for (const PresetFile& preset : presets()) names.push_back(preset.name);
  return names;
}

}  // namespace cupost
