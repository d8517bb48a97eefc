// Puts the layer's work between the application's command buffers, and into its presents. Thread safe.
#pragma once

#include "layer/offscreen/recordings.hpp"
#include "layer/offscreen/replay.hpp"

namespace cupost::offscreen {

class Scheduler {
 public:
  Scheduler(Device& device, Recordings& recordings, Report& report);

  /// `Batch` is VkSubmitInfo or VkSubmitInfo2. Never waits for the device.
  template <class Batch>
  VkResult submit(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), VkQueue handle,
                  std::span<const Batch> batches, VkFence fence);

  /// Before the image or its memory goes. Waits for a present that is filtering it, which the application
  /// cannot know of.
  void forget(const ImagePointer& image);

  FutureWaits future_waits;

 private:
  friend class Presenting;

  /// Work that goes before a batch's command buffer. At 0 that is before its waits too, and at the number of
  /// command buffers it is before its signals.
  struct Cut {
    size_t batch;
    uint32_t position;
    Work work;
  };

  template <class Batch>
  std::vector<Cut> plan(const Queue& queue, std::span<const Batch> batches);
  template <class Batch>
  VkResult submit_parts(VkResult (*below)(VkQueue, uint32_t, const Batch*, VkFence), Queue& queue,
                        std::span<const Batch> batches, VkFence fence, std::vector<Cut>& cuts);

  Work begin_present(const Queue& queue);
  void end_present(Work& work, const Queue& queue, Milestone end);
  void catch_up(const Queue& queue, const Recording* recording, Work& work);
  bool take_unpresented(const ImagePointer& image, const Queue& queue, Work& work);
  /// Throws PartlySubmitted.
  void run(Queue& queue, Work& work);
  void submit_round(Queue& queue, Work& work);

  Device& device_;
  Recordings& recordings_;
  Report& report_;
  const bool has_several_queues_;

  std::mutex mutex_;
  History history_;
  const Queue* presenting_queue_ = nullptr;
};

/// The offscreen frames of one present, for as long as its round is being made.
class Presenting {
 public:
  /// Without a scheduler there is no work.
  Presenting(Scheduler* scheduler, const Queue& queue)
      : work(scheduler ? scheduler->begin_present(queue) : Work()), scheduler_(scheduler), queue_(queue) {}
  ~Presenting() {
    if (scheduler_) scheduler_->end_present(work, queue_, end);
  }
  Presenting(const Presenting&) = delete;
  Presenting& operator=(const Presenting&) = delete;

  Work work;      ///< with its jobs claimed
  Milestone end;  ///< of the round, once that is submitted

 private:
  Scheduler* scheduler_;
  const Queue& queue_;
};

}  // namespace cupost::offscreen
