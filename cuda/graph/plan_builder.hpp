// What a filter's `plan` function talks to.
#pragma once

#include <cstring>
#include <type_traits>

#include "cuda/graph/plan.hpp"

namespace cupost {

/// A stage or an external step, before fusion.
struct Step {
  std::string filter;
  Operation operation{};
  std::shared_ptr<const ExternalStage> external;
};

class PlanBuilder {
 public:
  const FrameFormat& format() const { return plan_.format; }

  /// A filter that would change nothing adds no stage, and then costs nothing.
  template <class Stage>
  void add(const typename Stage::Params& params) {
    convert_light();
    append<Stage>(params);
  }

  void add_external(std::shared_ptr<const ExternalStage> stage);

  /// The light that the filter's next stages get and give, in place of FilterType::light.
  void use(Light light) { wanted_ = curve_of(light); }

  /// Tells the user why the filter adds nothing.
  void skip(std::string_view reason);

  /// A small table that follows from the filter's values.
  template <class Element>
  Table<Element> constant(const std::vector<Element>& elements) {
    return {add_constant(elements.data(), elements.size() * sizeof(Element))};
  }

  /// For what is too large to copy for each image.
  template <class Element>
  Table<Element> shared(std::shared_ptr<const SharedTable> table) {
    plan_.shared_tables.push_back(std::move(table));
    return {add_table({.shared = plan_.shared_tables.size() - 1})};
  }

  /// Memory that starts as zeros and lasts from frame to frame.
  template <class Element>
  Table<Element> state(size_t count) {
    return {add_state(count * sizeof(Element))};
  }

 private:
  enum class Curve { srgb, linear, pq };

  friend Plan make_plan(const Chain& chain, const FrameFormat& format, bool fuse);
  PlanBuilder(const Chain& chain, const FrameFormat& format, size_t constants_size);

  template <class Stage>
  void append(const typename Stage::Params& params) {
    static_assert(sizeof params <= Operation::kMostBytes, "put what does not fit into a Table");
    static_assert(alignof(typename Stage::Params) <= alignof(Operation));
    static_assert(std::is_trivially_copyable_v<typename Stage::Params>);
    Step step{filter_};
    step.operation.stage = stage_number(typeid(Stage));
    if constexpr (!std::is_empty_v<typename Stage::Params>) {
      std::memcpy(step.operation.params, &params, sizeof params);
    }
    steps_.push_back(std::move(step));
  }

  Curve curve_of(Light light) const;
  void convert_light();
  Address add_constant(const void* bytes, size_t size);
  Address add_state(size_t size);
  Address add_table(TableSource source);
  void find_tables(Pass& pass) const;

  Plan plan_;
  std::vector<Step> steps_;
  std::vector<TableSource> tables_;
  std::string filter_;
  bool has_state_ = false;
  Curve current_ = Curve::srgb;
  Curve wanted_ = Curve::srgb;
};

/// Groups the steps into the plan's passes, and adds the pictures between them to its memory.
void fuse_steps(const std::vector<Step>& steps, bool fuse, Plan& plan);

/// Tables and pictures start at multiples of this, which pitched textures ask for.
constexpr size_t aligned_in_plan(size_t size) { return (size + 511) / 512 * 512; }

}  // namespace cupost
