#include "layer/device.hpp"

#include "common/log.hpp"
#include "layer/config/locations.hpp"
#include "layer/device_request.hpp"
#include "layer/offscreen/offscreen.hpp"
#include "layer/statistics.hpp"
#include "layer/swapchain/swapchains.hpp"
#include "layer/vulkan/layer_kit.hpp"
#include "layer/vulkan/newer_vulkan.hpp"

namespace cupost {
namespace {

constexpr const char* kNoRulesInline =
    "offscreen images pass unfiltered: their rules need the interop or the cpu route, not inline";

std::unique_ptr<Route> make_route([[maybe_unused]] RouteName name, const VulkanDevice& device,
                                  Counters& counters) {
#if CUPOST_HAS_CUDA
  if (name == RouteName::interop) return make_interop_route(device, counters);
  if (name == RouteName::in_line) return make_inline_route(device);
#endif
  return make_cpu_route(device, counters);
}

std::string describe_work(const Config& config) {
  std::string work = "chain " + describe(config.filters);
  for (const OffscreenRule& rule : config.offscreen) work += "; offscreen chain " + describe(rule.filters);
  return config.enabled ? work : work + "; switched off";
}

}  // namespace

Device::Device(Instance& instance) : instance(instance) {}
Device::~Device() = default;

std::unique_ptr<DeviceRequest> Device::make_request(const VkDeviceCreateInfo& info) {
  if (instance.is_idle()) return nullptr;
  const std::shared_ptr<const LoadedConfig> loaded = instance.config();
  if (!can_present && loaded->config.offscreen.empty()) {
    if (lists_images()) return nullptr;
    log::info("{}; device {} is left alone: it cannot present, and there is no offscreen rule",
              loaded->origin, vulkan.properties.deviceName);
    return nullptr;
  }
  asked_route_ = loaded->config.route;
  // The inline route's extension starts CUDA, after which a forked child cannot; here it would serve nothing.
  if (asked_route_ == RouteName::in_line && !can_present) {
    log::error(kNoRulesInline);
    return nullptr;
  }
  try {
    return std::make_unique<DeviceRequest>(instance, vulkan, info, asked_route_);
  } catch (const std::exception& error) {
    log::error("{}; frames on {} pass unfiltered: {}", loaded->origin, vulkan.properties.deviceName,
               error.what());
    return nullptr;
  }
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

  std::unique_ptr<DeviceRequest> request = make_request(info);
  VkResult result = create_below(physical, request ? &request->info() : &info, allocator, created);
  if (result != VK_SUCCESS && request) {
    request.reset();
    layer_kit::rewind_link(info, link);
    result = create_below(physical, &info, allocator, created);
    if (result == VK_SUCCESS) {
      log::error("frames on {} pass unfiltered: the driver refused a device with the route's extensions",
                 vulkan.properties.deviceName);
    }
  }
  if (result != VK_SUCCESS) return result;

  vulkan.handle = *created;
  next = link.pfnNextGetDeviceProcAddr;
  vulkan.load([this](const char* name) { return next(vulkan.handle, name); });
  try {
    if (request) start(*request, info);
    if (!instance.is_idle()) start_offscreen(info);
  } catch (const std::exception& error) {
    log::error("frames on {} pass unfiltered: {}", vulkan.properties.deviceName, error.what());
    swapchains.reset();
    reaper.reset();
    route.reset();
  }
  onward.load([this](const char* name) { return onward_function(name); });
  return result;
}

void Device::start(const DeviceRequest& request, const VkDeviceCreateInfo& original) {
  vulkan.set_loader_data = layer_kit::loader_data_setter(original);
  vulkan.instance.GetPhysicalDeviceMemoryProperties(vulkan.physical, &vulkan.memory);
  find_queues(original);
  const std::shared_ptr<const LoadedConfig> loaded = instance.config();
  route = make_route(request.route(), vulkan, counters);
  route->set_deadline(loaded->config.deadline);
  reaper = std::make_unique<Reaper>();
  if (can_present) {
    swapchains = std::make_unique<Swapchains>(
        *this,
        SwapchainAbilities{
            .mutable_format = enables(request.info(), VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME),
            .aliases = std::min(instance.version, vulkan.properties.apiVersion) >= VK_API_VERSION_1_1 ||
                       enables(original, VK_KHR_BIND_MEMORY_2_EXTENSION_NAME),
            .imageless = ImagelessFramebuffers::are_enabled(original)});
  }
  log::info("{}; device {}; route {}; {}", loaded->origin, vulkan.properties.deviceName,
            to_string(route->name()), describe_work(loaded->config));
}

void Device::start_offscreen(const VkDeviceCreateInfo& info) {
  std::vector<OffscreenRule> rules =
      route ? instance.config()->config.offscreen : std::vector<OffscreenRule>();
  if (!rules.empty() && route->name() == RouteName::in_line) {
    log::error(kNoRulesInline);
    rules.clear();
  }
  if (rules.empty() && !lists_images()) return;
  if (!route) {
    vulkan.instance.GetPhysicalDeviceMemoryProperties(vulkan.physical, &vulkan.memory);
    find_queues(info);
  }
  offscreen = std::make_unique<Offscreen>(*this, std::move(rules), info);
}

void Device::find_queues(const VkDeviceCreateInfo& info) {
  uint32_t count = 0;
  vulkan.instance.GetPhysicalDeviceQueueFamilyProperties(vulkan.physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vulkan.instance.GetPhysicalDeviceQueueFamilyProperties(vulkan.physical, &count, families.data());
  for (const VkDeviceQueueCreateInfo& group : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    const uint32_t family = group.queueFamilyIndex;
    if (std::ranges::count(vulkan.families, family) == 0) vulkan.families.push_back(family);
    for (uint32_t index = 0; index < group.queueCount; ++index) {
      VkQueue handle = VK_NULL_HANDLE;
      if (group.flags == 0) {
        vulkan.GetDeviceQueue(vulkan.handle, family, index, &handle);
      } else {
        const VkDeviceQueueInfo2 which{VK_STRUCTURE_TYPE_DEVICE_QUEUE_INFO_2, nullptr, group.flags, family,
                                       index};
        vulkan.GetDeviceQueue2(vulkan.handle, &which, &handle);
      }
      queues.emplace_back(handle, family, families.at(family).queueFlags,
                          (group.flags & newer::kInternallySynchronizedQueue) != 0);
    }
  }
}

bool Device::shut_down() noexcept {
  if (generation_ != fork_generation()) return false;
  // The application has waited for its own work, but the layer's may come after that.
  if (route) vulkan.DeviceWaitIdle(vulkan.handle);
  if (swapchains) swapchains->remove_all();
  if (offscreen) offscreen->close();
  write_statistics();
  if (!route) return true;
  if (!route->settle()) {
    log::error("a kernel is still running as the device is destroyed; its memory is left to the driver");
    vulkan.abandoned = true;
    return false;
  }
  reaper->stop();
  swapchains.reset();
  queues.clear();
  reaper.reset();
  route.reset();
  return true;
}

void Device::come_to_rest() {
  if (!route) return;
  const uint64_t submissions = vulkan.submissions;
  route->drain();
  for (const Queue& queue : queues) {
    if (!queue.has_lane) continue;
    const Milestone latest = queue.lane->latest();
    if (!latest.timeline->wait(latest.value, std::chrono::milliseconds(500)) || !latest.is_reached()) return;
  }
  vulkan.submissions_at_exit = submissions;
}

PFN_vkVoidFunction Device::onward_function(const char* name) const {
  const PFN_vkVoidFunction below = next(vulkan.handle, name);
  const PFN_vkVoidFunction hook = below && offscreen ? Offscreen::find_hook(name) : nullptr;
  return hook ? hook : below;
}

Queue& Device::queue(VkQueue handle) {
  const auto found = std::ranges::find(queues, handle, &Queue::handle);
  if (found == queues.end()) fail("the application uses a queue that its device does not have");
  return *found;
}

Lane& Device::lane(Queue& queue) {
  if (!queue.lane) queue.lane = std::make_unique<Lane>(vulkan, *route, queue.handle, queue.family);
  queue.has_lane = true;
  return *queue.lane;
}

void Device::add(const std::shared_ptr<Target>& target) {
  {
    // Listed before it reads the config, so that it cannot miss a reload.
    const std::lock_guard lock(mutex_);
    targets_.push_back(target);
    target_count_ = targets_.size();
  }
  target->prepare();
}

void Device::remove(Target& target) {
  std::vector<PassTime> passes = target.status().passes;
  target.close();
  const std::lock_guard lock(mutex_);
  if (!passes.empty()) closed_passes_ = std::move(passes);
  std::erase_if(targets_, [&](const auto& listed) { return listed.get() == &target; });
  target_count_ = targets_.size();
}

std::vector<std::shared_ptr<Target>> Device::targets() {
  const std::lock_guard lock(mutex_);
  return targets_;
}

void Device::follow_config() {
  if (!route) return;
  const std::shared_ptr<const LoadedConfig> loaded = instance.config();
  if (loaded->config.route != asked_route_ && loaded->config.route != route->name()) {
    log::warn("the route stays {}: a change to {} needs a restart", to_string(route->name()),
              to_string(loaded->config.route));
  }
  route->set_deadline(loaded->config.deadline);
  if (swapchains) swapchains->compare = loaded->config.compare;
  if (offscreen) {
    offscreen->check_rules(loaded->config);
  } else if (!loaded->config.offscreen.empty() && route->name() != RouteName::in_line) {
    log::warn("new offscreen rules need a restart");
  }
  for (const std::shared_ptr<Target>& target : targets()) target->prepare();
  log::info("reloaded {}; {}", loaded->origin, describe_work(loaded->config));
}

DeviceStatus Device::status() {
  DeviceStatus status{vulkan.properties.deviceName, route ? to_string(route->name()) : "none",
                      counters.frames_filtered, counters.frames_passed};
  for (const std::shared_ptr<Target>& target : targets()) status.targets.push_back(target->status());
  return status;
}

void Device::write_statistics() noexcept {
  try {
    const std::string path = environment("CUPOST_STATS");
    if (path.empty() || is_disabled()) return;
    // Many applications make a device only to look at it, which must not replace the figures of the real one.
    static std::atomic<bool> written = false;
    if (written.exchange(true) && counters.frames_filtered + counters.frames_passed + counters.images == 0) {
      return;
    }

    const DeviceStatus now = status();
    std::vector<PassTime> times;
    for (const TargetStatus& target : now.targets) {
      times.insert(times.end(), target.passes.begin(), target.passes.end());
    }
    if (const std::lock_guard lock(mutex_); times.empty()) times = closed_passes_;
    write_file_atomically(absolute_path(path, starting_folder()), statistics_as_json(now, counters, times));
  } catch (const std::exception& error) {
    log::error("CUPOST_STATS: {}", error.what());
  }
}

}  // namespace cupost
