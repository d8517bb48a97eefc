#include "layer/vulkan/pnext_copy.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "common/text.hpp"
#include "layer/vulkan/layer_kit.hpp"
#include "layer/vulkan/structure_sizes.hpp"

namespace cupost {
namespace {

constexpr uintptr_t kPage = 4096;

/// The kernel reads the signal set before it refuses the invalid operation, so this changes nothing.
bool is_readable(uintptr_t address) {
  const int saved = errno;
  syscall(SYS_rt_sigprocmask, -1, address, nullptr, 8);
  return std::exchange(errno, saved) != EFAULT;
}

/// A chain may hold structures that are newer than our headers, and nothing tells their size. So this
/// copies more than any of them has, short of a page that cannot be read.
__attribute__((no_sanitize("address", "thread"))) void copy_generously(const void* from, std::byte* to,
                                                                       size_t size) {
  const auto start = reinterpret_cast<uintptr_t>(from);
  const size_t in_page = kPage - start % kPage;
  if (size > in_page && !is_readable(start + in_page)) size = in_page;
  const auto* const bytes = static_cast<const volatile std::byte*>(from);
  for (size_t i = 0; i < size; ++i) to[i] = bytes[i];
}

void copy_structure(const void* from, std::byte* to, size_t room) {
  const VkStructureType type = static_cast<const VkBaseInStructure*>(from)->sType;
  const size_t size = structure_size(type);
  if (size == 0) return copy_generously(from, to, room);
  if (size > room) fail("a pNext structure of type {} has more than {} bytes", static_cast<int>(type), room);
  std::memcpy(to, from, size);
}

}  // namespace

VkBaseInStructure* PNextCopy::replace_with_copy(const void*& link) {
  if (used_ == blocks_.size()) blocks_.push_back(std::make_unique<Block>());
  std::byte* const copy = blocks_[used_++]->bytes;
  copy_structure(link, copy, sizeof(Block));
  link = copy;
  return reinterpret_cast<VkBaseInStructure*>(copy);
}

const void*& PNextCopy::copy_up_to(const void*& head, VkStructureType type) {
  const void** link = &head;
  while (static_cast<const VkBaseInStructure*>(*link)->sType != type) {
    link = reinterpret_cast<const void**>(&replace_with_copy(*link)->pNext);
  }
  return *link;
}

void* PNextCopy::copy_through(const void*& head, VkStructureType type) {
  if (layer_kit::find_next<void>(head, type) == nullptr) return nullptr;
  return replace_with_copy(copy_up_to(head, type));
}

void PNextCopy::remove(const void*& head, VkStructureType type) {
  const auto* unwanted = layer_kit::find_next<VkBaseInStructure>(head, type);
  if (unwanted != nullptr) copy_up_to(head, type) = unwanted->pNext;
}

}  // namespace cupost
