// Puts the layer's work between the application's command buffers, and into its presents. Thread safe.
#pragma once

#include "layer/offscreen/binary_waits.hpp"
#include "layer/offscreen/image_frames.hpp"
#include "layer/offscreen/report.hpp"
#include "layer/tracking/command_buffers.hpp"
#include "layer/tracking/submit_analyzer.hpp"

namespace cupost::offscreen {

class SubmitSplitter {
 public:
  SubmitSplitter(FilterContext& context, FrameSubmitter& submitter, size_t queues,
                 CommandBuffers& command_buffers, ImageTargets& targets, Report& report);

  /// `Batch` is VkSubmitInfo or VkSubmitInfo2. Waits for the device only as BinaryWaits does.
  template <class Batch>
  VkResult submit(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), Queue& queue,
                  std::span<const Batch> batches, VkFence fence);

  void before_sparse_binding(std::span<const VkBindSparseInfo> batches);

  /// Before the image or its memory goes. Waits for a present that is filtering it, which the application
  /// cannot know of.
  void forget(const ImagePointer& image);

  FutureWaits future_waits;
  BinaryWaits binary_waits;

 private:
  friend class PresentedImages;

  /// PendingFrames that goes before a batch's command buffer. At 0 that is before its waits too, and at the
  /// number of command buffers it is before its signals.
  struct Split {
    size_t batch;
    uint32_t position = 0;
    PendingFrames work;
    std::vector<VkSemaphore> signalled;  ///< binary ones, by the batch before
    std::vector<VkSemaphore> awaited;    ///< binary ones, by this batch
  };

  template <class Batch>
  std::vector<Split> plan(const Queue& queue, std::span<const Batch> batches);
  template <class Batch>
  VkResult submit_parts(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), Queue& queue,
                        std::span<const Batch> batches, VkFence fence, std::vector<Split>& splits);

  void begin_present(const Queue& queue, ImageFrames& frames);
  void take(PendingFrames work, const Queue& queue, ImageFrames& frames);
  void catch_up(const Queue& queue, const Recording* recording, PendingFrames& work);
  bool take_unpresented(const ImagePointer& image, const Queue& queue, PendingFrames& work);
  /// Throws a VulkanError if the device is lost.
  void run(Queue& queue, PendingFrames& work);

  FrameSubmitter& submitter_;
  ImageTargets& targets_;
  CommandBuffers& command_buffers_;
  Report& report_;
  const bool has_several_queues_;

  std::mutex mutex_;
  SubmitHistory history_;
  const Queue* presenting_queue_ = nullptr;
  /// Of the last present that filtered an image.
  struct {
    const Queue* queue = nullptr;
    TimelinePoint end;
  } last_present_;
};

/// The frames of `present` rules in one present. While it has any, other threads' submits wait for its end.
class PresentedImages final : public ImageFrames {
 public:
  /// Without a splitter it is empty.
  PresentedImages(SubmitSplitter* splitter, const Queue& queue) : splitter_(splitter), queue_(queue) {
    if (splitter == nullptr) return;
    lock_ = std::unique_lock(splitter->mutex_);
    splitter->begin_present(queue, *this);
    if (frames.empty()) lock_.unlock();
  }

  void submitted(TimelinePoint end) {
    if (finish(queue_, end)) splitter_->last_present_ = {&queue_, end};
  }

 private:
  SubmitSplitter* splitter_;
  const Queue& queue_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace cupost::offscreen
