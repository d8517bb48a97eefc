// A Model has no picture size, but an ONNX graph computes with sizes. So the importer follows the graph at
// several sizes at once, the probes, and takes what is the same at all of them to hold at any size. A probe
// at which the layers do not fit one another is dropped, since the model will refuse such a picture.
#pragma once

#include "common/text.hpp"
#include "cuda/filters/network/model.hpp"

namespace cupost::network::onnx {

/// The layers fit one another at no probe, or not at the declared size. It names the layer.
class SizeError : public Error {
 public:
  using Error::Error;
};

class Probes {
 public:
  static constexpr size_t kCount = 10;

  /// `declared` is the size that the file gives its input, with 0 for a side that it leaves open.
  explicit Probes(Extent declared);

  /// Then the first probe has that size, and the file's constants may hold at that size alone.
  bool is_size_declared() const { return is_size_declared_; }

  /// Never empty.
  const std::vector<size_t>& live() const { return live_; }
  size_t first() const { return live_.front(); }
  Extent size(int tensor, size_t probe) const { return sizes_[probe][static_cast<size_t>(tensor)]; }
  bool is_one_pixel(int tensor) const;

  /// Takes in new layers. Throws SizeError.
  void update(const Model& model);
  /// Any but the first.
  void drop(size_t probe) { std::erase(live_, probe); }

 private:
  bool is_size_declared_;
  std::vector<size_t> live_;
  std::array<std::vector<Extent>, kCount> sizes_;
};

}  // namespace cupost::network::onnx
