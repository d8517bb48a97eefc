#include "tests/doubles/cuda/kernels.hpp"

#include "cuda/filters/host_stages.hpp"
#include "cuda/filters/network/host_kernels.hpp"
#include "cuda/filters/texel/launches.hpp"
#include "tests/doubles/sharing.hpp"

namespace cupost::doubles {
namespace {

std::vector<ImageView*> views_in(PassArguments& pass) { return {&pass.input, &pass.original, &pass.output}; }
std::vector<ImageView*> views_in(network::LoadArguments& load) { return {&load.picture.view}; }
std::vector<ImageView*> views_in(network::StoreArguments& store) {
  return {&store.picture.view, &store.output};
}
std::vector<ImageView*> views_in(auto& /*arguments*/) { return {}; }

template <class Arguments>
concept TexelKernel = requires(Arguments arguments) {
  arguments.run(0, 0);
};

template <TexelKernel Arguments>
std::vector<ImageView*> views_in(Arguments& kernel) {
  std::vector<ImageView*> views;
  if constexpr (requires { kernel.input; }) views.push_back(&kernel.input);
  if constexpr (requires { kernel.output; }) views.push_back(&kernel.output);
  if constexpr (requires { kernel.covering; }) views.push_back(&kernel.covering.frame);
  if constexpr (requires { kernel.drawn; }) views.push_back(&kernel.drawn);
  return views;
}

template <class Arguments>
HostKernel stand_in(const Arguments& arguments) {
  if constexpr (std::is_same_v<Arguments, PassArguments>) {
    return host_kernel_for(arguments);
  } else if constexpr (TexelKernel<Arguments>) {
    return texel::host_kernel(arguments);
  } else if constexpr (requires { network::host_kernel(arguments); }) {
    return network::host_kernel(arguments);
  } else {
    return network::host_operator(arguments);
  }
}

template <class Arguments>
void run_kernel(Arguments arguments, Context& context) {
  std::this_thread::sleep_for(std::chrono::milliseconds(planned_fault("stall")));
  if (planned_fault("trap")) {
    process().fault = CUDA_ERROR_LAUNCH_FAILED;
    return;
  }
  for (ImageView* view : views_in(arguments)) {
    if (view->pitch != 0 || view->handle == 0) continue;
    const ImageView rows = *find<ImageView>(view->handle, context);
    *view = {rows.handle, rows.pitch, view->format};
  }
  const HostKernel kernel = stand_in(arguments);
  std::vector<float> scratch(kernel.scratch_floats);
  for (int item = 0; item < kernel.items; ++item) kernel.run(&arguments, item, scratch.data());
}

void run_kernel(CommitArguments copy, Context& /*context*/) {
  if (*reinterpret_cast<const Word*>(copy.guard) != copy.ticket) return;
  std::memcpy(reinterpret_cast<void*>(copy.to), reinterpret_cast<const void*>(copy.from), copy.size);
}

void run_kernel(CompletionArguments completion, Context& /*context*/) {
  std::atomic_ref(*reinterpret_cast<Word*>(completion.word)) =
      completion.first + (*reinterpret_cast<Word*>(completion.runs))++;
}

void run_kernel(WordArguments write, Context& /*context*/) {
  std::atomic_ref(*reinterpret_cast<Word*>(write.word)) = write.value;
}

template <class Arguments>
Work pass_kernel(void** parameters) {
  return [arguments = *static_cast<Arguments*>(parameters[0]), context = &current()] {
    run_kernel(arguments, *context);
  };
}

template <class Arguments>
Work batch_kernel(void** parameters) {
  return [batch = *static_cast<BatchArguments*>(parameters[0]), context = &current()] {
    for (Address i = 0; i < batch.count; ++i) {
      run_kernel(*reinterpret_cast<const Arguments*>(batch.first + i * batch.stride), *context);
    }
  };
}

template <class... Arguments>
Kernel pass_kernel_named(std::string_view symbol) {
  Kernel kernel = nullptr;
  ((kernel = symbol == Arguments::kKernel ? pass_kernel<Arguments> : kernel), ...);
  return kernel;
}

}  // namespace

Kernel kernel_named(std::string_view symbol) {
#define CUPOST_FIND(name, Arguments)                  \
  if (symbol == #name) return pass_kernel<Arguments>; \
  if (symbol == #name "_batch") return batch_kernel<Arguments>;
  using namespace texel;
  CUPOST_TEXEL_KERNELS(CUPOST_FIND)
  CUPOST_FIND(cupost_commit, CommitArguments)
  CUPOST_FIND(cupost_complete, CompletionArguments)
  CUPOST_FIND(cupost_write_word, WordArguments)
  if (symbol == network::StoreArguments::kDoublingKernel) return pass_kernel<network::StoreArguments>;
  // A template's mangled name ends with the type of its parameter.
  if (symbol.ends_with("PassArgumentsE")) return pass_kernel<PassArguments>;
  if (symbol.ends_with("BatchArgumentsE")) return batch_kernel<PassArguments>;
  if (symbol.ends_with("ConvolutionArgumentsE")) return pass_kernel<network::ConvolutionArguments>;
  if (symbol.ends_with("StripArgumentsE")) return pass_kernel<network::StripArguments>;
  namespace operators = network::operators;
  return pass_kernel_named<network::LoadArguments, network::StoreArguments, operators::Copy,
                           operators::Combine, operators::Gather, operators::Shuffle, operators::Resample,
                           operators::Pool, operators::Statistics>(symbol);
}

}  // namespace cupost::doubles
