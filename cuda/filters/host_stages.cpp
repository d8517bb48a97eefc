#include "cuda/filters/host_stages.hpp"

#include "all_filters.hpp"
#include "cuda/host/stage_rows.hpp"

namespace cupost {
namespace {

constexpr auto kStages = host::compile_stages(AllStages{});

void run_patch(const void* arguments, int patch, float* scratch) {
  host::run_patch(kStages, *static_cast<const PassArguments*>(arguments), patch, scratch);
}

}  // namespace

HostKernel host_kernel_for(const PassArguments& arguments) {
  const host::HostStage& stage = kStages.at(arguments.main.stage);
  return {run_patch, host::count_patches(stage, arguments), host::scratch_floats(stage)};
}

}  // namespace cupost
