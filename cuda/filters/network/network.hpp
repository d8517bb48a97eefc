// A model that is ready to be planned for any picture, held once for all who name its file. Immutable.
#pragma once

#include "cuda/filters/network/packing.hpp"
#include "cuda/graph/filter.hpp"
#include "cuda/graph/shared_table.hpp"

namespace cupost::network {

class Network final : public Asset, public std::enable_shared_from_this<Network> {
 public:
  /// Reads the file unless it is still held from before and has not been saved since. Throws Error.
  static std::shared_ptr<const Network> load(const std::string& path);
  /// What a usual model of this file's size takes on the host and on a device together.
  static size_t bytes_needed(const std::string& path);

  /// cupost's own, from tools/training.
  static std::shared_ptr<const Network> upscale();
  static std::shared_ptr<const Network> antialias();

  /// Throws an Error that starts with `origin`.
  Network(Model read, const std::string& origin);

  std::shared_ptr<const Module> module() const override;

  /// Adds its passes. Throws Error where the picture's size does not suit it.
  void plan(GraphBuilder& builder) const;

 private:
  const Model model_;
  Schedule schedule_;
  Packed packed_;
  SharedTable table_;
};

}  // namespace cupost::network
