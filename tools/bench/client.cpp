#include "tools/bench/client.hpp"

#include <chrono>
#include <cstring>
#include <deque>

#include "cas.h"
#include "common/json.hpp"
#include "scene.h"
#include "tools/bench/bare_switch.hpp"
#include "tools/bench/workload.hpp"
#include "tools/vulkan_client/swapchain.hpp"

namespace cupost::bench {
namespace {

using namespace client;
using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;

constexpr int kRuns = 7;
constexpr uint32_t kImages = 3;
constexpr VkImageLayout kPresent = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR;
constexpr VkImageLayout kGeneral = VK_IMAGE_LAYOUT_GENERAL;

/// The two shaders, and for each swapchain image what they work on.
class Shaders {
 public:
  Shaders(const Device& device, size_t scene_bytes) : device_(device), scene_bytes_(scene_bytes) {
    scene_ = create(
        device, vkCreateBuffer, vkDestroyBuffer,
        {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, scene_bytes, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT},
        "vkCreateBuffer");
    VkMemoryRequirements requirements{};
    vkGetBufferMemoryRequirements(device, scene_, &requirements);
    memory_ = device.allocate(requirements, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    check(vkBindBufferMemory(device, scene_, memory_, 0), "vkBindBufferMemory");

    const VkDescriptorSetLayoutBinding bindings[] = {
        {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
        {1, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT},
        {2, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    set_layout_ = create(device, vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                         {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 3, bindings},
                         "vkCreateDescriptorSetLayout");
    layout_ = create(device, vkCreatePipelineLayout, vkDestroyPipelineLayout,
                     {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, set_layout_.address()},
                     "vkCreatePipelineLayout");
    const VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 16},
                                          {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 32}};
    pool_ = create(device, vkCreateDescriptorPool, vkDestroyDescriptorPool,
                   {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 16, 2, sizes},
                   "vkCreateDescriptorPool");
    scene_pipeline_ = make_pipeline(scene_spirv);
    cas_pipeline_ = make_pipeline(cas_spirv);
  }

  /// With a source, the frame is that image sharpened; without, the swapchain image keeps its pixels.
  void record(VkCommandBuffer commands, VkImage source, VkImage destination, VkExtent2D size) {
    const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool_, 1,
                                           set_layout_.address()};
    VkDescriptorSet set = VK_NULL_HANDLE;
    check(vkAllocateDescriptorSets(device_, &info, &set), "vkAllocateDescriptorSets");
    const VkDescriptorBufferInfo buffer{scene_, 0, VK_WHOLE_SIZE};
    write(set, 0, nullptr, &buffer);
    for (uint32_t binding = 1; source && binding <= 2; ++binding) {
      views_.push_back(image_view(device_, binding == 1 ? source : destination, VK_FORMAT_R8G8B8A8_UNORM));
      const VkDescriptorImageInfo image{VK_NULL_HANDLE, views_.back(), kGeneral};
      write(set, binding, &image, nullptr);
    }

    transition(commands, destination, kPresent, kGeneral);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set, 0, nullptr);
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, scene_pipeline_);
    vkCmdDispatch(commands, static_cast<uint32_t>(scene_bytes_ / (size_t{16} * 1024)), 1, 1);
    if (source) {
      transition(commands, source, kGeneral, kGeneral);
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, cas_pipeline_);
      vkCmdDispatch(commands, (size.width + 31) / 32, (size.height + 15) / 16, 1);
    }
    transition(commands, destination, kGeneral, kPresent);
  }

 private:
  Owned<VkPipeline> make_pipeline(std::span<const uint32_t> code) const {
    const auto module =
        create(device_, vkCreateShaderModule, vkDestroyShaderModule,
               {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(), code.data()},
               "vkCreateShaderModule");
    const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                     nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
                                           .layout = layout_};
    VkPipeline pipeline = VK_NULL_HANDLE;
    check(vkCreateComputePipelines(device_, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
          "vkCreateComputePipelines");
    return {pipeline, [this](VkPipeline made) { vkDestroyPipeline(device_, made, nullptr); }};
  }

  void write(VkDescriptorSet set, uint32_t binding, const VkDescriptorImageInfo* image,
             const VkDescriptorBufferInfo* buffer) const {
    const VkWriteDescriptorSet info{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        nullptr,
        set,
        binding,
        0,
        1,
        image ? VK_DESCRIPTOR_TYPE_STORAGE_IMAGE : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
        image,
        buffer};
    vkUpdateDescriptorSets(device_, 1, &info, 0, nullptr);
  }

  const Device& device_;
  size_t scene_bytes_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> scene_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;
  Owned<VkDescriptorPool> pool_;
  Owned<VkPipeline> scene_pipeline_, cas_pipeline_;
  std::vector<Owned<VkImageView>> views_;
};

