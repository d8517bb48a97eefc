#include <cstdio>
#include <cstring>
#include <set>

#include "common/files.hpp"
#include "layer/config/vulkan_names.hpp"
#include "layer/vulkan/newer_vulkan.hpp"
#include "tests/clients/script/stage.hpp"
#include "tools/vulkan_client/names.hpp"

namespace script {
namespace {

using cupost::fail;

constexpr auto kOpaqueFd = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr VkExportMemoryAllocateInfo kExport{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr,
                                             kOpaqueFd};

InstanceOptions instance_options(const Line& line) {
  InstanceOptions options{.version = line.has("old") ? VK_API_VERSION_1_0 : VK_API_VERSION_1_3};
  if (!line.text("presents").empty()) options.extensions = headless_extensions();
  options.extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
  return options;
}

/// The first family whose best ability is the one named.
uint32_t family_for(VkPhysicalDevice physical, const std::string& kind) {
  const std::vector<VkQueueFamilyProperties> families = queue_families_of(physical);
  for (uint32_t family = 0; family < families.size(); ++family) {
    const VkQueueFlags flags = families[family].queueFlags;
    const char* best = flags & VK_QUEUE_COMPUTE_BIT ? "compute" : "transfer";
    if (kind == (flags & VK_QUEUE_GRAPHICS_BIT ? "graphics" : best)) return family;
  }
  fail("the device has no {} queue", kind);
}

Device make_device(const Instance& instance, const Line& line) {
  VkPhysicalDeviceVulkan13Features newest{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                          .synchronization2 = VK_TRUE,
                                          .dynamicRendering = VK_TRUE};
  const VkPhysicalDeviceVulkan12Features features{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
      .pNext = &newest,
      .imagelessFramebuffer = line.has("imageless"),
      .timelineSemaphore = VK_TRUE};
  DeviceOptions options{.next = line.has("old") ? nullptr : &features};
  if (line.has("exports")) options.extensions.push_back(VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME);
  if (!line.text("presents").empty()) options.extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  for (const std::string& kind : split(line.text("queues", "graphics"), ',')) {
    options.queue_families.push_back(family_for(instance.preferred_device(), kind));
  }
  return Device(instance, options);
}

struct Batch {
  std::vector<VkCommandBuffer> commands;
  std::vector<VkSemaphore> semaphores[2];  // waits, then signals
  std::vector<uint64_t> values[2];

  VkTimelineSemaphoreSubmitInfo timeline_values() const {
    return {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
            nullptr,
            count_of(values[0]),
            values[0].data(),
            count_of(values[1]),
            values[1].data()};
  }
};

VkResult submit_1(VkQueue queue, const std::vector<Batch>& batches, VkFence fence) {
  const std::vector<VkPipelineStageFlags> stages(8, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
  std::list<VkTimelineSemaphoreSubmitInfo> chained;
  std::vector<VkSubmitInfo> infos;
  for (const Batch& batch : batches) {
    const auto& [commands, semaphores, values] = batch;
    chained.push_back(batch.timeline_values());
    const bool has_timelines = !values[0].empty() || !values[1].empty();
    infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO, has_timelines ? &chained.back() : nullptr,
                     count_of(semaphores[0]), semaphores[0].data(), stages.data(), count_of(commands),
                     commands.data(), count_of(semaphores[1]), semaphores[1].data()});
  }
  return vkQueueSubmit(queue, count_of(infos), infos.data(), fence);
}

VkResult bind_nothing(VkQueue queue, const std::vector<Batch>& batches, VkFence fence) {
  const auto& semaphores = batches.at(0).semaphores;
  const VkTimelineSemaphoreSubmitInfo chained = batches[0].timeline_values();
  const VkBindSparseInfo info{.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                              .pNext = &chained,
                              .waitSemaphoreCount = count_of(semaphores[0]),
                              .pWaitSemaphores = semaphores[0].data(),
                              .signalSemaphoreCount = count_of(semaphores[1]),
                              .pSignalSemaphores = semaphores[1].data()};
  return vkQueueBindSparse(queue, 1, &info, fence);
}

VkResult submit_2(VkQueue queue, const std::vector<Batch>& batches, VkFence fence) {
  std::list<std::vector<VkSemaphoreSubmitInfo>> all_semaphores;
  std::list<std::vector<VkCommandBufferSubmitInfo>> all_commands;
  std::vector<VkSubmitInfo2> infos;
  for (const Batch& batch : batches) {
    const auto convert = [&](int side) -> const auto& {
      auto& converted = all_semaphores.emplace_back();
      for (size_t i = 0; i < batch.values[side].size(); ++i) {
        converted.push_back({VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, batch.semaphores[side][i],
                             batch.values[side][i], VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT});
      }
      return converted;
    };
    const auto &waits = convert(0), &signals = convert(1);
    auto& commands = all_commands.emplace_back();
    for (VkCommandBuffer handle : batch.commands) {
      commands.push_back({VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr, handle});
    }
    infos.push_back({VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, count_of(waits), waits.data(),
                     count_of(commands), commands.data(), count_of(signals), signals.data()});
  }
  return vkQueueSubmit2(queue, count_of(infos), infos.data(), fence);
}

}  // namespace

