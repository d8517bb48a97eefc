// The hooks that find a window's depth and HUD, which only a device that wants them gets. They lie above the
// hook table: each calls what the application would have got without it.
#include "common/signals.hpp"
#include "layer/hooks.hpp"
#include "layer/offscreen/batches.hpp"

namespace cupost {
namespace {

using Functions = DeviceFunctions;
using scene::Recorder;

scene::Scene& scene_of(const void* handle) { return *Devices::at(handle).scene; }

/// Null for a command buffer that was begun unseen, or without the memory for this.
Recorder* find_recorder(VkCommandBuffer commands) {
  const Recorder::Shortcut& shortcut = Recorder::shortcut_for(commands);
  if (shortcut.commands.load(std::memory_order_relaxed) == commands) return shortcut.recorder;
  const tracking::Recording* const recording = Devices::at(commands).tracking->command_buffers.find(commands);
  auto* const recorded =
      recording != nullptr ? static_cast<scene::Recorded*>(recording->scene.get()) : nullptr;
  return recorded != nullptr && recorded->recorder ? &*recorded->recorder : nullptr;
}

template <class Visit>
void with_recorder(VkCommandBuffer commands, Visit visit) {
  if (Recorder* const recorder = find_recorder(commands)) logging_failure([&] { visit(*recorder); });
}

// Commands that come by the thousand take a few instructions and end in a jump, if the recorder is found at
// once.

template <auto Function, class Note>
struct Noted;

template <class... Arguments, void (*Functions::*Function)(VkCommandBuffer, Arguments...), class Note>
struct Noted<Function, Note> {
  [[gnu::noinline]] static void slowly(VkCommandBuffer commands, Arguments... arguments) {
    if (Recorder* const recorder = find_recorder(commands)) Note()(*recorder, arguments...);
    (scene_of(commands).below.*Function)(commands, arguments...);
  }
  static void state(VkCommandBuffer commands, Arguments... arguments) {
    const Recorder::Shortcut& shortcut = Recorder::shortcut_for(commands);
    if (shortcut.commands.load(std::memory_order_relaxed) != commands) [[unlikely]]
      return slowly(commands, arguments...);
    Note()(*shortcut.recorder, arguments...);
    (shortcut.below->*Function)(commands, arguments...);
  }

