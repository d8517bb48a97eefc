#include "layer/vulkan/submission.hpp"

#include <cstring>

namespace cupost {

Submission::Submission(const VulkanDevice& device, VkCommandPool pool, uint32_t family)
    : before_(device, pool, family), after_(device, pool, family) {
  // So that a usual present allocates nothing.
  constexpr size_t kRoom = 8;
  waits_.reserve(kRoom);
  wait_values_.reserve(kRoom);
  wait_stages_.reserve(kRoom);
}

void Submission::clear() {
  end_ = {};
  waits_.clear();
  wait_values_.clear();
  wait_stages_.clear();
  only_presents_ = false;
}

void Submission::begin(bool has_handoff, ReuseKey key, TimelinePoint end) {
  clear();
  if (slots_ == nullptr) key = {};
  recorded_ = recorded_ && key == key_;
  key_ = key;
  has_handoff_ = has_handoff;
  end_ = end;
  if (recorded_) return;
  before_.begin(is_reusable());
  before_.barrier();
  if (has_handoff) after_.begin(is_reusable());
  after().barrier();
}

void Submission::wait_for(TimelinePoint point) {
  if (point.timeline == nullptr || point.timeline == end_.timeline) return;
  wait_for(point.timeline->get());
  wait_values_.back() = point.value;
}

void Submission::wait_for(VkSemaphore binary) {
  waits_.push_back(binary);
  wait_values_.push_back(0);
  wait_stages_.push_back(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
}

void Submission::write(const Buffer& buffer, std::span<const std::byte> bytes) {
  const VulkanDevice& device = before_.device();
  if (!key_) return device.CmdUpdateBuffer(before_.next(), buffer.get(), 0, bytes.size(), bytes.data());
  std::memcpy(slots_->memory().mapped() + slot_offset_, bytes.data(), bytes.size());
  const VkBufferCopy region{slot_offset_, 0, bytes.size()};
  if (!recorded_) device.CmdCopyBuffer(before_.next(), slots_->get(), buffer.get(), 1, &region);
}

void Submission::end_commands() {
  after().barrier();
  if (only_presents_) {
    after().end_before_semaphore();
  } else {
    after().end();
  }
  if (has_handoff_) before_.end();
  recorded_ = is_reusable();
}

}  // namespace cupost
