// One kernel for each stage that needs a pass of its own, and one for passes of pixel stages alone.
#include <algorithm>
#include <tuple>

#include "all_filters.hpp"
#include "cuda/device/passes.cuh"
#include "cuda/filters/tap/store.cuh"

namespace cupost {

template <int Index, class... Stage>
std::tuple_element_t<Index, std::tuple<Stage...>> stage_at(StageList<Stage...>);

template <int Index>
using StageAt = decltype(stage_at<Index>(AllStages{}));

template <int Index, Variant Which>
constexpr BlockGeometry kGeometry = geometry_of<StageAt<Index>>(Which);

/// The threads that a multiprocessor holds, on the smallest GPU of this architecture or later.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
constexpr int kResidentThreads = 1024;
#else
constexpr int kResidentThreads = 1536;
#endif

template <int Index, Variant Which>
constexpr int kResidentBlocks = std::min(kGeometry<Index, Which>.resident_blocks,
                                         kResidentThreads / kGeometry<Index, Which>.threads);

/// stage_entry() in registry.cpp spells this template's mangled name.
template <int Index, Variant Which>
__global__ void __launch_bounds__(kGeometry<Index, Which>.threads, kResidentBlocks<Index, Which>)
    pass(const __grid_constant__ PassArguments arguments) {
  run_pass<AllStages, StageAt<Index>, Which, kGeometry<Index, Which>.width, kGeometry<Index, Which>.height>(
      arguments);
}

extern "C" __global__ void cupost_complete(const CompletionArguments completion) {
  *global_pointer<Word>(completion.word) = completion.first + (*global_pointer<Word>(completion.runs))++;
}

extern "C" __global__ void cupost_commit(const CommitArguments commit) {
  const Address offset = (Address{blockIdx.x} * CommitArguments::kThreads + threadIdx.x) * sizeof(uint4);
  if (offset >= commit.size) return;
  const uint4 bytes = *global_pointer<uint4>(commit.from + offset);
  if (*global_pointer<Word>(commit.guard) == commit.ticket) {
    *global_pointer<uint4>(commit.to + offset) = bytes;
  }
}

template <int Index, Variant Which>
void instantiate_one(void (**kernel)(PassArguments)) {
  if constexpr (kGeometry<Index, Which>.threads != 0 &&
                (Index == 0 || StageAt<Index>::shape != Shape::pixel)) {
    *kernel = pass<Index, Which>;
  }
}

template <int... Index>
void instantiate(std::integer_sequence<int, Index...>, void (**kernels)(PassArguments)) {
  (instantiate_one<Index, Variant::general>(kernels++), ...);
  (instantiate_one<Index, Variant::bytes>(kernels++), ...);
  (instantiate_one<Index, Variant::bytes_alone>(kernels++), ...);
}

/// Never called: naming the kernels in host code is what makes nvcc emit them.
void instantiate_all(void (**kernels)(PassArguments)) {
  instantiate(std::make_integer_sequence<int, kStageCount>{}, kernels);
}

}  // namespace cupost