  // For a draw, `Note` gives its vertices, or what they would weigh.
  [[gnu::noinline]] static void draw_slowly(VkCommandBuffer commands, Arguments... arguments) {
    with_recorder(commands, [&](Recorder& recorder) { recorder.draw(Note()(arguments...)); });
    (scene_of(commands).below.*Function)(commands, arguments...);
  }
  static void draw(VkCommandBuffer commands, Arguments... arguments) {
    Recorder::Shortcut& shortcut = Recorder::shortcut_for(commands);
    if (shortcut.drawing.load(std::memory_order_relaxed) != commands) [[unlikely]]
      return draw_slowly(commands, arguments...);
    shortcut.weight += scene::kDrawWeight + Note()(arguments...);
    (shortcut.below->*Function)(commands, arguments...);
  }
};

/// Only the GPU will know what an indirect draw holds, and it is seldom little.
constexpr uint64_t kUnknownVertices = 16 * scene::kDrawWeight;

constexpr auto kDirect = [](uint32_t vertices, uint32_t instances, auto...) {
  return uint64_t{vertices} * instances;
};
constexpr auto kIndirect = [](VkBuffer, VkDeviceSize, uint32_t draws, uint32_t) {
  return draws * kUnknownVertices;
};
constexpr auto kCounted = [](auto...) { return 16 * kUnknownVertices; };
constexpr auto kMeshes = [](uint32_t across, uint32_t down, uint32_t) {
  return uint64_t{64} * across * down;
};
constexpr auto kMulti = [](uint32_t draws, const auto* first, uint32_t instances, auto...) {
  if (draws == 0) return uint64_t{0};
  uint64_t vertices = instances;
  if constexpr (requires { first->indexCount; }) {
    vertices *= first->indexCount;
  } else {
    vertices *= first->vertexCount;
  }
  return draws * (scene::kDrawWeight + vertices) - scene::kDrawWeight;
};

constexpr auto kBindPipeline = [](Recorder& recorder, VkPipelineBindPoint point, VkPipeline pipeline) {
  if (point == VK_PIPELINE_BIND_POINT_GRAPHICS) recorder.bind(pipeline);
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) recorder.note_compute_state();
};
constexpr auto kBindSets = [](Recorder& recorder, VkPipelineBindPoint point, auto...) {
  if (point == VK_PIPELINE_BIND_POINT_COMPUTE) recorder.note_compute_state();
};
constexpr auto kTests = [](Recorder& recorder, VkBool32 on) {
  recorder.dynamic_state().tests = on != VK_FALSE;
};
constexpr auto kWrites = [](Recorder& recorder, VkBool32 on) {
  recorder.dynamic_state().writes = on != VK_FALSE;
};
constexpr auto kCompare = [](Recorder& recorder, VkCompareOp compare) {
  recorder.dynamic_state().compare = compare;
};
constexpr auto kBlends = [](Recorder& recorder, uint32_t first, uint32_t count, const VkBool32* on) {
  if (first == 0 && count != 0) recorder.dynamic_state().blends = *on != VK_FALSE;
};
constexpr auto kViewport = [](Recorder& recorder, uint32_t first, uint32_t, const VkViewport* viewports) {
  if (first == 0) recorder.set_viewport(*viewports);
};
constexpr auto kViewports = [](Recorder& recorder, uint32_t, const VkViewport* viewports) {
  recorder.set_viewport(*viewports);
};
constexpr auto kOpenScope = [](Recorder& recorder, auto...) { recorder.count_scopes(1); };
constexpr auto kCloseScope = [](Recorder& recorder, auto...) { recorder.count_scopes(-1); };
constexpr auto kRemap = [](Recorder& recorder, const void*) { recorder.forbid_interruption(); };

constexpr auto kClearAttachments = [](Recorder& recorder, uint32_t count,
                                      const VkClearAttachment* attachments, uint32_t rectangle_count,
                                      const VkClearRect* rectangles) {
  logging_failure([&] { recorder.clear({attachments, count}, {rectangles, rectangle_count}); });
};
constexpr auto kClearImage = [](Recorder& recorder, VkImage image, VkImageLayout, auto, uint32_t,
                                const VkImageSubresourceRange* ranges) {
  if (ranges->baseMipLevel == 0 && ranges->aspectMask != VK_IMAGE_ASPECT_STENCIL_BIT)
    logging_failure([&] { recorder.clear(image); });
};
constexpr auto kTransfer = [](Recorder& recorder, VkImage from, VkImageLayout, VkImage to, VkImageLayout,
                              uint32_t, const auto* region, auto...) {
  if (region->dstSubresource.mipLevel != 0) return;
  Extent size;
  if constexpr (requires { region->extent; }) {
    size = {region->extent.width, region->extent.height};
  } else {
    const auto& [one, other] = region->dstOffsets;
    size = {uint32_t(std::abs(other.x - one.x)), uint32_t(std::abs(other.y - one.y))};
  }
  logging_failure([&] { recorder.transfer(from, to, size); });
};
constexpr auto kTransfer2 = [](Recorder& recorder, const auto* info) {
  kTransfer(recorder, info->srcImage, info->srcImageLayout, info->dstImage, info->dstImageLayout,
            info->regionCount, info->pRegions);
};
constexpr auto kOpenPass = []<class Contents>(Recorder& recorder, const VkRenderPassBeginInfo* begin,
                                              Contents contents) {
  if constexpr (std::is_pointer_v<Contents>) {
    logging_failure([&] { recorder.open(*begin, contents->contents); });
  } else {
    logging_failure([&] { recorder.open(*begin, contents); });
  }
};

void begin_rendering(VkCommandBuffer commands, const VkRenderingInfo* info) {
  bool has_begun = false;
  with_recorder(commands, [&](Recorder& recorder) { recorder.begin(*info, has_begun); });
  if (!has_begun) scene_of(commands).below.CmdBeginRendering(commands, info);
}

template <auto Function, class... Rest>
void end_pass(VkCommandBuffer commands, Rest... rest) {
  (scene_of(commands).below.*Function)(commands, rest...);
  with_recorder(commands, [](Recorder& recorder) { recorder.close(); });
}

/// One at a time, since a snapshot may have to go between two.
void execute(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer* secondaries) {
  for (const VkCommandBuffer& handle : std::span(secondaries, count)) {
    if (const Recorder* const secondary = find_recorder(handle))
      with_recorder(commands, [&](Recorder& primary) { primary.execute(*secondary); });
    scene_of(commands).below.CmdExecuteCommands(commands, 1, &handle);
  }
}

VkResult begin_commands(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  Device& device = Devices::at(commands);
  const VkResult result = device.scene->below.BeginCommandBuffer(commands, info);
  if (result != VK_SUCCESS) return result;
  logging_failure([&] {
    tracking::Recording& recording = device.tracking->command_buffers.at(commands);
    const VkCommandBufferUsageFlags ignored =
        recording.is_secondary ? 0 : VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT;
    if (!recording.scene) recording.scene = std::make_unique<scene::Recorded>();
    auto& recorded = static_cast<scene::Recorded&>(*recording.scene);
    recorded.recorder.emplace(device.scene->recording, commands,
                              !recording.is_secondary && recording.queue->computes(), info->flags & ~ignored,
                              recorded.events);
  });
  return result;
}

VkResult end_commands(VkCommandBuffer commands) {
  with_recorder(commands, [](Recorder& recorder) { recorder.end(); });
  return scene_of(commands).below.EndCommandBuffer(commands);
}

template <auto Function, class Batch>
VkResult submit(VkQueue queue, uint32_t count, const Batch* batches, VkFence fence) {
  scene::Scene& scene = scene_of(queue);
  logging_failure([&] {
    const SignalsDeferred deferred;
    for (const Batch& batch : std::span(batches, count)) {
      for (uint32_t i = 0; i < offscreen::command_count(batch); ++i) {
        Recorder* const recorder = find_recorder(offscreen::command_buffer(batch, i));
        if (recorder == nullptr) continue;
        scene.analyzer.play(recorder->events());
        recorder->note_submit();
      }
    }
    scene.analyzer.end_submit();
  });
  return (scene.below.*Function)(queue, count, batches, fence);
}

template <auto Function, class Info, class Handle>
VkResult create(VkDevice handle, const Info* info, Allocator allocator, Handle* made) {
  Device& device = Devices::at(handle);
  const VkResult result = (device.scene->below.*Function)(handle, info, allocator, made);
  if (result != VK_SUCCESS) return result;
  logging_failure([&] {
    if constexpr (std::is_same_v<Handle, VkImage>) {
      if (const tracking::ImagePointer image = device.tracking->images.find(*made))
        device.scene->objects.add(image, false);
    } else {
      device.scene->objects.add(*made, *info);
    }
  });
  return result;
}

template <auto Function, class Handle>
void destroy(VkDevice device, Handle handle, Allocator allocator) {
  scene::Scene& scene = scene_of(device);
  if constexpr (std::is_same_v<Handle, VkImage>) {
    scene.remove(handle);
  } else if constexpr (std::is_same_v<Handle, VkPipeline>) {
    scene.pipelines.remove(handle);
  } else if constexpr (std::is_same_v<Handle, VkRenderPass>) {
    scene.below.DestroyRenderPass(device, scene.objects.remove(handle), nullptr);
  } else {
    scene.objects.remove(handle);
  }
  (scene.below.*Function)(device, handle, allocator);
}

template <auto Function, class Info>
VkResult create_pass(VkDevice device, const Info* info, Allocator allocator, VkRenderPass* pass) {
  scene::Scene& scene = scene_of(device);
  return guarded([&] {
    VkRenderPass resumption = VK_NULL_HANDLE;
    const VkResult result =
        scene::create_storing_pass(scene.below.*Function, device, *info, allocator, pass, resumption);
    if (result == VK_SUCCESS) logging_failure([&] { scene.objects.add(*pass, *info, resumption); });
    return result;
  });
}

VkResult create_pipelines(VkDevice device, VkPipelineCache cache, uint32_t count,
                          const VkGraphicsPipelineCreateInfo* infos, Allocator allocator, VkPipeline* made) {
  scene::Scene& scene = scene_of(device);
  const VkResult result = scene.below.CreateGraphicsPipelines(device, cache, count, infos, allocator, made);
  logging_failure([&] {
    for (uint32_t i = 0; i < count && result >= 0; ++i) {
      if (made[i])
        scene.pipelines.add(made[i], infos[i],
                            scene.objects.attached_in(infos[i].renderPass, infos[i].subpass));
    }
  });
  return result;
}

}  // namespace

