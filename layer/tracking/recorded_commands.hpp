// What a command buffer does to the images that are followed. It is noted while the application records, and
// analysed at each submit, since only then is the order of command buffers known.
#pragma once

#include "layer/tracking/copy_destination.hpp"
#include "layer/tracking/tracked_image.hpp"

namespace cupost::tracking {

struct Layers {
  uint32_t first = 0;
  uint32_t count = 0;

  uint32_t end() const { return first + count; }
};

/// Of a subresource range or its like. A view of a 3D image may name slices, which are cut off here.
template <class Subresources>
Layers layers_of(const Subresources& subresources, const ImageFacts& facts) {
  const uint32_t first = std::min(subresources.baseArrayLayer, facts.layers);
  return {first, std::min(subresources.layerCount, facts.layers - first)};
}

enum class Access { none, read, write };

/// A command or barrier on the first level of a followed image.
struct ImageUse {
  enum class Ownership { kept, released, acquired };

  ImagePointer image;
  Layers layers;
  Access access = Access::none;
  std::optional<VkImageLayout> layout;  ///< afterwards
  bool discards = false;                ///< what the image held before
  bool follows_shader_write = false;
  bool precedes_shader_write = false;
  bool is_delivered = false;  ///< the write is a read-back's, which the layer will repeat
  bool is_copied_out = false;
  Ownership ownership = Ownership::kept;
};

/// A barrier that would have given an image to another queue family before its filtering. The layer has left
/// it out, and owes it.
struct Release {
  ImagePointer image;
  VkImageMemoryBarrier barrier;
};

/// One region of one layer, copied to where the host can read it.
struct ReadBack {
  ImagePointer image;
  uint32_t layer = 0;
  /// Holds the frame as it was then. Null if the image is only listed.
  std::shared_ptr<const Buffer> snapshot;
  Delivery delivery;
  bool is_repeat = false;  ///< of the same frame as the layer's last read-back in this command buffer
};

/// A transfer command on some bytes of a buffer.
struct BufferUse {
  VkBuffer buffer;
  VkDeviceSize offset;
  VkDeviceSize size;
  Access access;
  bool may_be_longer = false;
};

/// A dispatch or a render pass, or several.
struct ShaderRun {};

using RecordedCommand = std::variant<ImageUse, Release, ReadBack, BufferUse, ShaderRun>;

/// Used by the thread that holds the command buffer.
struct Recording {
  VkCommandPool pool = VK_NULL_HANDLE;
  const Queue* queue = nullptr;  ///< any one of the pool's family
  bool is_secondary = false;
  std::vector<RecordedCommand> commands;
  /// Whether it ends inside a suspended render pass, so that nothing may come between it and the next. None
  /// if it neither suspends nor resumes.
  std::optional<bool> suspends;
  /// What layer/scene knows of these commands.
  struct Scene {
    virtual ~Scene() = default;
    virtual void forget_commands() = 0;
  };
  std::unique_ptr<Scene> scene;
};

}  // namespace cupost::tracking
