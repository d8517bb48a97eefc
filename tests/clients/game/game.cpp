// Draws boxes as a script says, frame after frame, in the ways that games draw a scene and a HUD. It prints
// the median time of a frame.
//
// usage: game WIDTHxHEIGHT FORMAT FRAMES SCRIPT
//
// Lines end in semicolons. The image `window` is the swapchain's, and `until=N` or `from=N` keep a line to
// some frames.
//   once                                       each swapchain image's commands are recorded only once
//   image NAME FORMAT [size=WxH] [samples=N] [transient] [memory=EARLIER]
//   pass [color=NAME] [depth=NAME] [resolve=NAME] [load=color,depth] [reversed] [dynamic] [viewport=SHARE]
//   secondary                                  the lines up to the next one, or to `end`, go into such a
//   buffer draw [at=X,Y,W,H] [color=R,G,B,A] [z=TOP,BOTTOM] [blend] [pattern=N] [image=NAME] [times=N]
//   [indirect] clear_depth, begin_query, end_query, end   within a pass blit FROM TO, clear NAME, submit
//   between passes
#include <chrono>
#include <cstdio>
#include <deque>

#include "layer/config/vulkan_names.hpp"
#include "tests/clients/game/painter.hpp"
#include "tools/vulkan_client/names.hpp"
#include "tools/vulkan_client/swapchain.hpp"

namespace game {
namespace {

using script::Line;

bool is_depth(VkFormat format) { return (aspects_of(format) & VK_IMAGE_ASPECT_DEPTH_BIT) != 0; }

struct Canvas {
  VkImage image;
  VkFormat format;
  VkExtent2D size;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  Owned<VkDeviceMemory> memory;
  Owned<VkImage> own;
  Owned<VkImageView> view;
  VkDescriptorSet described = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
};

/// What one swapchain image's frames are recorded with.
struct Lane {
  Canvas window;
  std::deque<Commands> earlier;  ///< submitted ahead of the frame's own
  std::vector<Owned<VkCommandBuffer>> secondaries;
  std::map<std::pair<VkRenderPass, std::vector<VkImageView>>, Owned<VkFramebuffer>> framebuffers;
  size_t submits = 0;
  bool is_recorded = false;
};

class Game {
 public:
  Game(const SwapchainOptions& options, const std::string& text)
      : surface_(headless_surface(instance_)), swapchain_(device_, surface_, options) {
    pool_ = create(device_, vkCreateCommandPool, vkDestroyCommandPool,
                   {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, device_.queue().family},
                   "vkCreateCommandPool");
    queries_ = create(device_, vkCreateQueryPool, vkDestroyQueryPool,
                      {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_OCCLUSION, 1},
                      "vkCreateQueryPool");
    for (const Frame& frame : swapchain_.frames())
      lanes_.push_back({{.image = frame.image,
                         .format = options.format,
                         .size = options.size,
                         .view = image_view(device_, frame.image, options.format)}});
    for (const std::string& words : script::split(text, ';')) {
      const Line line(words);
      if (line.has("image")) add_image(line);
      is_once_ |= line.has("once");
      if (line.size() != 0 && !line.has("image") && !line.has("once")) lines_.push_back(line);
    }
  }
  ~Game() { vkDeviceWaitIdle(device_); }
  Game(const Game&) = delete;
  Game& operator=(const Game&) = delete;

  void show(uint32_t number) {
    Frame& frame = swapchain_.acquire();
    lane_ = &lanes_[frame.index];
    if (!std::exchange(lane_->is_recorded, is_once_)) record(frame, number);
    for (size_t i = 0; i < lane_->submits; ++i)
      lane_->earlier[i].submit(i == 0 ? VkSemaphore(frame.acquired) : VK_NULL_HANDLE);
    frame.commands.submit(lane_->submits == 0 ? VkSemaphore(frame.acquired) : VK_NULL_HANDLE, frame.drawn);
    check(swapchain_.present(frame), "vkQueuePresentKHR");
  }

