#include "tests/clients/scenarios/scenario.hpp"

#include <dirent.h>
#include <dlfcn.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdio>
#include <thread>

#include "common/files.hpp"
#include "common/json.hpp"

namespace cupost::client {
namespace {

int count_entries(const char* folder) {
  const Owned<DIR*> listing(opendir(folder), closedir);
  int count = 0;
  while (const dirent* entry = readdir(listing)) count += entry->d_name[0] == '.' ? 0 : 1;
  return count;
}

}  // namespace

void skip(const std::string& reason) {
  std::fprintf(stderr, "%s\n", reason.c_str());
  _exit(77);
}

void expect(bool condition, const char* what) {
  if (!condition) fail("expected {}", what);
}

void print_resources(const std::optional<OwnCuda>& cuda) {
  // The layer frees in the background, so it gets time to come back to the level of the report before.
  static size_t free_gpu_memory = 0;
  static int threads = INT_MAX;
  for (int tries = 0; tries < 50; ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(100));
    if (count_entries("/proc/self/task") <= threads && (!cuda || cuda->free_memory() >= free_gpu_memory)) {
      break;
    }
  }
  threads = count_entries("/proc/self/task");
  if (cuda) free_gpu_memory = cuda->free_memory();
  malloc_trim(0);
  long pages = 0;
  const Owned<FILE*> memory(std::fopen("/proc/self/statm", "r"), std::fclose);
  expect(std::fscanf(memory, "%*d %ld", &pages) == 1, "the resident size");
  const Json figures = Json::object({{"descriptors", static_cast<double>(count_entries("/proc/self/fd"))},
                                     {"threads", static_cast<double>(threads)},
                                     {"resident", static_cast<double>(pages * getpagesize())},
                                     {"free_gpu_memory", static_cast<double>(free_gpu_memory)}});
  std::printf("resources %s\n", figures.compact().c_str());
}

void record_shown(std::span<const uint8_t> bytes) {
  static std::atomic<int> count = 0;
  mkdir("shown", 0700);
  const Owned<FILE*> file(std::fopen(formatted("shown/{}.raw", count++).c_str(), "w"), std::fclose);
  expect(file && std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size(), "to record the picture");
}

const Buffer& Pictures::next(VkExtent2D size) {
  static std::atomic<uint32_t> seeds = 1;
  constexpr size_t kMoreThanInFlight = 16;
  if (buffers_.size() == kMoreThanInFlight) buffers_.pop_front();
  const Buffer& buffer = buffers_.emplace_back(device_, size_t{4} * size.width * size.height);
  uint32_t state = seeds++;
  for (uint8_t& byte : buffer.bytes()) byte = (state = state * 1664525 + 1013904223) >> 24;
  record_shown(buffer.bytes());
  return buffer;
}

void Pictures::draw(Frame& frame, VkExtent2D size) {
  upload(frame.commands.begin(), next(size), frame.image, size, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  frame.submit();
}

Frame& Pictures::draw(Swapchain& swapchain) {
  Frame& frame = swapchain.acquire();
  draw(frame, swapchain.size());
  return frame;
}

void Pictures::show(Swapchain& swapchain, int frames) {
  while (frames-- > 0) check(swapchain.present(draw(swapchain)), "vkQueuePresentKHR");
}

VkExtent2D size_of(const Device& device, VkSurfaceKHR surface) {
  VkSurfaceCapabilitiesKHR capabilities{};
  check(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(device.physical(), surface, &capabilities),
        "vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
  return capabilities.currentExtent;
}

InstanceOptions with_surfaces(InstanceOptions options) {
  for (const char* name : headless_extensions()) options.extensions.push_back(name);
  return options;
}

DeviceOptions with_swapchains(DeviceOptions options) {
  options.extensions.push_back(VK_KHR_SWAPCHAIN_EXTENSION_NAME);
  return options;
}

template <class... Parameters>
void OwnCuda::call(const char* name, Parameters... parameters) const {
  const int result = reinterpret_cast<int (*)(Parameters...)>(dlsym(library_, name))(parameters...);
  if (result != 0) fail("the application's own {} failed with {}", name, result);
}

OwnCuda::OwnCuda() : library_(dlopen("libcuda.so.1", RTLD_NOW)) {
  expect(library_ != nullptr, "libcuda");
  call("cuInit", 0);
  call("cuDevicePrimaryCtxRetain", &context_, 0);
  call("cuCtxSetCurrent", context_);
}

void* OwnCuda::current_context() const {
  void* context = nullptr;
  call("cuCtxGetCurrent", &context);
  return context;
}

void OwnCuda::capture_during(const std::function<void()>& body) const {
  void* stream = nullptr;
  void* graph = nullptr;
  call("cuStreamCreate", &stream, 1U);
  call("cuStreamBeginCapture_v2", stream, 0);
  body();
  call("cuStreamEndCapture", stream, &graph);
}

size_t OwnCuda::free_memory() const {
  size_t free = 0;
  size_t total = 0;
  call("cuMemGetInfo_v2", &free, &total);
  return free;
}

}  // namespace cupost::client

int main(int count, char** arguments) try {
  using namespace cupost::client;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  Scenarios scenarios;
  for (auto group : {guest_scenarios, chain_scenarios, image_scenarios, presenting_scenarios,
                     lifetime_scenarios, driven_scenarios, size_scenarios}) {
    scenarios.merge(group());
  }
  if (count < 2 || !scenarios.contains(arguments[1])) cupost::fail("usage: scenario NAME [ARGUMENTS]");
  scenarios.at(arguments[1])({arguments + 2, arguments + count});
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "scenario: %s\n", error.what());
  return 1;
}
