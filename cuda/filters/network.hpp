#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/network/network.hpp"
#endif

namespace cupost::filters::network {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
using cupost::network::Network;

inline std::shared_ptr<const Asset> load(const Filter& filter) { return Network::load(filter.text("file")); }

inline void plan(const Filter& filter, GraphBuilder& builder) {
  static_cast<const Network&>(*filter.asset).plan(builder);
}

inline FilterType declare() {
  return {
      .name = "network",
      .summary = "Your own convolutional network, from an ONNX file, on tensor cores.",
      .details =
          "The model takes and gives one picture, NCHW, display-encoded from 0 to 1: three channels for RGB, "
          "or one for luma. It may change the size. See [Networks](networks.md).",
      .parameters = {Parameter::file("file", "The ONNX model.")},
      .light = Light::bounded,
      .plan = plan,
      .load = load,
      .bytes_to_load = Network::bytes_needed};
}
#endif

}  // namespace cupost::filters::network
