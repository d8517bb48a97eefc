// How the layer tells `cupost run` that it was loaded: a datagram, which nobody need be waiting for.
#pragma once

#include <string>
#include <vector>

#include "common/files.hpp"

namespace cupost::control {

/// Holds a token for each `cupost run` that this process descends from, separated by colons.
constexpr const char* kRunVariable = "CUPOST_RUN";

/// To every run in kRunVariable. Never blocks, and never fails. Thread safe.
void announce_load() noexcept;

/// Where one run's notice arrives: under an abstract name, which crosses a container's private folders, and
/// at a path, which crosses its private network. Those that cannot be made are left out.
std::vector<UniqueFd> open_notice_sockets(const std::string& token);

/// Whoever opened the sockets removes this.
std::string notice_path(const std::string& token);

void send_notice(const std::string& token);

}  // namespace cupost::control
