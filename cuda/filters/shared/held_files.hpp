// What was read from a large file is held once for all who name it. Thread safe.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <thread>

#include "common/files.hpp"
#include "common/log.hpp"
#include "cuda/graph/memory_budget.hpp"

namespace cupost {

/// A second save within a tick of the first may leave the stamp as it is, so a file is read only after that.
inline void outwait_tick(const FileStamp& stamp) {
  const auto age = std::chrono::system_clock::now() - stamp.saved_at();
  if (age > -FileStamp::kTick && age < FileStamp::kTick) std::this_thread::sleep_for(FileStamp::kTick - age);
}

/// Returns the Asset that read(path) made, which is called unless someone still holds its result from before,
/// and neither the file nor the asset's further files have been saved since.
template <class Loaded, class Read>
std::shared_ptr<const Loaded> load_once(const std::string& path, Read read) {
  struct File {
    std::weak_ptr<const Loaded> asset;
    std::vector<FileStamp> further;
  };
  struct Held {
    std::mutex mutex;
    std::map<FileStamp, File> files;
  };
  static auto* const held = new Held;  // outlives atexit handlers
  const auto further_stamps = [](const Loaded& asset) {
    std::vector<FileStamp> stamps;
    for (const std::string& file : asset.files) stamps.push_back(FileStamp::of(file));
    return stamps;
  };

  const FileStamp stamp = FileStamp::of(path);
  std::unique_lock lock(held->mutex);
  std::erase_if(held->files, [](const auto& file) { return file.second.asset.expired(); });
  const File before = held->files[stamp];
  lock.unlock();
  if (auto known = before.asset.lock(); known && further_stamps(*known) == before.further) return known;

  outwait_tick(stamp);
  log::debug("reading {}", path);
  const auto started = std::chrono::system_clock::now();
  std::shared_ptr<const Loaded> asset(read(path).release(), [](const Loaded* last) {
    delete last;
    give_back_free_memory();
  });
  std::vector<FileStamp> further = further_stamps(*asset);
  const auto may_be_newer = [&](const FileStamp& file) {
    return file.saved_at() > started - FileStamp::kTick;
  };
  if (FileStamp::of(path) != stamp || std::ranges::any_of(further, may_be_newer)) return asset;
  lock.lock();
  held->files[stamp] = {asset, std::move(further)};
  return asset;
}

}  // namespace cupost
