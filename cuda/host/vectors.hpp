// Compiles a loop twice, for any x86-64 processor and for those with AVX2, and picks one.
#pragma once

/// Before a loop whose rounds do not depend on each other.
#ifdef __clang__
#define CUPOST_INDEPENDENT
#else
#define CUPOST_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace cupost::host {

template <auto Body, class... Arguments>
[[gnu::target("avx2,fma")]] void run_wide(const Arguments&... arguments) {
  Body(arguments...);
}

/// `Body` must be CUPOST_PORTABLE, so that it is compiled into each of its callers.
template <auto Body, class... Arguments>
void run_vectorized(const Arguments&... arguments) {
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    run_wide<Body>(arguments...);
  } else {
    Body(arguments...);
  }
}

}  // namespace cupost::host
