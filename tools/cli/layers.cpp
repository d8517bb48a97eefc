#include "tools/cli/layers.hpp"

#include <algorithm>

#include "cuda/base/text.hpp"
#include "layer/config/spelling.hpp"

namespace cupost::cli {

std::vector<std::string> data_folders() {
  const std::string folders = environment("XDG_DATA_DIRS");
  return split(folders.empty() ? "/usr/local/share:/usr/share" : folders, ':');
}

Variables layer_variables(bool virtual_display) {
  Variables variables = {{"CUPOST", "1"}};
  std::vector<std::string> folders = data_folders();
  // A folder that is there already keeps its place, which also orders the application's own data.
  const std::string own = installed("share");
  if (std::ranges::count(folders, own) + std::ranges::count(folders, own + '/') == 0) {
    folders.insert(folders.begin(), own);
  }
  if (virtual_display) {
    // Old loaders order explicit layers by folder and new ones by name, so it is last in both lists.
    const std::string display = installed("share/cupost/display");
    std::erase(folders, display);
    folders.push_back(display);
    std::vector<std::string> layers = split(environment("VK_INSTANCE_LAYERS"), ':');
    std::erase_if(layers,
                  [](const std::string& name) { return name.empty() || name == "VK_LAYER_CUPOST_display"; });
    layers.emplace_back("VK_LAYER_CUPOST_display");
    variables["VK_INSTANCE_LAYERS"] = joined(layers, ":");
    // This one replaces the folders that explicit layers are looked for in.
    const std::string only = environment("VK_LAYER_PATH");
    if (!only.empty()) variables["VK_LAYER_PATH"] = only + ':' + display + "/vulkan/explicit_layer.d";
  }
  variables["XDG_DATA_DIRS"] = joined(folders, ":");
  return variables;
}

}  // namespace cupost::cli