Stage::Stage(const Line& line) : instance_(instance_options(line)), device_(make_device(instance_, line)) {
  std::set<uint32_t> families;
  for (size_t i = 0; i < split(line.text("queues", "graphics"), ',').size(); ++i) {
    families.insert(device_.queue(i).family);
  }
  families_.assign(families.begin(), families.end());
  if (line.text("presents").empty()) return;
  surface_ = headless_surface(instance_);
  swapchain_.emplace(device_, surface_,
                     SwapchainOptions{.size = {16, 16}, .format = parse_format(line.text("presents"))},
                     device_.queue(line.number("on")));
  buffers_.try_emplace("shown", device_, 16 * 16 * 16);
}

Stage::~Stage() { vkDeviceWaitIdle(device_); }

void Stage::perform(const Line& line) {
  static const std::map<std::string, void (Stage::*)(const Line&)> verbs{{"memory", &Stage::make_memory},
                                                                         {"image", &Stage::make_image},
                                                                         {"buffer", &Stage::make_buffer},
                                                                         {"name", &Stage::name_image},
                                                                         {"destroy", &Stage::destroy_image},
                                                                         {"submit", &Stage::submit},
                                                                         {"wait", &Stage::wait},
                                                                         {"signal", &Stage::signal},
                                                                         {"present", &Stage::present},
                                                                         {"save", &Stage::save},
                                                                         {"expect", &Stage::expect},
                                                                         {"begin", &Stage::begin},
                                                                         {"execute", &Stage::execute},
                                                                         {"barrier", &Stage::barrier},
                                                                         {"clear", &Stage::clear},
                                                                         {"upload", &Stage::upload},
                                                                         {"download", &Stage::download},
                                                                         {"copy", &Stage::copy},
                                                                         {"blit", &Stage::copy},
                                                                         {"resolve", &Stage::copy},
                                                                         {"move", &Stage::move},
                                                                         {"fill", &Stage::fill},
                                                                         {"pass", &Stage::pass},
                                                                         {"render", &Stage::render},
                                                                         {"dispatch", &Stage::dispatch}};
  (this->*named(verbs, line[0]))(line);
}

/// memory NAME [exported]
void Stage::make_memory(const Line& line) {
  const Image sample(device_, image_info({1, 1}, VK_FORMAT_R8G8B8A8_UNORM, VK_IMAGE_USAGE_SAMPLED_BIT));
  VkMemoryRequirements requirements;
  vkGetImageMemoryRequirements(device_, sample, &requirements);
  requirements.size = 4 << 20;
  memories_[line[1]] = device_.allocate(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
                                        line.has("exported") ? &kExport : nullptr);
}

