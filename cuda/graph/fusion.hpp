// Fusion: from the steps that filters add to as few passes as possible.
#pragma once

#include "cuda/graph/graph.hpp"
#include "cuda/graph/stage_library.hpp"

namespace cupost {

/// A kernel that takes a pass for itself. One that works on a filter's own images alone neither reads nor
/// writes the picture.
struct KernelStep {
  std::string part;  ///< follows the filter's name in the pass's, for a filter of many passes
  Launch launch;
  /// If any, it is launched instead where the input, or the picture that it amends, has 8 bits a channel.
  std::string entry_for_bytes;
  Bytes arguments;
  std::optional<size_t> input_at, output_at;  ///< where the picture's ImageViews go in the arguments
  std::optional<size_t> depth_at;             ///< the same for the depth at this place, which must exist
  std::optional<PixelFormat> input_format;    ///< if it reads the picture in no other
  /// It changes the picture where that lies, as its output, and has no input.
  bool amends = false;
  std::vector<Slot> slots;  ///< all others, but for what GraphBuilder gave as a Table
};

/// The blocks that cover a picture, each with a tile of it.
Extent grid_over(Extent size, Extent tile);

/// A built-in stage, unless `kernel` or `stream` is set.
struct Step {
  std::string filter;
  Extent size;  ///< of the picture that it leaves
  Operation operation{};
  std::optional<KernelStep> kernel;
  std::shared_ptr<const StreamStep> stream;
  Planes planes;  ///< for `stream`
};

/// Adds the passes to the graph, with the transient images between them, and returns each one's arguments.
std::vector<Bytes> fuse_steps(std::span<const Step> steps, Graph& graph);

}  // namespace cupost
