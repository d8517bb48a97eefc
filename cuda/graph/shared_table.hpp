// Large tables that never change, such as a LUT. The host holds one once, and so does each device, whatever
// the number of chains and images that read it.
#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>

namespace cupost {

/// Immutable. A shared_ptr to it keeps the bytes alive.
struct SharedTable {
  std::string name;  ///< for messages
  std::span<const std::byte> bytes;
};

/// One device's copy of each of some immutable originals. A copy stays while no chain runs, as between two
/// swapchains, since the config still holds the original. Thread safe.
template <class Original, class Copy>
class DeviceCopies {
 public:
  /// Valid while the caller holds the original. The first call makes it from the arguments, and may throw.
  template <class... Arguments>
  Copy& get(const std::shared_ptr<const Original>& original, Arguments&... arguments) {
    const std::lock_guard lock(mutex_);
    for (Entry& entry : entries_) {
      if (entry.address == original.get() && !entry.original.expired()) return entry.copy;
    }
    return entries_.emplace_back(original, arguments...).copy;
  }

  /// Destroys the copies whose originals have gone. For a thread that may wait for the device.
  void free_unused() {
    std::list<Entry> unused;
    const std::lock_guard lock(mutex_);
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto entry = next++;
      if (entry->original.expired()) unused.splice(unused.end(), entries_, entry);
    }
  }

  /// When nobody uses any.
  void clear() { entries_.clear(); }

 private:
  struct Entry {
    template <class... Arguments>
    explicit Entry(const std::shared_ptr<const Original>& of, Arguments&... arguments)
        : address(of.get()), original(of), copy(*of, arguments...) {}

    const Original* address;
    std::weak_ptr<const Original> original;
    Copy copy;
  };

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace cupost
