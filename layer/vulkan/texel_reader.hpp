// Reads the application's depth and labels with a shader, which takes every format and every size, and
// changes nothing about an image but that it may be sampled. Thread safe.
#pragma once

#include <mutex>

#include "cuda/graph/plane.hpp"
#include "layer/vulkan/commands.hpp"
#include "layer/vulkan/compute.hpp"

namespace cupost {

class TexelReader {
 public:
  /// One layer of an image, ready to be read.
  struct Source {
    Extent size;
    OwnedView view;
    DescriptorSet described;
    const Pipeline* pipeline;
  };

  /// What is made of the texels.
  struct Conversion {
    PixelFormat pixels;  ///< with channels of 32 bits
    int first_channel = 0;
    DepthEncoding encoding;      ///< of integers, only the scale counts
    Word fill = 0;               ///< stands for the far plane of a z-buffer that is turned into distances
    std::optional<Extent> part;  ///< of the image, from its corner, if not all of it
    bool flips = false;
  };

  explicit TexelReader(const VulkanDevice& device) : device_(device) {}

  // These two throw Error.
  Source make_source(VkImage image, VkFormat format, bool is_multisampled, Extent size, uint32_t layer);
  DescriptorSet describe(const Buffer& buffer);

  /// From the general layout into rows at `offset` of the buffer, FrameFormat::pitch() apart.
  void record(Commands& commands, const Source& source, const Conversion& conversion, Extent size,
              const DescriptorSet& buffer, size_t offset) const;

 private:
  const ShaderLayout& layout();

  const VulkanDevice& device_;
  std::mutex mutex_;
  std::optional<ShaderLayout> layout_;
  std::array<Pipeline, 6> pipelines_;
};

}  // namespace cupost
