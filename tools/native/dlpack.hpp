// DLPack capsules, out and in. Call with the GIL. As Python's own functions do, these return null with an
// exception set.
#pragma once

#include <Python.h>

namespace cupost::native {

/// (owner, address, shape, code, bits, device type, device number, flags): a compact tensor that keeps
/// `owner` alive. With flags that are None it is of the older kind, without a version.
PyObject* make_capsule(PyObject* module, PyObject* arguments);

/// Of either kind, which stays unused: (address, shape, strides or None, code, bits).
PyObject* describe_capsule(PyObject* module, PyObject* capsule);

}  // namespace cupost::native
