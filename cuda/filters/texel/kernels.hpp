// Texel kernels: those that fit no shape of stage, and have a thread for each texel. Such a kernel is a
// struct with its arguments, among them `width` and `height`, and a function run(x, y) that compiles for the
// GPU and the host. A picture's views, which may be surfaces, are the members `input` and `output`.
#pragma once

#include "cuda/filters/texel/arrays.hpp"
#include "cuda/filters/texel/depth_looks.hpp"
#include "cuda/filters/texel/exposure.hpp"
#include "cuda/filters/texel/focus.hpp"
#include "cuda/filters/texel/hud_kernels.hpp"
#include "cuda/filters/texel/jpeg.hpp"
#include "cuda/filters/texel/occlusion.hpp"
#include "cuda/filters/texel/plane_kernels.hpp"
#include "cuda/filters/texel/smaa_kernels.hpp"

/// Each with its kKernel.
#define CUPOST_TEXEL_KERNELS(X)                  \
  X(cupost_unpack, Unpack)                       \
  X(cupost_pack, Pack)                           \
  X(cupost_repack_rgb, RepackRgb)                \
  X(cupost_share, Share)                         \
  X(cupost_copy_bytes, CopyBytes)                \
  X(cupost_fetch_buffer, FetchBuffer)            \
  X(cupost_choose_result, ChooseResult)          \
  X(cupost_take_result, TakeResult)              \
  X(cupost_pick_planes, MovePlanes<Axes>)        \
  X(cupost_distort_planes, MovePlanes<Lens>)     \
  X(cupost_delay_planes, DelayPlanes)            \
  X(cupost_depth_noise, DepthNoise)              \
  X(cupost_exposure, Exposure)                   \
  X(cupost_jpeg_blocks, JpegBlocks)              \
  X(cupost_jpeg_merge, JpegMerge)                \
  X(cupost_find_edges, FindEdges)                \
  X(cupost_weigh_edges, WeighEdges)              \
  X(cupost_find_depth_range, FindDepthRange)     \
  X(cupost_show_depth, ShowDepth)                \
  X(cupost_fog, Fog)                             \
  X(cupost_outline, Outline)                     \
  X(cupost_shrink_depth, ShrinkDepth)            \
  X(cupost_find_occlusion, FindOcclusion)        \
  X(cupost_blur_occlusion, BlurOcclusion)        \
  X(cupost_apply_occlusion, ApplyOcclusion)      \
  X(cupost_find_focus, FindFocus)                \
  X(cupost_shrink_for_focus, ShrinkForFocus)     \
  X(cupost_spread_discs, SpreadDiscs)            \
  X(cupost_apply_focus, ApplyFocus)              \
  X(cupost_find_panels, FindPanels)              \
  X(cupost_keep_hud, KeepHud<false>)             \
  X(cupost_keep_byte_hud, KeepHud<true>)         \
  X(cupost_keep_stretched_hud, KeepStretchedHud) \
  X(cupost_keep_regions, KeepRegions)

namespace cupost::texel {

constexpr unsigned kBlockWidth = kLanes, kBlockHeight = kWarpsInBlock;

}  // namespace cupost::texel
