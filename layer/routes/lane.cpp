#include "layer/routes/lane.hpp"

namespace cupost {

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

void Round::add(Job job) {
  wait_for(job.program->last_use);
  jobs_.push_back(std::move(job));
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
  // As many as an application usually has frames in flight, and one more.
  for (int i = 0; i < 4; ++i) rounds_.emplace_back(device_, pool_.get(), family_);
}

Round& Lane::begin(bool filters) {
  if (filters && !handover_) handover_ = route_.make_handover();
  if (!rounds_.front().end_.is_reached()) rounds_.emplace_front(device_, pool_.get(), family_);
  Round& round = rounds_.front();
  round.jobs_.clear();
  round.waits_.clear();
  round.wait_values_.clear();
  round.wait_stages_.clear();
  round.only_presents_ = false;
  round.switches_ = filters && handover_;
  round.before_.begin();
  round.before_.barrier();
  if (round.switches_) round.after_.begin();
  round.after().barrier();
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
  round.after().barrier();
  round.only_presents_ ? round.after().end_before_semaphore() : round.after().end();
  if (round.switches_) {
    round.before_.end();
    check(submit_batch(round.before_, round, {&handover_->ready(), ++switches_}, VK_NULL_HANDLE),
          "submitting commands");
    round.waits_.clear();
    round.wait_values_.clear();
    round.wait_stages_.clear();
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
