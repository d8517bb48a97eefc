#include "layer/tracking/tracked_image.hpp"

#include "common/log.hpp"
#include "layer/tracking/camera_rig.hpp"
#include "layer/vulkan/formats.hpp"

namespace cupost::tracking {

std::string TrackedImage::label() const {
  const std::string text = name();
  return formatted("image {}{} ({})", number, text.empty() ? "" : formatted(" {}", in_quotes(text)),
                   facts.shape());
}

std::string TrackedImage::name() const {
  const std::lock_guard lock(mutex_);
  return name_;
}

void TrackedImage::set_name(std::string name) {
  const std::lock_guard lock(mutex_);
  name_ = std::move(name);
}

void TrackedImage::set_roles(std::vector<Role> roles) {
  is_companion = std::ranges::any_of(roles, [](const Role& role) { return role.plane.has_value(); });
  when_ =
      roles.empty() ? std::nullopt : std::optional(roles[0].plane ? When::readback : roles[0].rig->rule.when);
  const std::lock_guard lock(mutex_);
  roles_ = std::move(roles);
}

std::vector<Role> TrackedImage::roles() const {
  const std::lock_guard lock(mutex_);
  return roles_;
}

std::optional<Role> TrackedImage::role_at(uint64_t turn) const {
  const std::lock_guard lock(mutex_);
  for (const Role& role : roles_) {
    const ImageMatch& match = match_of(role.rig->rule, role.plane);
    if (!match.readback || *match.readback == turn % match.readbacks) return role;
  }
  return std::nullopt;
}

void TrackedImage::note_unfiltered_read_back(const char* reason) {
  if (why_unfiltered_.exchange(reason) != reason && is_filtered_at(When::readback)) {
    log::warn("a read-back of {}: {}", facts.shape(), reason);
  }
}

FrameFormat TrackedImage::format() const {
  const PixelFormat pixels = pixel_format_of(facts.format).value();
  return {facts.width, facts.height, pixels, usual_color_space(pixels)};
}

std::shared_ptr<const Buffer> TrackedImage::snapshot(const VulkanDevice& vulkan) {
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<const Buffer>& buffer : snapshots_) {
    if (buffer.use_count() == 1) return buffer;
  }
  return snapshots_.emplace_back(std::make_shared<Buffer>(vulkan, format().byte_size(), MemoryKind::device));
}

std::shared_ptr<const TexelReader::Source> TrackedImage::source(TexelReader& reader, uint32_t layer) {
  const std::lock_guard lock(mutex_);
  std::shared_ptr<const TexelReader::Source>& source = sources_[layer];
  if (!source) {
    source = std::make_shared<TexelReader::Source>(reader.make_source(
        handle, facts.format, facts.samples != VK_SAMPLE_COUNT_1_BIT, {facts.width, facts.height}, layer));
  }
  return source;
}

void TrackedImage::drop_resources() {
  const std::lock_guard lock(mutex_);
  sources_.clear();
  snapshots_.clear();
}

}  // namespace cupost::tracking
