// Offscreen rules on one device: a layer within the layer, below the swapchain hooks. A device has one only
// if it has rules or its images are to be listed, so that otherwise no recording is hooked.
//
//   Catalog, Attachments   what the application's objects are, and which images the rules select
//   Recorder, Recordings   what each command buffer does to those
//   Scheduler, Replay      what follows from that when it is submitted
//   Work, ImageTarget      the rounds that do the filtering
//   Report                 what the user is told
#pragma once

#include "layer/offscreen/functions.hpp"
#include "layer/offscreen/recorder.hpp"
#include "layer/offscreen/scheduler.hpp"

namespace cupost {

class Offscreen {
 public:
  /// The matches and moments of `rules` hold for the device's life; their chains follow the config.
  Offscreen(Device& device, std::vector<OffscreenRule> rules, const VkDeviceCreateInfo& info);
  ~Offscreen();

  /// From any dispatchable handle of a device that has one.
  static Offscreen& of(const void* handle) {
    Offscreen* const found = find_quickly(handle);
    return found ? *found : look_up(handle);
  }
  /// Without a lock or a call, but null for all but the first few devices.
  static Offscreen* find_quickly(const void* handle) {
    const void* const key = *static_cast<const void* const*>(handle);
    for (const Slot& slot : slots_) {
      if (slot.key.load(std::memory_order_relaxed) == key) [[likely]] {
        return slot.owner;
      }
    }
    return nullptr;
  }

  /// Null for a function that needs none.
  static PFN_vkVoidFunction find_hook(std::string_view name);
  /// The loader asks the instance for the functions of its extensions, even those that take a device.
  static PFN_vkVoidFunction find_instance_hook(std::string_view name);

  /// Says so if a reloaded config has rules that cannot take effect.
  void check_rules(const Config& config);

  /// Makes the report, and lets go of all that is on the device, which is idle.
  void close();

  offscreen::Functions below;
  const std::vector<OffscreenRule> rules;
  offscreen::Report report;
  offscreen::Attachments attachments;
  offscreen::Catalog catalog;
  offscreen::Recordings recordings;
  offscreen::Recorder recorder;
  offscreen::Scheduler scheduler;

 private:
  struct Slot {
    std::atomic<const void*> key;
    Offscreen* owner;
  };

  static Offscreen& look_up(const void* handle);

  static inline std::array<Slot, 4> slots_{};
  Slot* slot_ = nullptr;
};

}  // namespace cupost
