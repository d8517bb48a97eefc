// The memory of a ring, how a frame lies in it, and the kernel that puts it there.
#pragma once

#include "cuda/filters/sharing/ring.hpp"
#include "cuda/filters/sharing/shared_memory.hpp"
#include "cuda/filters/texel/launches.hpp"
#include "cuda/graph/graph_builder.hpp"

namespace cupost::sharing {

/// What a ring is to hold. Immutable.
struct RingPlan {
  /// For a step at this place in a chain. `result` is the size of a remote's.
  RingPlan(const Filter& filter, const GraphBuilder& builder, std::optional<Extent> result = std::nullopt);

  bool operator==(const RingPlan&) const = default;

  RingOpened layout() const;
  size_t bytes_needed() const;
  texel::ArrayFormat array(Extent size) const;

  Settings settings;
  CameraName camera;
  FrameFormat format;
  bool has_picture;
  PerPlane<std::optional<PixelFormat>> planes;
  std::optional<Extent> result_size;
};

/// Allocates a ring's buffers, and fills them.
class Buffers {
 public:
  /// Fills in the ring. Throws Error.
  Buffers(const RingPlan& plan, const std::shared_ptr<gpu::Context>& context, Ring& ring);

  /// If `buffer` is 0, its address is read from `chosen`.
  void fill(const StepArguments& frame, Address buffer, Address chosen, StepStream* stream);

  /// A word of eight bytes that is quick for kernels to read, and the layer's alone.
  Address scratch() const { return scratch_->address; }

 private:
  std::unique_ptr<SharedMemory> memory_;
  std::unique_ptr<SharedMemory> scratch_;
  texel::Runner<texel::Share> share_;
  texel::Share arguments_{};
};

}  // namespace cupost::sharing
