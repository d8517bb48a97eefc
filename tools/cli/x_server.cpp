#include "tools/cli/x_server.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "common/files.hpp"
#include "common/text.hpp"

namespace cupost::cli {
namespace {

/// An Xauthority file with one cookie for any address and display. It is in memory, since this process
/// will not be there to remove it.
UniqueFd authority() {
  using namespace std::string_literals;
  std::string cookie(16, '\0');
  UniqueFd file(memfd_create("Xauthority", 0));
  if (!file || getrandom(cookie.data(), cookie.size(), 0) < 0 ||
      !write_all(file.get(), "\xFF\xFF\0\0\0\0\0\x12MIT-MAGIC-COOKIE-1\0\x10"s + cookie)) {
    fail("cannot make a cookie for Xvfb: {}", system_message(errno));
  }
  return file;
}

[[noreturn]] void become_server(const std::vector<std::string>& command) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  setsid();  // Ctrl+C is for the application, which may want its window while it ends
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  try {
    become(command);
  } catch (const std::exception&) {
    _exit(1);
  }
}

Variables try_server(const std::vector<std::string>& more_options) {
  const UniqueFd cookie = authority();
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) return {};
  const UniqueFd answer(ends[0]);
  UniqueFd asking(ends[1]);
  std::vector<std::string> command = {"Xvfb",
                                      "-displayfd",
                                      std::to_string(asking.get()),
                                      "-auth",
                                      formatted("/proc/self/fd/{}", cookie.get()),
                                      "-screen",
                                      "0",
                                      "1280x720x24",
                                      "-nolisten",
                                      "tcp",
                                      "-noreset"};
  command.insert(command.end(), more_options.begin(), more_options.end());
  const pid_t server = fork();
  if (server < 0) return {};
  if (server == 0) become_server(command);
  asking = UniqueFd();

  std::string number;
  for (char digit = 0; read(answer.get(), &digit, 1) == 1 && digit != '\n';) number += digit;
  if (number.empty()) {
    waitpid(server, nullptr, 0);
    return {};
  }
  return {{"DISPLAY", ':' + number}, {"XAUTHORITY", formatted("/proc/{}/fd/{}", server, cookie.get())}};
}

}  // namespace

Variables start_x_server() {
  const Variables variables = try_server({});
  // Xvfb's GLX can crash at start beside a datacentre driver.
  return variables.empty() ? try_server({"-extension", "GLX"}) : variables;
}

}  // namespace cupost::cli
