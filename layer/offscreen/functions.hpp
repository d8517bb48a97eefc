// The next layer's functions for the calls that offscreen rules hook.
#pragma once

#include "layer/vulkan/functions.hpp"
#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost::offscreen {

#define CUPOST_OFFSCREEN_FUNCTIONS(X) \
  X(AllocateCommandBuffers)           \
  X(AllocateMemory)                   \
  X(BeginCommandBuffer)               \
  X(BindImageMemory)                  \
  X(BindImageMemory2)                 \
  X(CmdBeginRenderPass)               \
  X(CmdBeginRenderPass2)              \
  X(CmdBeginRendering)                \
  X(CmdBlitImage)                     \
  X(CmdBlitImage2)                    \
  X(CmdClearColorImage)               \
  X(CmdCopyBuffer)                    \
  X(CmdCopyBuffer2)                   \
  X(CmdCopyBufferToImage)             \
  X(CmdCopyBufferToImage2)            \
  X(CmdCopyImage)                     \
  X(CmdCopyImage2)                    \
  X(CmdCopyImageToBuffer)             \
  X(CmdCopyImageToBuffer2)            \
  X(CmdDispatch)                      \
  X(CmdDispatchBase)                  \
  X(CmdDispatchIndirect)              \
  X(CmdExecuteCommands)               \
  X(CmdFillBuffer)                    \
  X(CmdPipelineBarrier)               \
  X(CmdPipelineBarrier2)              \
  X(CmdResolveImage)                  \
  X(CmdResolveImage2)                 \
  X(CmdTraceRaysIndirect2KHR)         \
  X(CmdTraceRaysIndirectKHR)          \
  X(CmdTraceRaysKHR)                  \
  X(CmdTraceRaysNV)                   \
  X(CmdUpdateBuffer)                  \
  X(CmdWaitEvents)                    \
  X(CmdWaitEvents2)                   \
  X(CreateBuffer)                     \
  X(CreateCommandPool)                \
  X(CreateFramebuffer)                \
  X(CreateRenderPass)                 \
  X(CreateRenderPass2)                \
  X(CreateSemaphore)                  \
  X(DebugMarkerSetObjectNameEXT)      \
  X(DestroyBuffer)                    \
  X(DestroyCommandPool)               \
  X(DestroyFramebuffer)               \
  X(DestroyImageView)                 \
  X(DestroyRenderPass)                \
  X(DestroySemaphore)                 \
  X(FreeCommandBuffers)               \
  X(FreeMemory)                       \
  X(GetDeviceImageMemoryRequirements) \
  X(GetSemaphoreFdKHR)                \
  X(QueueBindSparse)                  \
  X(QueueSubmit)                      \
  X(QueueSubmit2)                     \
  X(ResetCommandBuffer)               \
  X(ResetCommandPool)

struct Functions {
  template <class Find>
  void load(Find find) {
    CUPOST_OFFSCREEN_FUNCTIONS(CUPOST_FIND_FUNCTION);
    CmdCopyImageToMemory = reinterpret_cast<newer::CopyMemoryImage>(find("vkCmdCopyImageToMemory"));
    CmdCopyMemoryToImage = reinterpret_cast<newer::CopyMemoryImage>(find("vkCmdCopyMemoryToImage"));
  }
  CUPOST_OFFSCREEN_FUNCTIONS(CUPOST_DECLARE_FUNCTION)
  newer::CopyMemoryImage CmdCopyImageToMemory = nullptr;
  newer::CopyMemoryImage CmdCopyMemoryToImage = nullptr;
};

}  // namespace cupost::offscreen
