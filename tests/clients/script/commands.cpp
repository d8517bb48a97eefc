#include <cstdint>

#include "layer/vulkan/newer_vulkan.hpp"
#include "paint.h"
#include "tests/clients/script/stage.hpp"

namespace script {
namespace {

constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout kDestination = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
constexpr VkImageLayout kAttachment = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr VkPipelineStageFlags kAllStages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
constexpr VkImageLayout kDepthAttachment = VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;

VkImageSubresourceRange all_of(const VkImageCreateInfo& image) {
  return {aspects_of(image.format), 0, VK_REMAINING_MIP_LEVELS, 0, VK_REMAINING_ARRAY_LAYERS};
}

VkImageLayout layout_named(const std::string& name) {
  static const std::map<std::string, VkImageLayout> layouts{
      {"undefined", VK_IMAGE_LAYOUT_UNDEFINED},
      {"general", VK_IMAGE_LAYOUT_GENERAL},
      {"attachment", kAttachment},
      {"source", kSource},
      {"destination", kDestination},
      {"sampled", VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}};
  return named(layouts, name);
}

VkClearValue color_of(const std::string& word) {
  const unsigned long number = std::stoul(word);
  const auto channel = [&](int byte) { return static_cast<float>(number >> 8 * byte & 255) / 255; };
  return {{{channel(0), channel(1), channel(2), 1}}};
}

/// [level=] [layer=] [layers=]
VkImageSubresourceLayers subresource_of(const Line& line, VkFormat format) {
  return {aspects_of(format) & ~VK_IMAGE_ASPECT_STENCIL_BIT, line.number("level"), line.number("layer"),
          line.number("layers", 1)};
}

/// [offset=] [row=] [x=] [y=] [width=] [height=]
VkBufferImageCopy region_of(const Line& line, const VkImageCreateInfo& image) {
  const VkExtent3D size = image.extent;
  return {line.number("offset"),
          line.number("row"),
          0,
          subresource_of(line, image.format),
          {static_cast<int32_t>(line.number("x")), static_cast<int32_t>(line.number("y")), 0},
          {line.number("width", size.width), line.number("height", size.height), 1}};
}

VkBufferImageCopy2 second_version(const VkBufferImageCopy& region) {
  return {VK_STRUCTURE_TYPE_BUFFER_IMAGE_COPY_2,
          nullptr,
          region.bufferOffset,
          region.bufferRowLength,
          0,
          region.imageSubresource,
          region.imageOffset,
          region.imageExtent};
}

VkOffset3D corner_of(VkExtent2D size) {
  return {static_cast<int32_t>(size.width), static_cast<int32_t>(size.height), 1};
}

}  // namespace

/// begin NAME [queue=] [secondary] [pool]; the last resets its pool first
void Stage::begin(const Line& line) {
  CommandBuffer& buffer = command_buffers_[line[1]];
  if (!buffer.handle) {
    buffer.pool =
        create(device_, vkCreateCommandPool, vkDestroyCommandPool,
               {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
                VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, device_.queue(line.number("queue")).family},
               "vkCreateCommandPool");
    const VkCommandBufferAllocateInfo info{
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, buffer.pool,
        line.has("secondary") ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    check(vkAllocateCommandBuffers(device_, &info, &buffer.handle), "vkAllocateCommandBuffers");
  }
  if (line.has("pool")) check(vkResetCommandPool(device_, buffer.pool, 0), "vkResetCommandPool");
  const VkCommandBufferInheritanceInfo inheritance{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &inheritance};
  check(vkBeginCommandBuffer(buffer.handle, &info), "vkBeginCommandBuffer");
  buffer.is_open = true;
  commands_ = buffer.handle;
}

VkCommandBuffer Stage::finished(const std::string& name) {
  CommandBuffer& buffer = named(command_buffers_, name);
  if (std::exchange(buffer.is_open, false)) check(vkEndCommandBuffer(buffer.handle), "vkEndCommandBuffer");
  return buffer.handle;
}

/// execute SECONDARY
void Stage::execute(const Line& line) {
  VkCommandBuffer secondary = finished(line[1]);
  vkCmdExecuteCommands(commands_, 1, &secondary);
}

void Stage::order_all() {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                            kAnyAccess | VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commands_, kAllStages, kAllStages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all, 0, nullptr,
                       0, nullptr);
}

/// barrier IMAGE LAYOUT [from=LAYOUT] [after_shader] [before_shader] [giver=QUEUE taker=QUEUE]
/// [event] [v2]
void Stage::barrier(const Line& line) {
  Picture& picture = named(pictures_, line[1]);
  const auto family = [&](const char* key) {
    if (line.text(key) == "external") return VK_QUEUE_FAMILY_EXTERNAL;
    return line.text(key).empty() ? VK_QUEUE_FAMILY_IGNORED : device_.queue(line.number(key)).family;
  };
  const VkImageMemoryBarrier barrier{
      VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
      nullptr,
      line.has("after_shader") ? VK_ACCESS_SHADER_WRITE_BIT : VK_ACCESS_MEMORY_WRITE_BIT,
      line.has("before_shader") ? VkAccessFlags{VK_ACCESS_SHADER_WRITE_BIT} : kAnyAccess,
      line.text("from").empty() ? picture.layout : layout_named(line.text("from")),
      layout_named(line[2]),
      family("giver"),
      family("taker"),
      picture.image,
      all_of(picture.info)};
  picture.layout = barrier.newLayout;
  if (line.has("event")) {
    VkEvent event = keep(create(device_, vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO},
                                "vkCreateEvent"));
    vkCmdSetEvent(commands_, event, kAllStages);
    return vkCmdWaitEvents(commands_, 1, &event, kAllStages, kAllStages, 0, nullptr, 0, nullptr, 1, &barrier);
  }
  if (!line.has("v2")) {
    return vkCmdPipelineBarrier(commands_, kAllStages, kAllStages, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  }
  const VkImageMemoryBarrier2 second{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                     nullptr,
                                     kAllStages,
                                     barrier.srcAccessMask,
                                     kAllStages,
                                     barrier.dstAccessMask,
                                     barrier.oldLayout,
                                     barrier.newLayout,
                                     barrier.srcQueueFamilyIndex,
                                     barrier.dstQueueFamilyIndex,
                                     barrier.image,
                                     all_of(picture.info)};
  const VkDependencyInfo info{.sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                              .imageMemoryBarrierCount = 1,
                              .pImageMemoryBarriers = &second};
  vkCmdPipelineBarrier2(commands_, &info);
}

/// With [keep], a write does not discard what was there.
VkImageLayout Stage::prepare(Picture& picture, VkImageLayout layout, const Line& line, bool discards) {
  const VkImageLayout from = discards && !line.has("keep") ? VK_IMAGE_LAYOUT_UNDEFINED : picture.layout;
  const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     nullptr,
                                     VK_ACCESS_MEMORY_WRITE_BIT,
                                     kAnyAccess,
                                     from,
                                     layout,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     VK_QUEUE_FAMILY_IGNORED,
                                     picture.image,
                                     all_of(picture.info)};
  vkCmdPipelineBarrier(commands_, kAllStages, kAllStages, 0, 0, nullptr, 0, nullptr, 1, &barrier);
  return picture.layout = layout;
}