PFN_vkVoidFunction find_scene_hook(std::string_view name) {
// NOLINTBEGIN(bugprone-macro-parentheses)
#define CUPOST_HOOK(name, hook) \
  { without_khr("vk" #name), PFN_vk##name(hook<&Functions::name>) }
#define CUPOST_STATE(name, note) \
  { without_khr("vk" #name), Noted<&Functions::name, decltype(note)>::state }
#define CUPOST_DRAW(name, note) \
  { without_khr("vk" #name), Noted<&Functions::name, decltype(note)>::draw }
  // NOLINTEND(bugprone-macro-parentheses)
  static const auto hooks = std::to_array<layer_kit::Hook>({
      {"vkBeginCommandBuffer", begin_commands},
      {"vkCmdBeginRendering", begin_rendering},
      {"vkCmdExecuteCommands", execute},
      {"vkCreateGraphicsPipelines", create_pipelines},
      {"vkEndCommandBuffer", end_commands},
      CUPOST_HOOK(CmdEndRenderPass, end_pass),
      CUPOST_HOOK(CmdEndRenderPass2, end_pass),
      CUPOST_HOOK(CmdEndRendering, end_pass),
      CUPOST_HOOK(CreateFramebuffer, create),
      CUPOST_HOOK(CreateImage, create),
      CUPOST_HOOK(CreateImageView, create),
      CUPOST_HOOK(CreateRenderPass, create_pass),
      CUPOST_HOOK(CreateRenderPass2, create_pass),
      CUPOST_HOOK(DestroyFramebuffer, destroy),
      CUPOST_HOOK(DestroyImage, destroy),
      CUPOST_HOOK(DestroyImageView, destroy),
      CUPOST_HOOK(DestroyPipeline, destroy),
      CUPOST_HOOK(DestroyRenderPass, destroy),
      CUPOST_HOOK(QueueSubmit, submit),
      CUPOST_HOOK(QueueSubmit2, submit),
      CUPOST_DRAW(CmdDraw, kDirect),
      CUPOST_DRAW(CmdDrawIndexed, kDirect),
      CUPOST_DRAW(CmdDrawIndirect, kIndirect),
      CUPOST_DRAW(CmdDrawIndexedIndirect, kIndirect),
      CUPOST_DRAW(CmdDrawIndirectCount, kCounted),
      CUPOST_DRAW(CmdDrawIndexedIndirectCount, kCounted),
      CUPOST_DRAW(CmdDrawMultiEXT, kMulti),
      CUPOST_DRAW(CmdDrawMultiIndexedEXT, kMulti),
      CUPOST_DRAW(CmdDrawMeshTasksEXT, kMeshes),
      CUPOST_DRAW(CmdDrawMeshTasksIndirectEXT, kIndirect),
      CUPOST_DRAW(CmdDrawMeshTasksIndirectCountEXT, kCounted),
      CUPOST_STATE(CmdBeginRenderPass, kOpenPass),
      CUPOST_STATE(CmdBeginRenderPass2, kOpenPass),
      CUPOST_STATE(CmdBindPipeline, kBindPipeline),
      CUPOST_STATE(CmdBindDescriptorSets, kBindSets),
      CUPOST_STATE(CmdSetDepthTestEnable, kTests),
      CUPOST_STATE(CmdSetDepthTestEnableEXT, kTests),
      CUPOST_STATE(CmdSetDepthWriteEnable, kWrites),
      CUPOST_STATE(CmdSetDepthWriteEnableEXT, kWrites),
      CUPOST_STATE(CmdSetDepthCompareOp, kCompare),
      CUPOST_STATE(CmdSetDepthCompareOpEXT, kCompare),
      CUPOST_STATE(CmdSetColorBlendEnableEXT, kBlends),
      CUPOST_STATE(CmdSetViewport, kViewport),
      CUPOST_STATE(CmdSetViewportWithCount, kViewports),
      CUPOST_STATE(CmdSetViewportWithCountEXT, kViewports),
      CUPOST_STATE(CmdBeginQuery, kOpenScope),
      CUPOST_STATE(CmdEndQuery, kCloseScope),
      CUPOST_STATE(CmdBeginQueryIndexedEXT, kOpenScope),
      CUPOST_STATE(CmdEndQueryIndexedEXT, kCloseScope),
      CUPOST_STATE(CmdBeginConditionalRenderingEXT, kOpenScope),
      CUPOST_STATE(CmdEndConditionalRenderingEXT, kCloseScope),
      CUPOST_STATE(CmdBeginTransformFeedbackEXT, kOpenScope),
      CUPOST_STATE(CmdEndTransformFeedbackEXT, kCloseScope),
      CUPOST_STATE(CmdSetRenderingAttachmentLocations, kRemap),
      CUPOST_STATE(CmdSetRenderingInputAttachmentIndices, kRemap),
      CUPOST_STATE(CmdClearAttachments, kClearAttachments),
      CUPOST_STATE(CmdClearColorImage, kClearImage),
      CUPOST_STATE(CmdClearDepthStencilImage, kClearImage),
      CUPOST_STATE(CmdBlitImage, kTransfer),
      CUPOST_STATE(CmdCopyImage, kTransfer),
      CUPOST_STATE(CmdResolveImage, kTransfer),
      CUPOST_STATE(CmdBlitImage2, kTransfer2),
      CUPOST_STATE(CmdCopyImage2, kTransfer2),
      CUPOST_STATE(CmdResolveImage2, kTransfer2),
  });
  return layer_kit::find_hook(hooks, without_khr(name));
}

}  // namespace cupost
