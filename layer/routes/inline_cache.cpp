#include "layer/routes/inline_cache.hpp"

#include <cstring>

#include "common/log.hpp"
#include "cuda/device/geometry.hpp"
#include "layer/routes/cuda_imports.hpp"

namespace cupost {

InlineModule::InlineModule(const Module& module, const VulkanDevice& device)
    : device_(device), loading_("loading " + module.description()) {
  // Vulkan does not tell the GPU's generation. CUDA does, without a context.
  const Module::Code code =
      module.code([&] { return gpu::architecture_of(gpu::find_device(uuid_of(device))); });
  if (code.shared_bytes > kMostSharedBytesInline) {
    fail(
        "{} cannot run on the inline route: it has {} bytes of shared memory, and the limit there is {} KiB; "
        "use the interop route",
        module.description(), code.shared_bytes, kMostSharedBytesInline / 1024);
  }
  module_ = {device,
             device.CreateCuModuleNVX,
             {VK_STRUCTURE_TYPE_CU_MODULE_CREATE_INFO_NVX, nullptr, code.bytes.size(), code.bytes.data()},
             loading_.c_str()};
}

VkCuFunctionNVX InlineModule::kernel(const std::string& entry) {
  const std::lock_guard lock(mutex_);
  auto& kernel = kernels_[entry];
  if (!kernel) {
    kernel = {device_,
              device_.CreateCuFunctionNVX,
              {VK_STRUCTURE_TYPE_CU_FUNCTION_CREATE_INFO_NVX, nullptr, module_.get(), entry.c_str()},
              loading_.c_str()};
  }
  return kernel.get();
}

InlineTable::InlineTable(const SharedTable& table, const VulkanDevice& device)
    : memory_(device, table.bytes.size(), MemoryKind::addressable),
      staging_(device, table.bytes.size(), MemoryKind::host) {
  log::debug("uploading {}: {} bytes", table.name, table.bytes.size());
  std::memcpy(staging_.memory().mapped(), table.bytes.data(), table.bytes.size());
}

// Waiting for another queue's copy could deadlock, so while that is under way the same bytes are written
// again.
void InlineTable::require(Commands& commands, TimelinePoint end) {
  const std::lock_guard lock(mutex_);
  if (copied_.timeline != nullptr && (copied_.timeline == end.timeline || copied_.is_reached())) return;
  if (std::exchange(recorded_in_, commands.serial()) == commands.serial()) return;
  const VkBufferCopy all{0, 0, memory_.size()};
  commands.device().CmdCopyBuffer(commands.next(), staging_.get(), memory_.get(), 1, &all);
}

void InlineTable::submitted(TimelinePoint end) {
  const std::lock_guard lock(mutex_);
  if (copied_.timeline == nullptr) copied_ = end;
}

}  // namespace cupost
