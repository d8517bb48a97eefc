// The inline route: the built-in kernels, recorded into the queue's own command buffer with
// VK_NVX_binary_import. There is no CUDA context, and so no switch.
#include <cstring>
#include <map>

#include "common/log.hpp"
#include "cuda/device/fatbin.hpp"
#include "cuda/graph/pass_times.hpp"
#include "layer/routes/round.hpp"

namespace cupost {
namespace {

/// A shared table on the device. The layer has no queue of its own, so the first frame that needs it carries
/// the copy. Thread safe.
class InlineTable {
 public:
  InlineTable(const SharedTable& table, const VulkanDevice& device)
      : memory_(device, table.bytes.size(), MemoryKind::addressable),
        staging_(device, table.bytes.size(), MemoryKind::host) {
    log::debug("uploading {}: {} bytes", table.name, table.bytes.size());
    std::memcpy(staging_.memory().mapped(), table.bytes.data(), table.bytes.size());
  }

  Address address() const { return memory_.address(); }

  /// Records the copy, unless an earlier one is sure to precede these commands. Waiting for another queue's
  /// could deadlock, so while that is under way the same bytes are written again.
  void require(Commands& commands, Milestone end) {
    const std::lock_guard lock(mutex_);
    if (copied_.timeline != nullptr && (copied_.timeline == end.timeline || copied_.is_reached())) return;
    if (std::exchange(recorded_in_, commands.serial()) == commands.serial()) return;
    const VkBufferCopy all{0, 0, memory_.size()};
    commands.device().CmdCopyBuffer(commands.next(), staging_.get(), memory_.get(), 1, &all);
  }

  /// Commands that required it are on the queue.
  void submitted(Milestone end) {
    const std::lock_guard lock(mutex_);
    if (copied_.timeline == nullptr) copied_ = end;
  }

 private:
  const Buffer memory_;
  const Buffer staging_;
  std::mutex mutex_;
  uint64_t recorded_in_ = 0;
  Milestone copied_;
};

class InlineRoute final : public Route {
 public:
  explicit InlineRoute(const VulkanDevice& device) : Route(device), device(device) {}

  RouteName name() const override { return RouteName::in_line; }

  Picture make_picture(VkImage image, PixelFormat pixels, bool concurrent, bool storage) override {
    Picture picture = Route::make_picture(image, pixels, concurrent, storage);
    if (!storage) return picture;
    const VkImageViewHandleInfoNVX info{VK_STRUCTURE_TYPE_IMAGE_VIEW_HANDLE_INFO_NVX, nullptr,
                                        picture.view.get(), VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    picture.surface = device.GetImageViewHandleNVX(device.handle, &info);
    return picture;
  }

  void start() override {
    const std::lock_guard lock(mutex_);
    if (module_) return;
    module_ = {device,
               device.CreateCuModuleNVX,
               {VK_STRUCTURE_TYPE_CU_MODULE_CREATE_INFO_NVX, nullptr, built_in_kernels().size(),
                built_in_kernels().data()},
               "loading the built-in kernels"};
  }

  std::shared_ptr<Canvas> make_canvas(const FrameFormat& format,
                                      std::vector<std::shared_ptr<const BoundImage>> images) override;

  VkCuFunctionNVX kernel(const std::string& name) {
    start();
    const std::lock_guard lock(mutex_);
    auto& kernel = kernels_[name];
    if (!kernel) {
      kernel = {device,
                device.CreateCuFunctionNVX,
                {VK_STRUCTURE_TYPE_CU_FUNCTION_CREATE_INFO_NVX, nullptr, module_.get(), name.c_str()},
                "loading a kernel"};
    }
    return kernel.get();
  }

  const VulkanDevice& device;
  DeviceCopies<SharedTable, InlineTable> tables;

 private:
  std::mutex mutex_;
  Owned<VkCuModuleNVX, &DeviceFunctions::DestroyCuModuleNVX> module_;
  std::map<std::string, Owned<VkCuFunctionNVX, &DeviceFunctions::DestroyCuFunctionNVX>> kernels_;
};

class InlineCanvas final : public Canvas {
 public:
  InlineCanvas(InlineRoute& route, const FrameFormat& format)
      : route(route),
        buffer(route.device, CanvasHeader::kSize + format.byte_size(), MemoryKind::addressable),
        described(route.composer().describe(buffer)) {}

