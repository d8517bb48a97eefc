// The config's own keys, declared as filters declare theirs, for the reader and the schema alike.
#pragma once

#include <vector>

#include "layer/config/field.hpp"

namespace cupost {

constexpr int kConfigVersion = 1;
constexpr size_t kMostRules = 64;
constexpr size_t kMostProfiles = 1024;

/// Notes an error if not. The rest of a newer file would only give misleading ones.
bool is_known_version(const Field& root);

namespace keys {

Parameter description();
Parameter filter_enabled();
Parameter filter_id();

// At the top level and in a profile. The choices are in the order of their enumerations.
Parameter route();
Parameter enabled();
Parameter fuse();
Parameter compare();
Parameter render_scale();
Parameter toggle_key();
Parameter deadline_ms();
Parameter swapchain_color_space();
Parameter memory_limit_mib();
std::vector<Parameter> settings();

// In an offscreen rule and its match.
Parameter rule_name();
Parameter when();
Parameter color_space();
Parameter width();
Parameter height();
Parameter index();
Parameter image_name();
Parameter every();
Parameter alternate();
Parameter readback();
Parameter readbacks();
Parameter flip();
/// Of a match, all but `format` and `usage`.
std::vector<Parameter> image_match();

// In a rule's `depth` or `labels`, beside those of a match.
Parameter channel();
Parameter fill();
Parameter near();
Parameter far();
Parameter reversed();
Parameter scale();
std::vector<Parameter> plane(size_t kind);

/// In a profile's match. Each takes a glob or a list of them.
std::vector<Parameter> application_match();

// Of a window's `depth` and `hud`.
Parameter auto_or_off();
std::vector<Parameter> window_depth();
Parameter mask();

}  // namespace keys

/// The enumerator that a choice stands for.
template <class Enumeration>
Enumeration chosen(const Parameter& parameter, const Value& value) {
  size_t position = 0;
  while (parameter.choices.at(position) != std::get<std::string>(value)) ++position;
  return static_cast<Enumeration>(position);
}

}  // namespace cupost
