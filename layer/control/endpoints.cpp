#include "layer/control/endpoints.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "common/spelling.hpp"
#include "common/text.hpp"

namespace cupost::control {
namespace {

/// `sockets` are spelled as the links in /proc/PID/fd are.
bool holds_any(int pid, const std::set<std::string>& sockets) {
  std::error_code gone;
  std::error_code closed;
  for (std::filesystem::directory_iterator entry(formatted("/proc/{}/fd", pid), gone), end; entry != end;
       entry.increment(gone)) {
    if (sockets.contains(std::filesystem::read_symlink(entry->path(), closed))) return true;
  }
  return false;
}

/// The kernel translates the id for whoever connects. Most applications need not be disturbed for that.
int outer_pid(const Endpoint& endpoint, const std::set<std::string>& sockets) {
  if (holds_any(endpoint.inner_pid, sockets)) return endpoint.inner_pid;
  try {
    const int pid = Channel::connect(endpoint, {}).peer_pid();
    return pid > 0 ? pid : endpoint.inner_pid;
  } catch (const Error&) {
    return endpoint.inner_pid;  // a request to it will say what is wrong
  }
}

}  // namespace

std::vector<Endpoint> find_endpoints() {
  const std::optional<std::string> table = read_proc_file("/proc/net/unix");
  if (!table) fail("/proc/net/unix: cannot open: {}", system_message(errno));
  std::map<std::string, std::set<std::string>> sockets;  // open connections repeat their listener's name
  for (const std::string& line : split(*table, '\n')) {
    const size_t mark = line.find(" @");
    if (mark == std::string::npos || mark == 0) continue;
    const size_t inode = line.rfind(' ', mark - 1) + 1;
    sockets[line.substr(mark + 2)].insert(formatted("socket:[{}]", line.substr(inode, mark - inode)));
  }
  std::vector<Endpoint> endpoints;
  for (const auto& [name, of_that_name] : sockets) {
    if (std::optional<Endpoint> endpoint = parse_endpoint(name)) {
      endpoint->pid = outer_pid(*endpoint, of_that_name);
      endpoints.push_back(*endpoint);
    }
  }
  std::ranges::stable_sort(endpoints, {}, &Endpoint::pid);
  return endpoints;
}

}  // namespace cupost::control
