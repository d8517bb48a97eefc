// What the layer knows of one device's objects and commands. None of it filters anything.
#pragma once

#include "layer/tracking/command_tracker.hpp"

namespace cupost::tracking {

struct Tracking {
  Tracking(const VulkanDevice& vulkan, const Queues& queues, CommandTracker::Interest interest)
      : attachments(vulkan),
        images(vulkan, attachments),
        command_buffers(queues),
        commands(vulkan, images, attachments, command_buffers, std::move(interest)) {}

  AttachmentTracker attachments;
  ImageTracker images;
  CommandBuffers command_buffers;
  CommandTracker commands;
};

}  // namespace cupost::tracking
