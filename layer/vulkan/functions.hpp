// The functions of the next layer or the driver. One of an extension that is not enabled is null.
#pragma once

#include <vulkan/vulkan_core.h>

namespace cupost {

// The KHR names are the ones that exist whatever version of Vulkan the application asked for.
#define CUPOST_INSTANCE_FUNCTIONS(X)            \
  X(DestroyInstance)                            \
  X(DestroySurfaceKHR)                          \
  X(EnumerateDeviceExtensionProperties)         \
  X(GetPhysicalDeviceImageFormatProperties)     \
  X(GetPhysicalDeviceImageFormatProperties2KHR) \
  X(GetPhysicalDeviceMemoryProperties)          \
  X(GetPhysicalDeviceProperties)                \
  X(GetPhysicalDeviceProperties2KHR)            \
  X(GetPhysicalDeviceQueueFamilyProperties)     \
  X(GetPhysicalDeviceSurfaceCapabilitiesKHR)    \
  X(GetPhysicalDeviceSurfaceFormatsKHR)         \
  X(GetPhysicalDeviceSurfaceSupportKHR)

#define CUPOST_DEVICE_FUNCTIONS(X) \
  X(AllocateCommandBuffers)        \
  X(AllocateDescriptorSets)        \
  X(AllocateMemory)                \
  X(BeginCommandBuffer)            \
  X(BindBufferMemory)              \
  X(BindImageMemory)               \
  X(BindImageMemory2)              \
  X(BindImageMemory2KHR)           \
  X(CmdBeginRenderPass)            \
  X(CmdBeginRenderPass2)           \
  X(CmdBeginRenderPass2KHR)        \
  X(CmdBindDescriptorSets)         \
  X(CmdBindPipeline)               \
  X(CmdBlitImage)                  \
  X(CmdCopyBuffer)                 \
  X(CmdCopyBufferToImage)          \
  X(CmdCopyImage)                  \
  X(CmdCopyImageToBuffer)          \
  X(CmdCuLaunchKernelNVX)          \
  X(CmdDispatch)                   \
  X(CmdFillBuffer)                 \
  X(CmdPipelineBarrier)            \
  X(CmdPushConstants)              \
  X(CmdResetQueryPool)             \
  X(CmdUpdateBuffer)               \
  X(CmdWriteTimestamp)             \
  X(CreateBuffer)                  \
  X(CreateCommandPool)             \
  X(CreateComputePipelines)        \
  X(CreateCuFunctionNVX)           \
  X(CreateCuModuleNVX)             \
  X(CreateDescriptorPool)          \
  X(CreateDescriptorSetLayout)     \
  X(CreateFramebuffer)             \
  X(CreateImage)                   \
  X(CreateImageView)               \
  X(CreatePipelineLayout)          \
  X(CreateQueryPool)               \
  X(CreateSemaphore)               \
  X(CreateShaderModule)            \
  X(CreateSwapchainKHR)            \
  X(DestroyBuffer)                 \
  X(DestroyCommandPool)            \
  X(DestroyCuFunctionNVX)          \
  X(DestroyCuModuleNVX)            \
  X(DestroyDescriptorPool)         \
  X(DestroyDescriptorSetLayout)    \
  X(DestroyDevice)                 \
  X(DestroyFramebuffer)            \
  X(DestroyImage)                  \
  X(DestroyImageView)              \
  X(DestroyPipeline)               \
  X(DestroyPipelineLayout)         \
  X(DestroyQueryPool)              \
  X(DestroySemaphore)              \
  X(DestroyShaderModule)           \
  X(DestroySwapchainKHR)           \
  X(DeviceWaitIdle)                \
  X(EndCommandBuffer)              \
  X(ResetCommandBuffer)            \
  X(FreeMemory)                    \
  X(GetBufferDeviceAddressKHR)     \
  X(GetBufferMemoryRequirements)   \
  X(GetDeviceQueue)                \
  X(GetDeviceQueue2)               \
  X(GetImageMemoryRequirements)    \
  X(GetImageViewHandleNVX)         \
  X(GetMemoryFdKHR)                \
  X(GetQueryPoolResults)           \
  X(GetSemaphoreCounterValueKHR)   \
  X(GetSemaphoreFdKHR)             \
  X(GetSwapchainImagesKHR)         \
  X(MapMemory)                     \
  X(QueuePresentKHR)               \
  X(QueueSubmit)                   \
  X(SignalSemaphoreKHR)            \
  X(UpdateDescriptorSets)          \
  X(WaitSemaphoresKHR)

#define CUPOST_DECLARE_FUNCTION(name) PFN_vk##name name = nullptr;
#define CUPOST_FIND_FUNCTION(name) name = reinterpret_cast<PFN_vk##name>(find("vk" #name));

struct InstanceFunctions {
  template <class Find>
  void load(Find find) {
    CUPOST_INSTANCE_FUNCTIONS(CUPOST_FIND_FUNCTION);
  }
  CUPOST_INSTANCE_FUNCTIONS(CUPOST_DECLARE_FUNCTION)
};

struct DeviceFunctions {
  template <class Find>
  void load(Find find) {
    CUPOST_DEVICE_FUNCTIONS(CUPOST_FIND_FUNCTION);
  }
  CUPOST_DEVICE_FUNCTIONS(CUPOST_DECLARE_FUNCTION)
};

}  // namespace cupost