 private:
  void add_image(const Line& line) {
    Canvas made{.format = cupost::find_format(line[2]).value(),
                .size = line.text("size").empty() ? swapchain_.size() : parse_size(line.text("size")),
                .samples = static_cast<VkSampleCountFlagBits>(line.number("samples", 1))};
    VkImageUsageFlags usage = is_depth(made.format) ? VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT
                                                    : VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
    const bool is_sampled = !is_depth(made.format) && !line.has("transient");
    if (is_sampled) usage |= VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT;
    usage |=
        line.has("transient") ? VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT : VK_IMAGE_USAGE_TRANSFER_DST_BIT;
    VkImageCreateInfo info = image_info(made.size, made.format, usage);
    info.samples = made.samples;
    made.image = made.own = create(device_, vkCreateImage, vkDestroyImage, info, "vkCreateImage");
    VkMemoryRequirements requirements{};
    vkGetImageMemoryRequirements(device_, made.image, &requirements);
    requirements.size *= 2;
    made.memory = device_.allocate(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    const std::string other = line.text("memory");
    check(vkBindImageMemory(device_, made.image,
                            other.empty() ? made.memory : script::named(images_, other).memory, 0),
          "vkBindImageMemory");
    made.view = image_view(device_, made.image, made.format);
    if (is_sampled) made.described = painter_.describe(made.view);
    images_.emplace(line[1], std::move(made));
  }

  Canvas* find(const std::string& name) {
    if (name.empty()) return nullptr;
    return name == "window" ? &lane_->window : &script::named(images_, name);
  }

  void change(Canvas& canvas, VkImageLayout layout, bool keeps = true) const {
    const VkMemoryBarrier memory{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                                 VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       nullptr,
                                       memory.srcAccessMask,
                                       memory.dstAccessMask,
                                       keeps ? canvas.layout : VK_IMAGE_LAYOUT_UNDEFINED,
                                       layout,
                                       VK_QUEUE_FAMILY_IGNORED,
                                       VK_QUEUE_FAMILY_IGNORED,
                                       canvas.image,
                                       {aspects_of(canvas.format), 0, 1, 0, 1}};
    vkCmdPipelineBarrier(primary_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                         1, &memory, 0, nullptr, 1, &barrier);
    canvas.layout = layout;
  }

  void record(Frame& frame, uint32_t number) {
    std::vector<Line> lines = lines_;
    std::erase_if(lines, [number](const Line& line) {
      return number < line.number("from") || number >= line.number("until", UINT32_MAX);
    });
    lane_->secondaries.clear();
    lane_->framebuffers.clear();
    lane_->submits = std::ranges::count_if(lines, [](const Line& line) { return line[0] == "submit"; });
    while (lane_->earlier.size() < lane_->submits) lane_->earlier.emplace_back(device_, device_.queue());
    size_t part = 0;
    const auto begin = [&] {
      commands_ = primary_ = part < lane_->submits ? lane_->earlier[part++].begin() : frame.commands.begin();
    };
    begin();
    if (std::ranges::any_of(lines, [](const Line& line) { return line[0] == "begin_query"; }))
      vkCmdResetQueryPool(primary_, queries_, 0, 1);
    for (auto line = lines.begin(); line != lines.end(); ++line) {
      if (line->has("submit")) {
        begin();
      } else if (line->has("pass")) {
        begin_pass(*line, {line + 1, std::find_if(line, lines.end(),
                                                  [](const Line& later) { return later.has("end"); })});
      } else {
        play(*line);
      }
    }
    change(lane_->window, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  }

  void begin_pass(const Line& line, std::span<const Line> within) {
    for (const Line& draw : within) {
      if (Canvas* const source = find(draw.text("image"))) change(*source, VK_IMAGE_LAYOUT_GENERAL);
    }
    Canvas *color = find(line.text("color")), *depth = find(line.text("depth")),
           *resolve = find(line.text("resolve"));
    const auto described = [&](const Canvas* canvas, const char* word) {
      return canvas ? Attachment{canvas->format, line.text("load").find(word) != std::string::npos}
                    : Attachment();
    };
    const Canvas& first = color ? *color : script::named(images_, line.text("depth"));
    kind_ = {described(color, "color"), described(depth, "depth"), first.samples,
             resolve != nullptr,        line.has("dynamic"),       line.has("reversed")};
    area_ = {{}, first.size};
    const float share = numbers_in(line.text("viewport"), {1})[0];
    viewport_ = {0, 0, share * float(first.size.width), share * float(first.size.height), 0, 1};
    std::vector<VkImageView> views;
    std::vector<VkClearValue> clears;
    for (const auto& [canvas, loads] :
         {std::pair(color, kind_.color.loads), {depth, kind_.depth.loads}, {resolve, kind_.color.loads}}) {
      if (canvas == nullptr) continue;
      change(*canvas, canvas == depth ? kDepth : kColor, loads);
      views.push_back(canvas->view);
      clears.push_back(canvas == depth ? far() : VkClearValue{.color = {{0.4F, 0.6F, 0.8F, 1}}});
    }
    const bool has_secondaries = !within.empty() && within.front().has("secondary");
    if (kind_.is_dynamic) {
      const auto attached = [&](const Canvas* canvas, VkImageLayout layout, bool loads, bool stores,
                                VkClearValue clear) {
        return VkRenderingAttachmentInfo{
            .sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
            .imageView = canvas ? VkImageView(canvas->view) : VK_NULL_HANDLE,
            .imageLayout = layout,
            .loadOp = loads ? VK_ATTACHMENT_LOAD_OP_LOAD : VK_ATTACHMENT_LOAD_OP_CLEAR,
            .storeOp = stores ? VK_ATTACHMENT_STORE_OP_STORE : VK_ATTACHMENT_STORE_OP_DONT_CARE,
            .clearValue = clear};
      };
      const auto colors = attached(color, kColor, kind_.color.loads, true, clears[0]),
                 depths = attached(depth, kDepth, kind_.depth.loads, !color, far());
      const VkRenderingInfo info{
          VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, area_, 1, 0, color ? 1U : 0U, &colors, &depths};
      vkCmdBeginRendering(primary_, &info);
    } else {
      Owned<VkFramebuffer>& framebuffer = lane_->framebuffers[{painter_.pass(kind_), views}];
      if (!framebuffer)
        framebuffer = create(device_, vkCreateFramebuffer, vkDestroyFramebuffer,
                             {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, painter_.pass(kind_),
                              count_of(views), views.data(), first.size.width, first.size.height, 1},
                             "vkCreateFramebuffer");
      const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                       nullptr,
                                       painter_.pass(kind_),
                                       framebuffer,
                                       area_,
                                       count_of(clears),
                                       clears.data()};
      vkCmdBeginRenderPass(
          primary_, &info,
          has_secondaries ? VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS : VK_SUBPASS_CONTENTS_INLINE);
    }
    if (!has_secondaries) set_viewport();
  }

  VkClearValue far() const { return {.depthStencil = {kind_.is_reversed ? 0.0F : 1.0F}}; }

  void set_viewport() const {
    vkCmdSetViewport(commands_, 0, 1, &viewport_);
    vkCmdSetScissor(commands_, 0, 1, &area_);
  }

  void begin_secondary() {
    const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool_,
                                           VK_COMMAND_BUFFER_LEVEL_SECONDARY, 1};
    check(vkAllocateCommandBuffers(device_, &info, &commands_), "vkAllocateCommandBuffers");
    lane_->secondaries.emplace_back(
        commands_, [this](VkCommandBuffer own) { vkFreeCommandBuffers(device_, pool_, 1, &own); });
    const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO, nullptr,
                                                   painter_.pass(kind_)};
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                         VK_COMMAND_BUFFER_USAGE_RENDER_PASS_CONTINUE_BIT, &inherited};
    check(vkBeginCommandBuffer(commands_, &begin), "vkBeginCommandBuffer");
    set_viewport();
    unexecuted_.push_back(commands_);
  }

