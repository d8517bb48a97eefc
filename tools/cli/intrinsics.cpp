// cupost intrinsics
#include <cmath>
#include <numbers>

#include "cuda/filters/lens/camera.hpp"
#include "cuda/filters/registry.hpp"
#include "layer/config/parameter_path.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/vulkan_client/names.hpp"

namespace cupost::cli {
namespace {

bool is_lens(const Filter& filter) { return filter.enabled && filter.type->name == "lens"; }

Json json_of(const filters::lens::Intrinsics& matrix, Extent size) {
  // Pixel centres lie at whole numbers, so the edges are half a pixel further out.
  const auto degrees = [](double focal_length, double centre, uint32_t side) {
    return (std::atan((centre + 0.5) / focal_length) + std::atan((side - 0.5 - centre) / focal_length)) *
           180 / std::numbers::pi;
  };
  return Json::object({{"width", static_cast<double>(size.width)},
                       {"height", static_cast<double>(size.height)},
                       {"fx", matrix.fx},
                       {"fy", matrix.fy},
                       {"cx", matrix.cx},
                       {"cy", matrix.cy},
                       {"fov_x", degrees(matrix.fx, matrix.cx, size.width)},
                       {"fov_y", degrees(matrix.fy, matrix.cy, size.height)}});
}

std::string matrix_line(const Json& camera) {
  return formatted("{}x{}  fx {:.3f}  fy {:.3f}  cx {:.3f}  cy {:.3f}", camera["width"].number(),
                   camera["height"].number(), camera["fx"].number(), camera["fy"].number(),
                   camera["cx"].number(), camera["cy"].number());
}

/// Null unless the camera was named, or only a rule has a lens.
const OffscreenRule* rule_of(const Config& config, const std::string& camera) {
  if (!camera.empty()) return &config.offscreen[find_rule(config, camera)];
  if (std::ranges::any_of(config.filters, is_lens)) return nullptr;
  const auto has_lens = [](const OffscreenRule& rule) { return std::ranges::any_of(rule.filters, is_lens); };
  if (std::ranges::count_if(config.offscreen, has_lens) > 1)
    throw UsageError("several rules have a lens; name one with --camera");
  const auto found = std::ranges::find_if(config.offscreen, has_lens);
  return found != config.offscreen.end() ? &*found : nullptr;
}

}  // namespace

int intrinsics(const IntrinsicsOptions& options) {
  ConfigSource source = options.chain.own_source();
  source.is_for_screen = false;
  const LoadedConfig loaded = load_config(source, {});
  if (!tell_problems(loaded)) return kFailed;
  const OffscreenRule* const rule = rule_of(loaded.config, options.camera);
  const Chain& chain = rule != nullptr ? rule->filters : loaded.config.filters;
  const auto lens = std::ranges::find_if(chain, is_lens);
  if (lens == chain.end())
    throw UsageError("name a chain that has a lens, as in -f lens:file=camera.yaml:zoom=auto");

  Extent size =
      rule != nullptr ? Extent{rule->match.width.value_or(0), rule->match.height.value_or(0)} : Extent{};
  if (!options.size.empty()) {
    const auto [width, height] = client::parse_size(options.size);
    size = {width, height};
  }
  if (size.width == 0 || size.height == 0)
    throw UsageError("name the size that the engine renders, as in --size 640x480");
  const Extent frame = make_graph({chain.begin(), lens}, {size.width, size.height}).output.size();
  if (frame != size)
    remark("filters ahead of the lens change the size; this is for the picture that reaches it");

  const filters::lens::Camera camera(*lens, frame);
  const Json render = json_of(camera.frame_intrinsics(), frame);
  Json result = json_of(camera.intrinsics(), camera.size());
  std::erase_if(result.children, [](const Json& member) { return member.key.starts_with("fov"); });
  print_text(options.json
                 ? Json::object({{"render", render}, {"result", result}, {"zoom", camera.zoom()}}).pretty()
                 : table({{"render with", matrix_line(render)},
                          {"", formatted("{:.3f}° across, {:.3f}° from top to bottom",
                                         render["fov_x"].number(), render["fov_y"].number())},
                          {"the result has", matrix_line(result)},
                          {"zoom", formatted("{:.4f}", camera.zoom())}},
                         ""));
  return kDone;
}

}  // namespace cupost::cli
