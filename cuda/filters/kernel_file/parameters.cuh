// A kernel file's parameters arrive in the launch's arguments, so one module serves any values on any route.
//
// The file reads them by name from any function, which takes variables outside the kernel. So they are shared
// variables, to which every thread first writes the same values. As a thread reads only what it has written
// itself, no barrier is needed, and the compiler mostly reads the arguments in their place.
//
// cupost defines CUPOST_DETAIL_PARAMETERS(X) as X(type, name, index) for each, and their count.
#pragma once

#define CUPOST_DETAIL_SETTABLE(type, name, preset) using cupost_parameters::name

namespace cupost_parameters {
// For a file that takes all the shared memory there is, or initialises a global with a parameter's address.
#ifdef CUPOST_DETAIL_GLOBAL_PARAMETERS
#define CUPOST_DETAIL_DECLARE(type, name, index) __device__ type name;
#else
#define CUPOST_DETAIL_DECLARE(type, name, index) __shared__ type name;
#endif
CUPOST_DETAIL_PARAMETERS(CUPOST_DETAIL_DECLARE)
}  // namespace cupost_parameters

namespace cupost::detail {

template <class Type>
CUPOST_PORTABLE void assign(Type& variable, Type value) {
#ifdef CUPOST_DETAIL_GLOBAL_PARAMETERS
  if (variable == value) return;
#endif
  variable = value;
}

CUPOST_PORTABLE void set_parameter(float& variable, unsigned word) {
  assign(variable, __uint_as_float(word));
}
CUPOST_PORTABLE void set_parameter(int& variable, unsigned word) { assign(variable, static_cast<int>(word)); }
CUPOST_PORTABLE void set_parameter(bool& variable, unsigned word) { assign(variable, word != 0); }

template <class Arguments>
struct Launch {
  Arguments arguments;
#if CUPOST_DETAIL_PARAMETER_COUNT > 0
  unsigned words[CUPOST_DETAIL_PARAMETER_COUNT];
#endif

  /// Sets the parameters.
  CUPOST_PORTABLE const Arguments& cupost_begin() const {
#define CUPOST_DETAIL_SET(type, name, index) set_parameter(cupost_parameters::name, words[index]);
    CUPOST_DETAIL_PARAMETERS(CUPOST_DETAIL_SET)
    return arguments;
  }
};

}  // namespace cupost::detail
