// Runs chains on raw frames with the engine alone, many in one process. tests/rig/engine.py drives it.
//
// usage: run_chains cpu|interop
// Each line of input is a job in JSON, and is answered by a line with the passes or the errors.
#include <iostream>

#include "common/files.hpp"
#include "common/json.hpp"
#include "common/text.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/host/host_executor.hpp"
#include "layer/config/config.hpp"
#if CUPOST_HAS_CUDA
#include "cuda/driver/picture_runner.hpp"
#endif

namespace cupost {
namespace {

size_t row_bytes(const FrameFormat& format) { return format.width * bytes_per_pixel(format.pixels); }

/// Frames lie one after the other, without padding.
template <class Executor>
std::string run_frames(Executor&& executor, const Graph& graph, const std::string& frames,
                       float seconds_apart) {
  const size_t input_bytes = row_bytes(graph.input) * graph.input.height;
  const size_t output_bytes = row_bytes(graph.output) * graph.output.height;
  std::string results(frames.size() / input_bytes * output_bytes, '\0');
  for (Word frame = 0; frame < frames.size() / input_bytes; ++frame) {
    executor.run(host_view(&frames[frame * input_bytes], row_bytes(graph.input), graph.input.pixels),
                 host_view(&results[frame * output_bytes], row_bytes(graph.output), graph.output.pixels),
                 {frame, frame, static_cast<float>(frame) * seconds_apart, frame == 0 ? 0 : seconds_apart},
                 *graph.parameters);
  }
  return results;
}

std::string run_graph(const Graph& graph, const std::string& frames, float seconds_apart, bool on_gpu) {
  if (!on_gpu) return run_frames(HostExecutor(graph), graph, frames, seconds_apart);
#if CUPOST_HAS_CUDA
  static const auto* const context = new std::shared_ptr(gpu::Context::open(built_in_kernels()));
  return run_frames(PictureRunner(*context, graph), graph, frames, seconds_apart);
#else
  fail("this build has no CUDA");
#endif
}

Json run_job(const Json& job, bool on_gpu) {
  const LoadedConfig loaded = load_config({.filters = {job["chain"].text, "chain"}}, {});
  if (!loaded.errors.empty()) throw Error(joined(loaded.errors, "\n"));
  const FrameFormat format{
      static_cast<uint32_t>(job["width"].number()), static_cast<uint32_t>(job["height"].number()),
      static_cast<PixelFormat>(job["pixels"].number()), static_cast<ColorSpace>(job["color_space"].number())};
  const Graph graph = make_graph(loaded.config.filters, format, {.fuse = job["fuse"].is_true()});
  std::vector<std::string> passes;
  passes.reserve(graph.passes.size());
  for (const Pass& pass : graph.passes) passes.push_back(pass.name);
  Json answer = Json::object({{"passes", passes},
                              {"skipped", graph.skipped},
                              {"warnings", loaded.warnings},
                              {"width", static_cast<double>(graph.output.width)},
                              {"height", static_cast<double>(graph.output.height)}});
  if (passes.empty()) return answer;

  const std::string& file = job["file"].text;
  write_file_atomically(file, run_graph(graph, read_file(file, SIZE_MAX),
                                        static_cast<float>(job["seconds_apart"].number()), on_gpu));
  return answer;
}

}  // namespace
}  // namespace cupost

int main(int count, char** arguments) {
  using cupost::Json;
  const bool on_gpu = count > 1 && std::string_view(arguments[1]) == "interop";
  for (std::string line; std::getline(std::cin, line);) {
    try {
      std::cout << cupost::run_job(cupost::parse_json(line, "job"), on_gpu).compact() << std::endl;
    } catch (const std::exception& error) {
      std::cout << Json::object({{"error", error.what()}}).compact() << std::endl;
    }
  }
}
