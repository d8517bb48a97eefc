// What the planner and the launchers know of the built-in stages. Thread safe.
#pragma once

#include <string>
#include <typeinfo>
#include <vector>

#include "cuda/device/geometry.hpp"

namespace cupost {

struct StageInfo {
  const std::type_info* type;
  Shape shape;
  BlockGeometry (*geometry)(Variant);
  int reach_x = 0;
  int reach_y = 0;
  bool reads_original = false;
};

/// The main stage of a pass that has pixel stages alone.
constexpr int kCopyStage = 0;

const StageInfo& stage_info(int stage);

/// Throws unless a filter's `Stages` list the type.
int stage_number(const std::type_info& type);

/// The symbol of the stage's kernel in built_in_kernels().
std::string kernel_name(int stage, Variant variant);

/// Of all kernels in built_in_kernels().
std::vector<std::string> kernel_names();

}  // namespace cupost