VkImageView Stage::view_of(Picture& picture) {
  if (!picture.view) picture.view = image_view(device_, picture.image, picture.info.format);
  return picture.view;
}

/// clear IMAGE NUMBER
void Stage::clear(const Line& line) {
  Picture& picture = named(pictures_, line[1]);
  const VkClearValue value = color_of(line[2]);
  const VkImageSubresourceRange range{VK_IMAGE_ASPECT_COLOR_BIT, 0, VK_REMAINING_MIP_LEVELS,
                                      line.number("layer"), 1};
  vkCmdClearColorImage(commands_, picture.image, prepare(picture, kDestination, line, true), &value.color, 1,
                       &range);
}

/// upload BUFFER IMAGE [v2]
void Stage::upload(const Line& line) {
  VkBuffer buffer = named(buffers_, line[1]);
  Picture& picture = named(pictures_, line[2]);
  const VkBufferImageCopy region = region_of(line, picture.info);
  prepare(picture, kDestination, line, true);
  if (!line.has("v2")) {
    return vkCmdCopyBufferToImage(commands_, buffer, picture.image, kDestination, 1, &region);
  }
  const VkBufferImageCopy2 second = second_version(region);
  const VkCopyBufferToImageInfo2 info{VK_STRUCTURE_TYPE_COPY_BUFFER_TO_IMAGE_INFO_2,
                                      nullptr,
                                      buffer,
                                      picture.image,
                                      kDestination,
                                      1,
                                      &second};
  vkCmdCopyBufferToImage2(commands_, &info);
}

