#include "layer/device.hpp"

#include "common/log.hpp"
#include "layer/config/locations.hpp"
#include "layer/device_request.hpp"
#include "layer/statistics.hpp"
#include "layer/vulkan/exit_gate.hpp"
#include "layer/vulkan/layer_kit.hpp"

namespace cupost {
namespace {

std::string describe_work(const Config& config) {
  std::string work = "chain " + describe(config.filters);
  for (const OffscreenRule& rule : config.offscreen) work += "; offscreen chain " + describe(rule.filters);
  return config.enabled ? work : work + "; switched off";
}

bool filters_read_backs(const OffscreenRule& rule) {
  return rule.when == When::readback || rule.planes[kDepth] || rule.planes[kLabels];
}

offscreen::Listing listing() {
  const std::string folder = environment("CUPOST_THUMBNAILS");
  return {lists_images(), lowered(environment("CUPOST_LIST_IMAGES")) == "all",
          folder.empty() || !lists_images() ? "" : absolute_path(folder, starting_folder())};
}

bool separates_depth_and_stencil(const VkDeviceCreateInfo& info) {
  const auto* all = layer_kit::find_next<VkPhysicalDeviceVulkan12Features>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
  const auto* own = layer_kit::find_next<VkPhysicalDeviceSeparateDepthStencilLayoutsFeatures>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SEPARATE_DEPTH_STENCIL_LAYOUTS_FEATURES);
  return (all && all->separateDepthStencilLayouts) || (own && own->separateDepthStencilLayouts);
}

scene::Wanted wanted_of(const Instance& instance, const VkDeviceCreateInfo& info) {
  constexpr std::array kOtherBindings{"VK_KHR_push_descriptor",   "VK_KHR_maintenance6",
                                      "VK_EXT_descriptor_buffer", "VK_EXT_descriptor_heap",
                                      "VK_EXT_shader_object",     "VK_EXT_device_generated_commands"};
  const std::shared_ptr<const LoadedConfig> loaded = instance.config();
  const Config& config = loaded->config;
  return {.depth = config.finds_depth(),
          .hud = config.finds_hud(),
          .depth_match = config.depth ? config.depth->match : std::nullopt,
          .sees_compute_state =
              VK_API_VERSION_MINOR(instance.version) < 4 &&
              std::ranges::none_of(kOtherBindings, [&](const char* name) { return enables(info, name); }),
          .is_opengl = instance.application.engine.ends_with("zink"),
          .has_imageless_framebuffers = tracking::ImagelessFramebuffer::are_enabled(info)};
}

void tell_of_restart(const Config& config, const scene::Wanted& wanted) {
  const std::optional<ImageMatch> match = config.depth ? config.depth->match : std::nullopt;
  const bool can_follow = match == wanted.depth_match || (!wanted.depth_match && scene::is_shape(*match));
  if (config.finds_depth() && (!wanted.depth || !can_follow))
    log::warn(R"(this "depth" needs a restart, since the application started {})",
              wanted.depth ? "with another" : "without any");
  if (config.finds_hud() && !wanted.hud)
    log::warn(R"("hud": "auto" needs a restart; until then all is filtered)");
}

}  // namespace

/// The best first. None where the device is to be left alone.
std::vector<std::unique_ptr<DeviceRequest>> Device::make_requests(const VkDeviceCreateInfo& info) {
  if (instance.is_idle()) return {};
  const std::shared_ptr<const LoadedConfig> loaded = instance.config();
  if (!can_present && loaded->config.offscreen.empty() && listing().thumbnail_folder.empty()) {
    if (lists_images()) return {};
    log::info("{}; device {} is left alone: it cannot present, and there is no offscreen rule",
              loaded->origin, vulkan.properties.deviceName);
    return {};
  }
  asked_route_ = loaded->config.route;
  std::vector<std::unique_ptr<DeviceRequest>> requests;
  try {
    const std::vector<RouteSet> sets = route_sets_for(vulkan.properties, asked_route_);
    for (const RouteSet& set : sets) {
      try {
        requests.push_back(std::make_unique<DeviceRequest>(instance, vulkan, info, set));
      } catch (const Error& error) {
        if (&set == &sets.back()) throw;
        log::info("chains will not run inline: {}", error.what());
      }
    }
  } catch (const std::exception& error) {
    log::error("{}; frames on {} pass unfiltered: {}", loaded->origin, vulkan.properties.deviceName,
               error.what());
  }
  return requests;
}

