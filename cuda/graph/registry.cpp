// The one place that compiles the filters' declarations.
#define CUPOST_DECLARE_FILTERS

#include <array>

#include "all_filters.hpp"
#include "cuda/filters/tap/store_arguments.hpp"
#include "cuda/graph/stages.hpp"

namespace cupost {
namespace {

template <class Stage>
constexpr StageInfo describe_stage() {
  StageInfo info{&typeid(Stage), Stage::shape, geometry_of<Stage>};
  if constexpr (Stage::shape == Shape::tile) {
    info.reach_x = Stage::reach_x;
    info.reach_y = Stage::reach_y;
    info.reads_original = Stage::reads_original;
  }
  return info;
}

template <class... Stage>
constexpr std::array<StageInfo, kStageCount> describe_stages(StageList<Stage...> /*stages*/) {
  return {describe_stage<Stage>()...};
}

constexpr auto kStages = describe_stages(AllStages{});

}  // namespace

const StageInfo& stage_info(int stage) { return kStages.at(stage); }

int stage_number(const std::type_info& type) {
  for (int stage = 0; stage < kStageCount; ++stage) {
    if (*kStages.at(stage).type == type) return stage;
  }
  fail("stage {} is missing from its filter's Stages", type.name());
}

std::string kernel_name(int stage, Variant variant) {
  return formatted("_ZN6cupost4passILi{}ELNS_7VariantE{}EEEvNS_13PassArgumentsE", stage,
                   static_cast<int>(variant));
}

std::vector<std::string> kernel_names() {
  std::vector<std::string> names{CommitArguments::kKernel, CompletionArguments::kKernel, tap::kFetchKernel,
                                 tap::StoreArguments::kKernel};
  for (int stage = 0; stage < kStageCount; ++stage) {
    if (kStages.at(stage).shape == Shape::pixel && stage != kCopyStage) continue;
    for (const Variant variant : {Variant::general, Variant::bytes, Variant::bytes_alone}) {
      if (kStages.at(stage).geometry(variant).threads != 0) names.push_back(kernel_name(stage, variant));
    }
  }
  return names;
}

const std::vector<FilterType>& filter_types() {
  // Never destroyed: chains point into it, and applications present from their atexit handlers.
  static const auto* const types = new std::vector<FilterType>{CUPOST_FILTER_DECLARATIONS};
  return *types;
}

}  // namespace cupost
