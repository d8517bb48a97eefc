// The completion protocol, by which a failed or late kernel cannot damage a frame.
//
// Each run of a chain has a ticket, and a result counts only under the ticket of the frame that wants it:
//
//   1. Before the handoff, Vulkan writes the ticket into the header of the target's ResultBuffer.
//   2. CUDA runs the chain, which writes only to the layer's own memory, and then completes the run.
//   3. Vulkan goes on when CUDA signals, or when the Watchdog does so in its place.
//
// Where the queue runs shaders, completing means writing the run's ticket to `completed`, and compose.comp
// shows the result if the two agree, and otherwise the application's frame. A mirror may be on a queue that
// only copies, and cannot choose. There CUDA copies the result over the frame if the header still has the
// run's ticket, which Vulkan withdraws as it goes on.
#pragma once

#include "layer/routes/composer.hpp"
#include "layer/vulkan/submission.hpp"

namespace cupost {

namespace shared_with_glsl {
using uint = uint32_t;
#include "cuda/device/arguments.hpp"
#include "layer/routes/result_header.h"
}  // namespace shared_with_glsl
using shared_with_glsl::ResultHeader;

/// A chain's tickets count its runs from here. That is far from its predecessor's, which may still be
/// running.
inline uint32_t first_ticket(uint64_t chain_serial) {
  return static_cast<uint32_t>(chain_serial) * 0x9E3779B9U;
}

/// A ResultHeader, and behind it the rows of one frame. For the thread that holds the queue.
class ResultBuffer {
 public:
  static constexpr VkDeviceSize kRowsOffset = sizeof(ResultHeader);

  /// With a composer, it can be composed into images. Throws Error.
  ResultBuffer(const VulkanDevice& device, const FrameFormat& format, MemoryKind kind, Composer* composer);

  const Buffer& buffer() const { return buffer_; }
  Rows rows() const { return {buffer_.get(), kRowsOffset}; }
  /// The rows for a kernel, which knows the buffer by this address.
  ImageView view(Address buffer) const { return {buffer + kRowsOffset, format_.pitch(), format_.pixels}; }

  /// Step 1.
  void announce(Submission& submission, const FrameValues& values, uint32_t ticket) const;
  /// Step 2, for images: where the run writes its ticket, in a buffer at this address.
  static Address completed_word(Address buffer) { return buffer + offsetof(ResultHeader, completed); }
  /// Step 2, for a mirror: the arguments of the kernel that copies `result` over the frame.
  CommitArguments commit_of(Address buffer, Address result, uint32_t ticket) const;
  /// In place of steps 1 and 2, for a chain that runs on the queue itself.
  void record_complete(Commands& commands) const;
  /// Step 3, for images: the result from column `split` on, or else the application's frame.
  void record_composition(Commands& commands, const ImagePair& pair, uint32_t split) const;
  /// Step 3, for a mirror.
  void record_withdrawal(Commands& commands, uint32_t ticket) const;

 private:
  const FrameFormat format_;
  Composer* const composer_;
  const Buffer buffer_;
  const DescriptorSet described_;
};

}  // namespace cupost
