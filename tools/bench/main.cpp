// cupost bench.
#include <getopt.h>

#include <cstdio>

#include "common/text.hpp"
#include "tools/bench/client.hpp"
#include "tools/bench/workload.hpp"
#include "tools/vulkan_client/device.hpp"
#include "tools/vulkan_client/names.hpp"

namespace cupost::bench {
namespace {

constexpr const char* kHelp = R"(Measure the filters and the layer on this machine
Usage: cupost bench [OPTIONS]

Options:
  --json              Print JSON
  --size WxH          In place of 1080p, 4K and 8K (1080p without a GPU); may be repeated
  --kernels           Only the kernels' own times
  --frames            Only the time added to an application's frame
  --recording         Only what an offscreen rule adds to the recording of commands
  --only TEXT         Only the cases with TEXT in their name
  -f,--filters CHAIN  Measure this chain
  --photograph FILE   The picture for chains whose speed depends on it

Examples:
  cupost bench
  cupost bench --size 2560x1440 -f cas,grain
)";

struct Arguments {
  Options options;
  bool json = false;
  bool help = false;
  // Between this program and the copies of itself that it starts.
  std::string client;
  bool srgb = false;
};

Arguments parse(int count, char** words) {
  const option known[] = {
      {"json", no_argument, nullptr, 'j'},          {"size", required_argument, nullptr, 's'},
      {"kernels", no_argument, nullptr, 'K'},       {"frames", no_argument, nullptr, 'F'},
      {"recording", no_argument, nullptr, 'R'},     {"only", required_argument, nullptr, 'o'},
      {"filters", required_argument, nullptr, 'f'}, {"photograph", required_argument, nullptr, 'p'},
      {"help", no_argument, nullptr, 'h'},          {"client", required_argument, nullptr, 'c'},
      {"srgb", no_argument, nullptr, 'S'},          {}};
  Arguments arguments;
  Options& options = arguments.options;
  opterr = 0;
  for (int letter = 0; (letter = getopt_long(count, words, "f:h", known, nullptr)) != -1;) {
    const std::string value = optarg != nullptr ? optarg : "";
    switch (letter) {
      case 'j': arguments.json = true; break;
      case 'h': arguments.help = true; break;
      case 'K': options.kernels = true; break;
      case 'F': options.frames = true; break;
      case 'R': options.recording = true; break;
      case 'o': options.only = value; break;
      case 'f': options.chain = value; break;
      case 'p': options.photograph = value; break;
      case 's':
        options.sizes.push_back({client::parse_size(value).width, client::parse_size(value).height});
        break;
      case 'S': arguments.srgb = true; break;
      case 'c': arguments.client = value; break;
      default: fail("{} is unknown or lacks its value", words[optind - 1]);
    }
  }
  if (optind < count) fail("{} is not expected", words[optind]);
  if (!options.kernels && !options.frames && !options.recording) {
    options.kernels = options.frames = true;
    options.recording = options.chain.empty() && options.only.empty();
  }
  return arguments;
}

std::vector<FrameFormat> usual_sizes() {
  const client::Instance instance;
  if (client::properties_of(instance.preferred_device()).deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
    return {{1920, 1080}};
  }
  return {{1920, 1080}, {3840, 2160}, {7680, 4320}};
}

std::string run_as_client(const Arguments& arguments) {
  if (arguments.client == "recording") return run_recording_client();
  FrameFormat format = arguments.options.sizes.at(0);
  if (arguments.srgb) format.pixels = PixelFormat::bgra8;
  const ClientMode mode = arguments.client == "shader"   ? ClientMode::shader
                          : arguments.client == "switch" ? ClientMode::bare_switch
                                                         : ClientMode::plain;
  return run_client(format, mode, arguments.options.photograph);
}

int run(Arguments arguments) {
  Options& options = arguments.options;
  if (arguments.help) return std::fputs(kHelp, stdout) < 0 ? 1 : 0;
  if (!arguments.client.empty()) return std::puts(run_as_client(arguments).c_str()) < 0 ? 1 : 0;
  if (options.sizes.empty()) options.sizes = usual_sizes();
  if (options.photograph.empty()) options.photograph = cli::installed("share/cupost/photograph.png");
  if (!options.chain.empty()) parse_chain(options.chain);

  std::fputs("Measuring; this takes a minute or two.\n", stderr);
  Results results;
  // Frames first: the kernels' CUDA context would stay beside the client.
  if (options.frames) measure_frames(options, results);
  if (options.recording) measure_recording(results);
#if CUPOST_HAS_CUDA
  if (options.kernels) measure_kernels(options, results);
#else
  if (options.kernels) results.skipped.emplace_back("kernel times: cupost was built without nvcc");
#endif
  std::fputs((arguments.json ? as_json(results) : as_table(results)).c_str(), stdout);
  const bool is_sound = !results.measurements.empty() && results.failed.empty() &&
                        std::ranges::all_of(results.measurements, &Measurement::output_is_right);
  return is_sound ? 0 : 1;
}

}  // namespace
}  // namespace cupost::bench

int main(int count, char** words) {
  int status_of_failure = 2;
  try {
    cupost::bench::Arguments arguments = cupost::bench::parse(count, words);
    status_of_failure = 1;
    return cupost::bench::run(std::move(arguments));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cupost bench: %s\n", error.what());
    return status_of_failure;
  }
}
