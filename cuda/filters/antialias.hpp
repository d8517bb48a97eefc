#pragma once

#include "cuda/filters/network.hpp"

namespace cupost::filters::antialias {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline std::shared_ptr<const Asset> load(const Filter& /*filter*/) { return network::Network::antialias(); }

inline FilterType declare() {
  return {.name = "antialias",
          .summary = "Smooths jagged edges with a small network.",
          .details =
              "cupost's [own network](upscaling.md#the-network) corrects the luma, towards what "
              "supersampling would give. It is for frames that were drawn without anti-aliasing; put it "
              "first in the chain. Chroma and alpha stay as they are. It works on display-encoded values, "
              "and on PQ for HDR.",
          .light = Light::bounded,
          .plan = network::plan,
          .load = load};
}
#endif

}  // namespace cupost::filters::antialias
