#include "layer/swapchain/presented_frames.hpp"

namespace cupost {

PresentedFrames::PresentedFrames(const Queue& queue) : queue_(queue) {
  frames.reserve(4);
  indices_.reserve(4);
}

void PresentedFrames::begin(const VkPresentInfoKHR& info, float compare) {
  frames.clear();
  indices_.clear();
  waits_ = {info.pWaitSemaphores, info.waitSemaphoreCount};
  compare_ = compare;
}

void PresentedFrames::add(Swapchain& swapchain, uint32_t index, bool can_filter) {
  indices_.push_back(index);
  frames.push_back({&swapchain, swapchain.begin_frame(index, can_filter)});
}

FrameSource::Hints PresentedFrames::hints() const {
  const bool is_ordinary = frames.size() == 1 && frames[0].job;
  return {is_ordinary ? swapchain(0).reuse_key(*frames[0].job, compare_) : ReuseKey{}, true};
}

void PresentedFrames::open(Submission& submission) {
  for (size_t i = 0; i < frames.size(); ++i) swapchain(i).open(submission, indices_[i]);
}

void PresentedFrames::record(Submission& submission) {
  for (VkSemaphore semaphore : waits_) submission.wait_for(semaphore);
  if (submission.is_recorded()) return;
  for (size_t i = 0; i < frames.size(); ++i) {
    swapchain(i).record(submission, queue_, indices_[i], frames[i].job, compare_);
  }
}

VkSemaphore PresentedFrames::written() const {
  return frames.empty() ? VK_NULL_HANDLE : swapchain(0).written(indices_[0]);
}

}  // namespace cupost
