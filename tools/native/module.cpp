// The functions that tools/python/cupost/_library.py declares. Objects travel as capsules.
#include "tools/native/dlpack.hpp"
// Python's header has to come first.
#include "tools/native/array_chain.hpp"
#include "tools/native/hang_up_guard.hpp"

namespace cupost::native {
namespace {

/// Goes up whenever an older package could not use this module.
constexpr long kVersion = 1;

struct PythonError {};

void require(bool is_done) {
  if (!is_done) throw PythonError();
}

template <PyObject* (*Function)(PyObject*)>
PyObject* guarded(PyObject* /*module*/, PyObject* arguments) {
  try {
    return Function(arguments);
  } catch (const PythonError&) {
    return nullptr;
  } catch (const std::bad_alloc&) {
    return PyErr_NoMemory();
  } catch (const std::exception& error) {
    return PyErr_Format(PyExc_RuntimeError, "%s", error.what());
  }
}

template <class Body>
auto without_gil(Body body) {
  const std::unique_ptr<PyThreadState, void (*)(PyThreadState*)> saved(PyEval_SaveThread(),
                                                                       PyEval_RestoreThread);
  return body();
}

template <class Object>
Object& object_in(PyObject* capsule) {
  auto* const object = static_cast<Object*>(PyCapsule_GetPointer(capsule, typeid(Object).name()));
  require(object != nullptr);
  return *object;
}

template <class Object>
PyObject* capsule_of(std::unique_ptr<Object> object) {
  PyObject* const capsule = PyCapsule_New(object.get(), typeid(Object).name(), [](PyObject* own) {
    delete static_cast<Object*>(PyCapsule_GetPointer(own, typeid(Object).name()));
  });
  if (capsule != nullptr) static_cast<void>(object.release());
  return capsule;
}

template <class Convert>
auto items_of(PyObject* list, Convert convert) {
  std::vector<decltype(convert(list))> items(std::max<Py_ssize_t>(PyList_Size(list), 0));
  for (size_t i = 0; i < items.size(); ++i)
    items[i] = convert(PyList_GetItem(list, static_cast<Py_ssize_t>(i)));
  require(PyErr_Occurred() == nullptr);
  return items;
}

std::string text_of(PyObject* item) {
  const char* const text = PyUnicode_AsUTF8AndSize(item, nullptr);
  require(text != nullptr);
  return text;
}

PyObject* list_of(const std::vector<std::string>& texts) {
  PyObject* const list = PyList_New(std::ssize(texts));
  for (Py_ssize_t i = 0; list != nullptr && i < std::ssize(texts); ++i)
    PyList_SetItem(list, i, PyUnicode_FromFormat("%s", texts[i].c_str()));
  return list;
}

Array array_of(PyObject* tuple) {
  Array array{};
  require(PyArg_ParseTuple(tuple, "K(ii)(IIII)(KKKK)", &array.address, &array.type.kind, &array.type.bytes,
                           &array.count, &array.height, &array.width, &array.channels, &array.picture_stride,
                           &array.row_stride, &array.pixel_stride, &array.channel_stride));
  return array;
}

using SharedConfig = std::shared_ptr<const LoadedConfig>;

PyObject* load(PyObject* arguments) {
  const char *kind = nullptr, *text = nullptr, *camera = nullptr;
  require(PyArg_ParseTuple(arguments, "sys", &kind, &text, &camera));
  const auto loaded =
      std::make_shared<const LoadedConfig>(without_gil([&] { return load_chain(kind, text, camera); }));
  return Py_BuildValue("NsN", capsule_of(std::make_unique<SharedConfig>(loaded)),
                       describe(loaded->config.filters).c_str(), list_of(loaded->warnings));
}

PyObject* open_chain(PyObject* arguments) {
  PyObject* config = nullptr;
  int device = 0;
  require(PyArg_ParseTuple(arguments, "Oi", &config, &device));
  const SharedConfig& loaded = object_in<SharedConfig>(config);
  return capsule_of(without_gil([&] { return std::make_unique<ArrayChain>(loaded, device); }));
}

PyObject* prepare(PyObject* arguments) {
  PyObject *capsule = nullptr, *source = nullptr, *values = nullptr;
  int plane = 0, color_space = 0;
  require(PyArg_ParseTuple(arguments, "OOiiO", &capsule, &source, &plane, &color_space, &values));
  auto& chain = object_in<ArrayChain>(capsule);
  const Array array = array_of(source);
  const ArrayChain::Call call{plane < 0 ? std::nullopt : std::optional<size_t>(plane),
                              static_cast<ColorSpace>(color_space), items_of(values, text_of)};
  const Extent size = without_gil([&] { return chain.prepare(array, call); });
  return Py_BuildValue("IIN", size.height, size.width, list_of(chain.take_warnings()));
}

PyObject* run(PyObject* arguments) {
  PyObject *capsule = nullptr, *source = nullptr, *target = nullptr, *seeds = nullptr;
  ArrayChain::Moment moment{};
  uintptr_t stream = 0;
  require(PyArg_ParseTuple(arguments, "OOOIffOk", &capsule, &source, &target, &moment.frame, &moment.time,
                           &moment.delta, &seeds, &stream));
  auto& chain = object_in<ArrayChain>(capsule);
  moment.seeds =
      items_of(seeds, [](PyObject* seed) { return static_cast<Word>(PyLong_AsUnsignedLong(seed)); });
  const Array from = array_of(source), to = array_of(target);
  without_gil([&] { chain.run(from, to, moment, stream); });
  return Py_NewRef(Py_None);
}

PyObject* open_device(PyObject* arguments) {
  int device = 0;
  require(PyArg_ParseTuple(arguments, "i", &device));
  return capsule_of(ArrayDevice::open(device));
}

PyObject* gather(PyObject* arguments) {
  PyObject *capsule = nullptr, *buffers = nullptr, *parts = nullptr;
  uintptr_t stream = 0;
  require(PyArg_ParseTuple(arguments, "OOOk", &capsule, &buffers, &parts, &stream));
  const auto starts = items_of(buffers, PyLong_AsUnsignedLongLong);
  std::vector<ArrayDevice::Copy> copies;
  for (const ArrayDevice::Copy& part : items_of(parts, [](PyObject* item) {
         ArrayDevice::Copy copy{};
         require(PyArg_ParseTuple(item, "KKK", &copy.from, &copy.to, &copy.size));
         return copy;
       })) {
    for (size_t i = 0; i < starts.size(); ++i)
      copies.push_back({starts[i] + part.from, part.to + i * part.size, part.size});
  }
  object_in<ArrayDevice>(capsule).copy(stream, copies);
  return Py_NewRef(Py_None);
}

PyObject* make_guard(PyObject* arguments) {
  int socket = -1;
  require(PyArg_ParseTuple(arguments, "i", &socket));
  return capsule_of(std::make_unique<HangUpGuard>(socket));
}

PyObject* watch(PyObject* arguments) {
  PyObject *capsule = nullptr, *signals = nullptr;
  require(PyArg_ParseTuple(arguments, "OO", &capsule, &signals));
  object_in<HangUpGuard>(capsule).watch(items_of(signals, PyLong_AsUnsignedLong));
  return Py_NewRef(Py_None);
}

PyMethodDef functions[] = {{"make_capsule", make_capsule, METH_VARARGS},
                           {"describe_capsule", describe_capsule, METH_O},
                           {"load", guarded<load>, METH_VARARGS},
                           {"open_chain", guarded<open_chain>, METH_VARARGS},
                           {"prepare", guarded<prepare>, METH_VARARGS},
                           {"run", guarded<run>, METH_VARARGS},
                           {"open_device", guarded<open_device>, METH_VARARGS},
                           {"gather", guarded<gather>, METH_VARARGS},
                           {"make_guard", guarded<make_guard>, METH_VARARGS},
                           {"watch", guarded<watch>, METH_VARARGS},
                           {}};

PyModuleDef definition{PyModuleDef_HEAD_INIT, "_native", nullptr, -1, functions};

}  // namespace
}  // namespace cupost::native

PyMODINIT_FUNC PyInit__native() {  // NOLINT(bugprone-reserved-identifier): Python looks for this name
  PyObject* const module = PyModule_Create(&cupost::native::definition);
  if (module != nullptr) PyModule_AddIntConstant(module, "VERSION", cupost::native::kVersion);
  return module;
}
