#include "layer/routes/lane.hpp"

#include <algorithm>

namespace cupost {
namespace {

/// Two for each image of a usual swapchain, since an image may be presented again before its last round ends.
constexpr size_t kFirstRounds = 8;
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
  const auto submit = [&] { return device.QueueSubmit(queue, count_of(infos), infos, VK_NULL_HANDLE); };
  VkResult result = submit();
  // A submit that runs out of memory leaves everything as it was, so it may be tried again.
  if (result != VK_SUCCESS && result != VK_ERROR_DEVICE_LOST) result = submit();
  check(result, "submitting commands");
}

}  // namespace

Lane::Lane(const VulkanDevice& device, Route& route, VkQueue queue, uint32_t family)
    : device_(device),
      route_(route),
      queue_(queue),
      family_(family),
      finished_(device),
      pool_(device, device.CreateCommandPool,
            {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
             VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, family},
            "creating a command pool") {
  for (size_t i = 0; i < kFirstRounds; ++i) rounds_.emplace_back(device_, pool_.get(), family_);
}

void Lane::start_handover() {
  std::unique_ptr<Handover> handover = route_.make_handover();
  if (!handover) return;
  headers_.emplace(device_, kFirstRounds * sizeof(CanvasHeader), MemoryKind::host);
  auto round = rounds_.begin();
  for (size_t i = 0; i < kFirstRounds; ++i, ++round) {
    round->headers_ = &*headers_;
    round->header_offset_ = i * sizeof(CanvasHeader);
  }
  handover_ = std::move(handover);
}

/// Of the rounds that are over: one that has this routine, or else one without, or else the oldest.
Round& Lane::choose_round(const Routine& routine) {
  // A failure may have left the first one unsubmitted.
  if (rounds_.front().end_.value > submitted_) rounds_.front().clear();

  const uint64_t finished = finished_.value();
  const auto is_running = [&](const Round& round) { return round.end_.value > finished; };
  const auto is_vacant = [&](const Round& round) { return !round.routine_ && (!routine || round.headers_); };
  const auto running = std::ranges::find_if(rounds_, is_running);
  if (running == rounds_.begin()) return rounds_.emplace_front(device_, pool_.get(), family_);
  auto chosen = std::ranges::find(rounds_.begin(), running, routine, &Round::routine_);
  if (chosen == running) chosen = std::find_if(rounds_.begin(), running, is_vacant);
  if (chosen != running) rounds_.splice(rounds_.begin(), rounds_, chosen);
  return rounds_.front();
}

Round& Lane::begin(bool filters, Routine routine) {
  if (lost_) throw VulkanError("beginning a round", VK_ERROR_DEVICE_LOST);
  if (filters && !handover_) start_handover();
  const bool switches = filters && handover_;
  if (!switches) routine = {};
  Round& round = choose_round(routine);
  round.begin(switches, routine, {&finished_, submitted_ + 1});
  return round;
}

void Lane::submit_commands(const Round& round, VkSemaphore signal) {
  const VkSemaphore signals[] = {finished_.get(), signal};
  const uint64_t signal_values[] = {round.end_.value, 0};
  const Batch::Semaphores first{count_of(round.waits_), round.waits_.data(), round.wait_values_.data()};
  const Batch::Semaphores last{signal ? 2U : 1U, signals, signal_values};
  const VkPipelineStageFlags* const stages = round.wait_stages_.data();
  if (!round.switches_) {
    return submit_batches(device_, queue_, Batch(first, stages, round.before_.handle(), last));
  }

  VkSemaphore ready = handover_->ready().get();
  VkSemaphore done = handover_->done().get();
  const uint64_t value = switches_ + 1;
  const Batch before(first, stages, round.before_.handle(), {1, &ready, &value});
  const Batch after({1, &done, &value}, &kAllCommands, round.after_.handle(), last);
  if (!route_.signals_from_host()) return submit_batches(device_, queue_, before, after);

  // One call is quicker, but validation 1.4 then loses track of the host's signal and reports races.
  submit_batches(device_, queue_, before);
  try {
    submit_batches(device_, queue_, after);
  } catch (const VulkanError&) {
    lost_ = true;
    throw VulkanError("submitting the end of a round", VK_ERROR_DEVICE_LOST);
  }
}

void Lane::submit(Round& round, VkSemaphore signal) {
  if (!round.recorded_) round.end_commands();
  if (round.switches_) handover_->make_room(round.jobs_.size());
  ++device_.submissions;
  submit_commands(round, signal);
  if (round.switches_) handover_->start(round.jobs_, ++switches_);

  submitted_ = round.end_.value;
  ++device_.submissions;  // again, in case the exit began in between
  for (const Job& job : round.jobs_) {
    job.program->last_use = round.end_;
    ++job.program->ticket;
    job.program->submitted();
  }
  round.jobs_.clear();
  rounds_.splice(rounds_.end(), rounds_, rounds_.begin());
}

Milestone Lane::mark() {
  Round& round = begin(false);
  submit(round);
  return round.end();
}

}  // namespace cupost
