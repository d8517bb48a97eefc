// A chain, fused into as few passes as possible for one kind of frame. Immutable; all routes run it.
#pragma once

#include <vector>

#include "cuda/graph/external.hpp"
#include "cuda/graph/filter.hpp"
#include "cuda/graph/shared_table.hpp"
#include "cuda/graph/stages.hpp"

namespace cupost {

/// A picture that a pass reads or writes.
struct Slot {
  enum class Kind { none, source, target, memory };
  Kind kind = Kind::none;
  ImageView view{};  ///< for `memory`, with an offset into the plan's memory as its handle
};

/// Where a plan's pictures and memory lie. Source and target never overlap.
struct Placement {
  ImageView source;
  ImageView target;
  Address memory;
  Address frame;
  std::span<const Address> shared_tables;  ///< in the order of the plan's
};

/// Where a Table lies: in the plan's memory, or in a shared table.
struct TableSource {
  size_t offset = 0;
  std::optional<size_t> shared;
};

/// A place in a pass's arguments that gets a table's address.
struct TableSlot {
  size_t at;
  TableSource source;
};

struct Pass {
  std::string name;  ///< the filters that have a part in it, such as "cas+vignette"
  Slot input, original, output;
  PassArguments arguments{};                      ///< without what comes from the Placement
  std::shared_ptr<const ExternalStage> external;  ///< if set, the pass has no built-in stages
  Variant variant = Variant::general;
  std::vector<TableSlot> tables;

  PassArguments placed(const Placement& placement) const;
  const StageInfo& stage() const { return stage_info(arguments.main.stage); }
  std::string kernel() const { return kernel_name(arguments.main.stage, variant); }
  BlockGeometry block() const { return stage().geometry(variant); }
  unsigned blocks_across() const { return (arguments.width - 1) / block().width + 1; }
  unsigned blocks_down() const { return (arguments.height - 1) / block().height + 1; }
};

struct Plan {
  FrameFormat format;
  /// None if the chain would change nothing. Otherwise the last one writes the target.
  std::vector<Pass> passes;
  /// The plan's memory starts with these bytes; the rest starts as zeros.
  std::vector<char> constants;
  size_t memory_size = 0;
  std::vector<std::shared_ptr<const SharedTable>> shared_tables;
  /// One message for each filter that was left out.
  std::vector<std::string> skipped;

  /// All that an executor will allocate, but for the shared tables.
  size_t bytes_needed() const;

  /// The descriptions of the external steps.
  std::vector<std::string> externals() const;
};

/// With `fuse` off, every stage gets a pass of its own. Throws Error.
Plan make_plan(const Chain& chain, const FrameFormat& format, bool fuse = true);

/// How long a pass took lately, on the GPU where it runs there.
struct PassTime {
  std::string name;
  double microseconds = 0;
};

}  // namespace cupost
