// Which rule selects which of the application's images, and what that changes about them. Thread safe.
#pragma once

#include <deque>

#include "layer/offscreen/image_request.hpp"
#include "layer/offscreen/image_targets.hpp"
#include "layer/offscreen/report.hpp"
#include "layer/offscreen/slots.hpp"
#include "layer/tracking/image_tracker.hpp"

namespace cupost::offscreen {

class ImageSelector {
 public:
  /// `imageless` says that the application may use imageless framebuffers.
  ImageSelector(FilterContext& context, const std::vector<OffscreenRule>& rules, bool imageless,
                ImageTracker& images, ImageTargets& targets, Report& report);

  /// What create_image() would pass on for `info`.
  std::unique_ptr<const ImageRequest> request_for(const VkImageCreateInfo& info,
                                                  VkImageUsageFlags usage) const;
  VkResult create_image(const VkImageCreateInfo& info, VkImageUsageFlags least_usage,
                        const VkAllocationCallbacks* allocator, VkImage* image);
  /// An exported image lasts until CUDA has let go of it. Any other, the layer's or not, goes at once.
  void destroy_image(VkImage image, const VkAllocationCallbacks* allocator);

  /// Selects the image if a rule wants it, and then may put memory of the layer's into `binding`.
  void bind(VkBindImageMemoryInfo& binding);
  void set_name(VkImage image, const char* name);
  /// What rules want of a multisampled image, they get of the one that it is resolved into.
  void resolve(const TrackedImage& source, VkImage destination);

  /// Called now and then: says so if a rule has been without its image for a while.
  void explain_idleness();

 private:
  using Reach = ImageRequest::Reach;

  /// A rule's match, or that of its depth or labels.
  struct Selection {
    CameraRig* rig;
    std::optional<size_t> plane;
    Slots slots;
    std::optional<std::chrono::steady_clock::time_point> bereft_since;

    const ImageMatch& match() const { return match_of(rig->rule, plane); }
  };

  /// An image's place in a selection.
  struct Claim {
    std::optional<uint32_t> slot;
    std::optional<uint32_t> camera;
    bool is_inherited = false;  ///< from the image that is resolved into it
  };

  struct Entry {
    ImagePointer image;
    Reach reach = Reach::none;  ///< if `exported`, it was created without the application's allocator
    bool is_exported = false;
    bool is_bound = false;
    std::map<Selection*, Claim> claims;
  };

  void select(Entry& entry);
  /// Its camera there, if the selection wants it and can have it. `roles` are those that it has so far.
  std::optional<uint32_t> consider(Entry& entry, Selection& selection, const std::vector<Role>& roles);
  void give_roles(const ImagePointer& image, std::vector<Role> roles);
  std::string name_of(const Selection& selection) const;
  void export_image(Entry& entry, VkBindImageMemoryInfo& binding);

  FilterContext& context_;
  const std::vector<OffscreenRule>& rules_;
  const Reach wanted_reach_;
  ImageTracker& images_;
  ImageTargets& targets_;
  Report& report_;

  std::mutex mutex_;  // taken before those of the three above
  std::unordered_map<VkImage, Entry> entries_;
  std::deque<CameraRig> rigs_;
  std::deque<Selection> selections_;  // the one whose claim comes first, first
  uint64_t created_ = 0;
};

}  // namespace cupost::offscreen
