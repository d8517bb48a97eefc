// Which of a model's layers share a pass. It holds for pictures of any size.
#pragma once

#include <limits>

#include "cuda/filters/network/kernels/convolution.hpp"
#include "cuda/filters/network/model.hpp"

namespace cupost::network {

/// A layer, and those after it that its Epilogue does. Tensors are named by their numbers in the model.
struct Node {
  const Layer* layer;  ///< an Affine, Rectifier or Unary is part of the epilogue itself, after a copy
  int output;
  std::vector<float> scale, bias, slope;
  std::optional<int> residual;
  Activation activation{};
};

/// One pass: a node, or a run of convolutions.
struct Group {
  std::vector<Node> nodes;
  std::optional<StripShape> strip;
};

/// The last layers, which are done on the way into the picture.
struct Ending {
  int tensor;
  bool adds_luma = false;
  int block = 1;
  float low = -std::numeric_limits<float>::infinity(), high = std::numeric_limits<float>::infinity();
};

/// It points into the model.
struct Schedule {
  std::vector<Group> groups;
  Ending ending;
};

/// `sizes` are the tensors' for some large picture. They tell which sums repeat one of their terms.
Schedule make_schedule(const Model& model, const std::vector<Extent>& sizes);

}  // namespace cupost::network
