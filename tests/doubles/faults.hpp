// Which calls fail, for the test layer and the CUDA double alike. Thread safe.
//
// CUPOST_TEST_FAULTS is a list such as "vkAllocateMemory:3:-2 cuLaunchKernel:2+:719": the third allocation
// returns -2, and every launch from the second on returns 719. CUPOST_TEST_CALLS names a file that gets a
// line "NAME NUMBER" for each call that comes straight from cupost, and CUPOST_TEST_FIRED one that gets the
// same for each call that was made to fail.
#pragma once

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>
#include <string>

namespace cupost::doubles {

/// Reports a broken rule that a real driver might forgive. The rig fails any test that prints this.
inline void misuse(const std::string& what) { std::fprintf(stderr, "MISUSE: %s\n", what.c_str()); }

inline const char* setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

inline void note_call(const char* path, const char* name, long number) {
  if (FILE* file = std::fopen(path, "ae")) {
    std::fprintf(file, "%s %ld\n", name, number);
    std::fclose(file);
  }
}

inline void trace(const char* name, long number, const void* caller) {
  Dl_info library{};
  const char* path = setting("CUPOST_TEST_CALLS");
  if (!*path || !dladdr(caller, &library) || !std::strstr(library.dli_fname, "libVkLayer_cupost.so")) return;
  note_call(path, name, number);
}

/// Counts the call, and returns the result planned for it, or 0.
inline int planned_fault(const char* name, const void* caller = nullptr) {
  static std::mutex mutex;
  static auto& counts = *new std::map<std::string, long>;
  const std::lock_guard lock(mutex);
  const long number = ++counts[name];
  trace(name, number, caller);

  const std::string prefix = std::string(name) + ':';
  for (const char* entry = setting("CUPOST_TEST_FAULTS"); (entry = std::strstr(entry, prefix.c_str()));) {
    char* rest = nullptr;
    const long first = std::strtol(entry + prefix.size(), &rest, 10);
    const bool onwards = *rest == '+';
    if (number == first || (onwards && number > first)) {
      note_call(setting("CUPOST_TEST_FIRED"), name, number);
      return std::atoi(rest + (onwards ? 2 : 1));
    }
    entry = rest;
  }
  return 0;
}

}  // namespace cupost::doubles
