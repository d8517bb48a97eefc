// The hooks that keep an application from being cropped, which only a device under `render_scale` gets. They
// lie above the hook table: each calls what the application would have got without it.
#include "layer/hooks.hpp"

namespace cupost {
namespace {

using Functions = DeviceFunctions;

CropGuard& guard_of(const void* handle) { return *Devices::at(handle).crop_guard; }
const Functions& below(const void* handle) { return Devices::at(handle).below_crop_guard; }

template <auto Function, class Info, class Handle>
VkResult create(VkDevice device, const Info* info, Allocator allocator, Handle* made) {
  Info fitted = *info;
  if constexpr (std::is_same_v<Handle, VkFramebuffer>) guard_of(device).fit(fitted);
  const VkResult result = (below(device).*Function)(device, &fitted, allocator, made);
  if (result == VK_SUCCESS) logging_failure([&] { guard_of(device).add(*made, fitted); });
  return result;
}

template <auto Function, class Handle>
void destroy(VkDevice device, Handle handle, Allocator allocator) {
  guard_of(device).remove(handle);
  (below(device).*Function)(device, handle, allocator);
}

template <auto Function, class Info, class... Rest>
void begin_pass(VkCommandBuffer commands, const Info* info, Rest... rest) {
  Info fitted = *info;
  guard_of(commands).begin_pass(commands, fitted);
  (below(commands).*Function)(commands, &fitted, rest...);
}

template <auto Function, class... Rest>
void end_pass(VkCommandBuffer commands, Rest... rest) {
  guard_of(commands).end_pass(commands);
  (below(commands).*Function)(commands, rest...);
}

void set_viewport(VkCommandBuffer commands, uint32_t first, uint32_t count, const VkViewport* viewports) {
  guard_of(commands).set_viewports(commands, {viewports, count});
  below(commands).CmdSetViewport(commands, first, count, viewports);
}

template <auto Function>
void set_viewports(VkCommandBuffer commands, uint32_t count, const VkViewport* viewports) {
  guard_of(commands).set_viewports(commands, {viewports, count});
  (below(commands).*Function)(commands, count, viewports);
}

VkOffset3D far_corner(VkOffset3D origin, VkExtent3D size) {
  return {origin.x + static_cast<int32_t>(size.width), origin.y + static_cast<int32_t>(size.height)};
}

VkOffset3D far_corner(std::span<const VkOffset3D, 2> corners) {
  return {std::max(corners[0].x, corners[1].x), std::max(corners[0].y, corners[1].y)};
}

/// For the regions of any copy, blit or resolve. Where one side is a buffer, its image is null.
template <class Region>
bool fit(VkCommandBuffer commands, VkImage from, VkImage to, uint32_t count, const Region* regions) {
  CropGuard& guard = guard_of(commands);
  return std::all_of(regions, regions + count, [&](const Region& region) {
    if constexpr (requires { region.imageOffset; }) {
      return guard.allows(from ? from : to, far_corner(region.imageOffset, region.imageExtent));
    } else if constexpr (requires { region.extent; }) {
      return guard.allows(from, far_corner(region.srcOffset, region.extent)) &&
             guard.allows(to, far_corner(region.dstOffset, region.extent));
    } else {
      return guard.allows(from, far_corner(region.srcOffsets)) &&
             guard.allows(to, far_corner(region.dstOffsets));
    }
  });
}

template <auto Function, class Region, class... Filter>
void copy(VkCommandBuffer commands, VkImage from, VkImageLayout from_layout, VkImage to,
          VkImageLayout to_layout, uint32_t count, const Region* regions, Filter... filter) {
  if (!fit(commands, from, to, count, regions)) return;
  (below(commands).*Function)(commands, from, from_layout, to, to_layout, count, regions, filter...);
}

void upload(VkCommandBuffer commands, VkBuffer from, VkImage to, VkImageLayout layout, uint32_t count,
            const VkBufferImageCopy* regions) {
  if (!fit(commands, VK_NULL_HANDLE, to, count, regions)) return;
  below(commands).CmdCopyBufferToImage(commands, from, to, layout, count, regions);
}

void download(VkCommandBuffer commands, VkImage from, VkImageLayout layout, VkBuffer to, uint32_t count,
              const VkBufferImageCopy* regions) {
  if (!fit(commands, from, VK_NULL_HANDLE, count, regions)) return;
  below(commands).CmdCopyImageToBuffer(commands, from, layout, to, count, regions);
}

template <auto Function, class Info>
void copy_2(VkCommandBuffer commands, const Info* info) {
  VkImage from = VK_NULL_HANDLE, to = VK_NULL_HANDLE;
  if constexpr (requires { info->srcImage; }) from = info->srcImage;
  if constexpr (requires { info->dstImage; }) to = info->dstImage;
  if (fit(commands, from, to, info->regionCount, info->pRegions)) (below(commands).*Function)(commands, info);
}

/// Some applications heed only an acquire's result. Others expect no error there, so a present tells first.
bool is_out_of_date(VkDevice device, VkSwapchainKHR swapchain) {
  return Devices::at(device).swapchains->is_out_of_date(swapchain);
}

VkResult acquire(VkDevice device, VkSwapchainKHR swapchain, uint64_t timeout, VkSemaphore semaphore,
                 VkFence fence, uint32_t* index) {
  if (is_out_of_date(device, swapchain)) return VK_ERROR_OUT_OF_DATE_KHR;
  return below(device).AcquireNextImageKHR(device, swapchain, timeout, semaphore, fence, index);
}

VkResult acquire_2(VkDevice device, const VkAcquireNextImageInfoKHR* info, uint32_t* index) {
  if (is_out_of_date(device, info->swapchain)) return VK_ERROR_OUT_OF_DATE_KHR;
  return below(device).AcquireNextImage2KHR(device, info, index);
}

}  // namespace

// The function's own type picks the template's other arguments.
#define CUPOST_CROP_HOOK(name, hook) \
  { "vk" #name, static_cast<PFN_vk##name>(hook<&Functions::name>) }

PFN_vkVoidFunction find_crop_hook(std::string_view name) {
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkAcquireNextImage", acquire},
      {"vkAcquireNextImage2", acquire_2},
      CUPOST_CROP_HOOK(CreateFramebuffer, create),
      CUPOST_CROP_HOOK(CreateImage, create),
      CUPOST_CROP_HOOK(CreateImageView, create),
      CUPOST_CROP_HOOK(DestroyFramebuffer, destroy),
      CUPOST_CROP_HOOK(DestroyImage, destroy),
      CUPOST_CROP_HOOK(DestroyImageView, destroy),
      CUPOST_CROP_HOOK(CmdBeginRenderPass, begin_pass),
      CUPOST_CROP_HOOK(CmdBeginRenderPass2, begin_pass),
      CUPOST_CROP_HOOK(CmdBeginRendering, begin_pass),
      CUPOST_CROP_HOOK(CmdEndRenderPass, end_pass),
      CUPOST_CROP_HOOK(CmdEndRenderPass2, end_pass),
      CUPOST_CROP_HOOK(CmdEndRendering, end_pass),
      {"vkCmdSetViewport", set_viewport},
      CUPOST_CROP_HOOK(CmdSetViewportWithCount, set_viewports),
      CUPOST_CROP_HOOK(CmdSetViewportWithCountEXT, set_viewports),
      CUPOST_CROP_HOOK(CmdBlitImage, copy),
      CUPOST_CROP_HOOK(CmdCopyImage, copy),
      CUPOST_CROP_HOOK(CmdResolveImage, copy),
      {"vkCmdCopyBufferToImage", upload},
      {"vkCmdCopyImageToBuffer", download},
      CUPOST_CROP_HOOK(CmdBlitImage2, copy_2),
      CUPOST_CROP_HOOK(CmdCopyBufferToImage2, copy_2),
      CUPOST_CROP_HOOK(CmdCopyImage2, copy_2),
      CUPOST_CROP_HOOK(CmdCopyImageToBuffer2, copy_2),
      CUPOST_CROP_HOOK(CmdResolveImage2, copy_2),
  });
  return layer_kit::find_hook(hooks, without_khr(name));
}

}  // namespace cupost
