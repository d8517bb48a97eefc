// Threads that are ended, and processes that fork.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>

#include "tests/clients/scenarios/scenario.hpp"

namespace cupost::client {
namespace {

std::atomic<bool> presenting = false;

/// A thread presents until it is ended inside that call, and the process then exits with all else alive.
/// The argument is "signal", as Wine does it, "cancel", or "wait" where something else ends the thread.
void ended_thread(const Arguments& arguments) {
  static Application* const application = new Application;
  static Swapchain* const swapchain =
      new Swapchain(application->device, application->surface, {.size = kSize});
  std::signal(SIGQUIT, [](int) {
    if (presenting) pthread_exit(nullptr);
  });
  const auto draw = [](void*) -> void* {
    for (int number = 0;; ++number) {
      pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
      const Frame& frame = application->pictures.draw(*swapchain);
      pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, nullptr);
      presenting = number >= 5;
      swapchain->present(frame);
      presenting = false;
      pthread_testcancel();
    }
  };
  pthread_t thread{};
  pthread_create(&thread, nullptr, draw, nullptr);
  for (; pthread_tryjoin_np(thread, nullptr) != 0; usleep(50)) {
    if (presenting && arguments.at(0) == "signal") pthread_kill(thread, SIGQUIT);
    if (presenting && arguments.at(0) == "cancel") pthread_cancel(thread);
  }
  std::exit(0);
}

/// Each worker is forked at another moment of the parent's, and shows a frame on a device of its own.
void forked_workers(const Arguments& arguments) {
  const Instance instance(with_surfaces());
  const Owned<VkSurfaceKHR> surface = headless_surface(instance);
  for (int round = 0; round < std::stoi(arguments.at(0)); ++round) {
    const Device device(instance, with_swapchains());
    std::optional<Swapchain> swapchain;
    if (round % 2 == 1) swapchain.emplace(device, surface, SwapchainOptions{.size = kSize});
    usleep(round % 8 * 25);
    if (fork() == 0) {
      alarm(60);
      // Larger than a patch, so that it needs the cpu route's threads.
      Application().show(1, {.size = {300, 70}});
      std::exit(0);
    }
    int status = -1;
    wait(&status);
    expect(status == 0, "the worker to finish");
  }
}

}  // namespace

Scenarios lifetime_scenarios() {
  return {{"ended_thread", ended_thread}, {"forked_workers", forked_workers}};
}

}  // namespace cupost::client
