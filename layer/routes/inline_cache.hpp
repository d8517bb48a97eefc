// What all of a device's inline executors share: modules and large tables, each loaded once. Thread safe.
// Constructors and look-ups throw Error.
#pragma once

#include <map>

#include "cuda/graph/device_copies.hpp"
#include "cuda/graph/module.hpp"
#include "cuda/graph/shared_table.hpp"
#include "layer/routes/route.hpp"

namespace cupost {

class InlineModule {
 public:
  InlineModule(const Module& module, const VulkanDevice& device);

  VkCuFunctionNVX kernel(const std::string& entry);

 private:
  const VulkanDevice& device_;
  const std::string loading_;
  Owned<VkCuModuleNVX, &DeviceFunctions::DestroyCuModuleNVX> module_;
  std::mutex mutex_;
  std::map<std::string, Owned<VkCuFunctionNVX, &DeviceFunctions::DestroyCuFunctionNVX>> kernels_;
};

/// The layer has no queue of its own, so the first frame that needs the table carries the copy.
class InlineTable {
 public:
  InlineTable(const SharedTable& table, const VulkanDevice& device);

  Address address() const { return memory_.address(); }

  /// Records the copy, unless an earlier one is sure to precede these commands, which end at `end`.
  void require(Commands& commands, TimelinePoint end);
  /// Commands that required it are on their queue.
  void submitted(TimelinePoint end);

 private:
  const Buffer memory_;
  const Buffer staging_;
  std::mutex mutex_;
  uint64_t recorded_in_ = 0;
  TimelinePoint copied_;
};

class InlineCache {
 public:
  explicit InlineCache(const VulkanDevice& device) : device_(device) {}

  const VulkanDevice& device() const { return device_; }

  /// Each result is valid while the caller holds the argument.
  InlineModule& module(const std::shared_ptr<const Module>& module) { return modules_.get(module, device_); }
  InlineTable& table(const std::shared_ptr<const SharedTable>& table) { return tables_.get(table, device_); }

  void free_unused() {
    modules_.free_unused();
    tables_.free_unused();
  }

 private:
  const VulkanDevice& device_;
  DeviceCopies<Module, InlineModule> modules_;
  DeviceCopies<SharedTable, InlineTable> tables_;
};

}  // namespace cupost
