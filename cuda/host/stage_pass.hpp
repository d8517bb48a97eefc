// A pass of built-in stages on the host. It is cut into patches whose floats stay in a core's own cache.
// Thread safe.
#pragma once

#include <span>

#include "cuda/device/stage.hpp"
#include "cuda/host/rows.hpp"

namespace cupost::host {

/// A stage as stage_rows.hpp compiles it.
struct HostStage {
  Shape shape;
  /// With the widest vectors that the processor has.
  void (*run)(const RowWork& work);
  /// Where a histogram stage wants the frame's counts.
  Word* (*histogram)(const Operation& operation, const Pixel& pixel);
  int reach_x = 0;
  int reach_y = 0;
  bool reads_original = false;
  /// A separable stage's first half: it replaces a row of the window by its convolution.
  void (*run_across)(const RowWork& work) = nullptr;
};

int count_patches(const HostStage& main, const PassArguments& pass);
size_t scratch_floats(const HostStage& main);

/// `stages` are all there are, by their numbers.
void run_patch(std::span<const HostStage> stages, const PassArguments& pass, int patch, float* scratch);

}  // namespace cupost::host
