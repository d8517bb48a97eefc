// Offscreen rules on one device. It has this only if it has rules or its images are to be listed, so that
// otherwise no recording is hooked. Thread safe.
#pragma once

#include "layer/offscreen/image_selector.hpp"
#include "layer/offscreen/submit_splitter.hpp"
#include "layer/tracking/tracking.hpp"

namespace cupost::offscreen {

struct Offscreen {
  struct Options {
    /// Their matches and moments hold for the device's life; their chains follow the config.
    std::vector<OffscreenRule> rules;
    Listing listing;
    bool imageless;  ///< the application can make imageless framebuffers
    size_t queues;
  };

  Offscreen(FilterContext& context, FrameSubmitter& submitter, Tracking& tracking, Options options)
      : rules(std::move(options.rules)),
        report(context.routes.context, rules, std::move(options.listing)),
        targets(context, rules),
        selector(context, rules, options.imageless, tracking.images, targets, report),
        splitter(context, submitter, options.queues, tracking.command_buffers, targets, report) {}

  /// Says so if a reloaded config has rules that cannot take effect.
  void check_rules(const Config& config);

  const std::vector<OffscreenRule> rules;
  Report report;
  ImageTargets targets;
  ImageSelector selector;
  SubmitSplitter splitter;
};

}  // namespace cupost::offscreen