VkResult Device::create(VkPhysicalDevice physical, const VkDeviceCreateInfo& info,
                        const VkAllocationCallbacks* allocator, VkDevice* created) {
  const VkLayerDeviceLink link = layer_kit::take_link(info);
  const auto create_below = reinterpret_cast<PFN_vkCreateDevice>(
      link.pfnNextGetInstanceProcAddr(instance.handle, "vkCreateDevice"));
  can_present = enables(info, VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  vulkan.physical = physical;
  vulkan.instance = instance.functions;
  vulkan.instance.GetPhysicalDeviceProperties(physical, &vulkan.properties);

  const std::vector<std::unique_ptr<DeviceRequest>> requests = make_requests(info);
  const DeviceRequest* granted = nullptr;
  for (const std::unique_ptr<DeviceRequest>& request : requests) {
    if (create_below(physical, &request->info(), allocator, created) == VK_SUCCESS) {
      granted = request.get();
      break;
    }
    layer_kit::rewind_link(info, link);
  }
  if (!granted) {
    if (const VkResult result = create_below(physical, &info, allocator, created); result != VK_SUCCESS)
      return result;
    if (!requests.empty()) {
      log::error("frames on {} pass unfiltered: the driver refused a device with the route's extensions",
                 vulkan.properties.deviceName);
    }
  } else if (granted != requests.front().get()) {
    log::info("chains will not run inline: the driver refused a device with that route's extensions");
  }

  vulkan.handle = *created;
  next = link.pfnNextGetDeviceProcAddr;
  vulkan.load(next, vulkan.handle);
  try {
    if (granted || (!instance.is_idle() && lists_images())) start(granted, info);
  } catch (const std::exception& error) {
    log::error("frames on {} pass unfiltered: {}", vulkan.properties.deviceName, error.what());
    destroy_parts();
  }
  if (instance.render_scale && can_present && !swapchains && has_route(instance, physical)) {
    instance.render_scale->stand_down("its device is not filtered");
  }
  return VK_SUCCESS;
}

/// Without a request there is no route, and images are only listed.
void Device::start(const DeviceRequest* request, const VkDeviceCreateInfo& original) {
  vulkan.set_loader_data = layer_kit::loader_data_setter(original);
  vulkan.instance.GetPhysicalDeviceMemoryProperties(vulkan.physical, &vulkan.memory);
  vulkan.separates_depth_and_stencil = separates_depth_and_stencil(original);
  queues = fetch_queues(vulkan, original);
  imageless_ = tracking::ImagelessFramebuffer::are_enabled(original);
  const std::shared_ptr<const LoadedConfig> loaded = instance.config();
  std::vector<OffscreenRule> rules = request ? loaded->config.offscreen : std::vector<OffscreenRule>();

  context.emplace(vulkan, instance, request ? request->routes() : RouteSet());
  submitter.emplace(*context, queues);
  const auto expect_frame = [this](const tracking::ImagePointer& image, uint32_t layer, bool queue_computes) {
    offscreen->targets.expect_frame(*image, layer, queue_computes);
  };
  const auto resolve = [this](const tracking::TrackedImage& source, VkImage destination) {
    offscreen->selector.resolve(source, destination);
  };
  keeps_depth_ =
      std::ranges::any_of(rules, [](const OffscreenRule& rule) { return rule.planes[kDepth].has_value(); });
  tracking.emplace(vulkan, queues,
                   tracking::CommandTracker::Interest{std::ranges::any_of(rules, filters_read_backs),
                                                      lists_images(), expect_frame, resolve});
  if (!rules.empty() || lists_images()) {
    offscreen::Listing wanted = listing();
    if (!request) wanted.thumbnail_folder.clear();
    offscreen.emplace(
        *context, *submitter, *tracking,
        offscreen::Offscreen::Options{std::move(rules), std::move(wanted), imageless_, queues.size()});
  }
  if (!request) return;
  if (can_present) {
    if (instance.render_scale) crop_guard.emplace(*instance.render_scale);
    if (loaded->config.finds_depth() || loaded->config.finds_hud())
      scene.emplace(*context, wanted_of(instance, original));
    swapchains.emplace(
        *context, queues, tracking->images,
        SwapchainAbilities{
            .mutable_format = enables(request->info(), VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME),
            .aliases = std::min(instance.version, vulkan.properties.apiVersion) >= VK_API_VERSION_1_1 ||
                       enables(original, VK_KHR_BIND_MEMORY_2_EXTENSION_NAME),
            .hdr = instance.has_color_spaces,
            .render_scale = crop_guard ? &*instance.render_scale : nullptr,
            .crop_guard = crop_guard ? &*crop_guard : nullptr,
            .scene = scene ? &*scene : nullptr});
  }
  has_route_ = true;
  log::info("{}; {}; device {}; route {}; {}", loaded->origin.empty() ? "no config" : loaded->origin,
            describe(instance.application), vulkan.properties.deviceName, context->routes.description(),
            describe_work(loaded->config));
}

bool Device::shut_down() noexcept {
  if (generation_ != fork_generation()) return false;
  // The application has waited for its own work, but the layer's may come after that.
  if (has_route_) vulkan.DeviceWaitIdle(vulkan.handle);
  try {
    if (swapchains) swapchains->remove_all();
    if (offscreen) offscreen->targets.remove_all();
    if (offscreen) offscreen->report.finish();
  } catch (const std::exception& error) {
    log::error("{}", error.what());
  }
  write_statistics();
  if (context && !context->routes.finish(Route::Ending::device)) {
    log::error("a kernel is still running as the device is destroyed; its memory is left to the driver");
    vulkan.abandoned = true;
    return false;
  }
  destroy_parts();
  return true;
}

void Device::destroy_parts() {
  // Its thread looks at the queues' timelines.
  if (context) context->deletion.stop();
  offscreen.reset();
  swapchains.reset();
  crop_guard.reset();
  tracking.reset();
  scene.reset();
  submitter.reset();
  queues.clear();
  context.reset();
}

void Device::come_to_rest() {
  using namespace std::chrono_literals;
  if (!has_route_) return;
  const uint64_t submissions = vulkan.submissions;
  context->routes.finish(Route::Ending::process);
  for (const Queue& queue : queues) {
    const TimelinePoint latest = queue.latest();
    if (latest.timeline) latest.timeline->wait(latest.value, ExitGate::patience(500ms, 100ms));
    if (!latest.is_reached()) return;
  }
  vulkan.submissions_at_exit = submissions;
}

void Device::follow_values() {
  if (swapchains) swapchains->compare = instance.config()->config.compare;
  if (has_route_) context->follow_config();
}

void Device::follow_config() {
  if (!has_route_) return;
  const std::shared_ptr<const LoadedConfig> loaded = instance.config();
  const std::string route = context->routes.description();
  if (loaded->config.route != asked_route_ && to_string(loaded->config.route) != route) {
    log::warn("the route stays {}: a change to {} needs a restart", route, to_string(loaded->config.route));
  }
  if (swapchains) tell_of_restart(loaded->config, scene ? scene->wanted : scene::Wanted());
  if (offscreen) {
    offscreen->check_rules(loaded->config);
  } else if (!loaded->config.offscreen.empty()) {
    log::warn("new offscreen rules need a restart");
  }
  follow_values();
  log::info("reloaded {}; {}", loaded->origin, describe_work(loaded->config));
}

DeviceStatus Device::status() {
  return context ? context->status() : DeviceStatus{vulkan.properties.deviceName, "none"};
}

void Device::write_statistics() noexcept {
  try {
    const std::string path = environment("CUPOST_STATS");
    if (path.empty() || is_disabled()) return;
    const Counters none;
    const Counters& counters = context ? context->counters : none;
    // Many applications make a device only to look at it, which must not replace the figures of the real one.
    static std::atomic<bool> written = false;
    if (written.exchange(true) && frames() + counters.images == 0) return;
    write_file_atomically(
        absolute_path(path, starting_folder()),
        statistics_as_json(status(), counters, context ? context->pass_times() : std::vector<PassTime>()));
  } catch (const std::exception& error) {
    log::error("CUPOST_STATS: {}", error.what());
  }
}

}  // namespace cupost