/// image NAME WxH [format=] [usage=a,b] [layers=] [levels=] [samples=] [linear] [alias] [concurrent]
/// [exported] [usage2] [preinitialized] [unbound] [memory=NAME offset=] [v2]
void Stage::make_image(const Line& line) {
  Picture& picture = pictures_[line[1]];
  VkImageCreateInfo& info = picture.info;
  info =
      image_info(parse_size(line[2]), cupost::find_format(line.text("format", "R8G8B8A8_UNORM")).value(), 0);
  const char* const usual =
      line.has("linear") ? "transfer_dst" : "color_attachment,transfer_src,transfer_dst";
  const bool is_depth = aspects_of(info.format) != VK_IMAGE_ASPECT_COLOR_BIT;
  for (const std::string& usage :
       split(line.text("usage", is_depth ? "depth_stencil_attachment,transfer_src,transfer_dst" : usual),
             ',')) {
    info.usage |= cupost::find_usage(usage).value();
  }
  info.arrayLayers = line.number("layers", 1);
  info.mipLevels = line.number("levels", 1);
  info.samples = static_cast<VkSampleCountFlagBits>(line.number("samples", 1));
  if (line.has("linear")) info.tiling = VK_IMAGE_TILING_LINEAR;
  if (line.has("alias")) info.flags = VK_IMAGE_CREATE_ALIAS_BIT;
  if (line.has("concurrent")) {
    info.sharingMode = VK_SHARING_MODE_CONCURRENT;
    info.queueFamilyIndexCount = count_of(families_);
    info.pQueueFamilyIndices = families_.data();
  }
  static const VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO,
                                                        nullptr, kOpaqueFd};
  if (line.has("exported")) info.pNext = &external;
  if (line.has("preinitialized")) info.initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED;
  // Lavapipe knows only the 32-bit member, so that has all that a test may need, which the layer must ignore.
  const cupost::newer::ExtendedFlags usage{cupost::newer::kImageUsageFlags2, nullptr, info.usage};
  VkImageCreateInfo asked = info;
  if (line.has("usage2")) {
    asked.pNext = &usage;
    asked.usage |= VK_IMAGE_USAGE_SAMPLED_BIT;
  }
  picture.image = create(device_, vkCreateImage, vkDestroyImage, asked, "vkCreateImage");
  if (line.has("unbound")) return;

  VkMemoryRequirements requirements;
  vkGetImageMemoryRequirements(device_, picture.image, &requirements);
  VkBindImageMemoryInfo binding{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, nullptr, picture.image};
  if (line.text("memory").empty()) {
    const VkMemoryPropertyFlags host =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    picture.memory = device_.allocate(
        requirements, line.has("linear") ? host : VkFlags{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT},
        line.has("exported") ? &kExport : nullptr);
    binding.memory = picture.memory;
  } else {
    binding.memory = named(memories_, line.text("memory"));
    binding.memoryOffset = line.number("offset");
  }
  check(line.has("v2") ? vkBindImageMemory2(device_, 1, &binding)
                       : vkBindImageMemory(device_, binding.image, binding.memory, binding.memoryOffset),
        "vkBindImageMemory");
}

/// buffer NAME BYTES|file=PATH [storage]
void Stage::make_buffer(const Line& line) {
  const std::string file = line.text("file");
  const std::string bytes =
      file.empty() ? std::string(std::stoul(line[2]), '\x55') : cupost::read_file(file, SIZE_MAX);
  const VkBufferUsageFlags usage =
      Buffer::kTransfer | (line.has("storage") ? VK_BUFFER_USAGE_STORAGE_BUFFER_BIT : 0);
  const Buffer& buffer = buffers_.try_emplace(line[1], device_, bytes.size(), usage).first->second;
  std::memcpy(buffer.bytes().data(), bytes.data(), bytes.size());
}

/// name IMAGE TEXT
void Stage::name_image(const Line& line) {
  VkImage image = named(pictures_, line[1]).image;
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr,
                                           VK_OBJECT_TYPE_IMAGE, reinterpret_cast<uint64_t>(image),
                                           line[2].c_str()};
  instance_.function<PFN_vkSetDebugUtilsObjectNameEXT>("vkSetDebugUtilsObjectNameEXT")(device_, &info);
}

/// destroy IMAGE
void Stage::destroy_image(const Line& line) { pictures_.erase(line[1]); }

VkSemaphore Stage::timeline(const std::string& name) {
  if (!semaphores_.contains(name)) semaphores_[name] = device_.timeline();
  return semaphores_[name];
}

VkSemaphore Stage::binary(const std::string& name) {
  if (!semaphores_.contains(name)) semaphores_[name] = device_.semaphore();
  return semaphores_[name];
}

