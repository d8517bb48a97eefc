// Runs chains on raw frames with the engine alone, many in one process. tests/rig/engine.py drives it.
//
// usage: run_chains cpu|interop
// Each line of input is a job in JSON, and is answered by a line with the passes or the errors.
#include <cstring>
#include <iostream>

#include "common/files.hpp"
#include "common/json.hpp"
#include "common/text.hpp"
#include "cuda/host/host_executor.hpp"
#include "layer/config/config.hpp"
#if CUPOST_HAS_CUDA
#include "cuda/driver/gpu_executor.hpp"
#endif

namespace cupost {
namespace {

/// Frames without padding, which are filtered in place.
struct Frames {
  std::string bytes;
  FrameFormat format;
  float seconds_apart;

  size_t row_bytes() const { return format.width * bytes_per_pixel(format.pixels); }
  size_t frame_bytes() const { return row_bytes() * format.height; }
  Word count() const { return bytes.size() / frame_bytes(); }
  char* row(Word frame, uint32_t y) { return &bytes[frame * frame_bytes() + y * row_bytes()]; }
  FrameValues values(Word frame) const {
    return {frame, frame, static_cast<float>(frame) * seconds_apart, frame == 0 ? 0 : seconds_apart};
  }
};

void run_on_host(Plan plan, Frames& frames) {
  HostExecutor executor(std::move(plan));
  for (Word frame = 0; frame < frames.count(); ++frame) {
    const std::string source(frames.row(frame, 0), frames.frame_bytes());
    executor.run(host_view(source.data(), frames.row_bytes(), frames.format.pixels),
                 host_view(frames.row(frame, 0), frames.row_bytes(), frames.format.pixels),
                 frames.values(frame));
  }
}

#if CUPOST_HAS_CUDA
void run_on_gpu(Plan plan, Frames& frames) {
  static const auto* const kept = new std::shared_ptr(gpu::Context::open());
  const std::shared_ptr<gpu::Context>& context = *kept;
  const FrameFormat& format = frames.format;
  std::string rows(format.byte_size(), '\0');
  const gpu::Memory source = gpu::allocate(context, rows.size());
  const gpu::Memory target = gpu::allocate(context, rows.size());
  const gpu::Memory values = gpu::allocate(context, sizeof(FrameValues));
  const gpu::Stream stream = gpu::make_stream(context);
  GpuExecutor executor(context, std::move(plan),
                       {{.source = {source.get(), format.pitch(), format.pixels},
                         .target = {target.get(), format.pitch(), format.pixels},
                         .frame = values.get()}});

  const gpu::Context::Current current(*context);
  const gpu::Driver& cuda = gpu::driver();
  for (Word frame = 0; frame < frames.count(); ++frame) {
    for (uint32_t y = 0; y < format.height; ++y) {
      std::memcpy(&rows[size_t{y} * format.pitch()], frames.row(frame, y), frames.row_bytes());
    }
    const FrameValues now = frames.values(frame);
    gpu::check(cuda.cuMemcpyHtoDAsync(values.get(), &now, sizeof now, stream.get()), "uploading");
    gpu::check(cuda.cuMemcpyHtoDAsync(source.get(), rows.data(), rows.size(), stream.get()), "uploading");
    executor.run(0, stream.get(), now);
    gpu::check(cuda.cuMemcpyDtoHAsync(rows.data(), target.get(), rows.size(), stream.get()), "downloading");
    gpu::check(cuda.cuStreamSynchronize(stream.get()), "running the chain");
    for (uint32_t y = 0; y < format.height; ++y) {
      std::memcpy(frames.row(frame, y), &rows[size_t{y} * format.pitch()], frames.row_bytes());
    }
  }
}
#else
void run_on_gpu(Plan /*plan*/, Frames& /*frames*/) { fail("this build has no CUDA"); }
#endif

Json run_job(const Json& job, bool on_gpu) {
  const LoadedConfig loaded = load_config({.filters = {job["chain"].text, "chain"}}, {});
  if (!loaded.errors.empty()) throw Error(joined(loaded.errors, "\n"));
  const FrameFormat format{
      static_cast<uint32_t>(job["width"].number()), static_cast<uint32_t>(job["height"].number()),
      static_cast<PixelFormat>(job["pixels"].number()), static_cast<ColorSpace>(job["color_space"].number())};
  Plan plan = make_plan(loaded.config.filters, format, job["fuse"].is_true());
  std::vector<std::string> passes;
  passes.reserve(plan.passes.size());
  for (const Pass& pass : plan.passes) passes.push_back(pass.name);
  Json answer = Json::object({{"passes", passes}, {"skipped", plan.skipped}, {"warnings", loaded.warnings}});
  if (passes.empty()) return answer;

  Frames frames{read_file(job["file"].text, SIZE_MAX), format,
                static_cast<float>(job["seconds_apart"].number())};
  (on_gpu ? run_on_gpu : run_on_host)(std::move(plan), frames);
  write_file_atomically(job["file"].text, frames.bytes);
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
