#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/tap/tap_filter.hpp"
#endif

namespace cupost::filters::tap {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline FilterType declare() {
  return {
      .name = "tap",
      .summary = "Hands the frames to another process, such as PyTorch, without leaving the GPU.",
      .details = "The picture passes on unchanged. See [Frames in Python](python.md).",
      .parameters = {Parameter::text("name", "What the reader gives to `cupost.attach`."),
                     Parameter::choice("mode", {"latest", "every"},
                                       "Whether a slow reader misses frames, or holds the application back."),
                     Parameter::choice("dtype", {"uint8", "float16", "float32"}, "The type of a channel."),
                     Parameter::integer("timeout_ms", 5000, 1, 600000,
                                        "In mode every, the longest that a frame waits for the reader."),
                     Parameter::integer("buffers", 6, 2, 64,
                                        "Frames in the ring, the reader's and those on their way together.")},
      .needs_stream = true,
      .plan = cupost::tap::plan,
      .load = cupost::tap::load};
}
#endif

}  // namespace cupost::filters::tap
