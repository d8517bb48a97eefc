// The least that any use of CUDA between two Vulkan submits costs: one semaphore there and one back.
#pragma once

#include <functional>

#include "tools/vulkan_client/resources.hpp"

namespace cupost::bench {

/// Submits the commands, which wait for `wait`, then switches, then signals `signal`. Either may be null.
using Switch = std::function<void(VkCommandBuffer commands, VkSemaphore wait, VkSemaphore signal)>;

/// The device has timeline semaphores and VK_KHR_external_semaphore_fd. Throws Error.
Switch make_bare_switch(const client::Device& device);

}  // namespace cupost::bench
