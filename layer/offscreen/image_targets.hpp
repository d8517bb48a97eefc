// The targets of the images that rules have selected. A camera usually has one, and gets another only where a
// queue cannot use that or wait for it. Thread safe.
#pragma once

#include <functional>
#include <unordered_map>

#include "layer/offscreen/image_target.hpp"

namespace cupost::offscreen {

class ImageTargets {
 public:
  ImageTargets(FilterContext& context, const std::vector<OffscreenRule>& rules)
      : context_(context), rules_(rules) {}

  /// Says that chains can read the image where it lies. One that is `exported` is destroyed from here.
  void allow_direct(const TrackedImage& image, std::shared_ptr<const BoundImage> exported);

  /// Makes the targets that the next frames of this layer are likely to need.
  void expect_frame(const TrackedImage& image, uint32_t layer, bool queue_computes);

  /// A target of this camera that such a queue can run and that `suits`, if given. It is made and prepared if
  /// there is none, which is slow. Null once the image is gone.
  std::shared_ptr<ImageTarget> find(const TrackedImage& image, const CameraView& view,
                                    const PerPlane<const TrackedImage*>& companions, bool queue_computes,
                                    const std::function<bool(const ImageTarget&)>& suits = nullptr);

  /// Lets go of all that was made for the image, each thing once the GPU is done with it.
  void remove(TrackedImage& image);
  /// As the device goes.
  void remove_all();

 private:
  struct Entry {
    size_t images = 0;  // under the outer lock
    std::mutex mutex;
    bool is_direct = false;
    std::shared_ptr<const BoundImage> exported;
    std::vector<std::shared_ptr<ImageTarget>> targets;
  };

  std::shared_ptr<Entry> entry_of(const TrackedImage& image);
  ImageTarget::Identity identify(const CameraView& view, uint32_t layers);
  void close(Entry& entry);

  FilterContext& context_;
  const std::vector<OffscreenRule>& rules_;
  std::mutex mutex_;                                                         // taken after an entry's
  std::unordered_map<const TrackedImage*, std::shared_ptr<Entry>> entries_;  // alternating images share one
  std::optional<Word> first_noise_key_;
};

}  // namespace cupost::offscreen
