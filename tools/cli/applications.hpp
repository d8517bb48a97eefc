// Finding the running applications that a command is meant for, and asking them.
#pragma once

#include "layer/control/endpoints.hpp"
#include "layer/control/messages.hpp"

namespace cupost::cli {

/// An application answers one request at a time, and a screenshot waits for a frame.
constexpr std::chrono::seconds kPatience{10};

/// `target` is a process id, a name or a glob; empty for all.
std::vector<control::Endpoint> endpoints_of(const std::string& target);
/// What to say if there are none.
std::string nobody(const std::string& target);
std::string title_of(const control::Endpoint& endpoint);

/// Throws an Error for a refusal too.
Json ask(control::Channel& channel, const std::string& request);

}  // namespace cupost::cli
