#include "tools/cli/picture_filter.hpp"

#include <cstring>

#include "cuda/graph/picture_format.hpp"
#include "cuda/host/host_executor.hpp"
#include "tools/cli/declarations.hpp"
#include "tools/cli/layer_frame.hpp"
#include "tools/cli/terminal.hpp"
#if CUPOST_HAS_CUDA
#include "cuda/driver/gpu_executor.hpp"
#endif

namespace cupost::cli {
namespace {

void filter_on_host(Plan plan, Image& image) {
  std::vector<uint8_t> result(image.bytes.size());
  HostExecutor(std::move(plan))
      .run(host_view(image.bytes.data(), image.row_bytes(), pixel_format_of(image)),
           host_view(result.data(), image.row_bytes(), pixel_format_of(image)), {});
  image.bytes = std::move(result);
}

#if CUPOST_HAS_CUDA
void filter_on_gpu(const std::shared_ptr<gpu::Context>& context, Plan plan, Image& image) {
  const FrameFormat format = plan.format;
  const FrameValues frame{};
  std::vector<uint8_t> rows(format.byte_size());
  for (uint32_t y = 0; y < image.height; ++y) {
    std::memcpy(&rows[size_t{y} * format.pitch()], image.row(y), image.row_bytes());
  }

  const gpu::Memory source = gpu::allocate(context, rows.size());
  const gpu::Memory target = gpu::allocate(context, rows.size());
  const gpu::Memory values = gpu::allocate(context, sizeof frame);
  const gpu::Stream stream = gpu::make_stream(context);
  GpuExecutor executor(context, std::move(plan),
                       {{{source.get(), format.pitch(), format.pixels},
                         {target.get(), format.pitch(), format.pixels},
                         values.get()}});

  const gpu::Context::Current current(*context);
  const gpu::Driver& cuda = gpu::driver();
  gpu::check(cuda.cuMemcpyHtoDAsync(values.get(), &frame, sizeof frame, stream.get()),
             "uploading the picture");
  gpu::check(cuda.cuMemcpyHtoDAsync(source.get(), rows.data(), rows.size(), stream.get()),
             "uploading the picture");
  executor.run(0, stream.get(), frame);
  gpu::check(cuda.cuStreamSynchronize(stream.get()), "running the chain");
  gpu::check(cuda.cuMemcpyDtoHAsync(rows.data(), target.get(), rows.size(), stream.get()),
             "fetching the result");
  gpu::check(cuda.cuStreamSynchronize(stream.get()), "fetching the result");

  for (uint32_t y = 0; y < image.height; ++y) {
    std::memcpy(image.row(y), &rows[size_t{y} * format.pitch()], image.row_bytes());
  }
}
#endif

std::shared_ptr<gpu::Context> open_gpu() {
#if CUPOST_HAS_CUDA
  return gpu::Context::open();
#else
  fail("this cupost was built without CUDA");
#endif
}

}  // namespace

PictureFilter::PictureFilter(Config config) : config_(std::move(config)) {
  // For a picture, starting Vulkan would take longer than inline saves.
  if (config_.route == RouteName::fastest) config_.route = RouteName::automatic;
  if (config_.route != RouteName::automatic && config_.route != RouteName::interop) return;
  try {
    context_ = open_gpu();
    config_.route = RouteName::interop;
  } catch (const Error& error) {
    if (config_.route == RouteName::interop) fail("the interop route cannot run: {}", error.what());
    config_.route = RouteName::cpu;
  }
}

void PictureFilter::filter(Image& image) const {
  Plan plan = make_plan(config_.filters, {image.width, image.height, pixel_format_of(image)}, config_.fuse);
  for (const std::string& message : plan.skipped) remark("{}", message);
  if (plan.passes.empty()) return;
#if CUPOST_HAS_CUDA
  if (context_) return filter_on_gpu(context_, std::move(plan), image);
#endif
  if (config_.route == RouteName::cpu) return filter_on_host(std::move(plan), image);
  // Inline kernels exist only inside a Vulkan command buffer.
  filter_through_layer(image, json_of(config_.filters), config_.route, config_.fuse);
}

}  // namespace cupost::cli
