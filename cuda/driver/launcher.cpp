#include "cuda/driver/launcher.hpp"

#include <algorithm>
#include <cstring>

#include "common/text.hpp"

namespace cupost::gpu {
namespace {

constexpr size_t kRoom = size_t{4} << 20;
constexpr size_t kAlignment = 16;

}  // namespace

void upload(CUdeviceptr to, std::span<const std::byte> bytes, CUstream stream) {
  // Up to this size, a copy from pageable memory returns without waiting for the stream.
  constexpr size_t kPiece = size_t{32} << 10;
  for (size_t at = 0; at < bytes.size(); at += kPiece) {
    check(driver().cuMemcpyHtoDAsync(to + at, &bytes[at], std::min(kPiece, bytes.size() - at), stream),
          "uploading the filters' values");
  }
}

void Launcher::begin(bool is_batch) {
  groups_.clear();
  used_ = 0;
  is_batch_ = false;
  if (is_batch && !uploaded_) {
    write_word_ = context_->twins(WordArguments::kKernel);
    uploaded_ = allocate(context_, kRoom);
  }
  is_batch_ = is_batch;
}

void Launcher::launch(const LoadedKernel& kernel, Extent grid, Extent block,
                      std::span<const std::byte> arguments) {
  if (!is_batch_) return launch_now(kernel.single, grid, 1, block, arguments.data());
  const size_t round = next_round_++;
  auto group = std::ranges::find_if(groups_, [&](const Group& other) {
    return other.round == round && other.kernel.single == kernel.single && other.grid == grid &&
           other.block == block;
  });
  if (group == groups_.end()) {
    const size_t stride = (arguments.size() + kAlignment - 1) / kAlignment * kAlignment;
    group = groups_.insert(std::ranges::upper_bound(groups_, round, {}, &Group::round),
                           {round, kernel, grid, block, stride});
  }
  const size_t end = group->arguments.size() + group->stride;
  group->arguments.insert(group->arguments.end(), arguments.begin(), arguments.end());
  group->arguments.resize(end);
}

void Launcher::write_word(Address word, Word value) {
  if (!is_batch_)
    return check(driver().cuStreamWriteValue32(stream_, word, value, 0), "signalling from a stream");
  const WordArguments arguments{word, value};
  launch(write_word_, {1, 1}, {1, 1}, std::as_bytes(std::span(&arguments, 1)));
}

void Launcher::wait_for_word(Address word, Word value) {
  flush();
  check(driver().cuStreamWaitValue32(stream_, word, value, CU_STREAM_WAIT_VALUE_GEQ), "holding a stream");
}

void* Launcher::handle() {
  flush();
  return stream_;
}

void Launcher::flush() {
  next_round_ = 0;
  for (const Group& group : std::exchange(groups_, {})) {
    const bool is_shared = group.kernel.batch != nullptr && group.arguments.size() > group.stride;
    const size_t piece =
        is_shared ? std::min<size_t>(kRoom / group.stride, UINT16_MAX) * group.stride : group.stride;
    for (std::span rest(group.arguments); !rest.empty(); rest = rest.subspan(std::min(piece, rest.size()))) {
      if (is_shared) {
        launch_together(group, rest.first(std::min(piece, rest.size())));
      } else {
        launch_now(group.kernel.single, group.grid, 1, group.block, rest.data());
      }
    }
  }
}

void Launcher::launch_together(const Group& group, std::span<const std::byte> arguments) {
  if (used_ + arguments.size() > kRoom) used_ = 0;
  const size_t start = std::exchange(used_, used_ + arguments.size());
  if (used_ > shadow_.size() || std::memcmp(&shadow_[start], arguments.data(), arguments.size()) != 0) {
    Bytes known = std::move(shadow_);  // which then claims nothing if the upload fails
    upload(uploaded_.get() + start, arguments, stream_);
    known.resize(std::max(known.size(), used_));
    std::ranges::copy(arguments, &known[start]);
    shadow_ = std::move(known);
  }
  const BatchArguments batch{uploaded_.get() + start, Word(group.stride),
                             Word(arguments.size() / group.stride)};
  launch_now(group.kernel.batch, group.grid, batch.count, group.block, &batch);
}

void Launcher::launch_now(void* kernel, Extent grid, size_t depth, Extent block,
                          const void* arguments) const {
  void* parameter = const_cast<void*>(arguments);
  check(driver().cuLaunchKernel(static_cast<CUfunction>(kernel), grid.width, grid.height, depth, block.width,
                                block.height, 1, 0, stream_, &parameter, nullptr),
        "launching a kernel");
}

}  // namespace cupost::gpu
