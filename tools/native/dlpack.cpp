#include "tools/native/dlpack.hpp"

#include <dlpack/dlpack.h>

#include <array>
#include <memory>

#ifndef DLPACK_MAJOR_VERSION
// As DLPack 1.0 specifies it, for a header that is older.
struct DLManagedTensorVersioned {
  struct {
    uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(DLManagedTensorVersioned*);
  uint64_t flags;
  DLTensor dl_tensor;
};
#endif

namespace cupost::native {
namespace {

constexpr int kMostDimensions = 4;

template <class Managed>
struct Export {
  static constexpr const char* kName =
      std::is_same_v<Managed, DLManagedTensor> ? "dltensor" : "dltensor_versioned";

  Managed managed{};
  PyObject* owner = nullptr;
  std::array<int64_t, kMostDimensions> shape{}, strides{};

  /// On any thread, and perhaps after Python has ended.
  static void destroy(Managed* managed) {
    const std::unique_ptr<Export> own(static_cast<Export*>(managed->manager_ctx));
    if (Py_IsInitialized() == 0) return;
    const PyGILState_STATE state = PyGILState_Ensure();
    Py_DecRef(own->owner);
    PyGILState_Release(state);
  }

  /// Whoever takes the tensor renames the capsule.
  static void destroy_unused(PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, kName) != 0)
      destroy(static_cast<Managed*>(PyCapsule_GetPointer(capsule, kName)));
  }

  static PyObject* make(PyObject* owner, DLTensor tensor, [[maybe_unused]] uint64_t flags) {
    auto* const own = new (std::nothrow) Export;
    if (own == nullptr) return PyErr_NoMemory();
    for (int64_t axis = tensor.ndim - 1, stride = 1; axis >= 0; stride *= tensor.shape[axis--]) {
      own->shape[axis] = tensor.shape[axis];
      own->strides[axis] = stride;
    }
    tensor.shape = own->shape.data();
    tensor.strides = own->strides.data();
    own->managed.dl_tensor = tensor;
    own->managed.manager_ctx = own;
    own->managed.deleter = destroy;
    if constexpr (requires { own->managed.flags; }) {
      own->managed.version = {1, 0};
      own->managed.flags = flags;
    }
    own->owner = Py_NewRef(owner);
    PyObject* const capsule = PyCapsule_New(&own->managed, kName, destroy_unused);
    if (capsule == nullptr) destroy(&own->managed);
    return capsule;
  }
};

PyObject* tuple_of(const int64_t* numbers, int count) {
  if (numbers == nullptr && count != 0) return Py_NewRef(Py_None);
  PyObject* const tuple = PyTuple_New(count);
  for (int i = 0; tuple != nullptr && i < count; ++i)
    PyTuple_SetItem(tuple, i, PyLong_FromLongLong(numbers[i]));
  return tuple;
}

}  // namespace

PyObject* make_capsule(PyObject* /*module*/, PyObject* arguments) {
  PyObject *owner = nullptr, *sides = nullptr, *flags = nullptr;
  unsigned long long address = 0;
  int device_type = 0;
  std::array<int64_t, kMostDimensions> shape{};
  DLTensor tensor{.dtype = {.lanes = 1}, .shape = shape.data()};
  if (!PyArg_ParseTuple(arguments, "OKO!BBiiO", &owner, &address, &PyTuple_Type, &sides, &tensor.dtype.code,
                        &tensor.dtype.bits, &device_type, &tensor.device.device_id, &flags) ||
      !PyArg_ParseTuple(sides, "l|lll", &shape[0], &shape[1], &shape[2], &shape[3])) {
    return nullptr;
  }
  tensor.data = reinterpret_cast<void*>(address);
  tensor.ndim = static_cast<int>(PyTuple_Size(sides));
  tensor.device.device_type = static_cast<DLDeviceType>(device_type);
  if (flags == Py_None) return Export<DLManagedTensor>::make(owner, tensor, 0);
  return Export<DLManagedTensorVersioned>::make(owner, tensor, PyLong_AsUnsignedLongLong(flags));
}

PyObject* describe_capsule(PyObject* /*module*/, PyObject* capsule) {
  const DLTensor* tensor = nullptr;
  if (const char* name = Export<DLManagedTensorVersioned>::kName; PyCapsule_IsValid(capsule, name) != 0) {
    tensor = &static_cast<DLManagedTensorVersioned*>(PyCapsule_GetPointer(capsule, name))->dl_tensor;
  } else if (void* managed = PyCapsule_GetPointer(capsule, Export<DLManagedTensor>::kName)) {
    tensor = &static_cast<DLManagedTensor*>(managed)->dl_tensor;
  } else {
    return nullptr;
  }
  return Py_BuildValue("kNNii", reinterpret_cast<uintptr_t>(tensor->data) + tensor->byte_offset,
                       tuple_of(tensor->shape, tensor->ndim), tuple_of(tensor->strides, tensor->ndim),
                       int{tensor->dtype.code}, tensor->dtype.bits * tensor->dtype.lanes);
}

}  // namespace cupost::native
