// Changing a structure in a pNext chain without touching the application's memory.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace cupost {

/// Holds the copies, so it must outlive the call that gets the chain.
class PNextCopy {
 public:
  /// Makes `head` point at a chain whose structure of this type is a copy, and returns that. Null, with
  /// nothing changed, if there is none.
  template <class Structure>
  Structure* edit(const void*& head, VkStructureType type) {
    static_assert(sizeof(Structure) <= sizeof(Block));
    return static_cast<Structure*>(copy_through(head, type));
  }

  /// Makes `head` point at a chain without the structure of this type.
  void remove(const void*& head, VkStructureType type);

  /// Forgets the copies and keeps their memory.
  void reset() { used_ = 0; }

 private:
  /// Twice the size of the largest structure that Vulkan has for the chains we edit.
  struct alignas(16) Block {
    std::byte bytes[512];
  };

  /// Copies all ahead of the structure, which must be there, and returns the pointer to it.
  const void*& copy_up_to(const void*& head, VkStructureType type);
  VkBaseInStructure* replace_with_copy(const void*& link);
  void* copy_through(const void*& head, VkStructureType type);

  std::vector<std::unique_ptr<Block>> blocks_;
  size_t used_ = 0;
};

}  // namespace cupost
