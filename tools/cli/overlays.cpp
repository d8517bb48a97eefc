#include "tools/cli/overlays.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "common/text.hpp"
#include "tools/cli/layers.hpp"

namespace cupost::cli {
namespace {

using Starts = std::vector<std::string_view>;

/// The place of the first folder with an implicit manifest whose name, in lower case, starts with one of
/// these. Past the last if there is none.
ptrdiff_t rank_of(const std::vector<std::string>& folders, const Starts& starts) {
  const auto has_it = [&](const std::string& folder) {
    std::error_code absent;
    for (const auto& entry :
         std::filesystem::directory_iterator(folder + "/vulkan/implicit_layer.d", absent)) {
      const std::string name = lowered(entry.path().filename().string());
      if (std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); }))
        return true;
    }
    return false;
  };
  return std::ranges::find_if(folders, has_it) - folders.begin();
}

}  // namespace

std::vector<Overlay> overlays() {
  const std::array<std::pair<const char*, Starts>, 2> known{
      {{"MangoHud", {"mangohud"}}, {"Steam's overlay", {"steamoverlay"}}}};
  const std::array<std::pair<const char*, Starts>, 2> ways{
      {{"CUPOST=1", {"vklayer_cupost.json", "vklayer_cupost_early.json"}},
       {"VK_INSTANCE_LAYERS", {"vklayer_cupost_named.json", "vklayer_cupost_early_named.json"}}}};
  const std::vector<std::string> folders = loader_folders();
  std::vector<Overlay> found;
  for (const auto& [name, manifests] : known) {
    const ptrdiff_t rank = rank_of(folders, manifests);
    if (rank == std::ssize(folders)) continue;
    Overlay& overlay = found.emplace_back(Overlay{name});
    // Within one folder the order is the file system's.
    for (const auto& [way, own] : ways) {
      if (rank_of(folders, own) >= rank) overlay.filtered_under.emplace_back(way);
    }
  }
  return found;
}

}  // namespace cupost::cli