  std::unique_ptr<Program> prepare(Plan plan) override;
  Rows mirror() const override { return {}; }

  InlineRoute& route;
  const Buffer buffer;
  const DescriptorSet described;
};

/// Times the passes of some frames with timestamp queries. Thread safe.
class PassTimer {
 public:
  PassTimer(const VulkanDevice& device, const Plan& plan)
      : device_(device),
        stamps_(plan.passes.size() + 1),
        pool_(device, device.CreateQueryPool,
              {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP,
               count_of(stamps_)},
              "creating a query pool"),
        times_(plan) {}

  /// Whether this frame is timed; if so, stamp() must follow before the first pass and after each.
  bool begin(Round& round, const FrameValues& values) {
    if (!PassTimes::is_sampled(values) || !device_.properties.limits.timestampComputeAndGraphics) {
      return false;
    }
    const std::lock_guard lock(mutex_);
    collect();
    if (pending_.timeline != nullptr) return false;
    pending_ = round.end();
    device_.CmdResetQueryPool(round.before().next(), pool_.get(), 0, count_of(stamps_));
    return true;
  }

  void stamp(Commands& commands, size_t index) const {
    device_.CmdWriteTimestamp(commands.next(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool_.get(),
                              static_cast<uint32_t>(index));
  }

  std::vector<PassTime> medians() {
    const std::lock_guard lock(mutex_);
    collect();
    return times_.medians();
  }

 private:
  void collect() {
    if (pending_.timeline == nullptr || !pending_.is_reached()) return;
    pending_ = {};
    if (device_.GetQueryPoolResults(device_.handle, pool_.get(), 0, count_of(stamps_),
                                    stamps_.size() * sizeof(uint64_t), stamps_.data(), sizeof(uint64_t),
                                    VK_QUERY_RESULT_64_BIT) != VK_SUCCESS) {
      return;
    }
    for (size_t pass = 0; pass + 1 < stamps_.size(); ++pass) {
      const auto ticks = static_cast<double>(stamps_[pass + 1] - stamps_[pass]);
      times_.add(pass, ticks * device_.properties.limits.timestampPeriod / 1000);
    }
  }

  const VulkanDevice& device_;
  std::mutex mutex_;
  std::vector<uint64_t> stamps_;
  Owned<VkQueryPool, &DeviceFunctions::DestroyQueryPool> pool_;
  Milestone pending_;
  PassTimes times_;
};

class InlineProgram final : public Program {
 public:
  InlineProgram(std::shared_ptr<InlineCanvas> canvas, Plan plan)
      : device_(canvas->route.device),
        canvas_(std::move(canvas)),
        plan_(std::move(plan)),
        timer_(device_, plan_) {
    for (const Pass& pass : plan_.passes) {
      if (pass.external) {
        fail("{} cannot run on the inline route, which has the built-in filters only; use the interop route",
             pass.external->description());
      }
      kernels_.push_back(canvas_->route.kernel(pass.kernel()));
    }
    for (const auto& table : plan_.shared_tables) {
      tables_.push_back(&canvas_->route.tables.get(table, device_));
      table_addresses_.push_back(tables_.back()->address());
    }
    if (plan_.memory_size != 0) memory_.emplace(device_, plan_.memory_size, MemoryKind::addressable);
    if (plan_.constants.empty()) return;
    constants_.emplace(device_, plan_.constants.size(), MemoryKind::host);
    std::memcpy(constants_->memory().mapped(), plan_.constants.data(), plan_.constants.size());
    plan_.constants = std::vector<char>();
  }

  ~InlineProgram() override {
    plan_.shared_tables.clear();
    canvas_->route.tables.free_unused();
  }

  const Plan& plan() const override { return plan_; }
  std::vector<PassTime> pass_times() override { return timer_.medians(); }

