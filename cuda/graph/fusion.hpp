// Fusion: from the steps that filters add to as few passes as possible.
#pragma once

#include "cuda/graph/graph.hpp"
#include "cuda/graph/stage_library.hpp"

namespace cupost {

/// A kernel that takes a pass for itself, from one picture to another of the same size.
struct KernelStep {
  std::shared_ptr<const Module> module;
  std::string entry;
  std::string entry_for_bytes;  ///< takes the place of `entry` where the input has 8 bits a channel
  Extent block;                 ///< in threads
  Extent tile;                  ///< the pixels that a block covers
  Bytes arguments;
  size_t input_at, output_at;  ///< where the two ImageViews go in the arguments
  std::vector<Slot> slots;     ///< all others
};

/// A built-in stage, unless `kernel` or `stream` is set.
struct Step {
  std::string filter;
  Extent size;  ///< of the picture that it leaves
  Operation operation{};
  std::optional<KernelStep> kernel;
  std::shared_ptr<const StreamStep> stream;
};

/// Adds the passes to the graph, with the transient images between them, and returns each one's arguments.
std::vector<Bytes> fuse_steps(std::span<const Step> steps, Graph& graph);

}  // namespace cupost
