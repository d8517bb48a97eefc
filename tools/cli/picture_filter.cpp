#include "tools/cli/picture_filter.hpp"

#include "cuda/filters/registry.hpp"
#include "cuda/graph/picture_format.hpp"
#include "cuda/host/host_executor.hpp"
#include "tools/cli/declarations.hpp"
#include "tools/cli/layer_frame.hpp"
#include "tools/cli/terminal.hpp"
#if CUPOST_HAS_CUDA
#include "cuda/driver/picture_runner.hpp"
#endif

namespace cupost::cli {
namespace {

/// Replaces the picture's pixels by the graph's output.
template <class Executor>
void run(Executor&& executor, const Graph& graph, Image& image) {
  const size_t row_bytes = graph.output.width * bytes_per_pixel(pixel_format_of(image));
  std::vector<uint8_t> result(row_bytes * graph.output.height);
  executor.run(host_view(image.bytes.data(), image.row_bytes(), pixel_format_of(image)),
               host_view(result.data(), row_bytes, pixel_format_of(image)), {}, *graph.parameters);
  image.width = graph.output.width;
  image.height = graph.output.height;
  image.bytes = std::move(result);
}

Filter sized(const char* type, Extent size) {
  Filter filter(*find_filter_type(type));
  filter.values["width"] = static_cast<double>(size.width);
  filter.values["height"] = static_cast<double>(size.height);
  return filter;
}

Filter nearest_resize(Extent size) {
  Filter filter = sized("resize", size);
  filter.values["method"] = "nearest";
  return filter;
}

void pad(Image& image, Extent size) {
  const size_t row_bytes = size.width * bytes_per_pixel(pixel_format_of(image));
  std::vector<uint8_t> padded(row_bytes * size.height);
  for (uint32_t y = 0; y < image.height; ++y)
    std::copy_n(image.row(y), image.row_bytes(), &padded[y * row_bytes]);
  image.width = size.width;
  image.height = size.height;
  image.bytes = std::move(padded);
}

/// Inline kernels exist only inside a Vulkan command buffer, and a swapchain has one size for input and
/// output. So the input travels padded, and the output with each pixel repeated a whole number of times.
void filter_inline(Image& image, const Config& config, const Graph& graph) {
  Chain chain = config.filters;
  // The swapchain is no screen for an upscale to fill.
  for (Filter& filter : chain) {
    if (filter.type->name == "upscale" && filter.precise("scale") == 0) filter.values["scale"] = 2.0;
  }
  if (graph.input == graph.output)
    return filter_through_layer(image, json_of(chain), config.route, config.fuse);
  const auto side = [](uint32_t input, uint32_t output) { return (input + output - 1) / output * output; };
  const Extent shown{side(image.width, graph.output.width), side(image.height, graph.output.height)};
  chain.insert(chain.begin(), sized("crop", graph.input.size()));
  chain.push_back(nearest_resize(shown));
  pad(image, shown);
  filter_through_layer(image, json_of(chain), config.route, config.fuse);
  const Graph back = make_graph({nearest_resize(graph.output.size())}, graph.input.with_size(shown));
  if (!back.passes.empty()) run(HostExecutor(back), back, image);
}

std::shared_ptr<gpu::Context> open_gpu() {
#if CUPOST_HAS_CUDA
  return gpu::Context::open(built_in_kernels());
#else
  fail("this cupost was built without CUDA");
#endif
}

}  // namespace

PictureFilter::PictureFilter(Config config) : config_(std::move(config)) {
  // Also under `fastest`: for one picture, starting Vulkan would take longer than inline saves.
  if (config_.route == RouteName::cpu || config_.route == RouteName::in_line) return;
  try {
    context_ = open_gpu();
    config_.route = RouteName::interop;
  } catch (const Error& error) {
    if (config_.route == RouteName::interop) fail("the interop route cannot run: {}", error.what());
    config_.route = RouteName::cpu;
  }
}

void PictureFilter::filter(Image& image) const {
  GraphOptions options{.fuse = config_.fuse};
  if (!config_.finds_hud()) options.hud = config_.hud;
  const Graph graph =
      make_graph(config_.filters, {image.width, image.height, pixel_format_of(image)}, options);
  for (const std::string& message : graph.skipped) remark("{}", message);
  if (graph.passes.empty()) return;
  const auto reservation = std::make_shared<MemoryBudget>(config_.memory_limit_mib)
                               ->reserve(graph.bytes_needed() + graph.output.byte_size(), "the chain");
#if CUPOST_HAS_CUDA
  if (context_) return run(PictureRunner(context_, graph), graph, image);
#endif
  if (config_.route == RouteName::cpu) return run(HostExecutor(graph), graph, image);
  if (options.hud) fail(R"(for a file, "hud" takes the route cpu or interop, not inline)");
  filter_inline(image, config_, graph);
}

}  // namespace cupost::cli
