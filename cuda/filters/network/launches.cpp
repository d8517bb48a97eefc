#include "cuda/filters/network/launches.hpp"

#include "common/text.hpp"
#include "cuda/filters/network/host_kernels.hpp"

// From embed.S.
extern "C" const char cupost_network_fatbin_begin[];
extern "C" const char cupost_network_fatbin_end[];

namespace cupost::network {
namespace {

// The mangled names of the templates in kernels.cu.

std::string convolution_entry(int blocks) {
  return formatted("_ZN6cupost7network11convolutionILi{}EEEvNS0_20ConvolutionArgumentsE", blocks);
}

std::string strip_entry(StripShape shape) {
  return formatted("_ZN6cupost7network5stripILi{}ELb{:d}ELi{}ELb{:d}EEEvNS0_14StripArgumentsE", shape.blocks,
                   shape.has_head, shape.middle, shape.has_tail);
}

class NetworkKernels final : public Module {
 public:
  std::string description() const override { return "the kernels for networks"; }
  bool is_user_code() const override { return false; }

  std::vector<std::string> entries() const override {
    std::vector<std::string> names{LoadArguments::kKernel,          StoreArguments::kKernel,
                                   StoreArguments::kDoublingKernel, operators::Copy::kKernel,
                                   operators::Combine::kKernel,     operators::Gather::kKernel,
                                   operators::Shuffle::kKernel,     operators::Resample::kKernel,
                                   operators::Pool::kKernel,        operators::Statistics::kKernel};
    for (int blocks = 1; blocks <= ConvolutionArguments::kMostBlocks; ++blocks)
      names.push_back(convolution_entry(blocks));
    for (int blocks = 1; blocks <= StripShape::kMostBlocks; ++blocks) {
      for (int i = 0; i < 4 * StripShape{blocks}.most_middle(); ++i) {
        names.push_back(strip_entry({blocks, i % 2 != 0, i / 4 + 1, i / 2 % 2 != 0}));
      }
    }
    return names;
  }

  Code code(const std::function<int()>& /*architecture*/) const override {
#if CUPOST_HAS_CUDA
    return {{ cupost_network_fatbin_begin, cupost_network_fatbin_end }};
#else
    fail("this cupost was built without CUDA");
#endif
  }
};

Extent extent(int width, int height) { return {static_cast<uint32_t>(width), static_cast<uint32_t>(height)}; }

/// For threads that each take `columns` x `rows` pixels.
Launch launch_over_picture(const char* kernel, int width, int height, int columns, int rows,
                           HostKernel host) {
  return {kernels(), kernel,
          extent(divided_up(width, columns * kPictureColumns), divided_up(height, rows * kPictureRows)),
          extent(kPictureColumns, kPictureRows), host};
}

}  // namespace

const std::shared_ptr<const Module>& kernels() {
  static const auto* const module = new std::shared_ptr<const Module>(std::make_shared<NetworkKernels>());
  return *module;
}

Launch launch_for(const LoadArguments& arguments) {
  return launch_over_picture(LoadArguments::kKernel, arguments.output.width, arguments.output.height, 1,
                             LoadArguments::kRowsOfThread, host_kernel(arguments));
}

Launch launch_for(const StoreArguments& arguments) {
  const bool doubles = arguments.doubles_luma();
  return launch_over_picture(doubles ? StoreArguments::kDoublingKernel : StoreArguments::kKernel,
                             arguments.width, arguments.height, 4, doubles ? 2 : 1, host_kernel(arguments));
}

Launch launch_for(const ConvolutionArguments& arguments) {
  using Arguments = ConvolutionArguments;
  const Tensor& output = arguments.epilogue.output;
  return {kernels(), convolution_entry(arguments.blocks),
          extent(divided_up(output.width, arguments.spread_x * Arguments::kColumns) * arguments.task_count,
                 divided_up(output.height, arguments.spread_y * Arguments::kWarps * Arguments::kRowsOfWarp)),
          extent(Arguments::kWarps * kLanes, 1), host_kernel(arguments)};
}

Launch launch_for(const StripArguments& arguments) {
  const int warps = arguments.strips * divided_up(arguments.output.height, arguments.rows);
  return {kernels(), strip_entry(arguments.shape), extent(divided_up(warps, StripArguments::kWarps), 1),
          extent(StripArguments::kWarps * kLanes, 1), host_kernel(arguments)};
}

Launch launch_for_operator(const char* kernel, const Tensor& output, HostKernel host) {
  return {kernels(), kernel,
          extent(divided_up(output.width * output.quads(), operators::kThreads), output.height),
          extent(operators::kThreads, 1), host};
}

}  // namespace cupost::network
