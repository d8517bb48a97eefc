#include <cmath>

#include "cuda/filters/texel/planes.hpp"

namespace cupost::texel {
namespace {

template <class Kernel>
void amend(GraphBuilder& builder, const Kernel& kernel, const char* part, std::initializer_list<Slot> images,
           const char* entry_for_bytes = "") {
  KernelStep step = step_for(kernel, part);
  step.amends = true;
  step.entry_for_bytes = entry_for_bytes;
  step.slots.insert(step.slots.end(), images);
  builder.add_kernel(std::move(step));
}

void keep_regions(GraphBuilder& builder, const Hud& hud) {
  const auto [width, height] = builder.format().size();
  const Extent frame = builder.input_size();
  const auto edge = [](float share, uint32_t side) { return int(std::lround(share * double(side))); };
  std::vector<KeepRegions::Region> regions;
  regions.reserve(hud.regions.size());
  for (const auto& [left, top, across, down] : hud.regions)
    regions.push_back(
        {edge(left, width), edge(top, height), edge(left + across, width), edge(top + down, height)});
  KeepRegions kernel{.width = int(width),
                     .height = int(height),
                     .frame_width = int(frame.width),
                     .frame_height = int(frame.height),
                     .region_count = int(regions.size())};
  if (!regions.empty()) kernel.regions = builder.constant(regions);
  if (hud.mask) {
    kernel.mask = builder.shared<unsigned char>(hud.mask);
    kernel.mask_width = int(hud.mask->size.width);
    kernel.mask_height = int(hud.mask->size.height);
  }
  amend(builder, kernel, "", {{Slot::Kind::image, offsetof(KeepRegions, drawn), Graph::kInput}});
}

}  // namespace

void keep_hud(GraphBuilder& builder) {
  const Graph& graph = builder.graph();
  const Hud& hud = graph.options.hud.value();
  if (!hud.has_scene) return keep_regions(builder, hud);

  static_assert(sizeof(Panel) <= 2 * sizeof(Texel));
  const Extent frame = builder.input_size(), cells = grid_over(frame, {Covering::kCell, Covering::kCell});
  const Covering covering{
      .width = int(frame.width),
      .height = int(frame.height),
      .panels = builder.history<Panel>("panels", {2 * cells.width, 2 * cells.height}, PixelFormat::rgba32f),
      .columns = int(cells.width),
      .rows = int(cells.height),
      // Cells with a HUD take longest, so they should not come last, and most lie at the bottom or the top.
      .first_row = int(cells.height) * 7 / 8,
      .words_per_pixel = int(bytes_per_pixel(graph.input.pixels) / sizeof(Word)),
      .blends_light = hud.blends_light};
  const auto add = [&]<class Kernel>(const Kernel& kernel, const char* part,
                                     const char* entry_for_bytes = "") {
    constexpr size_t kAt = offsetof(Kernel, covering);
    amend(builder, kernel, part,
          {{Slot::Kind::image, kAt + offsetof(Covering, frame), Graph::kInput},
           {Slot::Kind::image, kAt + offsetof(Covering, scene), graph.first_picture}},
          entry_for_bytes);
  };
  const int across = int(grid_over(cells, {kWarpsInBlock, 1}).width) * kLanes,
            down = covering.rows * kWarpsInBlock;
  if (const Extent result = builder.format().size(); result != frame) {
    add(FindPanels{across, down, covering}, "find");
    return add(KeepStretchedHud{{}, int(result.width), int(result.height), covering}, "keep");
  }
  const bool has_quads = is_8_bit(graph.input.pixels) && frame.width % 4 == 0;
  add(KeepHud<false>{{}, across, down, covering}, "", has_quads ? KeepHud<true>::kKernel : "");
}

}  // namespace cupost::texel