/// download IMAGE BUFFER [v2] [by_address]; the last needs the test layer, and copies nothing
void Stage::download(const Line& line) {
  Picture& picture = named(pictures_, line[1]);
  VkBuffer buffer = named(buffers_, line[2]);
  const VkBufferImageCopy region = region_of(line, picture.info);
  const VkBufferImageCopy2 second = second_version(region);
  const VkCopyImageToBufferInfo2 info{
      VK_STRUCTURE_TYPE_COPY_IMAGE_TO_BUFFER_INFO_2, nullptr, picture.image, kSource, buffer, 1, &second};
  prepare(picture, kSource, line);
  if (line.has("by_address")) {
    using namespace cupost::newer;
    const MemoryImageCopy part{.imageSubresource = region.imageSubresource, .imageLayout = kSource};
    const CopyMemoryImageInfo copy{.image = picture.image, .regionCount = 1, .pRegions = &part};
    device_.function<CopyMemoryImage>("vkCmdCopyImageToMemoryKHR")(commands_, &copy);
  } else if (line.has("v2")) {
    vkCmdCopyImageToBuffer2(commands_, &info);
  } else {
    vkCmdCopyImageToBuffer(commands_, picture.image, kSource, buffer, 1, &region);
  }
  order_all();
}

/// copy|blit|resolve IMAGE IMAGE [v2]; a copy takes a region, and a blit can [flip]
void Stage::copy(const Line& line) {
  Picture& from = named(pictures_, line[1]);
  Picture& to = named(pictures_, line[2]);
  prepare(from, kSource, line);
  prepare(to, kDestination, line, true);
  const VkBufferImageCopy part = region_of(line, from.info);
  if (line[0] == "blit") {
    VkImageBlit region{kFirstLayer, {{}, corner_of(from.size())}, kFirstLayer, {{}, corner_of(to.size())}};
    if (line.has("flip")) std::swap(region.srcOffsets[0].y, region.srcOffsets[1].y);
    vkCmdBlitImage(commands_, from.image, kSource, to.image, kDestination, 1, &region, VK_FILTER_NEAREST);
  } else if (line[0] == "resolve") {
    const VkImageResolve region{kFirstLayer, {}, kFirstLayer, {}, part.imageExtent};
    vkCmdResolveImage(commands_, from.image, kSource, to.image, kDestination, 1, &region);
  } else if (line.has("v2")) {
    const VkImageCopy2 region{VK_STRUCTURE_TYPE_IMAGE_COPY_2,
                              nullptr,
                              kFirstLayer,
                              part.imageOffset,
                              kFirstLayer,
                              {},
                              part.imageExtent};
    const VkCopyImageInfo2 info{VK_STRUCTURE_TYPE_COPY_IMAGE_INFO_2,
                                nullptr,
                                from.image,
                                kSource,
                                to.image,
                                kDestination,
                                1,
                                &region};
    vkCmdCopyImage2(commands_, &info);
  } else {
    const VkImageCopy region{kFirstLayer, part.imageOffset, kFirstLayer, {}, part.imageExtent};
    vkCmdCopyImage(commands_, from.image, kSource, to.image, kDestination, 1, &region);
  }
  if (to.info.tiling != VK_IMAGE_TILING_LINEAR) return;
  prepare(to, VK_IMAGE_LAYOUT_GENERAL, line);
  order_all();
}

/// move BUFFER BUFFER [offset=]
void Stage::move(const Line& line) {
  const Buffer& to = named(buffers_, line[2]);
  const VkBufferCopy region{line.number("offset"), 0, to.bytes().size()};
  vkCmdCopyBuffer(commands_, named(buffers_, line[1]), to, 1, &region);
  order_all();
}

/// fill BUFFER NUMBER [offset=] [size=]
void Stage::fill(const Line& line) {
  const Buffer& buffer = named(buffers_, line[1]);
  vkCmdFillBuffer(commands_, buffer, line.number("offset"), line.number("size", count_of(buffer.bytes())),
                  std::stoul(line[2]) | 0xFF000000);
  order_all();
}

