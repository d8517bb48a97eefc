// The copy of one presented image, on its way to a file.
#pragma once

#include "tools/display/state.hpp"

namespace cupost::display {

class Capture {
 public:
  Capture(Device& device, Queue& queue, VkImage image, const VkImageCreateInfo& info);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  VkCommandBuffer commands() const { return commands_; }

  /// Call once the commands are done. A path that ends in .png gets a PNG, any other the image's bytes.
  /// A failure is logged, as it is none of the application's business.
  void save(const std::string& path) const;

 private:
  Capture(Device& device, Queue& queue) : device_(device), queue_(queue) {}
  void create_buffer(size_t size);
  void record(VkImage image);

  Device& device_;
  Queue& queue_;
  VkFormat format_ = VK_FORMAT_UNDEFINED;
  VkExtent2D size_{};
  VkBuffer buffer_ = VK_NULL_HANDLE;
  VkDeviceMemory memory_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  std::string_view bytes_;
};

}  // namespace cupost::display
