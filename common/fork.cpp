#include "common/fork.hpp"

#include <mutex>

namespace cupost {
namespace {

constinit std::mutex mutex;
constinit std::atomic<unsigned> generation = 0;

/// Before any other handler of ours is registered, so that fork() takes this lock last.
__attribute__((constructor(101))) void watch_forks() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                 [] {
                   ++generation;
                   mutex.unlock();
                 });
}

}  // namespace

unsigned fork_generation() { return generation; }

ForkLock::ForkLock() { mutex.lock(); }
ForkLock::~ForkLock() { mutex.unlock(); }

}  // namespace cupost
