"""The few functions of the CUDA driver that the package needs."""

import contextlib
import ctypes
import functools
import os
import weakref
from collections.abc import Callable, Iterator
from ctypes import byref, c_char_p, c_int, c_size_t, c_uint32, c_uint64, c_void_p

from cupost._errors import TapError

_NOT_READY = 600
_POSIX_FILE_DESCRIPTOR = 1
_LOCATION_DEVICE = 1
_READ_AND_WRITE = 3
_EVENT_DISABLE_TIMING = 2
_REGISTER_DEVICE_MAP = 2
#: As CUDA and DLPack both number it.
DEFAULT_STREAM = 1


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

    def pin(self, address: int, size: int) -> int:
        """Returns the address at which streams find this memory of the host's."""
        mapped = c_uint64()
        with self._current():
            _call("cuMemHostRegister_v2", c_void_p(address), c_size_t(size), _REGISTER_DEVICE_MAP)
            _call("cuMemHostGetDevicePointer_v2", byref(mapped), c_void_p(address), 0)
        return mapped.value

    def unpin(self, address: int) -> None:
        with self._current():
            _call("cuMemHostUnregister", c_void_p(address))

    def allocate(self, size: int) -> int:
        address = c_uint64()
        with self._current():
            _call("cuMemAlloc_v2", byref(address), c_size_t(size))
        return address.value

    def free(self, address: int) -> None:
        with self._current():
            _call("cuMemFree_v2", c_uint64(address))

    def wait_for_word(self, stream: int, address: int, value: int) -> None:
        """Holds the stream until the word has reached the value, modulo 2 ** 32."""
        with self._current():
            _call("cuStreamWaitValue32_v2", c_void_p(stream), c_uint64(address), c_uint32(value), 0)

    def write_words(self, stream: int, addresses: list[int], value: int) -> None:
        with self._current():
            for address in addresses:
                _call("cuStreamWriteValue32_v2", c_void_p(stream), c_uint64(address), c_uint32(value), 0)

    def order(self, stream: int, *, after: int | None) -> None:
        """Holds the stream until the work is done that the other has now, or with None that any has."""
        if stream == after:
            return
        event = c_void_p()
        with self._current():
            _call("cuEventCreate", byref(event), _EVENT_DISABLE_TIMING)
            if after is None:
                _call("cuCtxRecordEvent", self._context, event)
            else:
                _call("cuEventRecord", event, c_void_p(after))
            _call("cuStreamWaitEvent", c_void_p(stream), event, 0)
            _call("cuEventDestroy_v2", event)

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


class Allocation:
    """GPU memory, for as long as something refers to it."""

    def __init__(self, device: Device, size: int) -> None:
        self.size = size
        self.address = device.allocate(size)
        when_gone(self, device.free, self.address)


def when_gone(owner: object, undo: Callable[..., None], *arguments: object) -> None:
    """Not at exit, nor in a forked child, and in silence after a fault: CUDA is gone then."""

    def quietly(process: int) -> None:
        with contextlib.suppress(TapError):
            if os.getpid() == process:
                undo(*arguments)

    weakref.finalize(owner, quietly, os.getpid()).atexit = False


@functools.cache
def device_numbered(ordinal: int) -> Device:
    handle = c_int()
    _call("cuInit", 0)
    _call("cuDeviceGet", byref(handle), ordinal)
    return Device(ordinal, handle)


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
            return device_numbered(ordinal)
    raise TapError("this process does not see the application's GPU; check CUDA_VISIBLE_DEVICES")
