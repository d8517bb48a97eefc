#include "cuda/driver/picture_runner.hpp"

#include <cstring>

namespace cupost {
namespace {

using gpu::check;
using gpu::driver;

ImageView rows_of(Address address, const FrameFormat& format) {
  return {address, format.pitch(), format.pixels};
}

void copy_rows(const ImageView& from, const ImageView& to, const FrameFormat& format) {
  for (size_t y = 0; y < format.height; ++y) {
    std::memcpy(reinterpret_cast<void*>(to.handle + y * to.pitch),
                reinterpret_cast<const void*>(from.handle + y * from.pitch),
                format.width * bytes_per_pixel(format.pixels));
  }
}

}  // namespace

PictureRunner::PictureRunner(const std::shared_ptr<gpu::Context>& context, const Graph& graph)
    : context_(context),
      source_(gpu::allocate(context, graph.input.byte_size())),
      target_(gpu::allocate(context, graph.output.byte_size())),
      values_(gpu::allocate(context, sizeof(FrameValues))),
      stream_(gpu::make_stream(context)),
      executor_(
          context, graph,
          {{rows_of(source_.get(), graph.input), rows_of(target_.get(), graph.output), values_.get()}}) {}

void PictureRunner::run(const ImageView& source, const ImageView& target, const FrameValues& frame,
                        const Parameters& parameters) {
  const FrameFormat& input = executor_.graph().input;
  const FrameFormat& output = executor_.graph().output;
  Bytes rows(std::max(input.byte_size(), output.byte_size()));
  const auto address = reinterpret_cast<Address>(rows.data());
  copy_rows(source, rows_of(address, input), input);

  const gpu::Context::Current current(*context_);
  CUstream stream = stream_.get();
  check(driver().cuMemcpyHtoDAsync(values_.get(), &frame, sizeof frame, stream), "uploading the picture");
  check(driver().cuMemcpyHtoDAsync(source_.get(), rows.data(), input.byte_size(), stream),
        "uploading the picture");
  gpu::Launcher launcher(context_, stream);
  executor_.run(0, launcher, frame, parameters);
  check(driver().cuStreamSynchronize(stream), "running the chain");
  check(driver().cuMemcpyDtoHAsync(rows.data(), target_.get(), output.byte_size(), stream),
        "fetching the result");
  check(driver().cuStreamSynchronize(stream), "fetching the result");
  copy_rows(rows_of(address, output), target, output);
}

}  // namespace cupost
