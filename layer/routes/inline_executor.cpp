#include "layer/routes/inline_executor.hpp"

namespace cupost {
namespace {

struct InlineAllocation final : Allocation {
  InlineAllocation(const VulkanDevice& device, size_t bytes)
      : buffer(device, bytes, MemoryKind::addressable) {
    address = buffer.address();
  }
  const Buffer buffer;
};

VkBuffer buffer_of(const Allocation& allocation) {
  return static_cast<const InlineAllocation&>(allocation).buffer.get();
}

std::vector<VkCuFunctionNVX> load_kernels(InlineCache& cache, const Graph& graph) {
  std::vector<VkCuFunctionNVX> kernels;
  for (const Pass& pass : graph.passes) {
    if (pass.step) {
      fail("{} cannot run on the inline route, which has no CUDA stream; use the interop route",
           pass.step->description());
    }
    kernels.push_back(cache.module(pass.launch.module).kernel(pass.launch.entry));
  }
  return kernels;
}

}  // namespace

InlineExecutor::InlineExecutor(InlineCache& cache, Graph graph, const InlineExecutor* predecessor)
    : cache_(cache),
      device_(cache.device()),
      graph_(std::move(graph)),
      kernels_(load_kernels(cache, graph_)),
      memory_(
          graph_, predecessor != nullptr ? &predecessor->memory_ : nullptr,
          [this](size_t bytes) { return std::make_shared<InlineAllocation>(device_, bytes); },
          [this](const auto& table) { return shared_tables_.emplace_back(&cache_.table(table))->address(); }),
      stamps_(graph_.passes.size() + 1),
      queries_(
          device_, device_.CreateQueryPool,
          {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_TIMESTAMP, count_of(stamps_)},
          "creating a query pool"),
      times_(graph_) {}

InlineExecutor::~InlineExecutor() {
  graph_ = {};
  cache_.free_unused();
}

void InlineExecutor::record(Commands& commands, TimelinePoint end, const Binding& binding,
                            const FrameValues& frame, const Parameters& parameters) {
  record_uploads(commands, end, parameters);
  const bool timed = begin_timing(commands, frame);
  for (size_t pass = 0; pass < graph_.passes.size(); ++pass) {
    commands.barrier();
    if (timed) stamp(commands, pass);
    record_launch(commands, pass, memory_.arguments(pass, parameters, binding, &frame));
  }
  commands.barrier();
  if (timed) stamp(commands, graph_.passes.size());
}

void InlineExecutor::record_uploads(Commands& commands, TimelinePoint end, const Parameters& parameters) {
  if (memory_.is_new()) {
    commands.barrier();
    for (const auto& allocation : memory_.allocations()) {
      if (allocation->is_new)
        device_.CmdFillBuffer(commands.next(), buffer_of(*allocation), 0, VK_WHOLE_SIZE, 0);
    }
    for (InlineTable* table : shared_tables_) table->require(commands, end);
  }

  recorded_serial_ = parameters.serial;
  if (tables_serial_ == parameters.serial) return;
  tables_serial_ = 0;
  commands.barrier();
  constexpr size_t kMostInOneUpdate = 65536;
  const Bytes& tables = parameters.tables;
  for (size_t at = 0; at < tables.size(); at += kMostInOneUpdate) {
    device_.CmdUpdateBuffer(commands.next(), buffer_of(*memory_.allocations().front()), at,
                            std::min(kMostInOneUpdate, tables.size() - at), &tables[at]);
  }
}

void InlineExecutor::record_launch(Commands& commands, size_t pass, std::span<std::byte> arguments) const {
  const Launch& launch = graph_.passes[pass].launch;
  const size_t size = arguments.size();
  // The `extra` list of cuLaunchKernel: 1 announces the arguments' bytes, and 2 their size.
  const void* const extras[] = {reinterpret_cast<void*>(1), arguments.data(), reinterpret_cast<void*>(2),
                                &size, nullptr};
  const VkCuLaunchInfoNVX info{.sType = VK_STRUCTURE_TYPE_CU_LAUNCH_INFO_NVX,
                               .function = kernels_[pass],
                               .gridDimX = launch.grid.width,
                               .gridDimY = launch.grid.height,
                               .gridDimZ = 1,
                               .blockDimX = launch.block.width,
                               .blockDimY = launch.block.height,
                               .blockDimZ = 1,
                               .extraCount = 1,
                               .pExtras = extras};
  device_.CmdCuLaunchKernelNVX(commands.next_shader(), &info);
}

void InlineExecutor::submitted(TimelinePoint end) {
  if (memory_.is_new()) {
    for (InlineTable* table : shared_tables_) table->submitted(end);
  }
  memory_.mark_used();
  tables_serial_ = recorded_serial_;
  if (!std::exchange(has_recorded_stamps_, false)) return;
  const std::lock_guard lock(timing_mutex_);
  stamps_ready_ = end;
}

bool InlineExecutor::begin_timing(Commands& commands, const FrameValues& frame) {
  has_recorded_stamps_ = false;
  if (!times_.is_sampled(frame) || !device_.properties.limits.timestampComputeAndGraphics) return false;
  const std::lock_guard lock(timing_mutex_);
  collect_times();
  if (stamps_ready_.timeline != nullptr) return false;
  device_.CmdResetQueryPool(commands.next(), queries_.get(), 0, count_of(stamps_));
  return has_recorded_stamps_ = true;
}

void InlineExecutor::stamp(Commands& commands, size_t index) const {
  device_.CmdWriteTimestamp(commands.next(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_.get(),
                            static_cast<uint32_t>(index));
}

void InlineExecutor::collect_times() {
  if (stamps_ready_.timeline == nullptr || !stamps_ready_.is_reached()) return;
  stamps_ready_ = {};
  if (device_.GetQueryPoolResults(device_.handle, queries_.get(), 0, count_of(stamps_),
                                  stamps_.size() * sizeof(uint64_t), stamps_.data(), sizeof(uint64_t),
                                  VK_QUERY_RESULT_64_BIT) != VK_SUCCESS) {
    return;
  }
  for (size_t pass = 0; pass + 1 < stamps_.size(); ++pass) {
    const auto ticks = static_cast<double>(stamps_[pass + 1] - stamps_[pass]);
    times_.add(pass, ticks * device_.properties.limits.timestampPeriod / 1000);
  }
}

std::vector<PassTime> InlineExecutor::pass_times() {
  const std::lock_guard lock(timing_mutex_);
  collect_times();
  return times_.medians();
}

}  // namespace cupost
