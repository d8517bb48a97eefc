// The one way by which frames get onto a queue, whether from swapchains or from offscreen rules.
#pragma once

#include <map>

#include "layer/frames/target.hpp"

namespace cupost {

/// One picture of a target, which outlives this.
struct Frame {
  Target* target;
  std::optional<Job> job;  ///< none if it passes unfiltered
};

/// What swapchains or offscreen rules want in one submission.
class FrameSource {
 public:
  virtual ~FrameSource() = default;

  /// Each target at most once.
  std::vector<Frame> frames;

  virtual bool is_empty() const { return frames.empty(); }

  /// What holds for a submission that has no other source.
  struct Hints {
    ReuseKey key;
    bool only_presents = false;
  };
  virtual Hints hints() const { return {}; }

  /// Ahead of all commands, unless the submission is recorded already: transitions, which share its first
  /// barrier.
  virtual void open(Submission& /*submission*/) {}
  /// Adds its waits, and unless the submission is recorded already, its commands and its jobs' commands.
  /// After a failure it is called again, with the jobs gone.
  virtual void record(Submission& submission) = 0;
};

/// For one device. Each queue's part is for the thread that holds that queue.
class FrameSubmitter {
 public:
  /// Destroying it waits for the streams, so the queues must be idle by then.
  FrameSubmitter(FilterContext& context, const Queues& queues);

  /// Puts all sources into one submission, and so into one switch to CUDA at most, and returns its end. It
  /// does not wait, and does nothing if the sources are empty. If that fails, the jobs' chains are switched
  /// off and the frames go unfiltered. Throws Error if that fails too, or the device is lost.
  TimelinePoint submit(Queue& queue, std::initializer_list<FrameSource*> sources,
                       VkSemaphore signal = VK_NULL_HANDLE);

 private:
  struct PerQueue {
    std::unique_ptr<QueueBridge> bridge;
    // Kept from frame to frame, so that none allocates.
    std::vector<FrameSource*> sources;
    std::vector<Frame*> frames;
    std::vector<Job> bridged;
  };

  static TimelinePoint submit_once(Queue& queue, PerQueue& state, VkSemaphore signal);

  FilterContext& context_;
  std::map<const Queue*, PerQueue> queues_;
};

}  // namespace cupost
