// From a list of filters in JSON to a Chain, by the filters' own declarations.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "layer/config/field.hpp"
#include "layer/config/locations.hpp"

namespace cupost {

/// Stands in for the asset of a filter that is switched off and whose file declares parameters. The file has
/// not been opened, so the entry's other keys wait here to be judged.
struct UnreadEntry final : Asset {
  explicit UnreadEntry(const Field& field)
      : json(field.json()), document(field.document().name), path(field.path()) {}
  Json json;
  std::string document;
  std::string path;
};

/// Serves all the chains of one config, so that a file which several of them name is read once.
class ChainReader {
 public:
  /// Without `open_files` only what the declarations say is checked, and the chain is not fit to run.
  /// With `open_disabled`, the files of filters that are switched off are read too.
  struct Depth {
    bool open_files = false;
    bool open_disabled = false;
  };

  Chain read(const Field& list, Depth depth);

 private:
  void append_list(const Field& list, Depth depth, bool enabled, Chain& chain);
  void append_entry(const Field& entry, Depth depth, bool enabled, Chain& chain);
  void append_preset(const Field& name, Depth depth, bool enabled, Chain& chain);
  Filter read_filter(const Field& entry, const FilterType& type, bool open_files);
  void keep_unread(const Field& entry, Filter& filter);
  void load(const Field& entry, Filter& filter);
  const std::vector<PresetFile>& presets();
  const PresetFile* find_preset(const std::string& name);
  std::vector<std::string> preset_names();

  std::optional<std::vector<PresetFile>> presets_;
  std::map<std::string, Json> preset_trees_;
  std::vector<std::string> open_presets_;
  std::vector<Filter> loaded_;
  /// Why large files could not be loaded, so that none is tried twice.
  std::map<std::pair<const FilterType*, std::string>, std::string> failures_;
  /// By node and place, so that a preset which is used many times is copied once.
  std::map<std::pair<const Json*, std::string>, std::shared_ptr<const Asset>> unread_;
  size_t entries_read_ = 0;
};

}  // namespace cupost
