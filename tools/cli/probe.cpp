// cupost-probe, the Vulkan application that the cupost command runs. It is a program of its own so that the
// command starts where there is no Vulkan loader, and outlives a driver that crashes.
#include <unistd.h>

#include <cstring>

#include "common/files.hpp"
#include "common/json.hpp"
#include "tools/vulkan_client/names.hpp"
#include "tools/vulkan_client/swapchain.hpp"

namespace cupost::client {
namespace {

void print_devices() {
  const Instance instance({.version = VK_API_VERSION_1_1});
  Json devices = Json::array();
  for (VkPhysicalDevice physical :
       enumerate<VkPhysicalDevice>(vkEnumeratePhysicalDevices, VkInstance{instance})) {
    VkPhysicalDeviceIDProperties identity{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES};
    VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &identity};
    vkGetPhysicalDeviceProperties2(physical, &all);
    Json uuid = Json::array();
    for (const uint8_t byte : identity.deviceUUID) uuid.children.emplace_back(static_cast<double>(byte));
    devices.children.push_back(
        Json::object({{"name", all.properties.deviceName},
                      {"vendor", static_cast<double>(all.properties.vendorID)},
                      {"driver_version", static_cast<double>(all.properties.driverVersion)},
                      {"uuid", uuid}}));
  }
  write_all(STDOUT_FILENO, devices.pretty());
}

void show(const std::string& path, const SwapchainOptions& options) {
  const size_t size = frame_bytes(options.format, options.size);
  const std::string pixels = read_file(path, size);
  const Instance instance({.extensions = headless_extensions()});
  const Owned<VkSurfaceKHR> surface = headless_surface(instance);
  const Device device(instance, {.extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME}});
  const Buffer buffer(device, size);
  std::memcpy(buffer.bytes().data(), pixels.data(), pixels.size());
  Swapchain(device, surface, options).show(buffer);
}

}  // namespace
}  // namespace cupost::client

int main(int count, char** arguments) {
  using namespace cupost::client;
  try {
    const std::vector<std::string> words(arguments + 1, arguments + count);
    if (words.size() == 1 && words[0] == "devices") {
      print_devices();
    } else if (words.size() == 4 && words[0] == "show") {
      show(words[1], {.size = parse_size(words[2]), .format = parse_format(words[3]), .image_count = 2});
    } else {
      cupost::fail("usage: cupost-probe devices | show RAW_FILE WIDTHxHEIGHT FORMAT");
    }
    return 0;
  } catch (const std::exception& error) {
    cupost::write_all(STDERR_FILENO, std::string(error.what()) + '\n');
    return 1;
  }
}
