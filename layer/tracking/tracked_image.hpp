// One of the application's images, or a stand-in that it takes for one, from its creation to its
// destruction. Recorded commands may keep this for longer.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "cuda/graph/graph.hpp"
#include "layer/config/config.hpp"
#include "layer/tracking/image_facts.hpp"
#include "layer/tracking/imageless_framebuffer.hpp"
#include "layer/vulkan/queue.hpp"
#include "layer/vulkan/texel_reader.hpp"

namespace cupost::tracking {

class CameraRig;

/// What one rule makes of an image.
struct Role {
  CameraRig* rig;
  std::optional<size_t> plane;  ///< unless it is a picture
  uint32_t number;              ///< of its camera

  bool operator==(const Role&) const = default;
};

/// The first level of one layer, as it will be when all that has been submitted has run.
struct LayerState {
  /// No command says which images a shader writes, so that is inferred from the barriers around it.
  enum class ShaderWrite { none, announced, counted };

  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  bool written = false;       ///< and not filtered in place since
  bool holds_result = false;  ///< of filtering in place
  bool holds_frame = false;   ///< written, and not discarded since
  bool released = false;      ///< to another queue family, which has yet to acquire it
  ShaderWrite shader_write = ShaderWrite::none;
  uint64_t shader_runs_seen = 0;
  uint64_t read_backs = 0;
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

  /// Several rules share an image as their depth or labels, or if they take different read-backs of it. The
  /// first role that fits decides.
  void set_roles(std::vector<Role> roles);
  std::vector<Role> roles() const;
  /// For its read-back of this number, or with 0 for filtering in place.
  std::optional<Role> role_at(uint64_t turn) const;

  bool has_role() const { return when_.load().has_value(); }
  /// Depth and labels stay as they are, so only their read-backs are filtered.
  bool is_filtered_at(When when) const { return when_.load() == when; }
  bool is_filtered_in_place() const { return has_role() && !is_filtered_at(When::readback); }
  /// Whether the layer's own commands may name it.
  bool is_touched() const { return is_filtered_in_place() || is_companion; }
  /// Of an image with a role.
  FrameFormat format() const;

  /// Notes why a read-back gives unfiltered pixels, and logs it if a rule wanted them filtered.
  void note_unfiltered_read_back(const char* reason);
  const char* why_unfiltered() const { return why_unfiltered_; }

  /// A buffer for one layer of an image with a rule, which no recording is using. Throws Error.
  std::shared_ptr<const Buffer> snapshot(const VulkanDevice& vulkan);
  /// Of an image that may be sampled. Throws Error.
  std::shared_ptr<const TexelReader::Source> source(TexelReader& reader, uint32_t layer);
  /// Those of the two above.
  void drop_resources();

  VkImage handle;
  const ImageFacts facts;
  const Widening widening;
  const uint64_t number;  ///< from 0, in the order of creation

  std::atomic<bool> is_companion = false;    ///< some camera's depth or labels
  std::atomic<bool> awaits_resolve = false;  ///< a rule wants it, and takes what it is resolved into
  std::atomic<bool> used = false;            ///< by a command, so that its rule stays
  /// It or its memory is being destroyed, so a submit that is under way must leave it alone.
  std::atomic<bool> is_gone = false;
  std::atomic<bool> host_visible = false;
  std::atomic<bool> has_unseen_readers = false;  ///< perhaps: the host, another API, or an alias
  std::atomic<uint64_t> times_written = 0;
  std::atomic<uint64_t> times_read_back = 0;
  std::atomic<uint64_t> times_shown = 0;  ///< the last to be drawn before a present
  std::atomic<uint64_t> written_at = 0;   ///< as SubmitHistory::writes counts

  /// How far submits have got with it. Under the lock that the SubmitAnalyzer is used under.
  struct Progress {
    std::vector<LayerState> layers;
    const Queue* queue = nullptr;  ///< the last to use it
    bool is_unread = false;        ///< of depth or labels: written since a picture last took it along
    uint64_t batch = 0;            ///< the last to write it
    bool overdue = false;          ///< a present has passed on a queue that could not filter it
    bool unordered = false;  ///< two queues use it in an order that cannot be told, so its layout is unknown
    TimelinePoint used_at;   ///< by the application, where another queue may have to wait for that
    TimelinePoint filtered_at;  ///< by work of the layer's that the application cannot wait for
  } progress;

 private:
  std::atomic<const char*> why_unfiltered_ = nullptr;
  std::atomic<std::optional<When>> when_;
  mutable std::mutex mutex_;
  std::string name_;
  std::vector<Role> roles_;
  std::map<uint32_t, std::shared_ptr<const TexelReader::Source>> sources_;
  std::vector<std::shared_ptr<const Buffer>> snapshots_;
};

using ImagePointer = std::shared_ptr<TrackedImage>;

}  // namespace cupost::tracking