/// pass IMAGE NUMBER [final=LAYOUT] [resolve=IMAGE] [imageless] [v2] [depth=IMAGE z=]: a render pass that
/// clears, and does not ask for its depth to be stored
void Stage::pass(const Line& line) {
  std::vector<Picture*> pictures{&named(pictures_, line[1])};
  if (!line.text("resolve").empty()) pictures.push_back(&named(pictures_, line.text("resolve")));
  std::vector<VkAttachmentDescription> attachments;
  std::vector<VkImageView> views;
  std::vector<VkFramebufferAttachmentImageInfo> described;
  for (Picture* picture : pictures) {
    const VkImageCreateInfo& info = picture->info;
    picture->layout =
        picture == pictures.back() ? layout_named(line.text("final", "attachment")) : kAttachment;
    attachments.push_back({0, info.format, info.samples, VK_ATTACHMENT_LOAD_OP_CLEAR,
                           VK_ATTACHMENT_STORE_OP_STORE, VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                           VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_IMAGE_LAYOUT_UNDEFINED, picture->layout});
    views.push_back(view_of(*picture));
    described.push_back({VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENT_IMAGE_INFO, nullptr, info.flags, info.usage,
                         info.extent.width, info.extent.height, 1, 1, &info.format});
  }
  std::vector<VkClearValue> values(views.size(), color_of(line[2]));
  const VkAttachmentReference depth{count_of(views), kDepthAttachment};
  if (!line.text("depth").empty()) {
    Picture& picture = named(pictures_, line.text("depth"));
    attachments.push_back({0, picture.info.format, picture.info.samples, VK_ATTACHMENT_LOAD_OP_CLEAR,
                           VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_ATTACHMENT_LOAD_OP_DONT_CARE,
                           VK_ATTACHMENT_STORE_OP_DONT_CARE, VK_IMAGE_LAYOUT_UNDEFINED,
                           picture.layout = kDepthAttachment});
    views.push_back(view_of(picture));
    values.push_back({.depthStencil = {std::stof(line.text("z"))}});
  }
  const VkAttachmentReference color{0, kAttachment};
  const VkAttachmentReference resolve{1, kAttachment};
  const VkSubpassDescription subpass{
      .colorAttachmentCount = 1,
      .pColorAttachments = &color,
      .pResolveAttachments = pictures.size() > 1 ? &resolve : nullptr,
      .pDepthStencilAttachment = views.size() > pictures.size() ? &depth : nullptr};
  constexpr VkPipelineStageFlags kOutput = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT |
                                           VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT |
                                           VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT;
  const VkSubpassDependency dependencies[] = {
      {VK_SUBPASS_EXTERNAL, 0, kAllStages, kOutput, VK_ACCESS_MEMORY_WRITE_BIT, kAnyAccess},
      {0, VK_SUBPASS_EXTERNAL, kOutput, kAllStages, VK_ACCESS_MEMORY_WRITE_BIT, kAnyAccess}};
  VkRenderPass pass = keep(create(device_, vkCreateRenderPass, vkDestroyRenderPass,
                                  {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0,
                                   count_of(attachments), attachments.data(), 1, &subpass, 2, dependencies},
                                  "vkCreateRenderPass"));

  const bool imageless = line.has("imageless");
  const VkExtent2D size = pictures[0]->size();
  const VkFramebufferAttachmentsCreateInfo shapes{VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO,
                                                  nullptr, count_of(described), described.data()};
  VkFramebuffer framebuffer =
      keep(create(device_, vkCreateFramebuffer, vkDestroyFramebuffer,
                  {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, imageless ? &shapes : nullptr,
                   imageless ? VkFlags{VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT} : 0U, pass, count_of(views),
                   imageless ? nullptr : views.data(), size.width, size.height, 1},
                  "vkCreateFramebuffer"));
  const VkRenderPassAttachmentBeginInfo given{VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO, nullptr,
                                              count_of(views), views.data()};
  const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                   imageless ? &given : nullptr,
                                   pass,
                                   framebuffer,
                                   {{}, size},
                                   count_of(values),
                                   values.data()};
  const VkSubpassBeginInfo first{VK_STRUCTURE_TYPE_SUBPASS_BEGIN_INFO};
  if (line.has("v2")) {
    vkCmdBeginRenderPass2(commands_, &info, &first);
  } else {
    vkCmdBeginRenderPass(commands_, &info, VK_SUBPASS_CONTENTS_INLINE);
  }
  vkCmdEndRenderPass(commands_);
}

