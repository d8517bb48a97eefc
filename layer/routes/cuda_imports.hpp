// Vulkan's memory and semaphores as CUDA sees them. Each is exported and imported once. The Vulkan object
// must outlive its import. Constructors throw Error.
#pragma once

#include "cuda/driver/context.hpp"
#include "cuda/graph/frame_format.hpp"
#include "layer/vulkan/resources.hpp"

namespace cupost {

using ImportedMemory = gpu::Owned<CUexternalMemory, &gpu::Driver::cuDestroyExternalMemory>;
using ImportedTimeline = gpu::Owned<CUexternalSemaphore, &gpu::Driver::cuDestroyExternalSemaphore>;

/// By which CUDA knows the same GPU.
gpu::Uuid uuid_of(const VulkanDevice& device);

ImportedTimeline import_timeline(const std::shared_ptr<gpu::Context>& context, const Timeline& timeline);

// Members are destroyed from the last to the first, which is the order that CUDA asks for.

struct ImportedBuffer {
  ImportedBuffer(const std::shared_ptr<gpu::Context>& context, const Buffer& buffer);

  ImportedMemory memory;
  gpu::Memory mapping;
};

struct ImportedImage {
  ImportedImage(const std::shared_ptr<gpu::Context>& context, const BoundImage& image,
                const FrameFormat& format);

  ImportedMemory memory;
  gpu::Owned<CUmipmappedArray, &gpu::Driver::cuMipmappedArrayDestroy> levels;
  gpu::Owned<CUsurfObject, &gpu::Driver::cuSurfObjectDestroy> surface;
};

}  // namespace cupost
