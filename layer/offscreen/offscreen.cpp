#include "layer/offscreen/offscreen.hpp"

#include "layer/offscreen/hooks.hpp"
#include "layer/swapchain/imageless.hpp"

namespace cupost {

Offscreen::Offscreen(Device& device, std::vector<OffscreenRule> given_rules, const VkDeviceCreateInfo& info)
    : rules(std::move(given_rules)),
      report(device.vulkan.properties.deviceName, rules, lists_images()),
      catalog(device, rules, ImagelessFramebuffers::are_enabled(info), attachments, report),
      recordings(device.queues),
      recorder(device.vulkan, catalog, attachments, recordings,
               report.lists() || std::ranges::count(rules, When::readback, &OffscreenRule::when) != 0),
      scheduler(device, recordings, report) {
  // An extension's name is there only if the extension is enabled, which a core name need not prove.
  below.load([&](const std::string& name) {
    const PFN_vkVoidFunction extension = device.next(device.vulkan.handle, (name + "KHR").c_str());
    return extension ? extension : device.next(device.vulkan.handle, name.c_str());
  });
  const void* const key = *reinterpret_cast<const void* const*>(device.vulkan.handle);
  for (Slot& slot : slots_) {
    if (const void* vacant = nullptr; slot.key.compare_exchange_strong(vacant, key)) {
      slot.owner = this;
      slot_ = &slot;
      break;
    }
  }
}

Offscreen::~Offscreen() = default;

Offscreen& Offscreen::look_up(const void* handle) { return *Devices::at(handle).offscreen; }

PFN_vkVoidFunction Offscreen::find_hook(std::string_view name) {
  if (name.ends_with("KHR")) name.remove_suffix(3);
  const PFN_vkVoidFunction hook = offscreen::find_command_hook(name);
  return hook ? hook : offscreen::find_object_hook(name);
}

void Offscreen::check_rules(const Config& config) {
  for (size_t rule = 0; rule < rules.size(); ++rule)
    report.note_chain(rule, offscreen::current_chain(config, rules, rule));
  for (const OffscreenRule& rule : config.offscreen) {
    const auto is_same = [&](const OffscreenRule& known) {
      return known.match == rule.match && known.when == rule.when && known.color_space == rule.color_space;
    };
    if (std::ranges::any_of(rules, is_same)) continue;
    log::warn("the offscreen rule for {} is new or changed in more than its filters, which needs a restart",
              offscreen::to_json(rule.match).spaced());
  }
}

void Offscreen::close() {
  // The next device may get the same key, even if this object is never destroyed.
  if (slot_) std::exchange(slot_, nullptr)->key = nullptr;
  watching([this] {
    report.finish();
    recordings.clear();
    catalog.close();
  });
}

}  // namespace cupost