/// render IMAGE NUMBER [resolve=IMAGE] [suspend] [resume] [depth=IMAGE z=]: dynamic rendering that clears
void Stage::render(const Line& line) {
  const auto ready = [&](const std::string& name) {
    Picture& picture = named(pictures_, name);
    if (!line.has("resume")) prepare(picture, kAttachment, line, true);
    return view_of(picture);
  };
  const bool resolves = !line.text("resolve").empty();
  const VkRenderingAttachmentInfo color{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                        nullptr,
                                        ready(line[1]),
                                        kAttachment,
                                        resolves ? VK_RESOLVE_MODE_AVERAGE_BIT : VK_RESOLVE_MODE_NONE,
                                        resolves ? ready(line.text("resolve")) : VK_NULL_HANDLE,
                                        kAttachment,
                                        VK_ATTACHMENT_LOAD_OP_CLEAR,
                                        VK_ATTACHMENT_STORE_OP_STORE,
                                        color_of(line[2])};
  VkRenderingAttachmentInfo depth{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO};
  if (!line.text("depth").empty()) {
    Picture& picture = named(pictures_, line.text("depth"));
    depth.imageView = view_of(picture);
    depth.imageLayout = prepare(picture, kDepthAttachment, line, true);
    depth.loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR;
    depth.storeOp = VK_ATTACHMENT_STORE_OP_DONT_CARE;
    depth.clearValue.depthStencil.depth = std::stof(line.text("z"));
  }
  const VkRenderingFlags flags = (line.has("suspend") ? VK_RENDERING_SUSPENDING_BIT : 0) |
                                 (line.has("resume") ? VK_RENDERING_RESUMING_BIT : 0);
  const VkRenderingInfo info{VK_STRUCTURE_TYPE_RENDERING_INFO,
                             nullptr,
                             flags,
                             {{}, named(pictures_, line[1]).size()},
                             1,
                             0,
                             1,
                             &color,
                             depth.imageView ? &depth : nullptr};
  vkCmdBeginRendering(commands_, &info);
  vkCmdEndRendering(commands_);
}

/// dispatch IMAGE NUMBER: a compute shader fills the image, with no barrier
void Stage::dispatch(const Line& line) {
  constexpr VkDescriptorType kType = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  constexpr VkShaderStageFlagBits kCompute = VK_SHADER_STAGE_COMPUTE_BIT;
  const VkDescriptorSetLayoutBinding binding{0, kType, 1, kCompute};
  VkDescriptorSetLayout set_layout = keep(
      create(device_, vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
             {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &binding}, "a set layout"));
  const VkPushConstantRange range{kCompute, 0, sizeof(VkClearValue)};
  VkPipelineLayout layout =
      keep(create(device_, vkCreatePipelineLayout, vkDestroyPipelineLayout,
                  {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set_layout, 1, &range},
                  "a pipeline layout"));
  VkShaderModule shader = keep(
      create(device_, vkCreateShaderModule, vkDestroyShaderModule,
             {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, sizeof paint, paint}, "a shader"));
  const VkComputePipelineCreateInfo info{
      VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      nullptr,
      0,
      {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, kCompute, shader, "main"},
      layout};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline), "a pipeline");
  keep(Owned<VkPipeline>(pipeline, [this](VkPipeline made) { vkDestroyPipeline(device_, made, nullptr); }));

  const VkDescriptorPoolSize room{kType, 1};
  VkDescriptorPool pool = keep(
      create(device_, vkCreateDescriptorPool, vkDestroyDescriptorPool,
             {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &room}, "a descriptor pool"));
  const VkDescriptorSetAllocateInfo wanted{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1,
                                           &set_layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device_, &wanted, &set), "a descriptor set");
  Picture& picture = named(pictures_, line[1]);
  const VkDescriptorImageInfo image{VK_NULL_HANDLE, view_of(picture), VK_IMAGE_LAYOUT_GENERAL};
  const VkWriteDescriptorSet write{
      VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 1, kType, &image};
  vkUpdateDescriptorSets(device_, 1, &write, 0, nullptr);

  const VkClearValue value = color_of(line[2]);
  vkCmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
  vkCmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &set, 0, nullptr);
  vkCmdPushConstants(commands_, layout, kCompute, 0, sizeof value, &value);
  vkCmdDispatch(commands_, picture.size().width, picture.size().height, 1);
}

}  // namespace script
