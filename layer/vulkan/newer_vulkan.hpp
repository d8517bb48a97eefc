// What the layer must recognise of Vulkan 1.4 and its extensions, which Debian's headers are too old for.
#pragma once

#include <vulkan/vulkan_core.h>

namespace cupost::newer {

constexpr VkImageUsageFlags kHostTransferUsage = 0x400000;
constexpr VkDeviceQueueCreateFlags kInternallySynchronizedQueue = 0x4;

constexpr VkSwapchainCreateFlagsKHR kSwapchainPresentId2 = 0x40;
constexpr VkSwapchainCreateFlagsKHR kSwapchainPresentWait2 = 0x80;
constexpr VkSwapchainCreateFlagsKHR kSwapchainMultisampledRender = 0x100;
constexpr VkSwapchainCreateFlagsKHR kSwapchainPresentTiming = 0x200;

/// Each structure of VK_KHR_extended_flags. Where one is chained, the 32-bit member is ignored.
struct ExtendedFlags {
  VkStructureType sType;
  const void* pNext;
  uint64_t bits;
};
constexpr auto kImageCreateFlags2 = static_cast<VkStructureType>(1000668001);
constexpr auto kImageUsageFlags2 = static_cast<VkStructureType>(1000668002);
constexpr auto kImageViewUsage2 = static_cast<VkStructureType>(1000668003);

/// VkDeviceMemoryImageCopyKHR
struct MemoryImageCopy {
  VkStructureType sType;
  const void* pNext;
  VkDeviceAddress address;
  VkDeviceSize size;
  VkFlags addressFlags;
  uint32_t addressRowLength;
  uint32_t addressImageHeight;
  VkImageSubresourceLayers imageSubresource;
  VkImageLayout imageLayout;
  VkOffset3D imageOffset;
  VkExtent3D imageExtent;
};

/// VkCopyDeviceMemoryImageInfoKHR
struct CopyMemoryImageInfo {
  VkStructureType sType;
  const void* pNext;
  VkImage image;
  uint32_t regionCount;
  const MemoryImageCopy* pRegions;
};

using CopyMemoryImage = void (*)(VkCommandBuffer, const CopyMemoryImageInfo*);

/// VkPipelineCreateFlags2CreateInfo.
constexpr auto kPipelineFlags2 = static_cast<VkStructureType>(1000470005);
struct PipelineFlags2 {
  VkStructureType sType;
  const void* pNext;
  uint64_t flags;
};

/// The commands of VK_KHR_dynamic_rendering_local_read.
using SetState = void (*)(VkCommandBuffer, const void* info);

}  // namespace cupost::newer
