#include "cuda/filters/shared/bands.hpp"

#include <algorithm>
#include <cstdlib>

#include "cuda/device/geometry.hpp"
#include "cuda/host/codecs.hpp"

namespace cupost::filters::blur {
namespace {

/// By distance from the centre. Each weight makes up, within reason, for the rounding of those further in, so
/// that the sum stays what it was and a flat area keeps its level.
std::vector<uint16_t> as_halves(std::span<const float> weights) {
  std::vector<uint16_t> halves;
  float owed = 0;
  for (const float weight : weights.subspan(weights.size() / 2)) {
    const float uses = halves.empty() ? 1 : 2;
    halves.push_back(
        host::HalfChannel::encode(weight + std::clamp(owed / uses, -weight / 128, weight / 128)));
    owed += uses * (weight - host::HalfChannel::decode(halves.back()));
  }
  return halves;
}

}  // namespace

std::vector<BandShare> make_bands(std::span<const float> weights, int reach) {
  const std::vector<uint16_t> halves = as_halves(weights);
  std::vector<BandShare> shares;
  for (int first = -reach; first <= reach; first += kBandSize) {
    for (int lane = 0; lane < kWarp; ++lane) {
      BandShare& share = shares.emplace_back();
      for (int i = 0; i < 8; ++i) {
        const int result = pixel_in_band(lane / 4 + i / 2 % 2 * 8);
        const int input = pixel_in_band(lane % 4 * 2 + i % 2 + i / 4 * 8) + first;
        const size_t distance = std::abs(input - result);
        share.weights[i] = distance < halves.size() ? halves[distance] : 0;
      }
    }
  }
  return shares;
}

}  // namespace cupost::filters::blur
