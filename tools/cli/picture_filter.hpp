// Runs one chain on pictures in memory, each as the first frame of an application.
#pragma once

#include <memory>

#include "common/image/image_file.hpp"
#include "cuda/graph/graph.hpp"
#include "layer/config/config.hpp"

namespace cupost::cli {

class PictureFilter {
 public:
  /// `auto` takes the GPU if CUDA starts. Throws an Error if a route that was named cannot run.
  explicit PictureFilter(Config config);

  RouteName route() const { return config_.route; }

  /// Throws Error.
  void filter(Image& image) const;

 private:
  Config config_;
  std::shared_ptr<gpu::Context> context_;
};

}  // namespace cupost::cli