std::string describe_driver(VkPhysicalDevice physical) {
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
  vkGetPhysicalDeviceProperties2(physical, &properties);
  return driver.driverInfo;
}

}  // namespace

double device_memory_in_use(VkPhysicalDevice physical) {
  if (!has_extension(physical, VK_EXT_MEMORY_BUDGET_EXTENSION_NAME)) return 0;
  VkPhysicalDeviceMemoryBudgetPropertiesEXT budget{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_BUDGET_PROPERTIES_EXT};
  VkPhysicalDeviceMemoryProperties2 memory{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MEMORY_PROPERTIES_2, &budget};
  vkGetPhysicalDeviceMemoryProperties2(physical, &memory);
  return static_cast<double>(budget.heapUsage[0]);
}

DeviceOptions device_options(ClientMode mode) {
  static constexpr VkPhysicalDeviceTimelineSemaphoreFeatures kTimelines{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TIMELINE_SEMAPHORE_FEATURES, nullptr, VK_TRUE};
  if (mode != ClientMode::bare_switch) return {.extensions = {"VK_KHR_swapchain"}};
  return {.extensions = {"VK_KHR_swapchain", "VK_KHR_external_semaphore_fd"}, .next = &kTimelines};
}

std::string run_client(const FrameFormat& format, ClientMode mode, const std::string& photograph) {
  const Instance instance({.version = VK_API_VERSION_1_2, .extensions = headless_extensions()});
  const Owned<VkSurfaceKHR> surface = headless_surface(instance);
  const Device device(instance, device_options(mode));
  const VkPhysicalDeviceProperties properties = properties_of(device.physical());
  const bool is_software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  Switch bare_switch;
#if CUPOST_HAS_CUDA
  if (mode == ClientMode::bare_switch) bare_switch = make_bare_switch(device);
#endif

  const VkExtent2D size{format.width, format.height};
  const Pixels pixels =
      photograph.empty() ? noise(format, kClientSeed) : tiled_photograph(photograph, format);
  const Buffer upload_buffer(device, pixels.size());
  std::memcpy(upload_buffer.bytes().data(), pixels.data(), pixels.size());
  SwapchainOptions options{
      .size = size,
      .format = format.pixels == PixelFormat::bgra8 ? VK_FORMAT_B8G8R8A8_SRGB : VK_FORMAT_R8G8B8A8_UNORM,
      .image_count = kImages};
  if (mode == ClientMode::shader) options.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
  std::deque<client::Image> sources;
  Swapchain swapchain(device, surface, options);
  Shaders shaders(device, size_t{is_software ? 1U : 512U} << 20);

  // Each image gets its pixels once, and then one recording that is submitted again and again.
  for (size_t i = 0; i < swapchain.frames().size(); ++i) swapchain.show(upload_buffer);
  for (Frame& frame : swapchain.frames()) {
    VkImage source = VK_NULL_HANDLE;
    if (mode == ClientMode::shader) {
      source = sources.emplace_back(device, image_info(size, options.format, options.usage));
      upload(frame.commands.begin(), upload_buffer, source, size, kGeneral);
      frame.commands.submit();
    }
    shaders.record(frame.commands.begin(), source, frame.image, size);
    frame.commands.submit();
  }

  Json frame_times = Json::array();
  std::vector<double> present_times;
  const auto show = [&](int count) {
    for (int i = 0; i < count; ++i) {
      Frame& frame = swapchain.acquire();
      if (!bare_switch) frame.submit();
      // The switch's two submits, wait and signal count as the layer's would.
      const Clock::time_point start = Clock::now();
      if (bare_switch) bare_switch(frame.commands, frame.acquired, frame.drawn);
      check(swapchain.present(frame), "vkQueuePresentKHR");
      present_times.push_back(Microseconds(Clock::now() - start).count());
    }
  };
  const int frames_per_run = is_software ? 6 : 120;
  show(std::max(frames_per_run, 2 * static_cast<int>(kImages)));
  // No wait between runs: acquiring paces the loop, so the clock sees the steady rate.
  for (int run = 0; run < kRuns; ++run) {
    const Clock::time_point start = Clock::now();
    show(frames_per_run);
    frame_times.children.emplace_back(Microseconds(Clock::now() - start).count() / frames_per_run);
  }
  device.wait_idle();
  return Json::object({{"device", properties.deviceName},
                       {"driver", describe_driver(device.physical())},
                       {"is_software", is_software},
                       {"frame_times", frame_times},
                       {"present_time", Spread::of(present_times).median},
                       {"memory", device_memory_in_use(device.physical())}})
      .compact();
}

}  // namespace cupost::bench