/// submit BATCH... [queue=] [v2|sparse], where a batch is such as wait:T:1,FIRST,SECOND,signal:T:2.
/// A semaphore without a value is a binary one.
void Stage::submit(const Line& line) {
  std::vector<Batch> batches;
  for (size_t i = 1;
       i < line.size() && line[i] != "v2" && line[i] != "sparse" && !line[i].starts_with("queue="); ++i) {
    Batch& batch = batches.emplace_back();
    for (const std::string& item : split(line[i], ',')) {
      const std::vector<std::string> parts = split(item, ':');
      if (parts.size() == 1) {
        batch.commands.push_back(finished(item));
        continue;
      }
      const bool is_binary = parts.size() == 2;
      batch.semaphores[parts[0] == "signal"].push_back(is_binary ? binary(parts[1]) : timeline(parts[1]));
      batch.values[parts[0] == "signal"].push_back(is_binary ? 0 : std::stoul(parts[2]));
    }
  }
  VkFence fence = fences_.emplace_back(device_.fence());
  const auto submit = line.has("sparse") ? bind_nothing : line.has("v2") ? submit_2 : submit_1;
  check(submit(device_.queue(line.number("queue")).handle, batches, fence), "vkQueueSubmit");
}

/// wait [TIMELINE VALUE]: for that, or else for the fences of all submits
void Stage::wait(const Line& line) {
  if (line.size() == 1) {
    for (const Owned<VkFence>& fence : fences_) device_.wait(fence);
    return fences_.clear();
  }
  VkSemaphore semaphore = timeline(line[1]);
  const uint64_t value = std::stoul(line[2]);
  const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &semaphore, &value};
  check(vkWaitSemaphores(device_, &info, UINT64_MAX), "vkWaitSemaphores");
}

/// signal TIMELINE VALUE
void Stage::signal(const Line& line) {
  const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline(line[1]),
                                   std::stoul(line[2])};
  check(vkSignalSemaphore(device_, &info), "vkSignalSemaphore");
}

/// present
void Stage::present(const Line& /*line*/) { swapchain_.value().show(named(buffers_, "shown")); }

/// save BUFFER|LINEAR_IMAGE FILE
void Stage::save(const Line& line) {
  std::string bytes;
  if (buffers_.contains(line[1])) {
    const std::span<uint8_t> contents = buffers_.at(line[1]).bytes();
    bytes.assign(contents.begin(), contents.end());
  } else {
    const Picture& picture = named(pictures_, line[1]);
    const VkImageSubresource first{VK_IMAGE_ASPECT_COLOR_BIT};
    VkSubresourceLayout layout;
    vkGetImageSubresourceLayout(device_, picture.image, &first, &layout);
    void* mapped = nullptr;
    check(vkMapMemory(device_, picture.memory, 0, VK_WHOLE_SIZE, 0, &mapped), "vkMapMemory");
    for (uint32_t y = 0; y < picture.size().height; ++y) {
      bytes.append(static_cast<char*>(mapped) + layout.offset + y * layout.rowPitch,
                   frame_bytes(picture.info.format, {picture.size().width, 1}));
    }
    vkUnmapMemory(device_, picture.memory);
  }
  cupost::write_file_atomically(line[2], bytes);
}

/// expect BUFFER NUMBER [inverted]: in every pixel
void Stage::expect(const Line& line) {
  const auto number = static_cast<uint32_t>(std::stoul(line[2]));
  const uint32_t wanted = (line.has("inverted") ? ~number : number) | 0xFF000000;
  const std::span<uint8_t> bytes = named(buffers_, line[1]).bytes();
  for (size_t offset = 0; offset < bytes.size(); offset += 4) {
    uint32_t pixel = 0;
    std::memcpy(&pixel, &bytes[offset], 4);
    if (pixel != wanted) fail("pixel {} is {:08x}, not {:08x}", offset / 4, pixel, wanted);
  }
}

}  // namespace script

/// Takes the script from a file, or else from standard input. `say TEXT` prints, and `exit` destroys nothing.
int main(int count, char** arguments) {
  FILE* const file = count > 1 ? std::fopen(arguments[1], "r") : stdin;
  std::optional<script::Stage> stage;
  char text[1024] = "";
  int number = 0;
  try {
    while (file && std::fgets(text, sizeof text, file)) {
      ++number;
      text[std::strcspn(text, "\n")] = 0;
      const script::Line line(text);
      if (line.size() == 0) continue;
      if (!stage) stage.emplace(line[0] == "device" ? line : script::Line("device"));
      if (line[0] == "exit") std::exit(0);
      if (line[0] == "say") {
        std::puts(line[1].c_str());
        std::fflush(stdout);
      } else if (line[0] != "device") {
        stage->perform(line);
      }
    }
  } catch (const std::exception& error) {
    std::fprintf(stderr, "line %d, \"%s\": %s\n", number, text, error.what());
    std::_Exit(1);  // a submit may be waiting for a later line
  }
  return stage ? 0 : 1;
}