  void record(Round& round, const Job& job, const ImagePair& pair, uint32_t split) override {
    Commands& commands = round.before();
    const FrameFormat& format = plan_.format;
    const Buffer& buffer = canvas_->buffer;
    if (last_use.timeline == nullptr) {
      record_first_contents(commands);
      for (InlineTable* table : tables_) table->require(commands, round.end());
    }
    const bool direct = pair.destination.view && split == 0;
    if (!direct) {
      const CanvasHeader header{job.values, ticket, ticket};
      device_.CmdUpdateBuffer(commands.next(), buffer.get(), 0, sizeof header, &header);
    }
    const Placement placement{
        .source = {pair.source.surface, 0, format.pixels},
        .target = direct ? ImageView{pair.destination.surface, 0, format.pixels}
                         : ImageView{buffer.address() + CanvasHeader::kSize, format.pitch(), format.pixels},
        .memory = memory_ ? memory_->address() : 0,
        .shared_tables = table_addresses_};

    const bool timed = timer_.begin(round, job.values);
    for (size_t pass = 0; pass < plan_.passes.size(); ++pass) {
      commands.barrier();
      if (timed) timer_.stamp(commands, pass);
      launch(commands, pass, placement, job.values);
    }
    commands.barrier();
    if (timed) timer_.stamp(commands, plan_.passes.size());
    if (!direct) canvas_->route.composer().record_result(commands, pair, format, canvas_->described, split);
  }

  void submitted() override {
    for (InlineTable* table : tables_) table->submitted(last_use);
  }

  void record_in_place(Round& /*round*/, const Job& /*job*/) override {
    fail("the inline route has no mirrors");
  }

 private:
  void record_first_contents(Commands& commands) const {
    const VkBufferCopy region{0, 0, constants_ ? constants_->size() : 0};
    if (constants_) device_.CmdCopyBuffer(commands.next(), constants_->get(), memory_->get(), 1, &region);
    if (plan_.memory_size > region.size) {
      device_.CmdFillBuffer(commands.next(), memory_->get(), region.size, VK_WHOLE_SIZE, 0);
    }
  }

  void launch(Commands& commands, size_t index, const Placement& placement, const FrameValues& values) const {
    const Pass& pass = plan_.passes[index];
    PassArguments arguments = pass.placed(placement);
    arguments.values = values;
    const size_t size = sizeof arguments;
    // The `extra` list of cuLaunchKernel: 1 announces the arguments' bytes, and 2 their size.
    const void* const extras[] = {reinterpret_cast<void*>(1), &arguments, reinterpret_cast<void*>(2), &size,
                                  nullptr};
    const VkCuLaunchInfoNVX info{.sType = VK_STRUCTURE_TYPE_CU_LAUNCH_INFO_NVX,
                                 .function = kernels_[index],
                                 .gridDimX = pass.blocks_across(),
                                 .gridDimY = pass.blocks_down(),
                                 .gridDimZ = 1,
                                 .blockDimX = static_cast<uint32_t>(pass.block().threads),
                                 .blockDimY = 1,
                                 .blockDimZ = 1,
                                 .extraCount = 1,
                                 .pExtras = extras};
    device_.CmdCuLaunchKernelNVX(commands.next_shader(), &info);
  }

  const VulkanDevice& device_;
  std::shared_ptr<InlineCanvas> canvas_;
  Plan plan_;
  PassTimer timer_;
  std::vector<VkCuFunctionNVX> kernels_;
  std::vector<InlineTable*> tables_;
  std::vector<Address> table_addresses_;
  std::optional<Buffer> memory_;
  std::optional<Buffer> constants_;
};

std::unique_ptr<Program> InlineCanvas::prepare(Plan plan) {
  return std::make_unique<InlineProgram>(std::static_pointer_cast<InlineCanvas>(shared_from_this()),
                                         std::move(plan));
}

std::shared_ptr<Canvas> InlineRoute::make_canvas(const FrameFormat& format,
                                                 std::vector<std::shared_ptr<const BoundImage>> images) {
  if (images.empty()) fail("offscreen images need the interop or the cpu route");
  return std::make_shared<InlineCanvas>(*this, format);
}

}  // namespace

std::unique_ptr<Route> make_inline_route(const VulkanDevice& device) {
  return std::make_unique<InlineRoute>(device);
}

}  // namespace cupost
