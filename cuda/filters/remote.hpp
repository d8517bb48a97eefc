#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/sharing/remote_filter.hpp"
#endif

namespace cupost::filters::remote {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline FilterType declare() {
  return {
      .name = "remote",
      .summary = "Lets another process, such as a PyTorch model, change the frames without leaving the GPU.",
      .details =
          "The chain goes on with what the process commits. See [Changing "
          "frames](python.md#changing-frames).",
      .parameters = sharing::with_array_parameters(
          {Parameter::text("name",
                           "What the process gives to `cupost.serve`. {pid} stands for the application's."),
           Parameter::integer("timeout_ms", 1000, 1, 600000,
                              "The longest that a frame waits for its result."),
           Parameter::integer("latency", 0, 0, 1,
                              "With 1, no frame waits, and each takes the newest result."),
           Parameter::number("scale", 0, 0, 64, "The result's size over the frame's; 0 follows the process."),
           Parameter::choice("dtype", {"auto", "uint8", "float16", "float32"},
                             "The type of a channel; auto is uint8 for 8-bit images, and else float32.")}),
      .needs_stream = true,
      .plan = sharing::plan_remote,
      .load = sharing::check_settings};
}
#endif

}  // namespace cupost::filters::remote
