#include "cuda/host/host_executor.hpp"

#include "cuda/host/codecs.hpp"
#include "cuda/host/rows.hpp"

namespace cupost {
namespace {

using host::Row;

/// A pass is cut into patches whose floats stay in a core's own cache.
struct PatchSize {
  explicit PatchSize(const StageInfo& stage)
      : height(std::max(32, 2 * stage.reach_y)),
        stride(kWidth + 2 * stage.reach_x),
        // The odd cache line keeps the planes out of each other's cache sets.
        window_plane(stride * (height + 2 * stage.reach_y) + 16) {}

  size_t floats() const { return 4 * (kWidth + window_plane); }

  static constexpr int kWidth = 256;
  int height;
  std::ptrdiff_t stride;
  std::ptrdiff_t window_plane;
};

class PassRun {
 public:
  PassRun(const PassArguments& pass, const StageInfo& stage) : pass_(pass), stage_(stage), size_(stage) {}

  int patches() const {
    return stage_.shape == Shape::single ? 1 : across() * ((pass_.height - 1) / size_.height + 1);
  }

  void run_patch(int patch, float* scratch) const {
    const int x = patch % across() * PatchSize::kWidth;
    const int top = patch / across() * size_.height;
    const int count = std::min(PatchSize::kWidth, pass_.width - x);
    const int bottom = std::min(top + size_.height, pass_.height);
    const Row row{scratch, PatchSize::kWidth};
    switch (stage_.shape) {
      case Shape::pixel:
      case Shape::gather: return run_rows(x, count, top, bottom, row);
      case Shape::tile: return run_tile(x, count, top, bottom, row);
      case Shape::histogram: return run_histogram(x, count, top, bottom, row);
      case Shape::single: return host::run_stage({&pass_.main, pixel(0, 0), 1, row});
    }
  }

 private:
  int across() const { return (pass_.width - 1) / PatchSize::kWidth + 1; }

  Pixel pixel(int x, int y) const {
    return {x, y, pass_.width, pass_.height, true, *host::pointer_to<const FrameValues>(pass_.frame)};
  }

  void sanitize(int count, Row row) const {
    if (pass_.sanitizes) host::sanitize_row(count, row);
  }

  void load(int x, int y, int count, Row row) const {
    host::decode_row(pass_.input, x, y, count, row);
    sanitize(count, row);
    for (int i = 0; i < pass_.before_count; ++i) {
      host::run_stage({&pass_.operations[i], pixel(x, y), count, row});
      sanitize(count, row);
    }
  }

  void store(int x, int y, int count, Row row) const {
    for (int i = pass_.before_count; i < pass_.count; ++i) {
      host::run_stage({&pass_.operations[i], pixel(x, y), count, row});
      sanitize(count, row);
    }
    host::encode_row(pass_.output, x, y, count, row);
  }

  void run_rows(int x, int count, int top, int bottom, Row row) const {
    for (int y = top; y < bottom; ++y) {
      load(x, y, count, row);
      if (stage_.shape == Shape::gather) {
        host::run_stage({.operation = &pass_.main,
                         .pixel = pixel(x, y),
                         .count = count,
                         .row = row,
                         .image = pass_.input});
      }
      store(x, y, count, row);
    }
  }

  void run_tile(int x, int count, int top, int bottom, Row row) const {
    const Row window{row.red + 4 * row.plane + stage_.reach_y * size_.stride + stage_.reach_x,
                     size_.window_plane};
    // The columns, counted from x, that the image has; the rest of the margin repeats them.
    const int first = -std::min(stage_.reach_x, x);
    const int end = std::min(count + stage_.reach_x, pass_.width - x);
    for (int y = top - stage_.reach_y; y < bottom + stage_.reach_y; ++y) {
      const Row line = window + (y - top) * size_.stride;
      load(x + first, clamped(y, 0, pass_.height - 1), end - first, line + first);
      for (int i = -stage_.reach_x; i < first; ++i) line.set(i, line.get(first));
      for (int i = end; i < count + stage_.reach_x; ++i) line.set(i, line.get(end - 1));
    }
    for (int y = top; y < bottom; ++y) {
      const Row line = window + (y - top) * size_.stride;
      if (stage_.reads_original) {
        host::decode_row(pass_.original, x, y, count, row);
        sanitize(count, row);
      }
      host::run_stage({&pass_.main, pixel(x, y), count, row, line, size_.stride});
      std::copy_n(line.alpha(), count, row.alpha());
      store(x, y, count, row);
    }
  }

  void run_histogram(int x, int count, int top, int bottom, Row row) const {
    std::array<Word, HistogramStage::kBins> counts{};
    for (int y = top; y < bottom; ++y) {
      load(x, y, count, row);
      host::run_stage({.operation = &pass_.main,
                       .pixel = pixel(x, y),
                       .count = count,
                       .row = row,
                       .counts = counts.data()});
    }
    Word* const totals = host::histogram_of(pass_.main, pixel(0, 0));
    for (size_t bin = 0; bin < counts.size(); ++bin) std::atomic_ref(totals[bin]) += counts[bin];
  }

  const PassArguments& pass_;
  const StageInfo& stage_;
  PatchSize size_;
};

}  // namespace

void run_pass_on_this_thread(const PassArguments& pass) {
  const StageInfo& stage = stage_info(pass.main.stage);
  std::vector<float> scratch(PatchSize(stage).floats());
  const PassRun run(pass, stage);
  for (int patch = 0; patch < run.patches(); ++patch) run.run_patch(patch, scratch.data());
}

HostExecutor::HostExecutor(Plan plan)
    : plan_(std::move(plan)), memory_(plan_.memory_size / sizeof(Texel)), times_(plan_) {
  std::copy(plan_.constants.begin(), plan_.constants.end(), reinterpret_cast<char*>(memory_.data()));
  plan_.constants = std::vector<char>();
  size_t floats = 0;
  for (const Pass& pass : plan_.passes) {
    floats = std::max(floats, PatchSize(pass.stage()).floats());
    runners_.push_back(pass.external ? pass.external->start(plan_.format, nullptr) : nullptr);
  }
  workers_->reserve_scratch(floats);
  for (const auto& table : plan_.shared_tables) {
    shared_tables_.push_back(reinterpret_cast<Address>(table->bytes.data()));
  }
}

void HostExecutor::run(const ImageView& source, const ImageView& target, const FrameValues& frame) {
  const Placement placement{source, target, reinterpret_cast<Address>(memory_.data()),
                            reinterpret_cast<Address>(&frame), shared_tables_};
  for (size_t i = 0; i < plan_.passes.size(); ++i) {
    const auto start = std::chrono::steady_clock::now();
    const PassArguments arguments = plan_.passes[i].placed(placement);
    if (runners_[i]) {
      runners_[i]->run({arguments.input, arguments.output, placement.frame, frame, nullptr});
    } else {
      const PassRun run(arguments, plan_.passes[i].stage());
      workers_->for_each(run.patches(), [&run](int patch, float* scratch) { run.run_patch(patch, scratch); });
    }
    times_.add(i,
               std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
}

}  // namespace cupost
