#include "tools/bench/bare_switch.hpp"

#include "cuda/driver/context.hpp"
#include "cuda/filters/registry.hpp"

namespace cupost::bench {
namespace {

using gpu::driver;

struct SharedTimeline {
  SharedTimeline(const client::Device& device, const std::shared_ptr<gpu::Context>& context) {
    constexpr auto kFd = VK_EXTERNAL_SEMAPHORE_HANDLE_TYPE_OPAQUE_FD_BIT;
    const VkExportSemaphoreCreateInfo exported{VK_STRUCTURE_TYPE_EXPORT_SEMAPHORE_CREATE_INFO, nullptr, kFd};
    const VkSemaphoreTypeCreateInfo type{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, &exported,
                                         VK_SEMAPHORE_TYPE_TIMELINE};
    vulkan = client::create(device, vkCreateSemaphore, vkDestroySemaphore,
                            {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type}, "vkCreateSemaphore");
    CUDA_EXTERNAL_SEMAPHORE_HANDLE_DESC description{CU_EXTERNAL_SEMAPHORE_HANDLE_TYPE_TIMELINE_SEMAPHORE_FD};
    const VkSemaphoreGetFdInfoKHR info{VK_STRUCTURE_TYPE_SEMAPHORE_GET_FD_INFO_KHR, nullptr, vulkan, kFd};
    client::check(device.function<PFN_vkGetSemaphoreFdKHR>("vkGetSemaphoreFdKHR")(device, &info,
                                                                                  &description.handle.fd),
                  "vkGetSemaphoreFdKHR");
    cuda = {context, "importing a semaphore", [&](CUexternalSemaphore* made) {
              return driver().cuImportExternalSemaphore(made, &description);
            }};
  }

  client::Owned<VkSemaphore> vulkan;
  gpu::Owned<CUexternalSemaphore, &gpu::Driver::cuDestroyExternalSemaphore> cuda;
};

struct BareSwitch {
  explicit BareSwitch(const client::Device& device) : device(device) {
    // Some drivers hang on a submit without commands.
    vkBeginCommandBuffer(nothing, &kReusable);
    client::check(vkEndCommandBuffer(nothing), "vkEndCommandBuffer");
  }

  void submit(VkCommandBuffer commands, VkSemaphore wait, VkSemaphore signal) const {
    const uint32_t waits = wait ? 1 : 0, signals = signal ? 1 : 0;
    const VkTimelineSemaphoreSubmitInfo values{
        VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, waits, &value, signals, &value};
    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    const VkSubmitInfo info{
        VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, waits, &wait, &stage, 1, &commands, signals, &signal};
    client::check(vkQueueSubmit(device.queue().handle, 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
  }

  void run(VkCommandBuffer commands, VkSemaphore wait, VkSemaphore signal) {
    ++value;
    submit(commands, wait, ready.vulkan);
    const gpu::Context::Current current(*context);
    const CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS waiting{.params = {.fence = {value}}};
    const CUDA_EXTERNAL_SEMAPHORE_SIGNAL_PARAMS signalling{.params = {.fence = {value}}};
    const CUexternalSemaphore semaphores[] = {ready.cuda.get(), done.cuda.get()};
    gpu::check(driver().cuWaitExternalSemaphoresAsync(&semaphores[0], &waiting, 1, stream.get()), "waiting");
    gpu::check(driver().cuSignalExternalSemaphoresAsync(&semaphores[1], &signalling, 1, stream.get()),
               "signalling");
    submit(nothing, done.vulkan, signal);
  }

  static constexpr VkCommandBufferBeginInfo kReusable{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                                      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT};
  const client::Device& device;
  std::shared_ptr<gpu::Context> context = gpu::Context::open(built_in_kernels());
  SharedTimeline ready{device, context};
  SharedTimeline done{device, context};
  gpu::Stream stream = gpu::make_stream(context);
  client::Commands nothing{device, device.queue()};
  uint64_t value = 0;
};

}  // namespace

Switch make_bare_switch(const client::Device& device) {
  return [state = std::make_shared<BareSwitch>(device)](VkCommandBuffer commands, VkSemaphore wait,
                                                        VkSemaphore signal) {
    state->run(commands, wait, signal);
  };
}

}  // namespace cupost::bench
