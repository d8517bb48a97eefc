// The functions of the next layer or the driver. One of an extension that is not enabled is null.
#pragma once

#include <string>

#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost {

// The KHR names are the ones that exist whatever version of Vulkan the application asked for.
#define CUPOST_INSTANCE_FUNCTIONS(X)            \
  X(DestroyInstance)                            \
  X(DestroySurfaceKHR)                          \
  X(EnumerateDeviceExtensionProperties)         \
  X(GetPhysicalDeviceImageFormatProperties)     \
  X(GetPhysicalDeviceImageFormatProperties2KHR) \
  X(GetPhysicalDeviceMemoryProperties)          \
  X(GetPhysicalDevicePresentRectanglesKHR)      \
  X(GetPhysicalDeviceProperties)                \
  X(GetPhysicalDeviceProperties2KHR)            \
  X(GetPhysicalDeviceQueueFamilyProperties)     \
  X(GetPhysicalDeviceSurfaceCapabilities2EXT)   \
  X(GetPhysicalDeviceSurfaceCapabilities2KHR)   \
  X(GetPhysicalDeviceSurfaceCapabilitiesKHR)    \
  X(GetPhysicalDeviceSurfaceFormatsKHR)         \
  X(GetPhysicalDeviceSurfaceSupportKHR)

#define CUPOST_DEVICE_FUNCTIONS(X)    \
  X(AcquireNextImage2KHR)             \
  X(AcquireNextImageKHR)              \
  X(AllocateCommandBuffers)           \
  X(AllocateDescriptorSets)           \
  X(AllocateMemory)                   \
  X(BeginCommandBuffer)               \
  X(BindBufferMemory)                 \
  X(BindImageMemory)                  \
  X(BindImageMemory2)                 \
  X(CmdBeginConditionalRenderingEXT)  \
  X(CmdBeginQuery)                    \
  X(CmdBeginQueryIndexedEXT)          \
  X(CmdBeginRenderPass)               \
  X(CmdBeginRenderPass2)              \
  X(CmdBeginRendering)                \
  X(CmdBeginTransformFeedbackEXT)     \
  X(CmdBindDescriptorSets)            \
  X(CmdBindPipeline)                  \
  X(CmdBlitImage)                     \
  X(CmdBlitImage2)                    \
  X(CmdClearAttachments)              \
  X(CmdClearColorImage)               \
  X(CmdClearDepthStencilImage)        \
  X(CmdCopyBuffer)                    \
  X(CmdCopyBuffer2)                   \
  X(CmdCopyBufferToImage)             \
  X(CmdCopyBufferToImage2)            \
  X(CmdCopyImage)                     \
  X(CmdCopyImage2)                    \
  X(CmdCopyImageToBuffer)             \
  X(CmdCopyImageToBuffer2)            \
  X(CmdCuLaunchKernelNVX)             \
  X(CmdDispatch)                      \
  X(CmdDispatchBase)                  \
  X(CmdDispatchIndirect)              \
  X(CmdDraw)                          \
  X(CmdDrawIndexed)                   \
  X(CmdDrawIndexedIndirect)           \
  X(CmdDrawIndexedIndirectCount)      \
  X(CmdDrawIndirect)                  \
  X(CmdDrawIndirectCount)             \
  X(CmdDrawMeshTasksEXT)              \
  X(CmdDrawMeshTasksIndirectCountEXT) \
  X(CmdDrawMeshTasksIndirectEXT)      \
  X(CmdDrawMultiEXT)                  \
  X(CmdDrawMultiIndexedEXT)           \
  X(CmdEndConditionalRenderingEXT)    \
  X(CmdEndQuery)                      \
  X(CmdEndQueryIndexedEXT)            \
  X(CmdEndRenderPass)                 \
  X(CmdEndRenderPass2)                \
  X(CmdEndRendering)                  \
  X(CmdEndTransformFeedbackEXT)       \
  X(CmdExecuteCommands)               \
  X(CmdFillBuffer)                    \
  X(CmdPipelineBarrier)               \
  X(CmdPipelineBarrier2)              \
  X(CmdPushConstants)                 \
  X(CmdResetQueryPool)                \
  X(CmdResolveImage)                  \
  X(CmdResolveImage2)                 \
  X(CmdSetColorBlendEnableEXT)        \
  X(CmdSetDepthCompareOp)             \
  X(CmdSetDepthCompareOpEXT)          \
  X(CmdSetDepthTestEnable)            \
  X(CmdSetDepthTestEnableEXT)         \
  X(CmdSetDepthWriteEnable)           \
  X(CmdSetDepthWriteEnableEXT)        \
  X(CmdSetViewport)                   \
  X(CmdSetViewportWithCount)          \
  X(CmdSetViewportWithCountEXT)       \
  X(CmdTraceRaysIndirect2KHR)         \
  X(CmdTraceRaysIndirectKHR)          \
  X(CmdTraceRaysKHR)                  \
  X(CmdTraceRaysNV)                   \
  X(CmdUpdateBuffer)                  \
  X(CmdWaitEvents)                    \
  X(CmdWaitEvents2)                   \
  X(CmdWriteTimestamp)                \
  X(CreateBuffer)                     \
  X(CreateCommandPool)                \
  X(CreateComputePipelines)           \
  X(CreateCuFunctionNVX)              \
  X(CreateCuModuleNVX)                \
  X(CreateDescriptorPool)             \
  X(CreateDescriptorSetLayout)        \
  X(CreateFramebuffer)                \
  X(CreateGraphicsPipelines)          \
  X(CreateImage)                      \
  X(CreateImageView)                  \
  X(CreatePipelineLayout)             \
  X(CreateQueryPool)                  \
  X(CreateRenderPass)                 \
  X(CreateRenderPass2)                \
  X(CreateSemaphore)                  \
  X(CreateShaderModule)               \
  X(CreateSwapchainKHR)               \
  X(DebugMarkerSetObjectNameEXT)      \
  X(DestroyBuffer)                    \
  X(DestroyCommandPool)               \
  X(DestroyCuFunctionNVX)             \
  X(DestroyCuModuleNVX)               \
  X(DestroyDescriptorPool)            \
  X(DestroyDescriptorSetLayout)       \
  X(DestroyDevice)                    \
  X(DestroyFramebuffer)               \
  X(DestroyImage)                     \
  X(DestroyImageView)                 \
  X(DestroyPipeline)                  \
  X(DestroyPipelineLayout)            \
  X(DestroyQueryPool)                 \
  X(DestroyRenderPass)                \
  X(DestroySemaphore)                 \
  X(DestroyShaderModule)              \
  X(DestroySwapchainKHR)              \
  X(DeviceWaitIdle)                   \
  X(EndCommandBuffer)                 \
  X(FreeCommandBuffers)               \
  X(FreeMemory)                       \
  X(GetBufferDeviceAddressKHR)        \
  X(GetBufferMemoryRequirements)      \
  X(GetDeviceImageMemoryRequirements) \
  X(GetDeviceQueue)                   \
  X(GetDeviceQueue2)                  \
  X(GetImageMemoryRequirements)       \
  X(GetImageViewHandleNVX)            \
  X(GetMemoryFdKHR)                   \
  X(GetQueryPoolResults)              \
  X(GetSemaphoreCounterValueKHR)      \
  X(GetSemaphoreFdKHR)                \
  X(GetSwapchainImagesKHR)            \
  X(MapMemory)                        \
  X(QueueBindSparse)                  \
  X(QueuePresentKHR)                  \
  X(QueueSubmit)                      \
  X(QueueSubmit2)                     \
  X(ResetCommandBuffer)               \
  X(ResetCommandPool)                 \
  X(SignalSemaphoreKHR)               \
  X(UpdateDescriptorSets)             \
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

