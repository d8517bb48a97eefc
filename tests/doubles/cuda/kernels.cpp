#include "tests/doubles/cuda/kernels.hpp"

#include "cuda/filters/host_stages.hpp"
#include "cuda/filters/network/host_kernels.hpp"
#include "cuda/filters/tap/store_arguments.hpp"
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
HostKernel stand_in(const Arguments& arguments) {
  if constexpr (std::is_same_v<Arguments, PassArguments>) {
    return host_kernel_for(arguments);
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

template <class Arguments>
Work pass_kernel(void** parameters) {
  return [arguments = *static_cast<Arguments*>(parameters[0]), context = &current()] {
    run_kernel(arguments, *context);
  };
}

Work commit_kernel(void** parameters) {
  return [copy = *static_cast<CommitArguments*>(parameters[0])] {
    if (*reinterpret_cast<const Word*>(copy.guard) != copy.ticket) return;
    std::memcpy(reinterpret_cast<void*>(copy.to), reinterpret_cast<const void*>(copy.from), copy.size);
  };
}

Work completion_kernel(void** parameters) {
  return [completion = *static_cast<CompletionArguments*>(parameters[0])] {
    std::atomic_ref(*reinterpret_cast<Word*>(completion.word)) =
        completion.first + (*reinterpret_cast<Word*>(completion.runs))++;
  };
}

Work fetch_kernel(void** parameters) {
  return [from = *static_cast<Address**>(parameters[0]), to = *static_cast<Address**>(parameters[1])] {
    *to = std::atomic_ref(*from);
  };
}

Work store_kernel(void** parameters) {
  return [store = *static_cast<tap::StoreArguments*>(parameters[0]), context = &current()] {
    PassArguments pass{
        .input = store.input, .output = store.output, .width = store.width, .height = store.height};
    if (pass.output.handle == 0) pass.output.handle = *reinterpret_cast<const Address*>(store.chosen);
    if (pass.output.handle != 0) run_kernel(pass, *context);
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
  if (symbol == CommitArguments::kKernel) return commit_kernel;
  if (symbol == CompletionArguments::kKernel) return completion_kernel;
  if (symbol == tap::kFetchKernel) return fetch_kernel;
  if (symbol == tap::StoreArguments::kKernel) return store_kernel;
  if (symbol == network::StoreArguments::kDoublingKernel) return pass_kernel<network::StoreArguments>;
  // A template's mangled name ends with the type of its parameter.
  if (symbol.ends_with("PassArgumentsE")) return pass_kernel<PassArguments>;
  if (symbol.ends_with("ConvolutionArgumentsE")) return pass_kernel<network::ConvolutionArguments>;
  if (symbol.ends_with("StripArgumentsE")) return pass_kernel<network::StripArguments>;
  namespace operators = network::operators;
  return pass_kernel_named<network::LoadArguments, network::StoreArguments, operators::Copy,
                           operators::Combine, operators::Gather, operators::Shuffle, operators::Resample,
                           operators::Pool, operators::Statistics>(symbol);
}

}  // namespace cupost::doubles
