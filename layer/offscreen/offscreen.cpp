#include "layer/offscreen/offscreen.hpp"

#include "common/log.hpp"

namespace cupost::offscreen {

void Offscreen::check_rules(const Config& config) {
  for (size_t rule = 0; rule < rules.size(); ++rule)
    report.note_chain(rule, current_chain(config, rules, rule));
  for (const OffscreenRule& rule : config.offscreen) {
    const auto is_same = [&](const OffscreenRule& known) {
      return known.match == rule.match && known.when == rule.when && known.color_space == rule.color_space &&
             known.planes == rule.planes && known.is_upside_down == rule.is_upside_down;
    };
    if (std::ranges::any_of(rules, is_same)) continue;
    log::warn("the offscreen rule for {} is new or changed in more than its filters, which needs a restart",
              to_json(rule.match).spaced());
  }
}

}  // namespace cupost::offscreen
