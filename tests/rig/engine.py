"""Runs chains on arrays with the filter engine alone, without Vulkan: a millisecond or so a call."""

import functools
import json
import os
import select
import subprocess
from pathlib import Path

import numpy as np

from rig import host
from rig.pictures import FORMATS, pack, unpack
from rig.process import TIMEOUT

# In the order of the enums PixelFormat and ColorSpace.
LAYOUTS = ("R8G8B8A8", "B8G8R8A8", "A2B10", "A2R10", "R16G16B16A16_UNORM", "R16G16B16A16_SFLOAT", "R32")
COLOR_SPACES = ("srgb", "hdr10", "scrgb")
USUAL_FORMATS = {
    "uint8": "R8G8B8A8_UNORM",
    "uint16": "R16G16B16A16_UNORM",
    "float16": "R16G16B16A16_SFLOAT",
    "float32": "R32G32B32A32_SFLOAT",
}


class Refused(Exception):
    """The chain has an error, which the message names."""


@functools.cache
def declarations():
    """What `cupost list --json` says of the installed copy."""
    command = [host.PREFIX / "bin/cupost", "list", "--json"]
    return json.loads(subprocess.check_output(command, env=_environment()))


def _environment():
    """Hides the user's own presets."""
    return os.environ | {"XDG_CONFIG_HOME": "/nonexistent", "XDG_CONFIG_DIRS": "/nonexistent"}


class Engine:
    """On the route cpu or interop. After a call, `passes`, `skipped` and `warnings` describe it."""

    def __init__(self, route, folder):
        self._file = Path(folder) / "frames.raw"
        self._process = subprocess.Popen(
            [host.PROGRAMS / "run_chains", route],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=_environment() | {"XDG_DATA_DIRS": str(host.PREFIX / "share")},
        )

    def close(self):
        self._process.communicate(timeout=TIMEOUT)
        assert self._process.returncode == 0

    def __call__(self, chain, pictures, format=None, color_space="srgb", fuse=True, seconds_apart=0.02):
        """Filters one picture or a stack of frames, RGB or RGBA, and returns the same at the chain's size."""
        pictures = np.asarray(pictures)
        format = format or USUAL_FORMATS[pictures.dtype.name]
        height, width, channels = pictures.shape[-3:]
        padding = [(0, 0)] * (pictures.ndim - 1) + [(0, 4 - channels)]
        self._file.write_bytes(
            pack(np.pad(pictures, padding, constant_values=FORMATS[format].opaque), format)
        )
        job = {
            "chain": chain,
            "file": str(self._file),
            "width": width,
            "height": height,
            "pixels": next(i for i, layout in enumerate(LAYOUTS) if format.startswith(layout)),
            "color_space": COLOR_SPACES.index(color_space),
            "fuse": fuse,
            "seconds_apart": seconds_apart,
        }
        print(json.dumps(job), file=self._process.stdin, flush=True)
        if not select.select([self._process.stdout], [], [], TIMEOUT)[0]:
            self._process.kill()
        line = self._process.stdout.readline()
        assert line, f"run_chains ended with status {self._process.wait()} on {job}"
        answer = json.loads(line)
        if "error" in answer:
            raise Refused(answer["error"])
        self.passes, self.skipped, self.warnings = answer["passes"], answer["skipped"], answer["warnings"]
        count = pictures.size // (width * height * channels)
        width, height = int(answer["width"]), int(answer["height"])
        result = unpack(self._file.read_bytes(), format, width, count * height)
        return result[..., :channels].reshape(*pictures.shape[:-3], height, width, channels)
