"""Other libraries' arrays: where they lie, the stream that is theirs, and new ones of their kind."""

import functools
import math
import sys
from typing import Any, NamedTuple

import numpy as np

from cupost import _cuda
from cupost._array import DLPACK_CODES, DLPACK_CPU, DLPACK_CUDA, Array, Memory
from cupost._library import Pictures, library

_KINDS = {code: kind for kind, code in DLPACK_CODES.items()}


class View(NamedTuple):
    """An array as memory, with its strides in bytes."""

    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    owner: object

    @staticmethod
    def compact(address: int, dtype: np.dtype[Any], shape: tuple[int, ...], owner: object = None) -> "View":
        return View(address, dtype, shape, _compact_strides(shape, dtype.itemsize), owner)

    def pictures(self, axes: str, is_data: bool = False) -> Pictures:
        """`axes` has one of the letters n, h, w and c for each of its own."""
        kind = {"u": 2 if is_data else 0, "f": 1, "i": 3}[self.dtype.kind]
        size = self.dtype.itemsize
        return self.address, (kind, size), *_as_nhwc(self.shape, self.strides, axes, size)


# These two are cached because they would take longer than a small batch's kernels.
@functools.lru_cache
def _compact_strides(shape: tuple[int, ...], item_size: int) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) * item_size for axis in range(len(shape)))


@functools.lru_cache
def _as_nhwc(
    shape: tuple[int, ...], strides: tuple[int, ...], axes: str, item_size: int
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    sides = tuple(shape[axes.index(axis)] if axis in axes else 1 for axis in "nhwc")
    # A side of 1 has any stride, so it gets the one that it would have in a compact array.
    return sides, tuple(
        strides[axes.index(axis)] if side > 1 else usual
        for axis, side, usual in zip("nhwc", sides, _compact_strides(sides, item_size), strict=True)
    )


def _home_of(array: object) -> Any:
    """The library that the array's class, or the one that it derives from, comes from."""
    for kind in type(array).__mro__:
        name = kind.__module__.partition(".")[0]
        if name in ("torch", "cupy", "numpy"):
            return sys.modules[name]
    return None


class Foreign:
    """Any array that speaks DLPack."""

    def __init__(self, array: Any) -> None:
        if not hasattr(array, "__dlpack_device__"):
            raise TypeError(
                f"expected an array of NumPy, PyTorch, CuPy, JAX or cupost, not {type(array).__name__}"
            )
        self._home = _home_of(array)
        self._name = getattr(self._home, "__name__", "")
        self._array = array.detach() if self._name == "torch" else array
        kind, number = (DLPACK_CPU, 0) if self._name == "numpy" else array.__dlpack_device__()
        if kind not in (DLPACK_CPU, DLPACK_CUDA) and getattr(array, "is_cpu", False) is not True:
            raise ValueError(
                f"the array is neither on the host nor on a CUDA device (DLPack's device type {int(kind)})"
            )
        #: The GPU's number, or -1.
        self.ordinal: int = number if kind == DLPACK_CUDA else -1
        #: The one that the caller is working on.
        self.stream: int = self._current_stream() or _cuda.DEFAULT_STREAM

    def _current_stream(self) -> int:
        if self.ordinal < 0 or not self._home:
            return 0
        if self._name == "torch":
            return int(self._home.cuda.current_stream(self.ordinal).cuda_stream)
        return int(self._home.cuda.get_current_stream(self.ordinal).ptr)

    def view(self) -> View:
        """For work on `stream`."""
        array = self._array
        if self._name == "numpy" or (self.ordinal < 0 and isinstance(array, Array)):
            array = np.asarray(array)
            if min(array.strides, default=0) < 0 or not array.flags.aligned or not array.dtype.isnative:
                array = np.array(array, array.dtype.newbyteorder("="), order="C")
            return View(array.ctypes.data, array.dtype, array.shape, array.strides, array)
        if self._name == "torch":
            dtype = _dtype_named(str(array.dtype).removeprefix("torch."))
            strides = tuple(stride * dtype.itemsize for stride in array.stride())
            return View(array.data_ptr(), dtype, tuple(array.shape), strides, array)
        if self._name == "cupy":
            array = array if min(array.strides, default=0) >= 0 else array.copy()
            return View(array.data.ptr, array.dtype, array.shape, array.strides, array)
        capsule = array.__dlpack__(stream=self.stream) if self.ordinal >= 0 else array.__dlpack__()
        address, shape, steps, code, bits = library().describe_capsule(capsule)
        dtype = _dtype_named(f"{_KINDS.get(code, 'unknown')}{bits // 8}")
        if steps is None:
            return View.compact(address, dtype, shape, capsule)
        if min(steps, default=0) < 0:
            raise ValueError("the array has a negative stride; make it contiguous")
        return View(address, dtype, shape, tuple(step * dtype.itemsize for step in steps), capsule)

    def make(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> tuple[Any, View]:
        """A new contiguous array on the same device, to be filled on `stream` and then given to `adopt`."""
        if self._name == "torch":
            made = self._array.new_empty(shape)
            return made, View.compact(made.data_ptr(), dtype, shape)
        if self._name == "cupy":
            with self._array.device:
                made = self._home.empty(shape, dtype)
            return made, View.compact(made.data.ptr, dtype, shape)
        if self.ordinal < 0:
            made = np.empty(shape, dtype)
            address, memory = made.ctypes.data, Memory(None, made)
        else:
            device = _cuda.device_numbered(self.ordinal)
            allocation = _cuda.Allocation(device, math.prod(shape) * dtype.itemsize)
            address = allocation.address
            memory = Memory(device, allocation, False, functools.partial(device.order, after=self.stream))
        return made if self._home else Array(memory, address, shape, dtype.name), View.compact(
            address, dtype, shape
        )

    def finish(self) -> None:
        """After queueing work on it. A library whose stream is unknown may reuse the memory at once."""
        if self.ordinal >= 0 and not self._home and not isinstance(self._array, Array):
            _cuda.device_numbered(self.ordinal).synchronize()

    def adopt(self, made: Any) -> Any:
        if self._home or not hasattr(self._array, "__array_namespace__"):
            return made
        return self._array.__array_namespace__().from_dlpack(made)


@functools.cache
def _dtype_named(name: str) -> np.dtype[Any]:
    try:
        return np.dtype(name)
    except TypeError:
        raise TypeError(f"cupost takes no array of {name}; convert it to uint8, float16 or float32") from None
