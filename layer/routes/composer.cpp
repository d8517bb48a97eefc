#include "layer/routes/composer.hpp"

#include <span>

#include "layer/routes/compose_1_0.h"
#include "layer/routes/compose_1_1.h"
#include "layer/routes/compose_2_0.h"
#include "layer/routes/compose_2_1.h"
#include "layer/routes/compose_4_0.h"
#include "layer/routes/compose_4_1.h"
#include "layer/vulkan/formats.hpp"

namespace cupost {
namespace {

constexpr std::array<std::span<const uint32_t>, 6> kShaders{compose_1_0, compose_1_1, compose_2_0,
                                                            compose_2_1, compose_4_0, compose_4_1};

size_t shader_for(PixelFormat pixels, bool result) {
  return bytes_per_pixel(pixels) / 8 * 2 + (result ? 1 : 0);
}

// As in stretch.glsl.
enum Encoding : uint32_t { kUnstretched, kUnorm8, kUnorm10, kUnorm16, kHalf, kFloat };

Encoding encoding_for(const ImagePair& pair, PixelFormat pixels) {
  if (!pair.is_stretched) return kUnstretched;
  if (bytes_per_pixel(pixels) == 4) return is_8_bit(pixels) ? kUnorm8 : kUnorm10;
  if (bytes_per_pixel(pixels) == 8) return pixels == PixelFormat::rgba16 ? kUnorm16 : kHalf;
  return kFloat;
}

// As in compose.comp.
constexpr uint32_t kGroupWidth = 32;
constexpr uint32_t kGroupHeight = 16;
struct PushConstants {
  uint32_t width, height, pitch, split;
};

}  // namespace

OwnedView Composer::make_view(VkImage image, PixelFormat pixels) const {
  const VkImageViewUsageCreateInfo usage{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
                                         VK_IMAGE_USAGE_STORAGE_BIT};
  return {device_,
          device_.CreateImageView,
          {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
           &usage,
           0,
           image,
           VK_IMAGE_VIEW_TYPE_2D,
           raw_format(pixels),
           {},
           kFirstLevel},
          "creating an image view"};
}

std::shared_ptr<Staging> Composer::make_staging(const FrameFormat& format) const {
  auto staging = std::make_shared<Staging>();
  staging->image = make_image(device_,
                              {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = raw_format(format.pixels),
                               .extent = {format.width, format.height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT},
                              MemoryKind::device);
  VkImage image = staging->image.image.get();
  staging->picture = {.image = image, .view = make_view(image, format.pixels)};
  return staging;
}

void Composer::make_layouts() {
  if (layout_) return;
  const auto set_layout = [this](VkDescriptorType type, uint32_t count) {
    const VkDescriptorSetLayoutBinding bindings[] = {{0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT},
                                                     {1, type, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
    return SetLayout(device_, device_.CreateDescriptorSetLayout,
                     {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, count, bindings},
                     "creating a descriptor set layout");
  };
  images_layout_ = set_layout(VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 2);
  result_layout_ = set_layout(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1);
  const VkDescriptorSetLayout sets[] = {images_layout_.get(), result_layout_.get()};
  const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(PushConstants)};
  layout_ = {device_,
             device_.CreatePipelineLayout,
             {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, count_of(sets), sets, 1, &range},
             "creating a pipeline layout"};
}

Composer::Pipeline Composer::make_pipeline(size_t shader, uint32_t encoding) const {
  const Owned<VkShaderModule, &DeviceFunctions::DestroyShaderModule> module(
      device_, device_.CreateShaderModule,
      {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, kShaders[shader].size_bytes(),
       kShaders[shader].data()},
      "creating a shader");
  const VkSpecializationMapEntry constant{0, 0, sizeof encoding};
  const VkSpecializationInfo constants{1, &constant, sizeof encoding, &encoding};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_COMPUTE_BIT,
                module.get(), "main", &constants},
      .layout = layout_.get()};
  VkPipeline pipeline = VK_NULL_HANDLE;
  check(device_.CreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline),
        "creating a pipeline");
  return {device_, pipeline};
}

