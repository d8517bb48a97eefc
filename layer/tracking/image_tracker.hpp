// The application's images and their memory, and which images are followed through commands. Thread safe.
#pragma once

#include "layer/tracking/attachment_tracker.hpp"

namespace cupost::tracking {

class ImageTracker {
 public:
  /// An image in the same memory that the layer's commands may name.
  struct Neighbour {
    ImagePointer image;
    bool is_twin;  ///< the two share their pixels and their layout
  };

  ImageTracker(const VulkanDevice& vulkan, AttachmentTracker& attachments)
      : vulkan_(vulkan), attachments_(attachments) {}

  void add(ImagePointer image);
  /// Both give null for an image that was not added.
  ImagePointer find(VkImage image) const;
  ImagePointer remove(VkImage image);

  /// Creates the view with the usage that the application gave the image, and tracks it.
  VkResult create_view(const VkImageViewCreateInfo& info, const VkAllocationCallbacks* allocator,
                       VkImageView* view);

  void add_memory(VkDeviceMemory memory, const VkMemoryAllocateInfo& info);
  /// Returns the images that were bound to it.
  std::vector<ImagePointer> remove_memory(VkDeviceMemory memory);

  /// Notes where the image lies. True if nothing else can reach that memory so far: no other image, not the
  /// host, and no other API.
  bool bind(const VkBindImageMemoryInfo& binding);
  /// The image has got memory of the layer's instead.
  void unbind(VkImage image);

  /// From now on, commands on the image are recorded.
  void follow(VkImage image);
  /// Once another image has taken over the memory, filtering in place would spoil that one. So this follows
  /// each image that overlaps this one where the other of the two is filtered in place.
  void follow_overlaps(VkImage image);

  /// Without a lock. False means that commands on the image are of no interest.
  bool may_follow(VkImage image) const { return followed_.may_hold(image); }
  /// Null for an image that is not followed.
  ImagePointer followed(VkImage image) const;
  std::vector<Neighbour> neighbours(VkImage image) const;
  /// Whether a followed image can be written by shaders.
  bool follows_storage() const { return follows_storage_.load(std::memory_order_relaxed); }
  bool follows_multisampled() const { return follows_multisampled_.load(std::memory_order_relaxed); }

 private:
  struct Entry {
    ImagePointer image;
    bool followed = false;
    bool has_views = false;
    bool has_neighbours = false;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkDeviceSize size = 0;
  };
  struct Allocation {
    bool host_visible = false;
    bool stays_inside = false;  ///< it is neither exported nor imported
    bool is_private = false;    ///< only the device, through this Vulkan device, can reach it
    std::vector<Entry*> images;
  };

  void follow(Entry& entry);
  void unbind(Entry& entry);
  std::vector<Entry*> overlapping(const Entry& entry) const;

  const VulkanDevice& vulkan_;
  AttachmentTracker& attachments_;

  HandleBloomFilter followed_;
  std::atomic<bool> follows_storage_ = false;
  std::atomic<bool> follows_multisampled_ = false;

  mutable std::mutex mutex_;  // taken before the attachments'
  std::unordered_map<VkImage, Entry> images_;
  std::unordered_map<VkDeviceMemory, Allocation> allocations_;
};

}  // namespace cupost::tracking
