#include "tools/native/array_chain.hpp"

#include <filesystem>

#include "cuda/filters/registry.hpp"
#include "cuda/filters/shared/random.hpp"
#include "layer/config/chain_reader.hpp"
#include "layer/config/new_values.hpp"
#include "layer/config/parameter_path.hpp"
#include "layer/config/short_form.hpp"

namespace cupost::native {
namespace {

void require_good(const LoadedConfig& loaded) {
  if (!loaded.errors.empty()) throw Error(joined(loaded.errors, "\n"));
}

LoadedConfig load_file(const std::string& path, const std::string& camera) {
  LoadedConfig loaded = load_config({.file = path, .is_for_screen = false}, {});
  require_good(loaded);
  Config& config = loaded.config;
  if (camera.empty() && config.filters.empty() && config.offscreen.size() > 1)
    fail("{} has {} offscreen rules; name one with camera=", path, config.offscreen.size());
  if (!camera.empty() || (config.filters.empty() && !config.offscreen.empty()))
    config.filters = config.offscreen[camera.empty() ? 0 : find_rule(config, camera)].filters;
  config.offscreen.clear();
  return loaded;
}

LoadedConfig load_list(const Json& list) {
  LoadedConfig loaded{.origin = "the chain"};
  const Document document{loaded.origin, std::filesystem::current_path(), loaded};
  // First without the files, so that too large ones are refused before any is read.
  for (const bool open_files : {false, true}) {
    loaded.config.filters = ChainReader().read(Field(list, document), {.open_files = open_files});
    require_good(loaded);
    if (!open_files) reserve_for_files(loaded);
  }
  return loaded;
}

/// The format that the layer would see such pictures in.
PixelFormat format_for(const Array& array, bool is_plane) {
  if (!is_plane) return format_of({array.type, 4});
  const bool is_compact = array.channel_stride == Address(array.type.bytes) || array.channels == 1;
  if (array.channels == 3 || !is_compact ||
      array.pixel_stride != Address{array.channels} * array.type.bytes ||
      array.picture_stride != array.row_stride * array.height ||
      array.row_stride != array.pixel_stride * array.width) {
    fail("depth and labels must be contiguous, and have 1, 2 or 4 channels");
  }
  return format_of({array.type, static_cast<int>(array.channels)});
}

ImageView rows_of(const Array& array, size_t place, PixelFormat pixels) {
  return {array.address + place * array.picture_stride, static_cast<Word>(array.row_stride), pixels};
}

/// Whether the stages can take it as it is.
bool is_image(const Array& array, PixelFormat pixels) {
  const TexelLayout texel = layout_of(pixels);
  return array.type == texel.channel && array.channels == 4 &&
         array.channel_stride == Address(texel.channel.bytes) &&
         array.pixel_stride == Address(texel.bytes()) &&
         array.row_stride >= array.pixel_stride * array.width &&
         (array.address | array.picture_stride | array.row_stride | array.pixel_stride * array.width) % 16 ==
             0;
}

/// Whether RepackRgb takes it, beside an image of this format.
bool is_rgb_in_words(const Array& array, PixelFormat pixels) {
  return pixels == PixelFormat::rgba8 && array.type == layout_of(pixels).channel && array.channels == 3 &&
         array.channel_stride == 1 && array.pixel_stride == 3 &&
         (array.address | array.picture_stride | array.row_stride | array.width) % 4 == 0;
}

texel::ArrayFormat layout_for(const Array& array) {
  return {.type = array.type,
          .channels = static_cast<int>(array.channels),
          .pixel_stride = static_cast<Word>(array.pixel_stride),
          .channel_stride = array.channel_stride};
}

}  // namespace

LoadedConfig load_chain(std::string_view kind, const std::string& text, const std::string& camera) {
  LoadedConfig loaded = kind == "file"   ? load_file(text, camera)
                        : kind == "json" ? load_list(parse_json(text, "the chain"))
                                         : load_list(parse_short_form(text, "the chain"));
  for (Filter& filter : loaded.config.filters) {
    if (filter.type->name == "tap" || filter.type->name == "remote") filter.enabled = false;
  }
  return loaded;
}

ArrayChain::ArrayChain(std::shared_ptr<const LoadedConfig> loaded, int device)
    : loaded_(std::move(loaded)),
      device_(ArrayDevice::open(device)),
      unpack_(device_->context().get()),
      pack_(device_->context().get()),
      repack_(device_->context().get()) {}

Graph ArrayChain::plan(const std::string& values, const FrameFormat& format, const GraphOptions& options) {
  if (values.empty()) return make_graph(loaded_->config.filters, format, options);
  const LoadedConfig changed =
      with_new_values(*loaded_, {parse_json(values, "values"), std::filesystem::current_path()});
  require_good(changed);
  return make_graph(changed.config.filters, format, options);
}

Extent ArrayChain::prepare(const Array& source, const Call& call) {
  const FrameFormat format{source.width, source.height, format_for(source, call.plane.has_value()),
                           call.color_space};
  GraphOptions options{.fuse = loaded_->config.fuse};
  if (call.plane) {
    options.alone = {*call.plane, source.size()};
    options.planes[*call.plane] = {.pixels = format.pixels, .metres = DepthEncoding()};
  }
  if (lanes_.size() < source.count) lanes_.resize(source.count);

  std::optional<Graph> graph;
  std::string planned;
  for (size_t place = 0; place < source.count; ++place) {
    Lane& lane = lanes_[place];
    const std::string& values = call.values.empty() ? std::string() : call.values[place % call.values.size()];
    const bool has_same_input =
        lane.executor && lane.executor->graph().input == format && lane.executor->graph().options == options;
    if (has_same_input && lane.values == values) continue;
    if (!graph || planned != values) graph = plan(planned = values, format, options);
    for (const std::string& message : graph->skipped) {
      if (said_.insert(message).second) warnings_.push_back(message);
    }
    if (!has_same_input || !lane.executor->graph().has_structure_of(*graph)) {
      const size_t staged = call.plane ? 0 : graph->input.byte_size() + graph->output.byte_size();
      lane.reservation.reset();
      lane.reservation = loaded_->budget->reserve(graph->bytes_needed() + staged,
                                                  formatted("the chain for {} pictures", source.count));
      lane.executor = device_->prepare(*graph, has_same_input ? lane.executor.get() : nullptr);
      lane.staging.reset();
      if (!has_same_input) lane.age = 0;
    }
    lane.parameters = graph->parameters;
    lane.values = values;
  }

  const Extent size = lanes_[0].executor->graph().output.size();
  for (const Lane& lane : std::span(lanes_).first(source.count)) {
    if (lane.executor->graph().output.size() != size)
      fail("these values give the pictures of one batch different sizes");
  }
  return size;
}

void ArrayChain::run(const Array& source, const Array& target, const Moment& moment, uintptr_t stream) {
  const bool goes_on = std::exchange(last_frame_, moment.frame) == moment.frame - 1;
  std::vector<FrameValues> values(source.count);
  for (size_t place = 0; place < values.size(); ++place) {
    Lane& lane = lanes_[place];
    if (!goes_on) lane.age = 0;
    const Word salt = moment.seeds.size() == 1 ? filters::random::salt_of(moment.seeds[0], place)
                                               : filters::random::salt_of(moment.seeds[place], 0);
    values[place] = {moment.frame, lane.age++, moment.time, moment.delta, salt};
  }
  const Address uploaded = device_->upload(stream, values);
  device_->run(stream, source.count, [&](size_t place, StepStream* on) {
    run(place, source, target, values[place], uploaded != 0 ? uploaded + place * sizeof(FrameValues) : 0, on);
  });
}

void ArrayChain::run(size_t place, const Array& source, const Array& target, const FrameValues& values,
                     Address uploaded, StepStream* stream) {
  Lane& lane = lanes_[place];
  const Graph& graph = lane.executor->graph();
  const PixelFormat pixels = graph.input.pixels;
  const ImageView from = rows_of(source, place, pixels), to = rows_of(target, place, pixels);
  if (!graph.has_picture()) {
    if (graph.passes.empty()) return device_->copy({from.handle, to.handle, source.picture_stride}, stream);
    return lane.executor->run({from, to, uploaded}, stream, values, *lane.parameters);
  }

  const auto staged = [&](size_t offset, const FrameFormat& format) {
    if (!lane.staging)
      lane.staging =
          sharing::private_memory(graph.input.byte_size() + graph.output.byte_size(), device_->context());
    return ImageView{lane.staging->address + offset, format.pitch(), pixels};
  };
  ImageView picture = from;
  if (is_rgb_in_words(source, pixels)) {
    picture = staged(0, graph.input);
    repack_({from, picture, int(source.width / 4), int(source.height), true}, stream);
  } else if (!is_image(source, pixels)) {
    picture = staged(0, graph.input);
    unpack_({from, picture, int(source.width), int(source.height), layout_for(source)}, stream);
  }
  if (!graph.passes.empty()) {
    const bool is_final = is_image(target, pixels);
    const ImageView result = is_final ? to : staged(graph.input.byte_size(), graph.output);
    lane.executor->run({picture, result, uploaded}, stream, values, *lane.parameters);
    if (is_final) return;
    picture = result;
  }
  if (is_rgb_in_words(target, pixels))
    return repack_({to, picture, int(target.width / 4), int(target.height), false}, stream);
  pack_({picture, to, int(target.width), int(target.height), layout_for(target)}, stream);
}

}  // namespace cupost::native
