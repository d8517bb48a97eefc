// One of the application's images, or a stand-in that it takes for one, from its creation to its
// destruction. Recorded commands may keep this for longer.
#pragma once

#include <mutex>
#include <optional>

#include "layer/config/config.hpp"
#include "layer/tracking/image_facts.hpp"
#include "layer/tracking/imageless_framebuffer.hpp"
#include "layer/vulkan/queue.hpp"

namespace cupost::tracking {

/// The first level of one layer, as it will be when all that has been submitted has run.
struct LayerState {
  /// No command says which images a shader writes, so that is inferred from the barriers around it.
  enum class ShaderWrite { none, announced, counted };

  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  bool written = false;       ///< and not filtered in place since
  bool holds_result = false;  ///< of filtering in place
  bool released = false;      ///< to another queue family, which has yet to acquire it
  ShaderWrite shader_write = ShaderWrite::none;
  uint64_t shader_runs_seen = 0;
};

/// What the layer has changed about an image, and hides from the application.
struct Widening {
  VkImageUsageFlags usage = 0;  ///< with the additions
  /// Where an imageless framebuffer of the application's would describe the image wrongly.
  std::optional<ImagelessFramebuffer::Description> description;
};

/// Thread safe, but for `progress`.
class TrackedImage {
 public:
  TrackedImage(VkImage handle, const ImageFacts& facts, Widening widening, uint64_t number = 0)
      : handle(handle), facts(facts), widening(std::move(widening)), number(number) {}

  /// Such as `image 3 "camera" (1920x1080 R8G8B8A8_UNORM)`.
  std::string label() const;
  std::string name() const;
  void set_name(std::string name);

  bool is_filtered_at(When when) const {
    const OffscreenRule* const known = rule;
    return known && known->when == when;
  }
  bool is_filtered_in_place() const { return rule != nullptr && !is_filtered_at(When::readback); }
  /// Of an image with a rule.
  FrameFormat format() const;

  /// Notes why a read-back gives unfiltered pixels, and logs it if a rule wanted them filtered.
  void note_unfiltered_read_back(const char* reason);
  const char* why_unfiltered() const { return why_unfiltered_; }

  /// A buffer for one layer of an image with a rule, which no recording is using. Throws Error.
  std::shared_ptr<const Buffer> snapshot(const VulkanDevice& vulkan);
  void drop_snapshots();

  VkImage handle;
  const ImageFacts facts;
  const Widening widening;
  const uint64_t number;  ///< from 0, in the order of creation

  std::atomic<const OffscreenRule*> rule = nullptr;  ///< says when its frames are wanted
  std::atomic<bool> used = false;                    ///< by a command, so that its rule stays
  /// It or its memory is being destroyed, so a submit that is under way must leave it alone.
  std::atomic<bool> is_gone = false;
  std::atomic<bool> host_visible = false;
  std::atomic<bool> has_unseen_readers = false;  ///< perhaps: the host, another API, or an alias
  std::atomic<uint64_t> times_written = 0;
  std::atomic<uint64_t> times_read_back = 0;

  /// How far submits have got with it. Under the lock that the SubmitAnalyzer is used under.
  struct Progress {
    std::vector<LayerState> layers;
    const Queue* queue = nullptr;  ///< the last to use it
    uint64_t batch = 0;            ///< the last to write it
    bool overdue = false;          ///< a present has passed on a queue that could not filter it
    bool unordered = false;  ///< two queues use it in an order that cannot be told, so its layout is unknown
    TimelinePoint used_at;   ///< by the application, where another queue may have to wait for that
    TimelinePoint filtered_at;  ///< by work of the layer's that the application cannot wait for
  } progress;

 private:
  std::atomic<const char*> why_unfiltered_ = nullptr;
  mutable std::mutex mutex_;
  std::string name_;
  std::vector<std::shared_ptr<const Buffer>> snapshots_;
};

using ImagePointer = std::shared_ptr<TrackedImage>;

}  // namespace cupost::tracking
