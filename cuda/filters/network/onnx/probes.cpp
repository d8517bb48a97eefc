#include "cuda/filters/network/onnx/probes.hpp"

#include <algorithm>

namespace cupost::network::onnx {
namespace {

/// The first ones divide by all usual strides. The others leave remainders by 2, 3, 4 and so on, which shows
/// arithmetic such as padding to a multiple.
constexpr std::array<Extent, Probes::kCount> kSizes = {{{1920, 960},
                                                        {384, 576},
                                                        {640, 1280},
                                                        {487, 331},
                                                        {302, 413},
                                                        {438, 282},
                                                        {516, 348},
                                                        {456, 600},
                                                        {720, 432},
                                                        {288, 480}}};

}  // namespace

Probes::Probes(Extent declared) : is_size_declared_(declared != Extent{}) {
  for (size_t probe = 0; probe < kCount; ++probe) {
    live_.push_back(probe);
    sizes_[probe] = {kSizes[probe]};
  }
  if (declared.width != 0) sizes_[0][0].width = declared.width;
  if (declared.height != 0) sizes_[0][0].height = declared.height;
}

bool Probes::is_one_pixel(int tensor) const {
  return std::ranges::all_of(live_, [&](size_t probe) { return size(tensor, probe) == Extent{1, 1}; });
}

void Probes::update(const Model& model) {
  std::string first_refusal;
  std::vector<size_t> fitting;
  for (const size_t probe : live_) {
    try {
      sizes_[probe] = tensor_sizes(model, size(0, probe));
      fitting.push_back(probe);
    } catch (const Error& error) {
      if (is_size_declared_ && probe == first()) throw SizeError(error.what());
      if (first_refusal.empty()) first_refusal = error.what();
    }
  }
  if (fitting.empty()) throw SizeError(first_refusal);
  live_ = std::move(fitting);
}

}  // namespace cupost::network::onnx
