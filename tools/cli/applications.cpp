#include "tools/cli/applications.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <functional>

namespace cupost::cli {

using namespace control;

std::vector<Endpoint> endpoints_of(const std::string& target) {
  std::vector<Endpoint> endpoints = find_endpoints();
  // A process id as `ps` shows it means that one process, whatever the ids within containers are.
  const auto has_that_pid = [&](const Endpoint& endpoint) { return target == std::to_string(endpoint.pid); };
  if (std::ranges::any_of(endpoints, has_that_pid)) {
    std::erase_if(endpoints, std::not_fn(has_that_pid));
    return endpoints;
  }
  std::erase_if(endpoints, [&](const Endpoint& endpoint) {
    return !target.empty() && target != std::to_string(endpoint.inner_pid) && target != endpoint.executable &&
           fnmatch(target.c_str(), endpoint.executable.c_str(), FNM_CASEFOLD) != 0;
  });
  return endpoints;
}

std::string nobody(const std::string& target) {
  return formatted("no application of yours{} is running with cupost enabled and a config or chain set",
                   target.empty() ? "" : formatted(" that matches \"{}\"", target));
}

std::string title_of(const Endpoint& endpoint) {
  return formatted("{} (pid {})", endpoint.executable, endpoint.pid);
}

Json ask(Channel& channel, const std::string& request) {
  channel.send(request);
  return parse_reply(channel.receive_line(kLongestReply));
}

}  // namespace cupost::cli
