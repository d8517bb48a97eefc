#include "layer/config/new_values.hpp"

#include <algorithm>

#include "common/spelling.hpp"
#include "layer/config/chain_reader.hpp"
#include "layer/config/keys.hpp"
#include "layer/config/parameter_path.hpp"

namespace cupost {
namespace {

/// All that a request asks of one filter.
class FilterEdit {
 public:
  FilterEdit(Filter& filter, std::string name, const Document& request)
      : filter_(&filter), before_(filter), name_(std::move(name)), request_(&request) {}

  const Filter* filter() const { return filter_; }

  void add(const std::string& parameter, const Json& member) {
    if (!given_.emplace(parameter, &member).second) fail("is given twice");
  }

  /// Opens no file but one that declares parameters.
  void read_values() {
    std::vector<std::string> known = names_of(filter_->type->parameters);
    known.emplace_back("enabled");
    if (const auto value = take(keys::filter_enabled())) filter_->enabled = std::get<bool>(*value);
    for (const Parameter& parameter : filter_->type->parameters) {
      if (const auto value = take(parameter)) filter_->values[parameter.name] = *value;
    }
    if (filter_->type->more_parameters != nullptr && (filter_->enabled || !given_.empty())) {
      if (!guarded([&] { read_declared_values(known); })) return;
    }
    for (const auto& [parameter, member] : given_) {
      note_error(report(),
                 formatted("{}: unknown parameter; {}", abridged(member->key), suggestion(parameter, known)));
    }
  }

  void load() {
    if (!filter_->enabled || (before_.enabled && filter_->values == before_.values)) return;
    for (const Parameter& parameter : filter_->type->parameters) {
      if (parameter.kind == Parameter::Kind::file) note_file(report(), filter_->text(parameter.name));
    }
    if (filter_->type->load == nullptr) return;
    if (!guarded([this] { filter_->asset = filter_->type->load(*filter_); }) || !filter_->asset) return;
    for (const std::string& path : filter_->asset->files) note_file(report(), path);
    for (const std::string& warning : filter_->asset->warnings) report().warnings.push_back(warning);
  }

 private:
  LoadedConfig& report() const { return request_->report; }

  template <class Step>
  bool guarded(Step step) {
    try {
      step();
      return true;
    } catch (const Error& error) {
      note_error(report(), formatted("{}: {}", name_, error.what()));
      return false;
    }
  }

  std::optional<Value> judge(Json json, const std::string& path, const Parameter& parameter) {
    if (json.kind == Json::Kind::string) json.kind = Json::Kind::word;
    if (json.kind == Json::Kind::word && parameter.kind == Parameter::Kind::object &&
        trimmed(json.text).starts_with('{') &&
        !guarded([&] { json = parse_json(json.text, parameter.name); })) {
      return std::nullopt;
    }
    json.line = 0;
    const Document document{abridged(path), request_->folder, report()};
    return Field(json, document).value(parameter);
  }

  /// Nothing if the request has no value for it, or a wrong one.
  std::optional<Value> take(const Parameter& parameter) {
    const auto given = given_.extract(parameter.name);
    return given ? judge(*given.mapped(), given.mapped()->key, parameter) : std::nullopt;
  }

  /// What the request leaves out stays, and must suit the file as it is now, which may be another.
  std::optional<Value> declared_value(const Parameter& parameter, const Field* entry) {
    if (given_.contains(parameter.name)) return take(parameter);
    if (entry != nullptr) return entry->member_value(parameter);
    const auto old = before_.values.find(parameter.name);
    if (old == before_.values.end()) return std::nullopt;
    return judge(std::visit([](const auto& held) { return Json(held); }, old->second),
                 name_ + '.' + parameter.name, parameter);
  }

  void read_declared_values(std::vector<std::string>& known) {
    const std::vector<Parameter> declared = filter_->type->more_parameters(*filter_);
    const auto unread = std::dynamic_pointer_cast<const UnreadEntry>(before_.asset);
    const Document document{unread ? unread->document : "", "", report()};
    const std::optional<Field> entry =
        unread ? std::optional(Field(unread->json, document, unread->path)) : std::nullopt;
    std::erase_if(filter_->values,
                  [&](const auto& old) { return std::ranges::count(known, old.first) == 0; });
    for (const Parameter& parameter : declared) {
      known.push_back(parameter.name);
      filter_->values[parameter.name] =
          declared_value(parameter, entry ? &*entry : nullptr).value_or(parameter.default_value);
    }
    if (!entry) return;
    std::vector<std::string> keys = known;
    keys.insert(keys.end(), {"id", "type"});
    if (filter_->value("file") == before_.value("file")) entry->allow_keys(keys);
    filter_->asset = nullptr;
  }

  Filter* filter_;
  Filter before_;
  std::string name_;  ///< the path up to its dot
  const Document* request_;
  std::map<std::string, const Json*> given_;  ///< by parameter, until it is taken
};

std::vector<FilterEdit> sort_by_filter(const Json& values, const Document& request) {
  std::vector<FilterEdit> edits;
  for (const Json& member : values.children) {
    try {
      const ParameterPlace place = follow_path(member.key, request.report.config);
      auto edit = std::ranges::find(edits, place.filter, &FilterEdit::filter);
      if (edit == edits.end()) {
        edit = edits.emplace(edit, *place.filter, member.key.substr(0, member.key.find('.')), request);
      }
      edit->add(place.parameter, member);
    } catch (const Error& error) {
      note_error(request.report, formatted("{}: {}", abridged(member.key), error.what()));
    }
  }
  return edits;
}

}  // namespace

LoadedConfig with_new_values(const LoadedConfig& loaded, const NewValues& request) {
  LoadedConfig result = loaded;
  result.warnings.clear();
  if (!loaded.errors.empty()) {
    result.errors = {"its config has errors, so no filter is in use: " + loaded.errors.front()};
    return result;
  }
  const Document document{"", request.folder.empty() ? starting_folder() : request.folder, result};
  std::vector<FilterEdit> edits = sort_by_filter(request.values, document);
  for (FilterEdit& edit : edits) edit.read_values();
  if (!result.errors.empty()) return result;
  try {
    reserve_for_files(result);
    for (FilterEdit& edit : edits) edit.load();
  } catch (const Error& error) {
    note_error(result, error.what());
  } catch (const std::bad_alloc&) {
    note_error(result, "out of memory");
  }
  return result;
}

}  // namespace cupost
