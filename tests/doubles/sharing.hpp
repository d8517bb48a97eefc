// What the test layer exports and the CUDA double imports: a descriptor holds the address of a record.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>

namespace cupost::doubles {

constexpr std::array<char, 16> kDeviceUuid{"simulated GPU"};

struct SharedMemory {
  struct Image {
    uint32_t width, height;
    size_t pitch;
    bool is_attachment;
  };

  char* bytes = nullptr;
  size_t size = 0;
  bool dedicated = false;
  std::atomic<int> imports = 0;
  std::mutex mutex;
  /// By offset.
  std::map<size_t, Image> images;
};

class SharedSemaphore {
 public:
  /// Waits a moment at most. True once the value is reached.
  virtual bool reached(uint64_t value) = 0;
  virtual void signal(uint64_t value) = 0;

 protected:
  ~SharedSemaphore() = default;
};

inline int export_record(const void* record) {
  // Inheritable, as the NVIDIA driver's are.
  const int fd = memfd_create("simulated export", 0);
  return write(fd, &record, sizeof record) == sizeof record ? fd : -1;
}

/// Null if the descriptor is no export.
template <class Record>
Record* read_record(int fd) {
  void* record = nullptr;
  return pread(fd, &record, sizeof record, 0) == sizeof record ? static_cast<Record*>(record) : nullptr;
}

}  // namespace cupost::doubles
