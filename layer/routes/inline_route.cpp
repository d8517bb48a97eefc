// The inline route: the built-in kernels, recorded into the queue's own command buffer with
// VK_NVX_binary_import. There is no CUDA context, and so no switch.
#include <cstring>
#include <map>

#include "cuda/device/fatbin.hpp"
#include "cuda/graph/pass_times.hpp"
#include "layer/routes/completion.hpp"
#include "layer/routes/routes.hpp"

namespace cupost {
namespace {

class InlineRoute final : public Route {
 public:
  explicit InlineRoute(RouteContext& context)
      : Route(RouteName::in_line), device(context.vulkan), composer(context.composer) {}

  void load() {
    const std::lock_guard lock(mutex_);
    if (module_) return;
    module_ = {device,
               device.CreateCuModuleNVX,
               {VK_STRUCTURE_TYPE_CU_MODULE_CREATE_INFO_NVX, nullptr, built_in_kernels().size(),
                built_in_kernels().data()},
               "loading the built-in kernels"};
  }

  std::shared_ptr<TargetResources> make_resources(const TargetSource& source) override;

  VkCuFunctionNVX kernel(const std::string& name) {
    load();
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
  Composer& composer;

 private:
  std::mutex mutex_;
  Owned<VkCuModuleNVX, &DeviceFunctions::DestroyCuModuleNVX> module_;
  std::map<std::string, Owned<VkCuFunctionNVX, &DeviceFunctions::DestroyCuFunctionNVX>> kernels_;
};

struct InlineResources final : TargetResources {
  InlineResources(InlineRoute& route, const TargetSource& source)
      : route(route),
        result(route.device, source.format, MemoryKind::addressable,
               source.kind == TargetSource::Kind::images ? &route.composer : nullptr) {
    if (source.kind == TargetSource::Kind::mirror)
      input.emplace(route.device, source.format.byte_size(), MemoryKind::addressable);
  }

  std::unique_ptr<PreparedChain> prepare(Plan plan) override;

  InlineRoute& route;
  const ResultBuffer result;
  std::optional<Buffer> input;  ///< of a mirror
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
  bool begin(Submission& submission, const FrameValues& values) {
    if (!PassTimes::is_sampled(values) || !device_.properties.limits.timestampComputeAndGraphics) {
      return false;
    }
    const std::lock_guard lock(mutex_);
    collect();
    if (pending_.timeline != nullptr) return false;
    pending_ = submission.end();
    device_.CmdResetQueryPool(submission.after().next(), pool_.get(), 0, count_of(stamps_));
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
  TimelinePoint pending_;
  PassTimes times_;
};

class InlineChain final : public PreparedChain {
 public:
  InlineChain(std::shared_ptr<InlineResources> resources, Plan plan)
      : PreparedChain(resources->route, {{resources->input ? resources->input->get() : VK_NULL_HANDLE},
                                         resources->result.rows()}),
        device_(resources->route.device),
        resources_(std::move(resources)),
        plan_(std::move(plan)),
        timer_(device_, plan_) {
    for (const Pass& pass : plan_.passes) {
      if (pass.external) {
        fail("{} cannot run on the inline route, which has the built-in filters only; use the interop route",
             pass.external->description());
      }
      kernels_.push_back(resources_->route.kernel(pass.kernel()));
    }
    if (plan_.memory_size != 0) memory_.emplace(device_, plan_.memory_size, MemoryKind::addressable);
    if (plan_.constants.empty()) return;
    constants_.emplace(device_, plan_.constants.size(), MemoryKind::host);
    std::memcpy(constants_->memory().mapped(), plan_.constants.data(), plan_.constants.size());
    plan_.constants = std::vector<char>();
  }

  const Plan& plan() const override { return plan_; }
  std::vector<PassTime> pass_times() override { return timer_.medians(); }

  void record(Submission& submission, const Job& job, const ImagePair& pair, uint32_t split) override {
    const ImageView source{pair.source.surface, 0, plan_.format.pixels};
    if (pair.destination.view && pair.destination.image != pair.source.image && split == 0) {
      return record_passes(submission, job, source, {pair.destination.surface, 0, plan_.format.pixels});
    }
    resources_->result.record_complete(submission.after());
    record_passes(submission, job, source, result_rows());
    resources_->result.record_composition(submission.after(), pair, split);
  }

  void record_on_mirror(Submission& submission, const Job& job) override {
    record_passes(submission, job, {resources_->input->address(), plan_.format.pitch(), plan_.format.pixels},
                  result_rows());
  }

 private:
  ImageView result_rows() const { return resources_->result.view(resources_->result.buffer().address()); }

  void record_passes(Submission& submission, const Job& job, ImageView source, ImageView target) {
    Commands& commands = submission.after();
    if (last_use.timeline == nullptr) record_first_contents(commands);
    const Placement placement{.source = source, .target = target, .memory = memory_ ? memory_->address() : 0};
    const bool timed = timer_.begin(submission, job.values);
    for (size_t pass = 0; pass < plan_.passes.size(); ++pass) {
      commands.barrier();
      if (timed) timer_.stamp(commands, pass);
      launch(commands, pass, placement, job.values);
    }
    commands.barrier();
    if (timed) timer_.stamp(commands, plan_.passes.size());
  }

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
  std::shared_ptr<InlineResources> resources_;
  Plan plan_;
  PassTimer timer_;
  std::vector<VkCuFunctionNVX> kernels_;
  std::optional<Buffer> memory_;
  std::optional<Buffer> constants_;
};

std::unique_ptr<PreparedChain> InlineResources::prepare(Plan plan) {
  return std::make_unique<InlineChain>(std::static_pointer_cast<InlineResources>(shared_from_this()),
                                       std::move(plan));
}

std::shared_ptr<TargetResources> InlineRoute::make_resources(const TargetSource& source) {
  return std::make_shared<InlineResources>(*this, source);
}

}  // namespace

std::unique_ptr<Route> make_inline_route(RouteContext& context) {
  return std::make_unique<InlineRoute>(context);
}

}  // namespace cupost
