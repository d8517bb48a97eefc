// One kernel for each stage that needs a pass of its own, and one for passes of pixel stages alone.
#include <algorithm>
#include <tuple>

#include "all_filters.hpp"
#include "cuda/device/passes.cuh"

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

/// Its arguments go to shared memory: in global memory they would be read again after every store.
template <int Index, Variant Which>
__global__ void __launch_bounds__(kGeometry<Index, Which>.threads, kResidentBlocks<Index, Which>)
    batch(const BatchArguments launches) {
  __shared__ alignas(PassArguments) Word words[sizeof(PassArguments) / sizeof(Word)];
  for (unsigned i = threadIdx.x; i < sizeof words / sizeof(Word); i += kGeometry<Index, Which>.threads) {
    words[i] = (&arguments_in<Word>(launches))[i];
  }
  __syncthreads();
  run_pass<AllStages, StageAt<Index>, Which, kGeometry<Index, Which>.width, kGeometry<Index, Which>.height>(
      *reinterpret_cast<const PassArguments*>(words));
}

CUPOST_PORTABLE void run(const CompletionArguments& completion) {
  *global_pointer<Word>(completion.word) = completion.first + (*global_pointer<Word>(completion.runs))++;
}

CUPOST_PORTABLE void run(const CommitArguments& commit) {
  const Address offset = (Address{blockIdx.x} * CommitArguments::kThreads + threadIdx.x) * sizeof(uint4);
  if (offset >= commit.size) return;
  const uint4 bytes = *global_pointer<uint4>(commit.from + offset);
  if (*global_pointer<Word>(commit.guard) == commit.ticket) {
    *global_pointer<uint4>(commit.to + offset) = bytes;
  }
}

CUPOST_PORTABLE void run(const WordArguments& write) {
  __threadfence_system();
  *reinterpret_cast<volatile Word*>(write.word) = write.value;
}

#define CUPOST_KERNELS(name, Arguments)                                          \
  extern "C" __global__ void name(const Arguments arguments) { run(arguments); } \
  extern "C" __global__ void name##_batch(const BatchArguments launches) {       \
    run(arguments_in<Arguments>(launches));                                      \
  }
CUPOST_KERNELS(cupost_complete, CompletionArguments)
CUPOST_KERNELS(cupost_commit, CommitArguments)
CUPOST_KERNELS(cupost_write_word, WordArguments)

template <int Index, Variant Which>
void instantiate_one(const void** kernel) {
  if constexpr (kGeometry<Index, Which>.threads != 0 &&
                (Index == 0 || StageAt<Index>::shape != Shape::pixel)) {
    kernel[0] = reinterpret_cast<const void*>(pass<Index, Which>);
    if constexpr (kIsBatched<StageAt<Index>>) kernel[1] = reinterpret_cast<const void*>(batch<Index, Which>);
  }
}

template <int... Index>
void instantiate(std::integer_sequence<int, Index...>, const void** kernels) {
  (instantiate_one<Index, Variant::general>(kernels++), ...);
  (instantiate_one<Index, Variant::bytes>(kernels++), ...);
  (instantiate_one<Index, Variant::bytes_alone>(kernels++), ...);
}

/// Never called: naming the kernels in host code is what makes nvcc emit them.
void instantiate_all(const void** kernels) {
  instantiate(std::make_integer_sequence<int, kStageCount>{}, kernels);
}

}  // namespace cupost
