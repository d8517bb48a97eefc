// An application that does what a script says, so that a test can spell out any way of using offscreen
// images. A picture is either a file's bytes or one colour, whose red, green and blue are the bytes of a
// number. Commands move an image to the layout that they need, from the one that earlier lines left it in.
#pragma once

#include <list>
#include <memory>
#include <optional>

#include "tests/clients/script/line.hpp"
#include "tools/vulkan_client/swapchain.hpp"

namespace script {

using namespace cupost::client;

class Stage {
 public:
  /// device [old] [queues=graphics,transfer,compute] [imageless] [exports] [presents=FORMAT]
  explicit Stage(const Line& line);
  ~Stage();

  void perform(const Line& line);

 private:
  struct Picture {
    VkImageCreateInfo info;
    Owned<VkDeviceMemory> memory;
    Owned<VkImage> image;
    Owned<VkImageView> view;
    VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;

    VkExtent2D size() const { return {info.extent.width, info.extent.height}; }
  };
  struct CommandBuffer {
    Owned<VkCommandPool> pool;
    VkCommandBuffer handle = VK_NULL_HANDLE;
    bool is_open = false;
  };

  // In objects.cpp.
  void make_memory(const Line& line);
  void make_image(const Line& line);
  void make_buffer(const Line& line);
  void name_image(const Line& line);
  void destroy_image(const Line& line);
  void submit(const Line& line);
  void wait(const Line& line);
  void signal(const Line& line);
  void present(const Line& line);
  void save(const Line& line);
  void expect(const Line& line);
  VkSemaphore timeline(const std::string& name);
  VkSemaphore binary(const std::string& name);

  // In commands.cpp.
  void begin(const Line& line);
  void execute(const Line& line);
  void barrier(const Line& line);
  void clear(const Line& line);
  void upload(const Line& line);
  void download(const Line& line);
  void copy(const Line& line);
  void move(const Line& line);
  void fill(const Line& line);
  void pass(const Line& line);
  void render(const Line& line);
  void dispatch(const Line& line);
  VkCommandBuffer finished(const std::string& name);
  VkImageLayout prepare(Picture& picture, VkImageLayout layout, const Line& line, bool discards = false);
  VkImageView view_of(Picture& picture);
  void order_all();

  /// Until the script ends.
  template <class Handle>
  Handle keep(Owned<Handle> object) {
    const Handle handle = object;
    kept_.push_front(std::make_shared<Owned<Handle>>(std::move(object)));
    return handle;
  }

  Instance instance_;
  Device device_;
  std::vector<uint32_t> families_;
  Owned<VkSurfaceKHR> surface_;
  std::optional<Swapchain> swapchain_;
  std::map<std::string, Owned<VkDeviceMemory>> memories_;
  std::map<std::string, Picture> pictures_;
  std::map<std::string, Buffer> buffers_;
  std::map<std::string, Owned<VkSemaphore>> semaphores_;
  std::list<std::shared_ptr<void>> kept_;
  std::map<std::string, CommandBuffer> command_buffers_;
  std::vector<Owned<VkFence>> fences_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
};

}  // namespace script
