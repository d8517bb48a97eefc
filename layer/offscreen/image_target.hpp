// One layer of a selected image as something to filter, and the commands that move its pixels.
#pragma once

#include "layer/offscreen/delivery.hpp"
#include "layer/target.hpp"

namespace cupost::offscreen {

class TrackedImage;

/// The chain that a config has for the rule at this place in `rules`, which the device started with.
const Chain& current_chain(const Config& config, const std::vector<OffscreenRule>& rules, size_t place);

FrameFormat frame_format(const ImageFacts& facts, const OffscreenRule& rule);

/// The first level of one layer, to or from rows that are FrameFormat::pitch() apart.
VkBufferImageCopy whole_layer(const FrameFormat& format, uint32_t layer, VkDeviceSize offset);

class ImageTarget final : public Target {
 public:
  /// With `exported`, the chain reads the image where it lies; otherwise it works on a mirror.
  ImageTarget(Device& device, const TrackedImage& image, uint32_t layer,
              std::shared_ptr<const BoundImage> exported);

  uint32_t layer() const { return layer_; }
  bool is_direct() const { return direct_; }

  /// The image is in `layout` before and after.
  void record_in_place(Round& round, const Job& job, VkImageLayout layout);
  /// Filters the snapshot, and puts the result where the application's copies put the frame.
  void record_read_back(Round& round, const Job& job, const Buffer& snapshot,
                        std::span<const Delivery> deliveries);

  /// Where `last_use` is.
  const Queue* last_queue = nullptr;

 private:
  const Chain& chain_of(const Config& config) const override;
  std::shared_ptr<Canvas> make_canvas() override;

  void deliver(Commands& commands, const ToBuffer& delivery);
  void deliver(Commands& commands, const ToImage& delivery);
  VkImage fill_blit_source(Commands& commands);

  const std::vector<OffscreenRule>& rules_;
  const size_t rule_;
  VkImage image_;
  const ImageFacts facts_;
  const uint32_t layer_;
  const bool direct_;
  std::shared_ptr<const BoundImage> exported_;
  ImagePair pair_;
  BoundImage blit_source_;
};

}  // namespace cupost::offscreen
