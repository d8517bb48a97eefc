// One of the application's images, from its creation to its destruction. Recordings may keep it for longer.
#pragma once

#include <functional>

#include "layer/offscreen/image_target.hpp"

namespace cupost::offscreen {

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

class TrackedImage {
 public:
  static constexpr size_t kNoRule = SIZE_MAX;

  TrackedImage(Device& device, const std::vector<OffscreenRule>& rules, VkImage handle,
               const ImageFacts& facts, uint64_t number);

  // Thread safe.

  /// Such as `image 3 "camera" (1920x1080 R8G8B8A8_UNORM)`.
  std::string label() const;
  std::string name() const;
  void set_name(std::string name);

  bool is_filtered_at(When when) const { return rule != kNoRule && rules[rule].when == when; }
  bool is_filtered_in_place() const { return rule != kNoRule && rules[rule].when != When::readback; }
  /// Of an image with a rule.
  FrameFormat format() const { return frame_format(facts, rules[rule]); }

  /// Notes why a read-back gives unfiltered pixels, and logs it if a rule wanted them filtered.
  void doubt(const char* reason);
  const char* last_doubt() const { return doubt_; }

  /// A target of this layer that `suits`, made and prepared if there is none. It reads the image where it
  /// lies if `direct` allows that. Null once the image is closed.
  std::shared_ptr<ImageTarget> target(uint32_t layer, bool direct,
                                      const std::function<bool(const ImageTarget&)>& suits);
  /// Does what is slow ahead of the first frame.
  void prepare(uint32_t layer, bool direct);

  /// A buffer for one layer, which no recording is using. Throws Error.
  std::shared_ptr<const Buffer> snapshot();

  /// From now on the layer destroys the image, once CUDA has let go of it.
  void adopt(std::shared_ptr<const BoundImage> exported);

  /// Lets go of all that was made for the image, each thing once the GPU is done with it.
  void close();

  const std::vector<OffscreenRule>& rules;
  VkImage handle;
  const ImageFacts facts;
  const uint64_t number;  ///< from 0, in the order of creation

  std::atomic<size_t> rule = kNoRule;  ///< the one that filters it
  std::atomic<bool> used = false;      ///< by a command, so that its rule stays
  std::atomic<bool> host_visible = false;
  std::atomic<bool> has_unseen_readers = false;  ///< perhaps: the host, another API, or an alias
  std::atomic<uint64_t> times_written = 0;
  std::atomic<uint64_t> times_read_back = 0;

  /// Under the scheduler's lock.
  struct Progress {
    std::vector<LayerState> layers;
    const Queue* queue = nullptr;  ///< the last to use it
    uint64_t batch = 0;            ///< the last to write it
    bool is_gone = false;    ///< so a submit that is under way, and does not name it, must leave it alone
    bool overdue = false;    ///< a present has passed on a queue that could not filter it
    bool unordered = false;  ///< two queues use it in an order that cannot be told, so its layout is unknown
    Milestone used_at;       ///< by the application, where another queue may have to wait for that
    Milestone filtered_at;   ///< by work of the layer's that the application cannot wait for
  } progress;

 private:
  Device& device_;
  std::atomic<const char*> doubt_ = nullptr;

  mutable std::mutex name_mutex_;
  std::string name_;

  std::mutex mutex_;
  bool closed_ = false;
  std::shared_ptr<const BoundImage> exported_;
  std::vector<std::shared_ptr<ImageTarget>> targets_;
  std::vector<std::shared_ptr<const Buffer>> snapshots_;
};

using ImagePointer = std::shared_ptr<TrackedImage>;

}  // namespace cupost::offscreen
