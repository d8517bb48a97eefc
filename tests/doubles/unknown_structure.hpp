// A structure from a Vulkan of the future. A scenario chains it, and the test layer sees that it arrives.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>

namespace cupost::doubles {

struct UnknownStructure {
  static constexpr auto kType = static_cast<VkStructureType>(1000999000);
  static constexpr uint64_t kMark = 0x1234'5678'9abc'def0;

  VkStructureType type = kType;
  const void* next = nullptr;
  std::array<char, 200> padding{};
  uint64_t mark = kMark;
};

}  // namespace cupost::doubles
