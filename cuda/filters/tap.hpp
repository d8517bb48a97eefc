#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/sharing/tap_filter.hpp"
#endif

namespace cupost::filters::tap {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline FilterType declare() {
  return {.name = "tap",
          .summary = "Hands the frames to another process, such as PyTorch, without leaving the GPU.",
          .details = "The picture passes on unchanged. See [Frames in Python](python.md).",
          .parameters = sharing::with_array_parameters(
              {Parameter::text(
                   "name", "What the reader gives to `cupost.attach`. {pid} stands for the application's."),
               Parameter::choice("mode", {"latest", "every", "queue"},
                                 "Whether a slow reader skips to the newest frame, holds the application "
                                 "back, or misses frames once the ring is full."),
               Parameter::choice("dtype", {"uint8", "float16", "float32"}, "The type of a channel."),
               Parameter::integer("timeout_ms", 5000, 1, 600000,
                                  "In mode every, the longest that a frame waits for the reader."),
               Parameter::integer(
                   "buffers", 6, 2, 64,
                   "Frames in each camera's ring, the reader's and those on their way together.")}),
          .needs_stream = true,
          .plan = sharing::plan_tap,
          .load = sharing::check_settings};
}
#endif

}  // namespace cupost::filters::tap
