// Fusion: from a list of steps to passes.
#include <algorithm>

#include "cuda/graph/plan_builder.hpp"

namespace cupost {
namespace {

void add_name(Pass& pass, const std::string& filter) {
  if (pass.name.empty()) {
    pass.name = filter;
  } else if (pass.name != filter && !pass.name.ends_with("+" + filter)) {
    pass.name += "+" + filter;
  }
}

void add_operation(Pass& pass, const Step& step) {
  pass.arguments.operations[pass.arguments.count++] = step.operation;
  add_name(pass, step.filter);
}

/// A pixel stage joins the end of the last pass while that is open, which means that nothing has needed its
/// output yet. Otherwise it waits, to join the start of the next tile pass or to get a pass with others.
class Fuser {
 public:
  Fuser(Plan& plan, bool fuse) : plan_(plan), fuse_(fuse) {}

  void add(const Step& step, bool next_reads_original) {
    if (step.external) return add_external(step);
    const Shape shape = stage_info(step.operation.stage).shape;
    if (shape == Shape::pixel) return add_pixel_stage(step);

    if (shape == Shape::gather || next_reads_original) flush_waiting();
    close();
    const Slot original =
        stage_info(step.operation.stage).reads_original ? plan_.passes.back().input : Slot{};
    Pass& pass = start_pass();
    pass.original = original;
    if (shape != Shape::single) {
      for (const Step* waiting : waiting_) add_operation(pass, *waiting);
    }
    pass.arguments.before_count = pass.arguments.count;
    pass.arguments.main = step.operation;
    add_name(pass, step.filter);
    // The other shapes leave no picture, so the waiting stages must run again.
    open_ = shape == Shape::tile || shape == Shape::gather;
    if (open_) waiting_.clear();
  }

  void finish() {
    flush_waiting();
    if (!open_) start_copy();
    plan_.passes.back().output = {Slot::Kind::target};
    for (Pass& pass : plan_.passes) pass.variant = variant_for(pass);
    choose_sanitizing_passes();
  }

 private:
  /// Any float may come from a float image or from the user's code. A plain copy hands it on as it is.
  void choose_sanitizing_passes() {
    bool any_float =
        plan_.format.pixels == PixelFormat::rgba16f || plan_.format.pixels == PixelFormat::rgba32f;
    for (Pass& pass : plan_.passes) {
      if (pass.external && pass.external->writes()) any_float = true;
      pass.arguments.sanitizes =
          any_float && (pass.arguments.main.stage != kCopyStage || pass.arguments.count != 0);
    }
  }

  Variant variant_for(const Pass& pass) const {
    if (pass.arguments.before_count != 0 || !has_bytes(pass.input) || !has_bytes(pass.output)) {
      return Variant::general;
    }
    const auto has = [&](Variant variant) { return pass.stage().geometry(variant).threads != 0; };
    if (pass.arguments.count == 0 && has(Variant::bytes_alone)) return Variant::bytes_alone;
    return has(Variant::bytes) ? Variant::bytes : Variant::general;
  }

  bool has_bytes(const Slot& slot) const {
    return is_8_bit(slot.kind == Slot::Kind::memory ? slot.view.format : plan_.format.pixels);
  }

  void add_pixel_stage(const Step& step) {
    if (open_ && fuse_) {
      Pass& last = plan_.passes.back();
      if (!last.external && last.arguments.count < PassArguments::kMostOperations) {
        return add_operation(last, step);
      }
    }
    waiting_.push_back(&step);
    close();
    if (!fuse_ || waiting_.size() == PassArguments::kMostOperations) flush_waiting();
  }

  void add_external(const Step& step) {
    flush_waiting();
    const std::optional<PixelFormat> fixed = step.external->fixed_format();
    const bool fits = current_.kind == Slot::Kind::memory && current_.view.format == fixed;
    if (fixed && !open_ && !fits) start_copy();
    close(fixed);
    Pass& pass = start_pass();
    pass.name = step.filter;
    pass.external = step.external;
    open_ = step.external->writes();
    if (fixed) close(fixed);
  }

  void flush_waiting() {
    if (waiting_.empty()) return;
    Pass& pass = start_pass();
    for (const Step* waiting : waiting_) add_operation(pass, *waiting);
    waiting_.clear();
    open_ = true;
  }

  void start_copy() {
    start_pass().name = "copy";
    open_ = true;
  }

  Pass& start_pass() {
    Pass& pass = plan_.passes.emplace_back();
    pass.input = current_;
    pass.arguments.width = static_cast<int>(plan_.format.width);
    pass.arguments.height = static_cast<int>(plan_.format.height);
    pass.arguments.main.stage = kCopyStage;
    return pass;
  }

  /// Gives the open pass a picture in the plan's memory to write.
  void close(std::optional<PixelFormat> fixed = std::nullopt) {
    if (!open_) return;
    open_ = false;
    FrameFormat format = plan_.format;
    format.pixels = fixed.value_or(is_8_bit(format.pixels) ? PixelFormat::rgba16f : PixelFormat::rgba32f);
    Pass& pass = plan_.passes.back();
    const auto holds = [](const Slot& slot, const ImageView& view) {
      return slot.kind == Slot::Kind::memory && slot.view.handle == view.handle;
    };
    auto picture = std::find_if(pictures_.begin(), pictures_.end(), [&](const ImageView& view) {
      return view.format == format.pixels && !holds(pass.input, view) && !holds(pass.original, view);
    });
    if (picture == pictures_.end()) {
      picture = pictures_.insert(picture, {plan_.memory_size, format.pitch(), format.pixels});
      plan_.memory_size += format.byte_size();
    }
    current_ = pass.output = {Slot::Kind::memory, *picture};
  }

  Plan& plan_;
  bool fuse_;
  bool open_ = false;
  Slot current_{Slot::Kind::source};
  std::vector<const Step*> waiting_;
  std::vector<ImageView> pictures_;
};

ImageView place(const Slot& slot, const Placement& placement) {
  switch (slot.kind) {
    case Slot::Kind::source: return placement.source;
    case Slot::Kind::target: return placement.target;
    case Slot::Kind::memory: return {placement.memory + slot.view.handle, slot.view.pitch, slot.view.format};
    case Slot::Kind::none: break;
  }
  return {};
}

}  // namespace

void fuse_steps(const std::vector<Step>& steps, bool fuse, Plan& plan) {
  if (steps.empty()) return;
  Fuser fuser(plan, fuse);
  for (size_t i = 0; i < steps.size(); ++i) {
    fuser.add(steps[i], i + 1 < steps.size() && stage_info(steps[i + 1].operation.stage).reads_original);
  }
  fuser.finish();
}

PassArguments Pass::placed(const Placement& placement) const {
  PassArguments result = arguments;
  result.input = place(input, placement);
  result.original = place(original, placement);
  result.output = place(output, placement);
  result.frame = placement.frame;
  for (const auto& [at, source] : tables) {
    const Address address =
        source.shared ? placement.shared_tables[*source.shared] : placement.memory + source.offset;
    std::memcpy(reinterpret_cast<char*>(&result) + at, &address, sizeof address);
  }
  return result;
}

size_t Plan::bytes_needed() const {
  size_t bytes = memory_size;
  for (const Pass& pass : passes) {
    bytes += sizeof pass + (pass.external ? pass.external->bytes_needed(format) : 0);
  }
  return bytes;
}

std::vector<std::string> Plan::externals() const {
  std::vector<std::string> descriptions;
  for (const Pass& pass : passes) {
    if (pass.external) descriptions.push_back(pass.external->description());
  }
  return descriptions;
}

}  // namespace cupost
