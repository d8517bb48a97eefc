// The application's images and their memory: which rule selects which, and what that changes about them.
// Thread safe.
#pragma once

#include "layer/offscreen/attachments.hpp"
#include "layer/offscreen/image_request.hpp"
#include "layer/offscreen/report.hpp"

namespace cupost::offscreen {

class Catalog {
 public:
  /// An image in the same memory that is filtered in place.
  struct Neighbour {
    ImagePointer image;
    bool is_twin;  ///< the two share their pixels and their layout
  };

  /// `imageless` says that the application may use imageless framebuffers.
  Catalog(Device& device, const std::vector<OffscreenRule>& rules, bool imageless, Attachments& attachments,
          Report& report);

  VkResult create_image(const VkImageCreateInfo& info, const VkAllocationCallbacks* allocator,
                        VkImage* image);
  void destroy_image(VkImage image, const VkAllocationCallbacks* allocator);
  /// What create_image() would pass on for `info`.
  std::unique_ptr<const ImageRequest> request_for(const VkImageCreateInfo& info) const;
  VkResult create_view(const VkImageViewCreateInfo& info, const VkAllocationCallbacks* allocator,
                       VkImageView* view);

  /// Selects the image if a rule wants it, and then may put memory of the layer's into `binding`.
  void bind(VkBindImageMemoryInfo& binding);
  void set_name(VkImage image, const char* name);

  void add_memory(VkDeviceMemory memory, const VkMemoryAllocateInfo& info);
  /// Returns the images that were bound to it.
  std::vector<ImagePointer> remove_memory(VkDeviceMemory memory);

  /// Without a lock. False means that commands on the image are of no interest.
  bool may_follow(VkImage image) const { return sieve_.may_hold(image); }
  /// Null for an image that is not followed.
  ImagePointer followed(VkImage image) const;
  std::vector<Neighbour> neighbours(VkImage image) const;
  bool lists() const { return report_.lists(); }
  /// Whether a followed image can be written by shaders.
  bool follows_storage() const { return follows_storage_.load(std::memory_order_relaxed); }

  /// As the device goes.
  void close();

 private:
  struct Entry {
    ImagePointer image;
    VkImageUsageFlags usage = 0;  ///< with the layer's additions
    bool exportable = false;      ///< by the layer, which created it without the application's allocator
    bool exported = false;
    bool bound = false;
    bool followed = false;
    bool has_views = false;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    VkDeviceSize offset = 0;
    VkDeviceSize size = 0;
    uint64_t counted_by = 0;  ///< a bit for each rule that has given it an index
    uint64_t wanted_by = 0;   ///< a bit for each rule whose index that was
    bool has_neighbours = false;
  };
  struct Allocation {
    bool host_visible = false;
    bool stays_inside = false;  ///< it is neither exported nor imported
    bool is_private = false;    ///< only the device, through this Vulkan device, can reach it
    std::vector<Entry*> images;
  };

  void select(Entry& entry);
  std::string obstacle(const Entry& entry, When when) const;
  void follow(Entry& entry);
  std::vector<Entry*> overlapping(const Entry& entry) const;
  void follow_overlaps(Entry& entry);
  void export_image(Entry& entry, VkBindImageMemoryInfo& binding);

  Device& device_;
  const std::vector<OffscreenRule>& rules_;
  const bool imageless_;
  Attachments& attachments_;
  Report& report_;

  Sieve sieve_;
  std::atomic<bool> follows_storage_ = false;

  mutable std::mutex mutex_;
  std::unordered_map<VkImage, Entry> images_;
  std::unordered_map<VkDeviceMemory, Allocation> allocations_;
  std::vector<uint32_t> next_indices_;  // for each rule
  uint64_t created_ = 0;
};

}  // namespace cupost::offscreen
