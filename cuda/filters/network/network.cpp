#include "cuda/filters/network/network.hpp"

#include "cuda/filters/network/launches.hpp"
#include "cuda/filters/network/onnx/import.hpp"
#include "cuda/filters/network/planner.hpp"
#include "cuda/filters/shared/held_files.hpp"

// From weights/embed.s.
extern "C" const char cupost_upscale_begin[], cupost_upscale_end[], cupost_antialias_begin[],
    cupost_antialias_end[];

namespace cupost::network {
namespace {

/// Never destroyed, as applications present from their atexit handlers.
const std::shared_ptr<const Network>* built_in(std::string_view bytes, const std::string& name) {
  return new std::shared_ptr<const Network>(std::make_shared<Network>(import_onnx(bytes, name), name));
}

std::unique_ptr<const Network> read_network(const std::string& path) {
  std::vector<std::filesystem::path> further;
  try {
    auto network = std::make_unique<Network>(read_onnx(path, &further), path);
    network->files.assign(further.begin(), further.end());
    return network;
  } catch (const Error& error) {
    throw AssetError(error.what(), {further.begin(), further.end()});
  }
}

}  // namespace

std::shared_ptr<const Network> Network::load(const std::string& path) {
  return load_once<Network>(path, read_network);
}

size_t Network::bytes_needed(const std::string& path) {
  return 4 * static_cast<size_t>(FileStamp::of(path).size);
}

std::shared_ptr<const Network> Network::upscale() {
  static const auto* const network =
      built_in({cupost_upscale_begin, cupost_upscale_end}, "the network of upscale");
  return *network;
}

std::shared_ptr<const Network> Network::antialias() {
  static const auto* const network =
      built_in({cupost_antialias_begin, cupost_antialias_end}, "the network of antialias");
  return *network;
}

Network::Network(Model read, const std::string& origin) : model_(std::move(read)) {
  try {
    constexpr Extent kSomePicture{384, 384};
    schedule_ = make_schedule(model_, fitting_sizes(model_, kSomePicture));
    packed_ = pack(model_, schedule_);
  } catch (const Error& error) {
    fail("{}: {}", origin, error.what());
  }
  packed_.table.resize(std::max<size_t>(packed_.table.size(), 1));
  table_ = {origin, packed_.table};
  summary = formatted("{}: {}, {} layers, {:.0f} operations a pixel", origin,
                      model_.input_channels == 1 ? "luma" : "RGB", model_.layers.size(),
                      operations_per_pixel(model_));
}

std::shared_ptr<const Module> Network::module() const { return kernels(); }

void Network::plan(GraphBuilder& builder) const {
  try {
    add_passes(model_, schedule_, packed_, builder.shared<char>({shared_from_this(), &table_}), builder);
  } catch (const Error& error) {
    fail("{}: {}", table_.name, error.what());
  }
}

}  // namespace cupost::network