  void play(const Line& line) {
    const std::string& verb = line[0];
    if ((verb == "secondary" || verb == "end") && commands_ != primary_)
      check(vkEndCommandBuffer(std::exchange(commands_, primary_)), "vkEndCommandBuffer");
    if (verb == "draw") {
      const Canvas* const source = find(line.text("image"));
      painter_.draw(commands_, kind_, line, source ? source->described : VK_NULL_HANDLE);
    } else if (verb == "secondary") {
      begin_secondary();
    } else if (verb == "end") {
      if (!unexecuted_.empty()) vkCmdExecuteCommands(primary_, count_of(unexecuted_), unexecuted_.data());
      unexecuted_.clear();
      (kind_.is_dynamic ? vkCmdEndRendering : vkCmdEndRenderPass)(primary_);
    } else if (verb == "clear_depth") {
      const VkClearAttachment cleared{VK_IMAGE_ASPECT_DEPTH_BIT, 0, far()};
      const VkClearRect all{area_, 0, 1};
      vkCmdClearAttachments(commands_, 1, &cleared, 1, &all);
    } else if (verb == "begin_query") {
      vkCmdBeginQuery(commands_, queries_, 0, 0);
    } else if (verb == "end_query") {
      vkCmdEndQuery(commands_, queries_, 0);
    } else if (verb == "clear") {
      Canvas& canvas = script::named(images_, line[1]);
      change(canvas, VK_IMAGE_LAYOUT_GENERAL, false);
      const VkImageSubresourceRange range{VK_IMAGE_ASPECT_DEPTH_BIT, 0, 1, 0, 1};
      const VkClearValue value = far();
      vkCmdClearDepthStencilImage(primary_, canvas.image, canvas.layout, &value.depthStencil, 1, &range);
    } else if (verb == "blit") {
      blit(script::named(images_, line[1]),
           line[2] == "window" ? lane_->window : script::named(images_, line[2]));
    } else {
      cupost::fail("there is no verb {}", verb);
    }
  }

