// Destroys objects once the GPU is done with them, on a thread of its own: freeing CUDA memory waits for
// every stream, which on an application's thread would be a hitch or a deadlock. Thread safe.
#pragma once

#include <condition_variable>
#include <list>
#include <thread>

#include "layer/routes/route.hpp"

namespace cupost {

class Reaper {
 public:
  Reaper();
  ~Reaper();

  /// Ends the thread and destroys what is left, so the device must be idle. It may be called again.
  void stop();

  /// Lets go of the object when the milestone is reached.
  void retire(std::shared_ptr<const void> object, Milestone after = {});

  /// Shares a program so that its last owner, on whatever thread, retires it.
  std::shared_ptr<Program> adopt(std::unique_ptr<Program> program);

 private:
  struct Retired {
    std::shared_ptr<const void> object;
    Milestone after;
  };

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Retired> retired_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace cupost
