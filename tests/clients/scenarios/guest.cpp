// The layer as a guest in the process.
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <clocale>
#include <locale>
#include <optional>
#include <thread>

#include "common/files.hpp"
#include "tests/clients/scenarios/scenario.hpp"

namespace cupost::client {
namespace {

void plain(const Arguments&) { Application().show(5); }

void exit_without_destroying(const Arguments&) {
  Application application;
  Swapchain swapchain(application.device, application.surface, {.size = kSize});
  application.pictures.show(swapchain, 5);
  std::exit(0);
}

/// The handler is registered before the driver and the layer are loaded, and so runs after all of theirs; or,
/// with an argument, only before CUDA starts.
void destroy_at_exit(const Arguments& arguments) {
  static Application* application = nullptr;
  static Swapchain* swapchain = nullptr;
  const auto destroy = [] {
    delete swapchain;
    delete application;
  };
  if (arguments.empty()) std::atexit(destroy);
  application = new Application;
  if (!arguments.empty()) std::atexit(destroy);
  swapchain = new Swapchain(application->device, application->surface, {.size = kSize});
  application->pictures.show(*swapchain, 5);
}

void many_instances(const Arguments& arguments) {
  const int count = std::stoi(arguments.at(0));
  for (int round = 1; round <= count; ++round) {
    Application().show(1);
    if (round == count / 5 || round == count) print_resources();
  }
}

/// With an argument, it could present.
void device_only(const Arguments& arguments) {
  const Instance instance(with_surfaces());
  const Device device(instance, arguments.empty() ? DeviceOptions{} : with_swapchains());
}

void small_swapchains(const Arguments& arguments) {
  Application application;
  for (int left = std::stoi(arguments.at(0)); left > 0; --left) application.show(1, {.size = {8, 8}});
}

void decimal_comma(const Arguments& arguments) {
  std::locale::global(std::locale(""));
  expect(*std::localeconv()->decimal_point == ',', "a locale with a decimal comma");
  plain(arguments);
}

void own_cuda(const Arguments&) {
  const OwnCuda cuda;
  const auto present_with_current = [&](void* context) {
    const auto check_context = [&] { expect(cuda.current_context() == context, "the same CUDA context"); };
    {
      Application application;
      check_context();
      Swapchain swapchain(application.device, application.surface, {.size = kSize});
      check_context();
      application.pictures.show(swapchain, 3);
      check_context();
    }
    check_context();
  };
  present_with_current(cuda.context());
  std::thread(present_with_current, nullptr).join();
  expect(cuda.free_memory() != 0, "the application's context to work");
}

void own_graph(const Arguments&) {
  OwnCuda().capture_during([] { Application().show(70); });
}

/// With an argument, the device could present.
void cuda_after_fork(const Arguments& arguments) {
  const Instance instance(with_surfaces());
  const Device device(instance, arguments.empty() ? DeviceOptions{} : with_swapchains());
  if (fork() == 0) {
    // The child must not unwind: the device is the parent's.
    try {
      const OwnCuda cuda;
    } catch (const std::exception&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = -1;
  wait(&status);
  expect(status == 0, "CUDA to start in the child");
}

/// The child lists what it inherited.
void start_a_program(const Arguments&) {
  Application application;
  Swapchain swapchain(application.device, application.surface, {.size = kSize});
  application.pictures.show(swapchain, 3);
  expect(std::system("ls -l /proc/self/fd/") == 0, "a child to run");
  application.pictures.show(swapchain, 3);
}

/// A descriptor that the layer closes after CUDA took it over would by then be one of these files.
void many_swapchains(const Arguments& arguments) {
  const int count = std::stoi(arguments.at(0));
  std::optional<OwnCuda> cuda;
  if (arguments.size() > 1) cuda.emplace();
  Application application;
  std::deque<UniqueFd> files;
  struct stat wanted {};
  stat(".", &wanted);
  for (int round = 1; round <= count; ++round) {
    const uint32_t growth = (count - round) % (count / 5);
    Swapchain swapchain(application.device, application.surface, {.size = {64 + growth, 48 + growth % 7}});
    for (int i = 0; i < 16; ++i) files.emplace_back(open(".", O_RDONLY | O_CLOEXEC));
    application.pictures.show(swapchain, 1);
    for (const UniqueFd& file : files) {
      struct stat found {};
      expect(fstat(file.get(), &found) == 0 && found.st_ino == wanted.st_ino, "the files to stay open");
    }
    while (files.size() > 16) files.pop_front();
    if (round == count / 5 || round == count) print_resources(cuda);
  }
}

}  // namespace

Scenarios guest_scenarios() {
  return {{"plain", plain},
          {"exit_without_destroying", exit_without_destroying},
          {"destroy_at_exit", destroy_at_exit},
          {"many_instances", many_instances},
          {"device_only", device_only},
          {"small_swapchains", small_swapchains},
          {"decimal_comma", decimal_comma},
          {"own_cuda", own_cuda},
          {"own_graph", own_graph},
          {"cuda_after_fork", cuda_after_fork},
          {"start_a_program", start_a_program},
          {"many_swapchains", many_swapchains}};
}

}  // namespace cupost::client
