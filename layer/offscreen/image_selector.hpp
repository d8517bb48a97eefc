// Which rule selects which of the application's images, and what that changes about them. Thread safe.
#pragma once

#include "layer/offscreen/image_request.hpp"
#include "layer/offscreen/image_targets.hpp"
#include "layer/offscreen/report.hpp"
#include "layer/tracking/image_tracker.hpp"

namespace cupost::offscreen {

class ImageSelector {
 public:
  /// `imageless` says that the application may use imageless framebuffers.
  ImageSelector(FilterContext& context, const std::vector<OffscreenRule>& rules, bool imageless,
                ImageTracker& images, ImageTargets& targets, Report& report);

  /// What create_image() would pass on for `info`.
  std::unique_ptr<const ImageRequest> request_for(const VkImageCreateInfo& info) const;
  VkResult create_image(const VkImageCreateInfo& info, const VkAllocationCallbacks* allocator,
                        VkImage* image);
  /// An exported image lasts until CUDA has let go of it. Any other, the layer's or not, goes at once.
  void destroy_image(VkImage image, const VkAllocationCallbacks* allocator);

  /// Selects the image if a rule wants it, and then may put memory of the layer's into `binding`.
  void bind(VkBindImageMemoryInfo& binding);
  void set_name(VkImage image, const char* name);

 private:
  using Reach = ImageRequest::Reach;

  struct Entry {
    ImagePointer image;
    Reach reach = Reach::none;  ///< if `exported`, it was created without the application's allocator
    bool is_exported = false;
    bool is_bound = false;
    uint64_t counted_by = 0;  ///< a bit for each rule that has given it an index
    uint64_t wanted_by = 0;   ///< a bit for each rule whose index that was
  };

  void select(Entry& entry);
  void export_image(Entry& entry, VkBindImageMemoryInfo& binding);

  FilterContext& context_;
  const std::vector<OffscreenRule>& rules_;
  const Reach wanted_reach_;
  ImageTracker& images_;
  ImageTargets& targets_;
  Report& report_;

  std::mutex mutex_;  // taken before those of the three above
  std::unordered_map<VkImage, Entry> entries_;
  std::vector<uint32_t> next_indices_;  // for each rule
  uint64_t created_ = 0;
};

}  // namespace cupost::offscreen
