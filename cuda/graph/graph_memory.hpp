// Where a graph's images and tables lie: the part that all executors have in common.
#pragma once

#include <atomic>

#include "cuda/graph/graph.hpp"

namespace cupost {

/// The caller's images, of the graph's input and output formats.
struct Binding {
  ImageView source;
  ImageView target;
  /// Where the FrameValues lie, for launches that are recorded once. With 0 they travel in the arguments.
  Address frame = 0;
  Address planes = 0;
  Address scene = 0;  ///< rows in the input's format
};

/// Memory where an executor's passes run. Each executor derives its own kind.
struct Allocation {
  Allocation() = default;
  virtual ~Allocation() = default;
  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;

  Address address = 0;
  /// Until a frame has run on it. By then it must hold zeros.
  std::atomic<bool> is_new = true;
};

/// For one thread at a time, though any may make a successor of it.
class GraphMemory {
 public:
  using Allocate = std::function<std::shared_ptr<Allocation>(size_t bytes)>;
  using Upload = std::function<Address(const std::shared_ptr<const SharedTable>& table)>;

  /// The graph must outlive it. It shares the predecessor's history images that are equal to its own, so from
  /// its first frame on, the predecessor must run no more. Throws what the two functions throw.
  GraphMemory(const Graph& graph, const GraphMemory* predecessor, const Allocate& allocate,
              const Upload& upload);

  const std::vector<std::shared_ptr<Allocation>>& allocations() const { return allocations_; }
  /// Where the executor must put Parameters::tables. It lies at the start of the first allocation.
  Address tables() const { return tables_; }

  /// Whether no frame has run yet. The first may need arguments of its own, which start the history.
  bool is_new() const { return is_new_; }
  /// To be called once a frame is sure to run.
  void mark_used();

  /// The pass's arguments with their slots filled in, valid until the next call. Without `values` they are
  /// for a launch that is recorded once. Allocates nothing.
  std::span<std::byte> arguments(size_t pass, const Parameters& parameters, const Binding& binding,
                                 const FrameValues* values);

 private:
  struct History {
    GraphImage image;
    std::shared_ptr<Allocation> allocation;
    size_t first_pass;
  };

  Address add_history(size_t image, const GraphMemory* predecessor, const Allocate& allocate);
  bool starts_history(size_t pass) const;
  ImageView view_of(size_t image, const Binding& binding) const;

  const Graph& graph_;
  std::vector<std::shared_ptr<Allocation>> allocations_;
  std::vector<History> history_;
  Address tables_ = 0;
  std::vector<Address> images_;
  std::vector<Address> shared_tables_;
  Bytes arguments_;
  bool is_new_ = true;
};

}  // namespace cupost
