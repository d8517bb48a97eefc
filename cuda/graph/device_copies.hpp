#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <optional>

namespace cupost {

/// One device's copy of each SharedTable, or each Module. A copy stays while no chain runs, as between two
/// swapchains, since the config still holds the original. Thread safe.
template <class Original, class Copy>
class DeviceCopies {
 public:
  /// Valid while the caller holds the original. The first call makes it from the arguments, and may throw.
  template <class... Arguments>
  Copy& get(const std::shared_ptr<const Original>& original, Arguments&... arguments) {
    Entry& entry = entry_of(original);
    // Making one copy may take long, and must not hold up those who want another.
    const std::lock_guard lock(entry.making);
    if (!entry.copy) entry.copy.emplace(*original, arguments...);
    return *entry.copy;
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
    const Original* address = nullptr;
    std::weak_ptr<const Original> original;
    std::mutex making;
    std::optional<Copy> copy;
  };

  Entry& entry_of(const std::shared_ptr<const Original>& original) {
    const std::lock_guard lock(mutex_);
    for (Entry& entry : entries_) {
      if (entry.address == original.get() && !entry.original.expired()) return entry;
    }
    Entry& entry = entries_.emplace_back();
    entry.address = original.get();
    entry.original = original;
    return entry;
  }

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace cupost
