// The commands that the layer puts on a queue at one time. Only the thread that holds the queue may use them.
#pragma once

#include "layer/routes/route.hpp"

namespace cupost {

/// All that the commands of an ordinary present depend on: one job, with a switch. Recording them would be
/// a third of its time, so a round keeps them for the next present of the same routine.
struct Routine {
  uint64_t program = 0;  ///< its serial
  uint32_t source = 0;
  uint32_t split = 0;

  explicit operator bool() const { return program != 0; }
  bool operator==(const Routine&) const = default;
};

/// What the layer adds to one present or submit: commands, one switch for all its jobs, and more commands.
/// It begins and ends with a barrier.
class Round {
 public:
  Round(const VulkanDevice& device, VkCommandPool pool, uint32_t family);

  Commands& before() { return before_; }
  /// The same as before() in a round without a switch.
  Commands& after() { return switches_ ? after_ : before_; }

  /// Whether its commands will be submitted again, so that they may hold nothing of this frame's.
  bool is_routine() const { return bool(routine_); }
  /// Whether it has its routine's commands already, and nothing may be recorded.
  bool is_recorded() const { return recorded_; }

  /// Records what writes the job's CanvasHeader to the start of the buffer.
  void record_header(const Job& job, const Buffer& canvas);

  /// Where the queue will be when this round is over.
  Milestone end() const { return end_; }

  /// Orders the round after earlier work, which may be on another queue.
  void wait_for(Milestone milestone);
  void wait_for(VkSemaphore binary);

  /// Says that the round touches nothing but swapchain images, which the application has to acquire again.
  void only_presents() { only_presents_ = true; }

  /// Every job that is recorded must be added. That also orders it after its program's last use.
  void add(Job job);

 private:
  friend class Lane;

  void clear();
  void begin(bool switches, Routine routine, Milestone end);
  void end_commands();

  Commands before_;
  Commands after_;
  Routine routine_;
  bool recorded_ = false;
  /// Where a routine's header lies for the GPU to fetch. Only a lane's first rounds have one.
  const Buffer* headers_ = nullptr;
  VkDeviceSize header_offset_ = 0;
  bool switches_ = false;
  bool only_presents_ = false;
  Milestone end_;
  std::vector<Job> jobs_;
  std::vector<VkSemaphore> waits_;
  std::vector<uint64_t> wait_values_;
  std::vector<VkPipelineStageFlags> wait_stages_;
};

}  // namespace cupost
