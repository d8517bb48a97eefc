#include "layer/vulkan/queue.hpp"

#include <algorithm>

namespace cupost {
namespace {

/// Two for each image of a usual swapchain, since an image may be presented again before its last submission
/// ends.
constexpr size_t kFirstSubmissions = 8;
constexpr VkPipelineStageFlags kAllCommands = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;

/// One command buffer between semaphores. It points into itself and at its arguments.
struct Batch {
  struct Semaphores {
    uint32_t count;
    const VkSemaphore* handles;
    const uint64_t* values;
  };

  Batch(Semaphores waits, const VkPipelineStageFlags* stages, VkCommandBuffer buffer, Semaphores signals)
      : commands(buffer),
        values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
               nullptr,
               waits.count,
               waits.values,
               signals.count,
               signals.values},
        info{VK_STRUCTURE_TYPE_SUBMIT_INFO,
             &values,
             waits.count,
             waits.handles,
             stages,
             1,
             &commands,
             signals.count,
             signals.handles} {}
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  VkCommandBuffer commands;
  VkTimelineSemaphoreSubmitInfo values;
  VkSubmitInfo info;
};

void submit_batches(const VulkanDevice& device, VkQueue queue, const std::same_as<Batch> auto&... batches) {
  const VkSubmitInfo infos[] = {batches.info...};
  check(with_retry([&] { return device.QueueSubmit(queue, count_of(infos), infos, VK_NULL_HANDLE); }),
        "submitting commands");
}

}  // namespace

QueueSubmitter::QueueSubmitter(const VulkanDevice& device, VkQueue queue, uint32_t family)
    : device_(device),
      queue_(queue),
      family_(family),
      finished_(device),
      pool_(device, device.CreateCommandPool,
            {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
             VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family},
            "creating a command pool") {
  for (size_t i = 0; i < kFirstSubmissions; ++i) submissions_.emplace_back(device_, pool_.get(), family_);
}

void QueueSubmitter::make_slots() {
  slots_.emplace(device_, kFirstSubmissions * Submission::kMostWritten, MemoryKind::host);
  auto submission = submissions_.begin();
  for (size_t i = 0; i < kFirstSubmissions; ++i, ++submission) {
    submission->slots_ = &*slots_;
    submission->slot_offset_ = i * Submission::kMostWritten;
  }
}

/// Of the submissions that are over: one that has this key, or else one without, or else the oldest.
Submission& QueueSubmitter::choose(const ReuseKey& key) {
  // A failure may have left the first one unsubmitted.
  if (submissions_.front().end_.value > submitted_) submissions_.front().clear();

  const uint64_t finished = finished_.value();
  const auto is_running = [&](const Submission& submission) { return submission.end_.value > finished; };
  const auto is_vacant = [&](const Submission& submission) {
    return !submission.key_ && (!key || submission.slots_);
  };
  const auto running = std::ranges::find_if(submissions_, is_running);
  if (running == submissions_.begin()) return submissions_.emplace_front(device_, pool_.get(), family_);
  auto chosen = std::ranges::find(submissions_.begin(), running, key, &Submission::key_);
  if (chosen == running) chosen = std::find_if(submissions_.begin(), running, is_vacant);
  if (chosen != running) submissions_.splice(submissions_.begin(), submissions_, chosen);
  return submissions_.front();
}

Submission& QueueSubmitter::begin(bool has_handoff, ReuseKey key) {
  if (lost_) throw VulkanError("beginning a submission", VK_ERROR_DEVICE_LOST);
  if (has_handoff && !slots_) make_slots();
  if (!has_handoff) key = {};
  Submission& submission = choose(key);
  submission.begin(has_handoff, key, {&finished_, submitted_ + 1});
  return submission;
}

void QueueSubmitter::submit_commands(const Submission& submission, const std::optional<Handoff>& handoff,
                                     VkSemaphore signal) {
  const VkSemaphore signals[] = {finished_.get(), signal};
  const uint64_t signal_values[] = {submission.end_.value, 0};
  const Batch::Semaphores first{count_of(submission.waits_), submission.waits_.data(),
                                submission.wait_values_.data()};
  const Batch::Semaphores last{signal ? 2U : 1U, signals, signal_values};
  const VkPipelineStageFlags* const stages = submission.wait_stages_.data();
  if (!handoff) {
    return submit_batches(device_, queue_, Batch(first, stages, submission.before_.handle(), last));
  }

  const Batch before(first, stages, submission.before_.handle(), {1, &handoff->ready, &handoff->value});
  const Batch after({1, &handoff->done, &handoff->value}, &kAllCommands, submission.after_.handle(), last);
  if (!handoff->is_ended_by_host) return submit_batches(device_, queue_, before, after);

  // One call is quicker, but validation 1.4 then loses track of the host's signal and reports races.
  submit_batches(device_, queue_, before);
  try {
    submit_batches(device_, queue_, after);
  } catch (const VulkanError&) {
    lost_ = true;
    throw VulkanError("submitting the end of a submission", VK_ERROR_DEVICE_LOST);
  }
}

void QueueSubmitter::submit(Submission& submission, const std::optional<Handoff>& handoff,
                            VkSemaphore signal) {
  if (!submission.recorded_) submission.end_commands();
  ++device_.submissions;
  submit_commands(submission, handoff, signal);
  submitted_ = submission.end_.value;
  ++device_.submissions;  // again, in case the exit began in between
  submissions_.splice(submissions_.end(), submissions_, submissions_.begin());
}

TimelinePoint QueueSubmitter::mark() {
  Submission& submission = begin(false);
  submit(submission);
  return submission.end();
}

QueueSubmitter& Queue::submitter() {
  if (!submitter_) {
    submitter_.emplace(device_, handle, family);
    has_submitter_ = true;
  }
  return *submitter_;
}

Queues fetch_queues(VulkanDevice& device, const VkDeviceCreateInfo& info) {
  uint32_t count = 0;
  device.instance.GetPhysicalDeviceQueueFamilyProperties(device.physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  device.instance.GetPhysicalDeviceQueueFamilyProperties(device.physical, &count, families.data());
  Queues queues;
  for (const VkDeviceQueueCreateInfo& group : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    const uint32_t family = group.queueFamilyIndex;
    if (std::ranges::count(device.families, family) == 0) device.families.push_back(family);
    for (uint32_t index = 0; index < group.queueCount; ++index) {
      VkQueue handle = VK_NULL_HANDLE;
      if (group.flags == 0) {
        device.GetDeviceQueue(device.handle, family, index, &handle);
      } else {
        const VkDeviceQueueInfo2 which{VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, nullptr, group.flags, family,
                                       index};
        device.GetDeviceQueue2(device.handle, &which, &handle);
      }
      queues.emplace_back(device, handle, family, families.at(family).queueFlags,
                          (group.flags & newer::kInternallySynchronizedQueue) != 0);
    }
  }
  return queues;
}

Queue* find_queue(Queues& queues, VkQueue handle) {
  const auto found = std::ranges::find(queues, handle, &Queue::handle);
  return found == queues.end() ? nullptr : &*found;
}

}  // namespace cupost
