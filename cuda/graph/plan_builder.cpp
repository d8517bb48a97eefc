#include "cuda/graph/plan_builder.hpp"

#include <algorithm>
#include <utility>

#include "common/text.hpp"
#include "cuda/device/light.hpp"

namespace cupost {
namespace {

/// Until a plan is placed, a Table holds this plus its number, by which it is found in a stage's Params. Both
/// halves are signalling NaNs, which no arithmetic gives.
constexpr Address kTableMark = 0x7FA57AB1'7FA00000;

}  // namespace

PlanBuilder::PlanBuilder(const Chain& chain, const FrameFormat& format, size_t constants_size)
    : plan_{.format = format, .memory_size = constants_size}, current_(curve_of(Light::stored)) {
  for (const Filter& filter : chain) {
    if (!filter.enabled) continue;
    filter_ = filter.type->name;
    use(filter.type->light);
    filter.type->plan(filter, *this);
  }
  if (!steps_.empty()) filter_ = steps_.back().filter;
  use(Light::stored);
  convert_light();
}

void PlanBuilder::add_external(std::shared_ptr<const ExternalStage> stage) {
  convert_light();
  steps_.push_back({.filter = filter_, .external = std::move(stage)});
}

void PlanBuilder::skip(std::string_view reason) {
  plan_.skipped.push_back(formatted("filter {} is skipped: {}", filter_, reason));
}

PlanBuilder::Curve PlanBuilder::curve_of(Light light) const {
  if (light == Light::linear) return Curve::linear;
  if (light == Light::display || !format().is_hdr()) return Curve::srgb;
  return light == Light::stored && format().color_space == ColorSpace::scrgb ? Curve::linear : Curve::pq;
}

void PlanBuilder::convert_light() {
  if (current_ == wanted_) return;
  if (current_ == Curve::srgb) append<light::SrgbToLinear>({});
  if (current_ == Curve::pq) append<light::PqToLinear>({light::kPqPeakNits / format().white_nits()});
  if (wanted_ == Curve::srgb) append<light::LinearToSrgb>({});
  if (wanted_ == Curve::pq) append<light::LinearToPq>({format().white_nits() / light::kPqPeakNits});
  current_ = wanted_;
}

Address PlanBuilder::add_constant(const void* bytes, size_t size) {
  const size_t offset = plan_.constants.size();
  plan_.constants.resize(offset + aligned_in_plan(size));
  if (size != 0) std::memcpy(&plan_.constants[offset], bytes, size);
  return add_table({offset});
}

Address PlanBuilder::add_state(size_t size) {
  has_state_ = true;
  return add_table({std::exchange(plan_.memory_size, plan_.memory_size + aligned_in_plan(size))});
}

Address PlanBuilder::add_table(TableSource source) {
  tables_.push_back(source);
  return kTableMark + tables_.size() - 1;
}

void PlanBuilder::find_tables(Pass& pass) const {
  for (size_t at = 0; at < sizeof pass.arguments; at += sizeof(Address)) {
    Address word = 0;
    std::memcpy(&word, reinterpret_cast<const char*>(&pass.arguments) + at, sizeof word);
    if (word - kTableMark < tables_.size()) pass.tables.push_back({at, tables_[word - kTableMark]});
  }
}

Plan make_plan(const Chain& chain, const FrameFormat& format, bool fuse) {
  if (format.width == 0 || format.height == 0 || format.width > kLargestSide ||
      format.height > kLargestSide) {
    fail("a {}x{} image is outside the limit of 1 to {} pixels a side", format.width, format.height,
         kLargestSide);
  }
  PlanBuilder builder(chain, format, 0);
  // State lies behind the constants, whose size is known only now.
  const size_t constants_size = builder.plan_.constants.size();
  if (builder.has_state_ && constants_size != 0) builder = PlanBuilder(chain, format, constants_size);
  builder.plan_.memory_size = std::max(builder.plan_.memory_size, constants_size);
  fuse_steps(builder.steps_, fuse, builder.plan_);
  for (Pass& pass : builder.plan_.passes) builder.find_tables(pass);
  return std::move(builder.plan_);
}

}  // namespace cupost
