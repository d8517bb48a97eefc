"""Applications with a tap, and the frames that come out of it."""

import ctypes
import sys
import uuid

import numpy as np
import pytest

import cupost
from rig import sanitizers
from rig.host import PROGRAMS, ROOT
from rig.pictures import noise, pack
from rig.process import TIMEOUT

tap_routes = pytest.mark.routes("cpu", "interop")

#: More than a ring has buffers, and a prime, so a stale buffer never holds the right picture.
PICTURES = [noise(37, 11, seed=seed) for seed in range(13)]
FOR_EVER = 10**9


def attach(filter, **options):
    return cupost.attach(filter["name"], **({"timeout": TIMEOUT} | options))


def tap(**values):
    """With a name of its own, since names are shared by all of a user's processes."""
    return {"type": "tap", "name": f"test-{uuid.uuid4().hex}", "timeout_ms": 100000, **values}


def remote(**values):
    return tap(**values) | {"type": "remote"}


def start_showing(rig, pictures, count, format="R8G8B8A8_UNORM", **options):
    """Like Rig.present, but it does not wait."""
    height, width, _ = pictures[0].shape
    source = rig.folder / f"{uuid.uuid4().hex}.raw"
    source.write_bytes(pack(np.array(pictures), format))
    command = [PROGRAMS / "present_frames", source, f"{width}x{height}", format, "srgb", count]
    return rig.start(command, headless=True, **options)


def start_python(rig, *arguments):
    """A reader in a process of its own, which can import the package and the rig."""
    variables = {"PYTHONPATH": f"{ROOT}/tools/python:{ROOT}/tests", "PYTHONUNBUFFERED": 1, "LD_PRELOAD": None}
    if rig.simulated and sanitizers.RUNTIME:
        # The double of libcuda needs the sanitizer's runtime, and Python never frees all that it has.
        variables |= {"LD_PRELOAD": sanitizers.RUNTIME, "ASAN_OPTIONS": "detect_leaks=0"}
    return rig.start([sys.executable, *arguments], layer=False, env=variables)


def pixels(frame):
    """A copy in host memory."""
    if frame.device == "cpu":
        return np.from_dlpack(frame).copy()
    import cupy

    return cupy.from_dlpack(frame).get()


def simulated_pixels(frame):
    """Reads the capsule as a GPU library would. The double's device addresses are host addresses."""
    capsule = frame.__dlpack__(stream=1, max_version=(1, 0))
    contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    tensor = contents(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned") + 32
    assert (*(ctypes.c_int32 * 3).from_address(tensor + 8),) == (2, 0, len(frame.shape)), (
        "device, ordinal and dimensions"
    )
    size = int(np.prod(frame.shape)) * np.dtype(frame.dtype).itemsize
    data = ctypes.string_at(ctypes.c_void_p.from_address(tensor).value, size)
    return np.frombuffer(data, frame.dtype).reshape(frame.shape)
