#pragma once

#include "cuda/filters/authoring.hpp"

#ifdef CUPOST_DECLARE_FILTERS
#include "cuda/filters/plugin/plugin_filter.hpp"
#endif

namespace cupost::filters::plugin {

using Stages = StageList<>;

#ifdef CUPOST_DECLARE_FILTERS
inline FilterType declare() {
  return {.name = "plugin",
          .summary = "Your own shared library, given a CUDA stream and device pointers.",
          .details = "A plugin is trusted code inside the application. See [Plugins](plugins.md).",
          .parameters = {Parameter::file("file", "The shared library."),
                         Parameter::object("options", "Handed to the plugin.")},
          .needs_stream = true,
          .is_user_code = true,
          .plan = plugins::plan,
          .load = plugins::load};
}
#endif

}  // namespace cupost::filters::plugin
