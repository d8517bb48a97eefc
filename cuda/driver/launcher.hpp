// Queues frames' work on a CUDA stream. Many small frames cost more to launch than to run, so in a batch it
// puts their launches off, and runs those that use one kernel as one.
#pragma once

#include "cuda/driver/context.hpp"
#include "cuda/graph/pass.hpp"

namespace cupost::gpu {

/// For one thread at a time, with the context current. Methods throw Error.
class Launcher final : public StepStream {
 public:
  /// From so many frames on, a batch is quicker than a CUDA graph for each.
  static constexpr size_t kLeastBatch = 3;

  /// Without a batch it allocates nothing. It must outlive the work that it queues.
  Launcher(std::shared_ptr<Context> context, CUstream stream)
      : context_(std::move(context)), stream_(stream) {}

  /// Between batches. The caller orders the new stream behind the old one.
  void use_stream(CUstream stream) { stream_ = stream; }

  /// Calls queue_frame(i) for each of `count` frames, which do not depend on each other, and queues all that
  /// these give it.
  template <class QueueFrame>
  void run_frames(size_t count, QueueFrame queue_frame) {
    begin(count >= kLeastBatch);
    for (size_t i = 0; i < count; ++i) {
      next_round_ = 0;
      queue_frame(i);
    }
    flush();
    is_batch_ = false;
  }
  bool is_batch() const { return is_batch_; }
  /// For work that may go ahead of what is put off.
  CUstream unordered_stream() const { return stream_; }

  void launch(const LoadedKernel& kernel, Extent grid, Extent block,
              std::span<const std::byte> arguments) override;
  void write_word(Address word, Word value) override;
  void wait_for_word(Address word, Word value) override;
  void* handle() override;

 private:
  /// Launches that differ in their arguments alone.
  struct Group {
    size_t round;  ///< each frame's nth launch is in round n
    LoadedKernel kernel;
    Extent grid, block;
    size_t stride;
    Bytes arguments;
  };

  void begin(bool is_batch);
  void flush();
  void launch_now(void* kernel, Extent grid, size_t depth, Extent block, const void* arguments) const;
  void launch_together(const Group& group, std::span<const std::byte> arguments);

  const std::shared_ptr<Context> context_;
  CUstream stream_;
  bool is_batch_ = false;
  size_t next_round_ = 0;
  std::vector<Group> groups_;
  LoadedKernel write_word_;

  /// Where batches find their arguments, and what that holds by the end of the stream. Most are the same from
  /// one batch to the next.
  Memory uploaded_;
  Bytes shadow_;
  size_t used_ = 0;
};

/// From memory that may change as soon as this returns. It does not wait for the stream.
void upload(CUdeviceptr to, std::span<const std::byte> bytes, CUstream stream);

}  // namespace cupost::gpu
