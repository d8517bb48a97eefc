// Destroys objects once the GPU is done with them, on a thread of its own: freeing CUDA memory waits for
// every stream, which on an application's thread would be a hitch or a deadlock. Thread safe.
#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <thread>

#include "layer/vulkan/resources.hpp"

namespace cupost {

class DeletionQueue {
 public:
  DeletionQueue();
  ~DeletionQueue();

  /// Ends the thread and destroys what is left, so the device must be idle. It may be called again.
  void stop();

  /// Lets go of the object when the point is reached.
  void retire(std::shared_ptr<const void> object, TimelinePoint after = {});

  /// Shares an object so that its last owner, on whatever thread, retires it at its member `last_use`.
  template <class Object>
  std::shared_ptr<Object> adopt(std::unique_ptr<Object> object) {
    Object* const address = object.get();
    return {address, [this, owner = std::shared_ptr<Object>(std::move(object))](Object* last) mutable {
              retire(std::move(owner), last->last_use);
            }};
  }

 private:
  struct Retired {
    std::shared_ptr<const void> object;
    TimelinePoint after;
  };

  void serve();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Retired> retired_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace cupost