  void blit(Canvas& from, Canvas& to) const {
    change(from, VK_IMAGE_LAYOUT_GENERAL);
    change(to, VK_IMAGE_LAYOUT_GENERAL, false);
    const auto corner = [](const Canvas& canvas) {
      return VkOffset3D{int32_t(canvas.size.width), int32_t(canvas.size.height), 1};
    };
    const VkImageBlit all{kFirstLayer, {{}, corner(from)}, kFirstLayer, {{}, corner(to)}};
    vkCmdBlitImage(primary_, from.image, from.layout, to.image, to.layout, 1, &all, VK_FILTER_NEAREST);
  }

  static constexpr VkPhysicalDeviceVulkan13Features kFeatures{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES, .dynamicRendering = VK_TRUE};

  Instance instance_{{.version = VK_API_VERSION_1_3, .extensions = headless_extensions()}};
  Owned<VkSurfaceKHR> surface_;
  Device device_{instance_, {.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}, .next = &kFeatures}};
  Swapchain swapchain_;
  Painter painter_{device_};
  Owned<VkCommandPool> pool_;
  Owned<VkQueryPool> queries_;
  std::map<std::string, Canvas> images_;
  std::deque<Lane> lanes_;
  std::vector<Line> lines_;
  bool is_once_ = false;

  // While recording.
  Lane* lane_ = nullptr;
  VkCommandBuffer primary_ = VK_NULL_HANDLE, commands_ = VK_NULL_HANDLE;
  std::vector<VkCommandBuffer> unexecuted_;
  PassKind kind_;
  VkRect2D area_{};
  VkViewport viewport_{};
};

}  // namespace
}  // namespace game

int main(int count, char** arguments) try {
  using Clock = std::chrono::steady_clock;
  constexpr uint32_t kFramesInRun = 30;
  if (count != 5) cupost::fail("usage: game WIDTHxHEIGHT FORMAT FRAMES SCRIPT");
  game::Game game({.size = game::parse_size(arguments[1]), .format = game::parse_format(arguments[2])},
                  arguments[4]);
  std::vector<double> times;
  Clock::time_point start = Clock::now();
  for (uint32_t number = 0; number < std::stoul(arguments[3]); ++number) {
    game.show(number);
    if ((number + 1) % kFramesInRun != 0) continue;
    const Clock::time_point now = Clock::now();
    times.push_back(std::chrono::duration<double, std::micro>(now - std::exchange(start, now)).count() /
                    kFramesInRun);
  }
  std::ranges::sort(times);
  if (!times.empty()) std::printf("%.1f\n", times[times.size() / 2]);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "game: %s\n", error.what());
  return 1;
}
