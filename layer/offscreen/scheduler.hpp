// Puts the layer's work between the application's command buffers, and into its presents. Thread safe.
#pragma once

#include "layer/offscreen/binary_signals.hpp"
#include "layer/offscreen/recordings.hpp"
#include "layer/offscreen/replay.hpp"

namespace cupost::offscreen {

class Scheduler {
 public:
  Scheduler(Device& device, Recordings& recordings, Report& report);

  /// `Batch` is VkSubmitInfo or VkSubmitInfo2. Waits for the device only as BinarySignals does.
  template <class Batch>
  VkResult submit(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), VkQueue handle,
                  std::span<const Batch> batches, VkFence fence);

  void before_sparse_binding(std::span<const VkBindSparseInfo> batches);

  /// Before the image or its memory goes. Waits for a present that is filtering it, which the application
  /// cannot know of.
  void forget(const ImagePointer& image);

  FutureWaits future_waits;
  BinarySignals binary_signals;

 private:
  friend class Presenting;

  /// Work that goes before a batch's command buffer. At 0 that is before its waits too, and at the number of
  /// command buffers it is before its signals.
  struct Cut {
    size_t batch;
    uint32_t position = 0;
    Work work;
    std::vector<VkSemaphore> signalled;  ///< binary ones, by the batch before
    std::vector<VkSemaphore> awaited;    ///< binary ones, by this batch
  };

  template <class Batch>
  std::vector<Cut> plan(const Queue& queue, std::span<const Batch> batches);
  template <class Batch>
  VkResult submit_parts(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), Queue& queue,
                        std::span<const Batch> batches, VkFence fence, std::vector<Cut>& cuts);

  Work begin_present(const Queue& queue);
  void catch_up(const Queue& queue, const Recording* recording, Work& work);
  bool take_unpresented(const ImagePointer& image, const Queue& queue, Work& work);
  /// Throws a VulkanError if the device is lost.
  void run(Queue& queue, Work& work);
  void submit_round(Queue& queue, Work& work);

  Device& device_;
  Recordings& recordings_;
  Report& report_;
  const bool has_several_queues_;

  std::mutex mutex_;
  History history_;
  const Queue* presenting_queue_ = nullptr;
  /// Of the last present that filtered an image.
  struct {
    const Queue* queue = nullptr;
    Milestone end;
  } last_present_;
};

/// The offscreen frames of one present. While its round is being made, other threads' submits wait.
class Presenting {
 public:
  /// Without a scheduler there is no work.
  Presenting(Scheduler* scheduler, const Queue& queue) : scheduler_(scheduler), queue_(queue) {
    if (scheduler == nullptr) return;
    lock_ = std::unique_lock(scheduler->mutex_);
    work = scheduler->begin_present(queue);
    if (work.frames.empty()) lock_.unlock();
  }

  /// With the end of the round, once that is submitted.
  void finish(Milestone end) {
    if (!work.has_jobs()) return;
    work.finish(queue_, end);
    scheduler_->last_present_ = {&queue_, end};
  }

  Work work;  ///< with its jobs claimed

 private:
  Scheduler* scheduler_;
  const Queue& queue_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace cupost::offscreen
