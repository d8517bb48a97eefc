"""One frame, and its way into other libraries through DLPack."""

import ctypes
from typing import Any, NoReturn

import numpy as np
import numpy.typing as npt

from cupost._protocol import COLOR_SPACES, DTYPES, FrameReady
from cupost._ring import Ring

_DLPACK_CPU = 1
_DLPACK_CUDA = 2

_capsule_contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _TensorStart(ctypes.Structure):
    """The first members of a DLManagedTensor."""

    _fields_ = (("data", ctypes.c_void_p), ("device_type", ctypes.c_int32), ("device_id", ctypes.c_int32))


class Lease:
    """Every view of a buffer refers to this, and the buffer goes back once the last of them has gone."""

    def __init__(self, ring: Ring, buffer: int, owner: object) -> None:
        self._keeps = (ring, owner)
        self.__array_interface__ = {
            "version": 3,
            "data": (ring.address_of(buffer), False),
            "shape": (ring.layout.height, ring.layout.width, 4),
            "typestr": np.dtype(DTYPES[ring.layout.dtype]).str,
        }


class Frame:
    """A picture of height x width x 4 channels, RGBA, for `from_dlpack` of PyTorch, CuPy, JAX or NumPy.

    Its pixels stay as they are for as long as the frame or any tensor made from it exists, and after that
    until the GPU work that this process had queued is done.
    """

    def __init__(self, ring: Ring, ready: FrameReady, lease: Lease) -> None:
        #: Counts the frames of its swapchain or image from 0, as a kernel file's `frame.number()` does.
        self.number: int = ready.number
        #: Counts all frames that have reached the tap from 0, across resizes and reloads.
        self.sequence: int = ready.sequence
        #: Seconds since frame number 0.
        self.time: float = ready.time
        #: When the application handed the frame over, on the clock of `time.monotonic_ns()`.
        self.timestamp_ns: int = ready.timestamp_ns
        #: Tells apart the windows or images that feed one tap. It is new after a resize or a reload.
        self.source: int = ready.ring
        self.shape: tuple[int, int, int] = (ring.layout.height, ring.layout.width, 4)
        #: "uint8", "float16" or "float32".
        self.dtype: str = DTYPES[ring.layout.dtype]
        #: "srgb", "hdr10" or "scrgb".
        self.color_space: str = COLOR_SPACES[ring.layout.color_space]
        #: "cpu", or such as "cuda:0".
        self.device: str = f"cuda:{ring.device.ordinal}" if ring.device else "cpu"
        self._dlpack_device = (_DLPACK_CUDA, ring.device.ordinal) if ring.device else (_DLPACK_CPU, 0)
        self._lease: Lease | None = lease

    def __repr__(self) -> str:
        height, width, _ = self.shape
        return f"<cupost.Frame {self.number}: {width}x{height} {self.dtype} on {self.device}>"

    def __reduce__(self) -> NoReturn:
        raise TypeError("a cupost.Frame cannot be pickled or copied; copy a tensor made from it")

    def release(self) -> None:
        """Lets go of the pixels and keeps the rest. Tensors made from the frame stay valid."""
        self._lease = None

    def _view(self) -> npt.NDArray[Any]:
        if self._lease is None:
            raise BufferError("the frame has been released")
        return np.asarray(self._lease)

    def __array__(self, dtype: npt.DTypeLike | None = None, copy: bool | None = None) -> npt.NDArray[Any]:
        if self.device != "cpu":
            raise TypeError(
                f"the frame is on {self.device}; take it with torch.from_dlpack or cupy.from_dlpack"
            )
        return np.array(self._view(), dtype) if copy else np.asarray(self._view(), dtype)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._dlpack_device

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The pixels are complete before a frame arrives, so `stream` has nothing to wait for."""
        if dl_device is not None and tuple(dl_device) != self._dlpack_device:
            raise BufferError(f"the frame is on {self.device}; move a tensor made from it instead")
        if self.device == "cpu":
            view = self._view().copy() if copy else self._view()
            if max_version and np.lib.NumpyVersion(np.__version__) >= "2.1.0":
                return view.__dlpack__(max_version=max_version)  # type: ignore[call-arg, unused-ignore]
            return view.__dlpack__()
        if copy:
            raise BufferError("a frame on the GPU is not copied here; clone a tensor made from it")
        # A capsule needs a deleter in C: one in Python is not safe on foreign threads or during shutdown.
        # NumPy's serves, and NumPy does not touch the pixels, so only the device has to be put right.
        capsule = self._view().__dlpack__()
        tensor = _TensorStart.from_address(_capsule_contents(capsule, b"dltensor"))
        tensor.device_type, tensor.device_id = self._dlpack_device
        return capsule
