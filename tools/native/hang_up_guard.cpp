#include "tools/native/hang_up_guard.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include "common/fork.hpp"
#include "common/text.hpp"
#include "common/thread.hpp"
#include "cuda/filters/sharing/protocol.hpp"

namespace cupost::native {

HangUpGuard::HangUpGuard(int socket) : generation_(fork_generation()), stop_(eventfd(0, EFD_CLOEXEC)) {
  if (!stop_) fail("{}", system_message(errno));
  thread_ = std::make_unique<std::thread>(start_thread("cupost-guard", [this, socket] {
    std::array<pollfd, 2> watched{{{stop_.get(), POLLIN}, {socket, POLLRDHUP}}};
    while (watched[0].revents == 0) {
      // Again and again: the last that the application's GPU does may be to set a word back.
      poll(watched.data(), watched.size(), watched[1].fd < 0 ? 100 : -1);
      if (watched[1].revents != 0) watched[1].fd = -1;
      if (watched[1].fd < 0) release_streams();
    }
  }));
}

HangUpGuard::~HangUpGuard() {
  if (generation_ != fork_generation()) {
    static_cast<void>(thread_.release());  // it exists in the parent alone
    return;
  }
  eventfd_write(stop_.get(), 1);
  thread_->join();
}

void HangUpGuard::watch(std::vector<uintptr_t> signals) {
  const std::lock_guard lock(mutex_);
  signals_ = std::move(signals);
}

void HangUpGuard::release_streams() {
  const std::lock_guard lock(mutex_);
  for (const uintptr_t address : signals_) {
    auto& signals = *reinterpret_cast<sharing::RemoteSignals*>(address);
    std::atomic_ref(signals.ready) = std::atomic_ref(signals.gate) + (1U << 29);
  }
}

}  // namespace cupost::native
