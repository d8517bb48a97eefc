#include "layer/swapchain/render_scale.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "common/fork.hpp"
#include "common/log.hpp"

namespace cupost {
namespace {

Extent extent_of(VkExtent2D size) { return {size.width, size.height}; }

void tell_stand_down(std::string_view reason) {
  log::error("render_scale stands down, and the application draws at its window's size: {}", reason);
}

}  // namespace

VkExtent2D scaled(VkExtent2D size, double scale) {
  const auto side = [scale](uint32_t real) {
    if (real == 0 || real == UINT32_MAX) return real;
    return std::max(1U, static_cast<uint32_t>(std::lround(real * scale)));
  };
  return {side(size.width), side(size.height)};
}

// vkd3d's own programs end if their window is larger than the surface's largest size. Others clamp their
// window's size to that, and would not be scaled if it stayed.
RenderScale::RenderScale(double scale, std::string_view engine)
    : keeps_largest_size_(engine == "vkd3d"), is_dxvk_(engine == "DXVK"), wanted_(scale) {}

Extent RenderScale::wanted_size(Extent window) const {
  return extent_of(scaled({window.width, window.height}, scale()));
}

void RenderScale::set(double scale) {
  if (wanted_.exchange(scale) != scale) {
    stood_down_ = false;
    log::info("render_scale is {} once the application has made a new swapchain", scale);
  } else if (stood_down_) {
    tell_stand_down([this] {
      const ForkLock lock;
      return reason_;
    }());
  }
}

void RenderScale::stand_down(std::string_view reason) noexcept {
  if (stood_down_.exchange(true)) return;
  tell_stand_down(reason);
  try {
    const ForkLock lock;
    reason_ = reason;
  } catch (const std::exception& error) {
    log::debug("{}", error.what());
  }
}

int RenderScale::note_offer(VkSurfaceKHR surface, Extent offered, Extent real) {
  const ForkLock lock;
  Surface& known = surfaces_[surface];
  if (known.offered != offered) known.refusals = 0;
  known.scale = wanted_;
  known.real = real;
  known.offered = offered;
  // A minimised window has no area, and is asked about until it has one.
  const bool is_open = offered != real && offered != known.made && real.width != 0 && real.height != 0;
  return known.refusals = is_open ? known.refusals + 1 : 0;
}

double RenderScale::offer(VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR& capabilities) {
  constexpr int kMostRefusals = 200;
  if (!has_own_size(capabilities)) return 1;
  const double share = scale();
  const Extent real = extent_of(capabilities.currentExtent);
  const Extent offered = extent_of(scaled(capabilities.currentExtent, share));
  const int refusals = note_offer(surface, offered, real);
  if (refusals == 1 && presents_ == 0) {
    log::info("render_scale offers {}x{} for a window of {}x{}; the mouse stays in the window's pixels",
              offered.width, offered.height, real.width, real.height);
  } else if (refusals > kMostRefusals) {
    stand_down("it keeps asking for its surface's size, and makes no swapchain of that size");
  }
  capabilities.currentExtent = {offered.width, offered.height};
  capabilities.minImageExtent = scaled(capabilities.minImageExtent, share);
  if (!keeps_largest_size_) capabilities.maxImageExtent = scaled(capabilities.maxImageExtent, share);
  return share;
}

void RenderScale::forget(VkSurfaceKHR surface) {
  const ForkLock lock;
  surfaces_.erase(surface);
}

RenderScale::Choice RenderScale::choose(const VkSwapchainCreateInfoKHR& info,
                                        const VkSurfaceCapabilitiesKHR& real) {
  const Extent asked = extent_of(info.imageExtent);
  const Choice as_asked{asked, false, wanted_};
  if (!has_own_size(real)) {
    if (as_asked.scale == 1) return as_asked;
    stand_down("the surface has no size of its own, as on Wayland; run the application under Xwayland");
    return as_asked;
  }

  double share = as_asked.scale;
  Extent screen = extent_of(real.currentExtent);
  Extent offered = extent_of(scaled(real.currentExtent, scale()));
  if (asked != offered) {
    // The window or the scale may have changed since the application asked. The driver or the layer will then
    // find the swapchain out of date.
    const ForkLock lock;
    if (const Surface& known = surfaces_[info.surface]; known.offered == asked) {
      screen = known.real;
      offered = asked;
      share = known.scale;
    }
  }
  if (asked != offered) {
    if (as_asked.scale == 1) return as_asked;
    if (is_dxvk_) {
      // Newer versions of Wine replace the surface's size by the window's, so DXVK never saw the offer.
      const ForkLock lock;
      surfaces_[info.surface].made = offered;
      return {asked, false, as_asked.scale, asked};
    }
    stand_down(formatted("it was offered {}x{}, and made a swapchain of {}x{}", offered.width, offered.height,
                         asked.width, asked.height));
    return as_asked;
  }
  if (asked != screen && is_restless(info.surface, asked)) {
    stand_down("it makes a new swapchain for every frame, since that never has its window's size");
  }
  return {screen, asked != screen, share};
}

bool RenderScale::is_restless(VkSurfaceKHR surface, Extent size) {
  constexpr int kMostRepeats = 16;
  const uint64_t presents = presents_;
  const ForkLock lock;
  Surface& known = surfaces_[surface];
  const bool was_brief = presents - std::exchange(known.presents, presents) <= 2;
  known.repeats = std::exchange(known.made, size) == size && was_brief ? known.repeats + 1 : 0;
  return known.repeats >= kMostRepeats;
}

VkResult RenderScale::verdict(const Choice& choice) const {
  // Many applications ignore "suboptimal". That will do for a new value, but not for a cropped picture.
  if (stood_down_) return choice.is_scaled ? VK_ERROR_OUT_OF_DATE_KHR : VK_SUCCESS;
  return choice.scale == wanted_ ? VK_SUCCESS : VK_SUBOPTIMAL_KHR;
}

}  // namespace cupost
