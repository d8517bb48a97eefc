#include "tools/bench/workload.hpp"

#include <array>
#include <cmath>
#include <cstring>
#include <random>

#include "common/files.hpp"
#include "common/image/image_file.hpp"
#include "common/text.hpp"
#include "cuda/filters/registry.hpp"
#include "cuda/host/host_executor.hpp"
#include "cuda/host/rows.hpp"
#include "layer/config/config.hpp"

namespace cupost::bench {
namespace {

/// Between 8-bit formats the bytes stay as they are.
Pixels converted(std::span<const uint8_t> pixels, PixelFormat from, PixelFormat to) {
  if (is_8_bit(from) && is_8_bit(to)) return {pixels.begin(), pixels.end()};
  const size_t count = pixels.size() / bytes_per_pixel(from);
  Pixels result(count * bytes_per_pixel(to));
  std::array<float, size_t{4} * host::kLongestRow> floats{};
  const host::Row row{floats.data(), host::kLongestRow};
  for (size_t first = 0; first < count; first += host::kLongestRow) {
    const int run = static_cast<int>(std::min<size_t>(host::kLongestRow, count - first));
    host::decode_row(host_view(&pixels[first * bytes_per_pixel(from)], 0, from), 0, 0, run, row);
    host::encode_row(host_view(&result[first * bytes_per_pixel(to)], 0, to), 0, 0, run, row);
  }
  return result;
}

/// Within two levels of 255, but for one value in 200.
bool is_near(std::span<const uint8_t> ours, std::span<const uint8_t> theirs, PixelFormat pixels) {
  if (ours.size() != theirs.size()) return false;
  if (!is_8_bit(pixels)) {
    return is_near(converted(ours, pixels, PixelFormat::rgba8), converted(theirs, pixels, PixelFormat::rgba8),
                   PixelFormat::rgba8);
  }
  size_t wrong = 0;
  for (size_t i = 0; i < ours.size(); ++i) wrong += std::abs(ours[i] - theirs[i]) > 2 ? 1 : 0;
  return wrong <= ours.size() / 200;
}

}  // namespace

Pixels noise(const FrameFormat& format, uint32_t seed) {
  std::mt19937_64 random(seed);
  Pixels pixels(size_t{4} * format.width * format.height);
  for (size_t i = 0; i < pixels.size(); i += 8) {
    const uint64_t bits = random();
    std::memcpy(&pixels[i], &bits, std::min<size_t>(8, pixels.size() - i));
  }
  return converted(pixels, PixelFormat::rgba8, format.pixels);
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
  return converted(pixels, PixelFormat::rgba8, format.pixels);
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

std::vector<KernelCase> kernel_cases(const Options& options, const Chains& chains) {
  if (!options.chain.empty()) {
    return {{"your chain", options.chain, false, false},
            {"your chain, photograph", options.chain, true, false}};
  }
  std::vector<KernelCase> cases = {
      {"grade+vignette+invert", Chains::kGrade + std::string(",vignette,invert")},
      {"cas", "cas"},
      {"five filters, photograph", chains.five(), true},
      {"five filters, noise", chains.five()},
      {"gaussian 5x5", "gaussian:radius=2:sigma=1"},
      {"gaussian 15x15", "gaussian:radius=7:sigma=2.5"},
      {"bilateral radius 2", "bilateral:radius=2"},
      {"gaussian 129x129", "gaussian:radius=64:sigma=21"},
      {"grade", Chains::kGrade},
      {"lens", "lens:k1=-0.2"},
      {"flip", "flip:vertical=true"},
      {"crop, and scaled back", "crop:x=16:y=9"},
      {"resize to half, and back", "resize:scale=0.5"},
      {"upscale, after resize to half", "resize:scale=0.5,upscale", true},
      {"lift_gamma_gain", "lift_gamma_gain:gamma=1.2"},
      {"levels+curves+lift_gamma_gain", "levels,curves,lift_gamma_gain:gamma=1.2", true},
      {"lut, photograph", chains.lut(), true},
      {"lut, noise", chains.lut()},
      {"cinematic, photograph", "cinematic", true},
      {"smooth, photograph", "smooth", true}};
  for (const FilterType& type : filter_types()) {
    const bool listed = std::ranges::any_of(
        cases, [&](const KernelCase& known) { return known.name.starts_with(type.name); });
    // The frames' benchmark has upscale, which needs a screen of another size.
    if (listed || type.name == "upscale" || std::ranges::any_of(type.parameters, &Parameter::required))
      continue;
    // Some do nothing by default, or without depth.
    if (!type.needs_depth && !make_graph(parse_chain(type.name), {64, 64}).passes.empty())
      cases.push_back({type.name, type.name});
  }
  return cases;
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
  const size_t pixel_bytes = bytes_per_pixel(format.pixels);
  const Graph graph = make_graph(chain, format, {.fit = size});
  if (graph.passes.empty()) return is_near(output, input, format.pixels);
  // At 8K, new pages would take longer than most filters.
  static Pixels expected;
  expected.resize(pixel_bytes * size.width * size.height);
  HostExecutor(graph).run(host_view(input.data(), pixel_bytes * format.width, format.pixels),
                          host_view(expected.data(), pixel_bytes * size.width, format.pixels), {frame_number},
                          *graph.parameters);
  return is_near(output, expected, format.pixels);
}

}  // namespace cupost::bench
