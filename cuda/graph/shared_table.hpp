// Large tables that never change, such as a LUT. The host holds one once, and so does each device, whatever
// the number of chains and images that read it.
#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace cupost {

/// Immutable. A shared_ptr to it keeps the bytes alive.
struct SharedTable {
  std::string name;  ///< for messages
  std::span<const std::byte> bytes;
};

}  // namespace cupost
