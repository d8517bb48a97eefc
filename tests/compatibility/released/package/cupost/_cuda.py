"""The few functions of the CUDA driver that a reader needs."""

import contextlib
import ctypes
import functools
from collections.abc import Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p

from cupost._protocol import TapError

_NOT_READY = 600
_POSIX_FILE_DESCRIPTOR = 1
_LOCATION_DEVICE = 1
_READ_AND_WRITE = 3
_EVENT_DISABLE_TIMING = 2


@functools.cache
def _driver() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise TapError(f"the frames are on a GPU, and this process has no CUDA driver: {error}") from None


def _call(function: str, *arguments: object, allow: int = 0) -> int:
    result: int = getattr(_driver(), function)(*arguments)
    if result not in (0, allow):
        text = c_char_p()
        _driver().cuGetErrorString(result, byref(text))
        raise TapError(f"{function}: {(text.value or b'unknown error').decode()} (CUDA error {result})")
    return result


class Device:
    """A GPU's primary context, which is the one that PyTorch, CuPy and JAX work in."""

    def __init__(self, ordinal: int, handle: c_int) -> None:
        self.ordinal = ordinal
        self._context = c_void_p()
        _call("cuDevicePrimaryCtxRetain", byref(self._context), handle)

    @contextlib.contextmanager
    def _current(self) -> Iterator[None]:
        _call("cuCtxPushCurrent_v2", self._context)
        try:
            yield
        finally:
            _call("cuCtxPopCurrent_v2", byref(c_void_p()))

    def map(self, descriptor: int, size: int) -> int:
        handle, address, length, zero = c_uint64(), c_uint64(), c_size_t(size), c_uint64(0)
        access = (c_int * 3)(_LOCATION_DEVICE, self.ordinal, _READ_AND_WRITE)
        with self._current(), contextlib.ExitStack() as on_failure:
            _call("cuMemAddressReserve", byref(address), length, zero, zero, zero)
            on_failure.callback(_call, "cuMemAddressFree", address, length)
            _call(
                "cuMemImportFromShareableHandle", byref(handle), c_void_p(descriptor), _POSIX_FILE_DESCRIPTOR
            )
            try:
                _call("cuMemMap", address, length, zero, handle, zero)
            finally:
                _call("cuMemRelease", handle)  # the mapping keeps the memory
            on_failure.callback(_call, "cuMemUnmap", address, length)
            _call("cuMemSetAccess", address, length, access, c_size_t(1))
            on_failure.pop_all()
        return address.value

    def unmap(self, address: int, size: int) -> None:
        with self._current():
            _call("cuMemUnmap", c_uint64(address), c_size_t(size))
            _call("cuMemAddressFree", c_uint64(address), c_size_t(size))

    def synchronize(self) -> None:
        with self._current():
            _call("cuCtxSynchronize")

    def fence(self) -> c_void_p:
        """An event behind all work queued so far, on any stream: a tensor may have changed streams."""
        event = c_void_p()
        with self._current():
            _call("cuEventCreate", byref(event), _EVENT_DISABLE_TIMING)
            _call("cuCtxRecordEvent", self._context, event)
        return event

    def has_passed(self, fence: c_void_p) -> bool:
        """Once it has, the fence is destroyed."""
        with self._current():
            if _call("cuEventQuery", fence, allow=_NOT_READY) == _NOT_READY:
                return False
            _call("cuEventDestroy_v2", fence)
        return True


@functools.cache
def find_device(uuid: bytes) -> Device:
    _call("cuInit", 0)
    count = c_int()
    _call("cuDeviceGetCount", byref(count))
    for ordinal in range(count.value):
        handle, found = c_int(), ctypes.create_string_buffer(16)
        _call("cuDeviceGet", byref(handle), ordinal)
        _call("cuDeviceGetUuid_v2", found, handle)
        if found.raw == uuid:
            return Device(ordinal, handle)
    raise TapError("this process does not see the application's GPU; check CUDA_VISIBLE_DEVICES")
