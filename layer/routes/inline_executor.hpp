// Runs a graph in a Vulkan command buffer, through VK_NVX_binary_import. No CUDA context is made.
#pragma once

#include "cuda/graph/graph_memory.hpp"
#include "cuda/graph/pass_times.hpp"
#include "layer/routes/inline_cache.hpp"

namespace cupost {

/// Owns the graph's memory, so its frames must not overlap on the GPU, and it must outlive them. One thread
/// at a time may record; any may read the graph, ask for times, or make a successor.
class InlineExecutor {
 public:
  /// Does all that is slow: allocates, and loads kernels. `cache` must outlive it. Takes over the
  /// predecessor's history, as GraphMemory describes. Throws Error, also if the graph needs a stream.
  InlineExecutor(InlineCache& cache, Graph graph, const InlineExecutor* predecessor = nullptr);
  ~InlineExecutor();
  InlineExecutor(const InlineExecutor&) = delete;
  InlineExecutor& operator=(const InlineExecutor&) = delete;

  const Graph& graph() const { return graph_; }

  /// Records one frame between two barriers, into commands that are submitted at most once and end at `end`.
  /// Source and target are surfaces, or rows by device address. The queue must run compute shaders. Allocates
  /// nothing, and needs the parameters no longer when it returns.
  void record(Commands& commands, TimelinePoint end, const Binding& binding, const FrameValues& frame,
              const Parameters& parameters);

  /// Says that the commands last recorded are on their queue. Without it, the next frame clears and uploads
  /// again whatever they would have.
  void submitted(TimelinePoint end);

  std::vector<PassTime> pass_times();

 private:
  void record_uploads(Commands& commands, TimelinePoint end, const Parameters& parameters);
  void record_launch(Commands& commands, size_t pass, std::span<std::byte> arguments) const;
  bool begin_timing(Commands& commands, const FrameValues& frame);
  void stamp(Commands& commands, size_t index) const;
  void collect_times();

  InlineCache& cache_;
  const VulkanDevice& device_;
  Graph graph_;
  std::vector<VkCuFunctionNVX> kernels_;  // for each pass
  std::vector<InlineTable*> shared_tables_;
  GraphMemory memory_;
  /// Of the Parameters whose tables are in the memory, and of those that the last recording puts there.
  uint64_t tables_serial_ = 0, recorded_serial_ = 0;

  std::mutex timing_mutex_;
  std::vector<uint64_t> stamps_;  // before, between and after the passes
  Owned<VkQueryPool, &DeviceFunctions::DestroyQueryPool> queries_;
  bool has_recorded_stamps_ = false;
  TimelinePoint stamps_ready_;
  PassTimes times_;
};

}  // namespace cupost