/// For the layer's own calls, and for passing on the application's.
struct DeviceFunctions {
  void load(PFN_vkGetDeviceProcAddr next, VkDevice device) {
    // An extension's name is there only if the extension is enabled, which a core name need not prove.
    const auto find = [&](const std::string& name) {
      const PFN_vkVoidFunction extension = next(device, (name + "KHR").c_str());
      return extension ? extension : next(device, name.c_str());
    };
    CUPOST_DEVICE_FUNCTIONS(CUPOST_FIND_FUNCTION);
    CmdCopyImageToMemory = reinterpret_cast<newer::CopyMemoryImage>(find("vkCmdCopyImageToMemory"));
    CmdCopyMemoryToImage = reinterpret_cast<newer::CopyMemoryImage>(find("vkCmdCopyMemoryToImage"));
    CmdSetRenderingAttachmentLocations =
        reinterpret_cast<newer::SetState>(find("vkCmdSetRenderingAttachmentLocations"));
    CmdSetRenderingInputAttachmentIndices =
        reinterpret_cast<newer::SetState>(find("vkCmdSetRenderingInputAttachmentIndices"));
  }
  CUPOST_DEVICE_FUNCTIONS(CUPOST_DECLARE_FUNCTION)
  newer::CopyMemoryImage CmdCopyImageToMemory = nullptr;
  newer::CopyMemoryImage CmdCopyMemoryToImage = nullptr;
  newer::SetState CmdSetRenderingAttachmentLocations = nullptr;
  newer::SetState CmdSetRenderingInputAttachmentIndices = nullptr;
};

}  // namespace cupost
