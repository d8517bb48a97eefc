#include "tools/bench/workload.hpp"

#include <cmath>
#include <cstring>
#include <random>

#include "common/files.hpp"
#include "common/image/image_file.hpp"
#include "common/text.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/host/host_executor.hpp"
#include "layer/config/config.hpp"

namespace cupost::bench {

Pixels noise(const FrameFormat& format, uint32_t seed) {
  std::mt19937_64 random(seed);
  Pixels pixels(size_t{4} * format.width * format.height);
  for (size_t i = 0; i < pixels.size(); i += 8) {
    const uint64_t bits = random();
    std::memcpy(&pixels[i], &bits, std::min<size_t>(8, pixels.size() - i));
  }
  return pixels;
}

Pixels tiled_photograph(const std::string& path, const FrameFormat& format) {
  const Image image = read_image(path);
  if (image.bits != 8) fail("{}: the benchmark takes 8-bit pictures", path);
  Pixels pixels(size_t{4} * format.width * format.height);
  for (size_t y = 0; y < format.height; ++y) {
    for (size_t x = 0; x < format.width; ++x) {
      uint8_t* const pixel = &pixels[4 * (y * format.width + x)];
      std::memcpy(pixel, image.row(y % image.height) + 4 * (x % image.width), 4);
      if (format.pixels == PixelFormat::bgra8) std::swap(pixel[0], pixel[2]);
    }
  }
  return pixels;
}

Chains::Chains() {
  constexpr int kSize = 33;
  std::string cube = formatted("LUT_3D_SIZE {}\n", kSize);
  for (int i = 0; i < kSize * kSize * kSize; ++i) {
    const auto share = [](int step) { return step % kSize / (kSize - 1.0); };
    const double r = share(i), g = share(i / kSize), b = share(i / kSize / kSize);
    cube += formatted("{:.6f} {:.6f} {:.6f}\n", 0.9 * std::pow(r, 0.9) + 0.1 * g * b, 0.95 * g + 0.05 * r * r,
                      0.85 * std::pow(b, 1.2) + 0.1 * g);
  }
  write_file_atomically(folder_.file("look.cube"), cube);
}

Chain parse_chain(const std::string& short_form) {
  ConfigSource source;
  source.filters = {short_form, "--filters"};
  LoadedConfig loaded = load_config(source, {});
  if (!loaded.errors.empty()) fail("{}", joined(loaded.errors, "\n"));
  return std::move(loaded.config.filters);
}

bool is_right(const Chain& chain, const FrameFormat& format, const Pixels& input,
              std::span<const uint8_t> output, uint32_t frame_number, std::optional<Extent> output_size) {
  const Extent size = output_size.value_or(format.size());
  Pixels expected = input;
  expected.resize(size_t{4} * size.width * size.height);
  const Graph graph = make_graph(chain, format, {.fit = size});
  HostExecutor(graph).run(host_view(input.data(), size_t{4} * format.width, format.pixels),
                          host_view(expected.data(), size_t{4} * size.width, format.pixels), {frame_number},
                          *graph.parameters);
  if (output.size() != expected.size()) return false;
  size_t wrong = 0;
  for (size_t i = 0; i < output.size(); ++i) wrong += std::abs(output[i] - expected[i]) > 2 ? 1 : 0;
  return wrong <= output.size() / 200;
}

}  // namespace cupost::bench
