// What can keep the Vulkan loader from loading the layer.
#pragma once

#include <string>
#include <vector>

namespace cupost::cli {

struct Obstacle {
  std::string text;
  std::string advice;
};

/// Those that an application would meet if it were started from this environment without `cupost run`.
std::vector<Obstacle> obstacles();

/// The likely causes, in sentences, where a program that `cupost run` started did not load the layer.
std::string why_not_loaded(const std::string& program);

}  // namespace cupost::cli
