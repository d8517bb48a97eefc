#include "cuda/filters/kernel_file/kernel_filter.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "common/log.hpp"
#include "cuda/filters/kernel_file/compiler.hpp"
#include "cuda/graph/plan_builder.hpp"
#include "cuda/include/cupost/detail/kernel_arguments.h"

#if CUPOST_HAS_CUDA
#include "cuda/driver/context.hpp"
#endif

namespace cupost::kernel_files {
namespace {

/// A config is read before CUDA starts, and by `cupost check` where there is no GPU, so it is compiled for
/// a guess. Once a GPU has been seen, a reload compiles for that alone.
std::atomic<int> likely_architecture = 90;

/// A parameter's value as the kernel's constant holds it.
struct Constant {
  std::string name;
  std::string bytes;
};

template <class Number>
std::string bytes_of(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

Constant constant_for(const Parameter& parameter, const Filter& filter) {
  // The file may have been saved again since its parameters were read.
  const auto given = filter.values.find(parameter.name);
  const bool fits = given != filter.values.end() && given->second.index() == parameter.default_value.index();
  const Value& value = fits ? given->second : parameter.default_value;
  switch (parameter.kind) {
    case Parameter::Kind::number:
      return {parameter.name, bytes_of(static_cast<float>(std::get<double>(value)))};
    case Parameter::Kind::integer:
      return {parameter.name, bytes_of(static_cast<int>(std::get<double>(value)))};
    case Parameter::Kind::boolean: return {parameter.name, bytes_of(std::get<bool>(value))};
    default: break;
  }
  const auto chosen = std::ranges::find(parameter.choices, std::get<std::string>(value));
  const auto index = chosen != parameter.choices.end() ? chosen - parameter.choices.begin() : 0;
  return {parameter.name, bytes_of(static_cast<int>(index))};
}

class LoadedKernel;

class Kernel final : public Asset, public ExternalStage {
 public:
  explicit Kernel(const Filter& filter)
      : source(read_source(filter.text("file"))),
        architecture(likely_architecture),
        compiled(compile(source, architecture)) {
    files = source.headers();
    if (!compiled.warnings.empty()) warnings = {compiled.warnings};
    for (const Parameter& parameter : source.declarations.parameters) {
      constants.push_back(constant_for(parameter, filter));
    }
  }

  std::string description() const override { return "kernel " + source.path(); }

  size_t bytes_needed(const FrameFormat& format) const override {
    if (!source.declarations.reads_previous) return 0;
    return 2 * FrameFormat{format.width, format.height, PixelFormat::rgba32f}.byte_size();
  }

  std::unique_ptr<ExternalRunner> start(const FrameFormat& format,
                                        const std::shared_ptr<gpu::Context>& context) const override;

#if CUPOST_HAS_CUDA
  std::shared_ptr<const void> preload(const std::shared_ptr<gpu::Context>& context) const override {
    return loaded_in(context);
  }
#endif

  Source source;
  int architecture;
  Compiled compiled;
  std::vector<Constant> constants;

 private:
  std::shared_ptr<const LoadedKernel> loaded_in(const std::shared_ptr<gpu::Context>& context) const;

  mutable std::mutex mutex_;
  mutable std::map<const gpu::Context*, std::weak_ptr<const LoadedKernel>> loaded_;
};

#if CUPOST_HAS_CUDA
using gpu::check;
using gpu::driver;

/// Each entry of a chain has a module of its own, since the parameters' values live in it.
class LoadedKernel {
 public:
  LoadedKernel(const Kernel& kernel, const Compiled& compiled, const std::shared_ptr<gpu::Context>& context)
      : launching_("launching " + kernel.description()) {
    const auto start = std::chrono::steady_clock::now();
    const std::string loading = "loading " + kernel.description();
    module_ = gpu::Module(context, loading.c_str(), [&](CUmodule* module) {
      return driver().cuModuleLoadData(module, compiled.code.c_str());
    });
    const auto function = [&](const char* name) {
      CUfunction found = nullptr;
      check(driver().cuModuleGetFunction(&found, module_.get(), name), loading.c_str());
      return found;
    };
    const Declarations& declared = kernel.source.declarations;
    if (declared.has_process) {
      for_bytes_ = for_others_ = function(compiled.process.c_str());
      block_ = declared.block.value_or(Extent{16, 16});
      tile_ = declared.tile.value_or(block_);
      require_block_fits(kernel);
    } else {
      for_bytes_ = function("cupost_shade_bytes");
      for_others_ = function("cupost_shade");
    }
    set_constants(kernel.constants, context, loading.c_str());
    log::debug("{}: loaded onto the GPU in {:.2f} ms", kernel.source.path(),
               std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count());
  }

  void launch(const ExternalCall& call, const FrameFormat& format, const ImageView& history) const {
    const auto image = [](const ImageView& view) {
      return detail::KernelImage{view.handle, view.pitch, static_cast<int>(view.format)};
    };
    detail::KernelArguments arguments{image(call.input),
                                      image(call.output),
                                      image(history),
                                      call.frame,
                                      static_cast<int>(format.width),
                                      static_cast<int>(format.height)};
    void* parameter = &arguments;
    check(driver().cuLaunchKernel(is_8_bit(call.input.format) ? for_bytes_ : for_others_,
                                  (format.width - 1) / tile_.width + 1,
                                  (format.height - 1) / tile_.height + 1, 1, block_.width, block_.height, 1,
                                  0, static_cast<CUstream>(call.stream), &parameter, nullptr),
          launching_.c_str());
  }

 private:
  void require_block_fits(const Kernel& kernel) const {
    int most = 0;
    check(driver().cuFuncGetAttribute(&most, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, for_others_),
          launching_.c_str());
    if (block_.width * block_.height > static_cast<unsigned>(most)) {
      fail("{}: its registers or launch bounds allow {} threads in a block, and CUPOST_BLOCK asks for {}",
           kernel.description(), most, block_.width * block_.height);
    }
  }

  void set_constants(const std::vector<Constant>& constants, const std::shared_ptr<gpu::Context>& context,
                     const char* doing) const {
    if (constants.empty()) return;
    const gpu::Stream stream = gpu::make_stream(context);
    for (const Constant& constant : constants) {
      CUdeviceptr address = 0;
      size_t size = 0;
      const CUresult found =
          driver().cuModuleGetGlobal(&address, &size, module_.get(), constant.name.c_str());
      if (found == CUDA_ERROR_NOT_FOUND) continue;  // left out by the preprocessor
      check(found, doing);
      check(driver().cuMemcpyHtoDAsync(address, constant.bytes.data(), std::min(size, constant.bytes.size()),
                                       stream.get()),
            doing);
    }
    check(driver().cuStreamSynchronize(stream.get()), doing);
  }

  std::string launching_;
  gpu::Module module_;
  CUfunction for_bytes_ = nullptr;
  CUfunction for_others_ = nullptr;
  Extent block_{detail::kShadeThreadsAcross, detail::kShadeThreadsDown};
  Extent tile_{detail::kShadeTileWidth, detail::kShadeTileHeight};
};

class KernelRunner final : public ExternalRunner {
 public:
  KernelRunner(std::shared_ptr<const LoadedKernel> kernel, bool reads_previous, const FrameFormat& format,
               const std::shared_ptr<gpu::Context>& context)
      : kernel_(std::move(kernel)), format_(format) {
    if (reads_previous) history_ = gpu::allocate(context, 2 * history_format().byte_size());
  }

  bool is_recordable() const override { return true; }

  void run(const ExternalCall& call) override {
    kernel_->launch(call, format_, {history_.get(), history_format().pitch(), history_format().pixels});
  }

 private:
  /// Full floats: with halves, a slow average stops short of its goal.
  FrameFormat history_format() const { return {format_.width, format_.height, PixelFormat::rgba32f}; }

  std::shared_ptr<const LoadedKernel> kernel_;
  FrameFormat format_;
  gpu::Memory history_;
};

std::shared_ptr<const LoadedKernel> Kernel::loaded_in(const std::shared_ptr<gpu::Context>& context) const {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<const LoadedKernel>& known = loaded_[context.get()];
  if (auto loaded = known.lock()) return loaded;
  const gpu::Context::Current current(*context);
  const int actual = likely_architecture = context->architecture();
  auto loaded = std::make_shared<const LoadedKernel>(
      *this, actual == architecture ? compiled : compile(source, actual), context);
  known = loaded;
  return loaded;
}
#endif

std::unique_ptr<ExternalRunner> Kernel::start(
    [[maybe_unused]] const FrameFormat& format,
    [[maybe_unused]] const std::shared_ptr<gpu::Context>& context) const {
#if CUPOST_HAS_CUDA
  if (context) {
    return std::make_unique<KernelRunner>(loaded_in(context), source.declarations.reads_previous, format,
                                          context);
  }
#endif
  fail("{} needs an NVIDIA GPU and the interop route", description());
}

}  // namespace

std::vector<Parameter> parameters(const Filter& filter) {
  return read_source(filter.text("file")).declarations.parameters;
}

std::shared_ptr<const Asset> load(const Filter& filter) { return std::make_shared<Kernel>(filter); }

void plan(const Filter& filter, PlanBuilder& builder) {
  const auto kernel = std::static_pointer_cast<const Kernel>(filter.asset);
  builder.use(kernel->source.declarations.light.value_or(Light::stored));
  builder.add_external(kernel);
}

}  // namespace cupost::kernel_files
