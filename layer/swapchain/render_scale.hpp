// `render_scale` for one instance: the smaller surfaces that the application is offered, and the size of the
// real swapchain behind each one that it then makes. Thread safe, and it calls no driver.
#pragma once

#include <vulkan/vulkan_core.h>

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "cuda/graph/frame_format.hpp"

namespace cupost {

/// On Wayland it has none: there the swapchain gives the window its size.
inline bool has_own_size(const VkSurfaceCapabilitiesKHR& surface) {
  return surface.currentExtent.width != UINT32_MAX;
}

class RenderScale {
 public:
  /// What was decided for one swapchain.
  struct Choice {
    Extent screen;  ///< the size of the real images
    bool is_scaled = false;
    double scale = 1;  ///< the config's at the time
    /// Only where DXVK has stretched the picture to the screen already: the size that the game draws.
    std::optional<Extent> drawn;
  };

  /// `engine` is the name that the application gave Vulkan.
  RenderScale(double scale, std::string_view engine);

  /// After a reload. Another value ends a stand-down; the same value has its reason told again.
  void set(double scale);

  /// From now on surfaces are offered as they are, and scaled swapchains are out of date. Says why.
  void stand_down(std::string_view reason) noexcept;

  /// Turns the driver's answer into the application's, and returns the scale of that, which is 1 for a
  /// surface that has no size of its own. Stands down if the application keeps asking and makes no swapchain.
  double offer(VkSurfaceKHR surface, VkSurfaceCapabilitiesKHR& capabilities);
  void forget(VkSurfaceKHR surface);
  double scale() const { return stood_down_ ? 1 : wanted_.load(); }
  Extent wanted_size(Extent window) const;
  bool is_dxvk() const { return is_dxvk_; }

  /// For a new swapchain, on a surface of which the driver now says `real`. Stands down if it is not of the
  /// offered size, unless it is DXVK's: `drawn` is then the screen's size, for the caller to correct.
  Choice choose(const VkSwapchainCreateInfoKHR& info, const VkSurfaceCapabilitiesKHR& real);

  // Without a lock.
  /// The result that tells the application whether to replace such a swapchain.
  VkResult verdict(const Choice& choice) const;
  void count_present() { ++presents_; }

 private:
  struct Surface {
    Extent offered, real;  ///< in the last answer
    double scale = 1;      ///< the config's at that time
    Extent made;           ///< the last swapchain's size
    uint64_t presents = 0;
    int repeats = 0;   ///< swapchains in a row that had this size, and hardly a frame
    int refusals = 0;  ///< answers in a row with this size, of which it has no swapchain
  };

  /// Returns how often in a row the application has now had this answer and not taken it.
  int note_offer(VkSurfaceKHR surface, Extent offered, Extent real);
  /// Whether the application keeps making the same swapchain.
  bool is_restless(VkSurfaceKHR surface, Extent size);

  const bool keeps_largest_size_, is_dxvk_;
  std::atomic<double> wanted_;
  std::atomic<bool> stood_down_ = false;
  std::atomic<uint64_t> presents_ = 0;
  // Under a ForkLock, like the instance's config.
  std::map<VkSurfaceKHR, Surface> surfaces_;
  std::string reason_;
};

/// No side becomes 0 unless it was, and UINT32_MAX stays.
VkExtent2D scaled(VkExtent2D size, double scale);

}  // namespace cupost
