#include "layer/routes/round.hpp"

#include <cstring>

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

void Round::clear() {
  end_ = {};
  jobs_.clear();
  waits_.clear();
  wait_values_.clear();
  wait_stages_.clear();
  only_presents_ = false;
}

void Round::begin(bool switches, Routine routine, Milestone end) {
  clear();
  if (headers_ == nullptr) routine = {};
  recorded_ = recorded_ && routine == routine_;
  routine_ = routine;
  switches_ = switches;
  end_ = end;
  if (recorded_) return;
  before_.begin(is_routine());
  before_.barrier();
  if (switches) after_.begin(is_routine());
  after().barrier();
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

void Round::record_header(const Job& job, const Buffer& canvas) {
  const CanvasHeader header = job.program->header(job.values);
  if (routine_) {
    const VkBufferCopy region{header_offset_, 0, sizeof header};
    before_.device().CmdCopyBuffer(before_.next(), headers_->get(), canvas.get(), 1, &region);
  } else {
    before_.device().CmdUpdateBuffer(before_.next(), canvas.get(), 0, sizeof header, &header);
  }
}

void Round::add(Job job) {
  if (routine_) {
    const CanvasHeader header = job.program->header(job.values);
    std::memcpy(headers_->memory().mapped() + header_offset_, &header, sizeof header);
  }
  wait_for(job.program->last_use);
  jobs_.push_back(std::move(job));
}

void Round::end_commands() {
  after().barrier();
  if (only_presents_) {
    after().end_before_semaphore();
  } else {
    after().end();
  }
  if (switches_) before_.end();
  recorded_ = is_routine();
}

}  // namespace cupost
