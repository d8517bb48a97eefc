"""The package's compiled half, which is installed with the layer. tools/native/module.cpp is its source."""

import importlib.util
import os
import shutil
import sysconfig
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol, cast

from cupost._errors import LibraryError

_VERSION = 1
_FILE = "cupost/_native.abi3.so"

#: An address, the kind and the bytes of a channel, the sides of N x H x W x C, and their strides in bytes.
Pictures = tuple[int, tuple[int, int], tuple[int, ...], tuple[int, ...]]


class Library(Protocol):
    """Each raises RuntimeError. An `object` is a capsule."""

    VERSION: int

    def make_capsule(
        self,
        owner: object,
        address: int,
        shape: tuple[int, ...],
        code: int,
        bits: int,
        device_type: int,
        device: int,
        flags: int | None,
        /,
    ) -> object: ...
    def describe_capsule(
        self, capsule: object, /
    ) -> tuple[int, tuple[int, ...], tuple[int, ...] | None, int, int]: ...
    def load(self, kind: str, text: bytes, camera: str, /) -> tuple[object, str, list[str]]: ...
    def open_chain(self, config: object, device: int, /) -> object: ...
    def prepare(
        self, chain: object, source: Pictures, plane: int, color_space: int, values: list[str], /
    ) -> tuple[int, int, list[str]]: ...
    def run(
        self,
        chain: object,
        source: Pictures,
        target: Pictures,
        frame: int,
        time: float,
        delta: float,
        seeds: list[int],
        stream: int,
        /,
    ) -> None: ...
    def open_device(self, device: int, /) -> object: ...
    def gather(
        self, device: object, buffers: list[int], parts: list[tuple[int, int, int]], stream: int, /
    ) -> None: ...
    def make_guard(self, socket: int, /) -> object: ...
    def watch(self, guard: object, signals: list[int], /) -> None: ...


_layers: set[Path] = set()
_loaded: list[Library] = []


def note_layer(path: str) -> None:
    """Of an application that this process has met."""
    if path:
        _layers.add(Path(path).parent)


def _folders() -> Iterator[Path]:
    named = os.environ.get("CUPOST_PREFIX")
    if not named:
        yield from _layers
    command = shutil.which("cupost")
    data = os.environ.get("XDG_DATA_DIRS", "").split(":")
    prefixes = [Path(command).resolve().parents[1]] if command else []
    prefixes += [Path(folder).parent for folder in data if folder.startswith("/")]
    prefixes += [Path("~/.local").expanduser(), Path("/usr/local"), Path("/usr")]
    for prefix in [Path(named)] if named else prefixes:
        yield from (
            prefix / "lib",
            prefix / "lib64",
            prefix / "lib" / str(sysconfig.get_config_var("MULTIARCH")),
        )


def library() -> Library:
    if _loaded:
        return _loaded[0]
    path = next((folder / _FILE for folder in _folders() if (folder / _FILE).is_file()), None)
    specification = importlib.util.spec_from_file_location("cupost._library._native", path) if path else None
    if not specification:
        raise LibraryError(
            f"this needs an installed cupost beside the Python package, and there is no lib/{_FILE}: put the "
            "cupost command on PATH, or name the folder that it is installed in with CUPOST_PREFIX"
        )
    module = cast("Library", importlib.util.module_from_spec(specification))
    if module.VERSION != _VERSION:
        raise LibraryError(
            f"{path} is of another release of cupost than the Python package; install both from one"
        )
    _loaded.append(module)
    return module
