"""Memory that cupost owns, and its way into other libraries through DLPack."""

from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np
import numpy.typing as npt

from cupost._cuda import DEFAULT_STREAM, Device
from cupost._library import library

DLPACK_CPU = 1
DLPACK_CUDA = 2
#: DLPack's, by NumPy's kind.
DLPACK_CODES = {"i": 0, "u": 1, "f": 2}
_READ_ONLY = 1


class Memory(NamedTuple):
    """Where arrays lie, and what goes with using them."""

    #: None for the host.
    device: Device | None
    #: The memory stays for as long as this does.
    owner: object
    is_read_only: bool = False
    #: Makes a CUDA stream wait until the contents are there. None if they are.
    prepare_stream: Callable[[int], None] | None = None


class _HostView:
    def __init__(self, owner: object, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self._owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "shape": shape,
            "typestr": np.dtype(dtype).str,
        }


class Array:
    """A contiguous array for `from_dlpack` of PyTorch, CuPy, JAX or NumPy, none of which copies it."""

    def __init__(self, memory: Memory, address: int, shape: tuple[int, ...], dtype: str) -> None:
        self.shape = shape
        #: Such as "uint8" or "float32".
        self.dtype = dtype
        #: "cpu", or such as "cuda:0".
        self.device: str = f"cuda:{memory.device.ordinal}" if memory.device else "cpu"
        self._dlpack_device = (DLPACK_CUDA, memory.device.ordinal) if memory.device else (DLPACK_CPU, 0)
        self._address = address
        self._memory: Memory | None = memory

    def __repr__(self) -> str:
        sides = " x ".join(map(str, self.shape))
        return f"<cupost.{type(self).__name__}: {sides} {self.dtype} on {self.device}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            f"a cupost.{type(self).__name__} cannot be pickled or copied; copy a tensor made from it"
        )

    def release(self) -> None:
        """Lets go of the pixels and keeps the rest. Tensors that were made from them stay valid."""
        self._memory = None

    def _held(self) -> Memory:
        if self._memory is None:
            raise BufferError("the frame has been released")
        return self._memory

    def _view(self) -> npt.NDArray[Any]:
        return np.asarray(_HostView(self._held().owner, self._address, self.shape, self.dtype))

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if self.device != "cpu":
            raise TypeError(
                f"the frame is on {self.device}; take it with torch.from_dlpack or cupy.from_dlpack, or "
                "give the filter memory=host"
            )
        return np.array(self._view(), dtype) if copy else np.asarray(self._view(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._dlpack_device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        if dl_device is not None and tuple(dl_device) != self._dlpack_device:
            raise BufferError(f"the frame is on {self.device}; move a tensor made from it instead")
        if self.device == "cpu":
            view = self._view()
            if max_version and np.lib.NumpyVersion(np.__version__) >= "2.1.0":
                # NumPy sets the flag IS_COPIED only on a copy that it makes here.
                return view.__dlpack__(max_version=max_version, copy=copy)  # type: ignore[call-arg, unused-ignore]
            return (view.copy() if copy else view).__dlpack__()
        if copy:
            raise BufferError("a frame on the GPU is not copied here; clone a tensor made from it")
        memory, dtype = self._held(), np.dtype(self.dtype)
        if memory.prepare_stream:
            memory.prepare_stream(stream if stream and stream > 0 else DEFAULT_STREAM)
        flags = (_READ_ONLY if memory.is_read_only else 0) if max_version and max_version[0] >= 1 else None
        return library().make_capsule(
            memory.owner,
            self._address,
            self.shape,
            DLPACK_CODES[dtype.kind],
            8 * dtype.itemsize,
            *self._dlpack_device,
            flags,
        )
