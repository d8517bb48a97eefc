#include <cmath>

#include "cuda/filters/texel/planes.hpp"

namespace cupost::texel {
namespace {

template <class Kernel>
void amend(GraphBuilder& builder, const Kernel& kernel, const char* part,
           std::initializer_list<Slot> images) {
  KernelStep step = step_for(kernel, part);
  step.amends = true;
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
      .blends_light = hud.blends_light};
  const auto add = [&]<class Kernel>(const Kernel& kernel, const char* part) {
    constexpr size_t kAt = offsetof(Kernel, covering);
    amend(builder, kernel, part,
          {{Slot::Kind::image, kAt + offsetof(Covering, frame), Graph::kInput},
           {Slot::Kind::image, kAt + offsetof(Covering, scene), graph.first_picture}});
  };
  const auto [width, height] = builder.format().size();
  const Word across = GuessPanels::kPerCell * cells.width;
  const auto guesses = builder.transient<Panel>({2 * across, cells.height}, PixelFormat::rgba32f);
  add(GuessPanels{int(across), covering.rows, covering, guesses}, "guess");
  add(ChoosePanels{covering.columns, covering.rows, covering, guesses}, "choose");
  add(KeepHud{{}, int(width + 3) / 4, int(height), int(width), covering}, "keep");
}

}  // namespace cupost::texel
