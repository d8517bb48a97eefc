#include "cuda/filters/texel/launches.hpp"

#include "cuda/host/workers.hpp"
#if CUPOST_HAS_CUDA
#include "cuda/driver/context.hpp"
#endif

// From embed.S.
extern "C" const char cupost_texel_fatbin_begin[];
extern "C" const char cupost_texel_fatbin_end[];

namespace cupost::texel {
namespace {

class TexelKernels final : public Module {
 public:
  std::string description() const override { return "the kernels for cameras and taps"; }
  bool is_user_code() const override { return false; }

  std::vector<std::string> entries() const override {
#define CUPOST_NAMES(name, Kernel) #name, std::string(#name) + BatchArguments::kSuffix,
    return {CUPOST_TEXEL_KERNELS(CUPOST_NAMES)};
  }

  Code code(const std::function<int()>& /*architecture*/) const override {
#if CUPOST_HAS_CUDA
    return {{ cupost_texel_fatbin_begin, cupost_texel_fatbin_end }};
#else
    fail("this cupost was built without CUDA");
#endif
  }
};

}  // namespace

const std::shared_ptr<const Module>& kernels() {
  static const auto* const module = new std::shared_ptr<const Module>(std::make_shared<TexelKernels>());
  return *module;
}

ArrayFormat array_like(PixelFormat pixels) {
  const TexelLayout layout = layout_of(pixels);
  return {.type = layout.channel,
          .channels = layout.channels,
          .pixel_stride = Word(layout.bytes()),
          .channel_stride = Address(layout.channel.bytes),
          .twin = pixels};
}

LoadedKernel load_kernel([[maybe_unused]] gpu::Context* context, [[maybe_unused]] const char* name) {
#if CUPOST_HAS_CUDA
  if (context != nullptr) return context->twins(kernels(), name);
#endif
  return {};
}

void run_on_host(const HostKernel& kernel, const void* arguments) {
  host::Workers::shared()->for_each(
      kernel.items, [&kernel, arguments](int item, float* scratch) { kernel.run(arguments, item, scratch); });
}

}  // namespace cupost::texel
