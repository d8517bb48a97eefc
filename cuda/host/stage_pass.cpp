#include "cuda/host/stage_pass.hpp"

#include <algorithm>
#include <array>
#include <atomic>

#include "cuda/host/codecs.hpp"

namespace cupost::host {
namespace {

struct PatchSize {
  explicit PatchSize(const HostStage& stage)
      : height(std::clamp(4 * stage.reach_y, 32, 128)),
        stride(kWidth + 2 * stage.reach_x),
        // The odd cache line keeps the planes out of each other's cache sets.
        window_plane(stride * (height + 2 * stage.reach_y) + 16) {}

  size_t floats() const { return 4 * (kWidth + window_plane); }

  static constexpr int kWidth = kLongestRow;
  int height;
  std::ptrdiff_t stride;
  std::ptrdiff_t window_plane;
};

int patches_across(const PassArguments& pass) { return (pass.width - 1) / PatchSize::kWidth + 1; }

class PassRun {
 public:
  PassRun(std::span<const HostStage> stages, const PassArguments& pass)
      : stages_(stages), pass_(pass), stage_(stages[pass.main.stage]), size_(stage_) {}

  void run_patch(int patch, float* scratch) const {
    const int x = patch % patches_across(pass_) * PatchSize::kWidth;
    const int top = patch / patches_across(pass_) * size_.height;
    const int count = std::min(PatchSize::kWidth, pass_.width - x);
    const int bottom = std::min(top + size_.height, pass_.height);
    const Row row{scratch, PatchSize::kWidth};
    switch (stage_.shape) {
      case Shape::pixel:
      case Shape::gather:
      case Shape::resample: return run_rows(x, count, top, bottom, row);
      case Shape::tile:
      case Shape::separable: return run_tile(x, count, top, bottom, row);
      case Shape::histogram: return run_histogram(x, count, top, bottom, row);
      case Shape::single: return run_stage({&pass_.main, pixel(0, 0), 1, row});
    }
  }

 private:
  Pixel pixel(int x, int y) const {
    return {x,           y,
            pass_.width, pass_.height,
            true,        pass_.frame != 0 ? *pointer_to<const FrameValues>(pass_.frame) : pass_.values};
  }

  void run_stage(const RowWork& work) const { stages_[work.operation->stage].run(work); }

  void sanitize(int count, Row row) const {
    if (pass_.sanitizes) sanitize_row(count, row);
  }

  void load(int x, int y, int count, Row row) const {
    decode_row(pass_.input, x, y, count, row);
    sanitize(count, row);
    for (int i = 0; i < pass_.before_count; ++i) {
      run_stage({&pass_.operations[i], pixel(x, y), count, row});
      sanitize(count, row);
    }
  }

  void store(int x, int y, int count, Row row) const {
    for (int i = pass_.before_count; i < pass_.count; ++i) {
      run_stage({&pass_.operations[i], pixel(x, y), count, row});
      sanitize(count, row);
    }
    encode_row(pass_.output, x, y, count, row);
  }

  void run_rows(int x, int count, int top, int bottom, Row row) const {
    for (int y = top; y < bottom; ++y) {
      if (stage_.shape != Shape::resample) load(x, y, count, row);
      if (stage_.shape != Shape::pixel) {
        run_stage({.operation = &pass_.main,
                   .pixel = pixel(x, y),
                   .count = count,
                   .row = row,
                   .image = pass_.input,
                   .sanitizes = pass_.sanitizes});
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
      if (stage_.shape == Shape::separable) stage_.run_across({&pass_.main, pixel(x, y), count, line});
    }
    for (int y = top; y < bottom; ++y) {
      const Row line = window + (y - top) * size_.stride;
      if (stage_.shape == Shape::separable) load(x, y, count, row);
      if (stage_.reads_original) {
        decode_row(pass_.original, x, y, count, row);
        sanitize(count, row);
      }
      run_stage({&pass_.main, pixel(x, y), count, row, line, size_.stride});
      std::copy_n(line.alpha(), count, row.alpha());
      store(x, y, count, row);
    }
  }

  void run_histogram(int x, int count, int top, int bottom, Row row) const {
    std::array<Word, HistogramStage::kBins> counts{};
    for (int y = top; y < bottom; ++y) {
      load(x, y, count, row);
      run_stage({.operation = &pass_.main,
                 .pixel = pixel(x, y),
                 .count = count,
                 .row = row,
                 .counts = counts.data()});
    }
    Word* const totals = stage_.histogram(pass_.main, pixel(0, 0));
    for (size_t bin = 0; bin < counts.size(); ++bin) std::atomic_ref(totals[bin]) += counts[bin];
  }

  std::span<const HostStage> stages_;
  const PassArguments& pass_;
  const HostStage& stage_;
  PatchSize size_;
};

}  // namespace

int count_patches(const HostStage& main, const PassArguments& pass) {
  if (main.shape == Shape::single) return 1;
  return patches_across(pass) * ((pass.height - 1) / PatchSize(main).height + 1);
}

size_t scratch_floats(const HostStage& main) { return PatchSize(main).floats(); }

void run_patch(std::span<const HostStage> stages, const PassArguments& pass, int patch, float* scratch) {
  PassRun(stages, pass).run_patch(patch, scratch);
}

}  // namespace cupost::host