DescriptorSet Composer::make_set(const SetLayout& layout, VkDescriptorType type, uint32_t count) const {
  const VkDescriptorPoolSize size{type, count};
  DescriptorSet made{{device_,
                      device_.CreateDescriptorPool,
                      {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size},
                      "creating a descriptor pool"}};
  VkDescriptorSetLayout handle = layout.get();
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                         made.pool.get(), 1, &handle};
  check(device_.AllocateDescriptorSets(device_.handle, &info, &made.set), "allocating a descriptor set");
  return made;
}

void Composer::prepare(ImagePair& pair, PixelFormat pixels) {
  const std::lock_guard lock(mutex_);
  make_layouts();
  const Encoding encoding = encoding_for(pair, pixels);
  for (const size_t shader : {shader_for(pixels, false), shader_for(pixels, true)}) {
    if (!pipelines_[shader][encoding]) pipelines_[shader][encoding] = make_pipeline(shader, encoding);
  }
  pair.images = make_set(images_layout_, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, 2);
  const ImageAccess& written = pair.staging ? pair.staging->picture : pair.destination;
  uint32_t binding = 0;
  for (VkImageView view : {pair.source.view.get(), written.view.get()}) {
    const VkDescriptorImageInfo image{VK_NULL_HANDLE, view, VK_IMAGE_LAYOUT_GENERAL};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, pair.images.set, binding++, 0, 1,
        VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,       &image};
    device_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  }
}

DescriptorSet Composer::describe(const Buffer& result) {
  if (result.size() > device_.properties.limits.maxStorageBufferRange) {
    fail("the image is larger than this device's storage buffers");
  }
  const std::lock_guard lock(mutex_);
  make_layouts();
  DescriptorSet made = make_set(result_layout_, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1);
  const VkDescriptorBufferInfo buffer{result.get(), 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, made.set, 0, 0, 1,
                                   VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,      nullptr, &buffer};
  device_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  return made;
}

void Composer::dispatch(Commands& commands, const ImagePair& pair, const FrameFormat& format,
                        VkDescriptorSet result, uint32_t split) const {
  VkCommandBuffer handle = commands.next_shader();
  const VkDescriptorSet sets[] = {pair.images.set, result};
  const PushConstants shape{format.width, format.height,
                            static_cast<uint32_t>(format.pitch() / bytes_per_pixel(format.pixels)), split};
  const size_t shader = shader_for(format.pixels, result != VK_NULL_HANDLE);
  device_.CmdBindPipeline(handle, VK_PIPELINE_BIND_POINT_COMPUTE,
                          pipelines_[shader][encoding_for(pair, format.pixels)].get());
  device_.CmdBindDescriptorSets(handle, VK_PIPELINE_BIND_POINT_COMPUTE, layout_.get(), 0, result ? 2 : 1,
                                sets, 0, nullptr);
  device_.CmdPushConstants(handle, layout_.get(), VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof shape, &shape);
  device_.CmdDispatch(handle, (format.width - 1) / kGroupWidth + 1, (format.height - 1) / kGroupHeight + 1,
                      1);
}

void Composer::record_copy(Commands& commands, const ImagePair& pair, const FrameFormat& format) const {
  if (pair.is_stretched || (pair.images.set && !pair.staging)) {
    compose(commands, pair, format, VK_NULL_HANDLE, 0);
  } else {
    commands.copy(pair.source.image, pair.destination.image, format);
  }
}

void Composer::record_result(Commands& commands, const ImagePair& pair, const FrameFormat& format,
                             const DescriptorSet& result, uint32_t split) const {
  compose(commands, pair, format, result.set, split);
}

void Composer::compose(Commands& commands, const ImagePair& pair, const FrameFormat& format,
                       VkDescriptorSet result, uint32_t split) const {
  if (pair.staging) {
    commands.transition(pair.staging->picture.image, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  }
  dispatch(commands, pair, format, result, split);
  if (!pair.staging) return;
  commands.barrier();
  commands.copy(pair.staging->picture.image, pair.destination.image, format);
}

}  // namespace cupost
