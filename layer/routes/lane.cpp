#include "layer/routes/lane.hpp"

#include <algorithm>
#include <cstring>

namespace cupost {
namespace {

/// Two for each image of a usual swapchain, since an image may be presented again before its last round ends.
constexpr size_t kFirstRounds = 8;

}  // namespace

Round::Round(const VulkanDevice& device, VkCommandPool pool, uint32_t family)
    : before_(device, pool, family), after_(device, pool, family) {
  // So that a usual present allocates nothing.
  constexpr size_t kRoom = 8;
  jobs_.reserve(kRoom);
  waits_.reserve(kRoom);
  wait_values_.reserve(kRoom);
  wait_stages_.reserve(kRoom);
}

void Round::wait_for(Milestone milestone) {
  if (milestone.timeline == nullptr || milestone.timeline == end_.timeline) return;
  wait_for(milestone.timeline->get());
  wait_values_.back() = milestone.value;
}

void Round::wait_for(VkSemaphore binary) {
  waits_.push_back(binary);
  wait_values_.push_back(0);
  wait_stages_.push_back(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

void Round::clear_waits() {
  waits_.clear();
  wait_values_.clear();
  wait_stages_.clear();
}

void Round::record_header(const Job& job, const Buffer& canvas) {
  const CanvasHeader header = job.header();
  if (routine_) {
    const VkBufferCopy region{header_offset_, 0, sizeof header};
    before_.device().CmdCopyBuffer(before_.next(), headers_->get(), canvas.get(), 1, &region);
  } else {
    before_.device().CmdUpdateBuffer(before_.next(), canvas.get(), 0, sizeof header, &header);
  }
}

void Round::add(Job job) {
  if (routine_) {
    const CanvasHeader header = job.header();
    std::memcpy(headers_->memory().mapped() + header_offset_, &header, sizeof header);
  }
  wait_for(job.program->last_use);
  jobs_.push_back(std::move(job));
}

void Round::end_commands() {
  after().barrier();
  only_presents_ ? after().end_before_semaphore() : after().end();
  if (switches_) before_.end();
  recorded_ = is_routine();
}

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

/// Of the rounds that are over: one that has this routine, or else none, or else the oldest.
Round& Lane::choose_round(const Routine& routine) {
  const uint64_t finished = finished_.value();
  const auto over = std::ranges::find_if_not(rounds_, [&](const Round& round) {
    return round.end_.timeline == &finished_ ? round.end_.value <= finished : round.end_.is_reached();
  });
  if (over == rounds_.begin()) return rounds_.emplace_front(device_, pool_.get(), family_);
  auto chosen = std::ranges::find(rounds_.begin(), over, routine, &Round::routine_);
  if (chosen == over) chosen = std::ranges::find(rounds_.begin(), over, Routine{}, &Round::routine_);
  if (chosen != over) rounds_.splice(rounds_.begin(), rounds_, chosen);
  return rounds_.front();
}

Round& Lane::begin(bool filters, Routine routine) {
  if (filters && !handover_) start_handover();
  Round& round = choose_round(routine);
  round.jobs_.clear();
  round.clear_waits();
  round.only_presents_ = false;
  round.switches_ = filters && handover_;
  if (!round.switches_ || round.headers_ == nullptr) routine = {};
  round.recorded_ = round.recorded_ && routine == round.routine_;
  round.routine_ = routine;
  if (!round.recorded_) {
    round.before_.begin(round.is_routine());
    round.before_.barrier();
    if (round.switches_) round.after_.begin(round.is_routine());
    round.after().barrier();
  }
  round.end_ = {&finished_, submitted_ + 1};
  return round;
}

VkResult Lane::submit_batch(const Commands& commands, Round& round, Milestone reached, VkSemaphore signal) {
  const VkSemaphore signals[] = {reached.timeline->get(), signal};
  const uint64_t signal_values[] = {reached.value, 0};
  const uint32_t signal_count = signal ? 2 : 1;
  const VkTimelineSemaphoreSubmitInfo values{VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             nullptr,
                                             count_of(round.wait_values_),
                                             round.wait_values_.data(),
                                             signal_count,
                                             signal_values};
  VkCommandBuffer handle = commands.handle();
  const VkSubmitInfo batch{VK_STRUCTURE_TYPE_SUBMIT_INFO,
                           &values,
                           count_of(round.waits_),
                           round.waits_.data(),
                           round.wait_stages_.data(),
                           1,
                           &handle,
                           signal_count,
                           signals};
  // A submit that runs out of memory leaves everything as it was, so it may be tried again.
  const VkResult result = device_.QueueSubmit(queue_, 1, &batch, VK_NULL_HANDLE);
  if (result == VK_SUCCESS || result == VK_ERROR_DEVICE_LOST) return result;
  return device_.QueueSubmit(queue_, 1, &batch, VK_NULL_HANDLE);
}

void Lane::submit(Round& round, VkSemaphore signal) {
  const Milestone end = round.end_;
  round.end_ = {};  // if this fails, there is nothing to wait for before the round is used again
  if (!round.recorded_) round.end_commands();
  if (round.switches_) {
    check(submit_batch(round.before_, round, {&handover_->ready(), ++switches_}, VK_NULL_HANDLE),
          "submitting commands");
    round.clear_waits();
    if (handover_->start(round.jobs_, switches_)) round.wait_for({&handover_->done(), switches_});
  }
  const VkResult result = submit_batch(round.after(), round, end, signal);
  if (result != VK_SUCCESS && round.switches_) {
    round.end_ = {&handover_->ready(), switches_};
    throw PartlySubmitted("submitting commands", result);
  }
  check(result, "submitting commands");

  submitted_ = end.value;
  round.end_ = end;
  for (const Job& job : round.jobs_) job.program->last_use = end;
  round.jobs_.clear();
  rounds_.splice(rounds_.end(), rounds_, rounds_.begin());
}

}  // namespace cupost
