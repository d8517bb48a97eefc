"""cupost's filters on arrays, with no application."""

import functools
import json
import operator
import os
import threading
import warnings
from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeVar, cast

import numpy as np

from cupost._errors import ChainError
from cupost._foreign import Foreign
from cupost._library import library
from cupost._protocol import COLOR_SPACES
from cupost._values import as_json

AnyArray = TypeVar("AnyArray")

_PLANES = {"picture": -1, "depth": 0, "labels": 1}
_DTYPES = {
    "picture": [*map(np.dtype, ("uint8", "uint16", "float16", "float32"))],
    "depth": [*map(np.dtype, ("float16", "float32"))],
    "labels": [*map(np.dtype, ("uint8", "uint16", "uint32", "int8", "int16", "int32"))],
}
_LARGEST_SIDE = 16384


@functools.lru_cache
def _axes_of(shape: tuple[int, ...], layout: str) -> str:
    if layout not in ("nhwc", "nchw"):
        raise ValueError(f'layout is "nhwc" or "nchw", not {layout!r}')
    axes = {2: "hw", 3: layout[1:], 4: layout}.get(len(shape), "")
    sides = dict(zip(axes, shape, strict=False))
    if not axes or sides.get("c", 1) > 4 or 0 in shape or max(sides["h"], sides["w"]) > _LARGEST_SIDE:
        raise ValueError(
            f"an array of shape {shape} is no picture or batch in layout {layout}, with 1 to 4 "
            f'channels and 1 to {_LARGEST_SIDE} pixels a side; for channels first, pass layout="nchw"'
        )
    return axes


def _one_or_each(value: Any, count: int, name: str) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if not isinstance(value, list | tuple | range):
        return [value]
    if len(value) != count:
        raise ValueError(f"{name} has {len(value)} values for {count} pictures")
    return list(value)


def _word(value: int, name: str) -> int:
    if not 0 <= operator.index(value) < 1 << 32:
        raise ValueError(f"{name} must be from 0 to {(1 << 32) - 1}, not {value}")
    return operator.index(value)


class Chain:
    """The filters of a short form, a list of dicts, or a config file. `camera` names one of a config's rules.

    Taps and remotes in it are left out. Calls from several threads take turns.
    """

    def __init__(
        self,
        chain: str | os.PathLike[str] | Sequence[Mapping[str, Any]],
        *,
        camera: str = "",
        color_space: Literal["srgb", "hdr10", "scrgb"] = "srgb",
    ) -> None:
        if color_space not in COLOR_SPACES:
            raise ValueError(f"color_space is one of {', '.join(COLOR_SPACES)}, not {color_space!r}")
        if (
            isinstance(chain, str)
            and ("=" in chain or not chain.lower().endswith(".json"))
            and not os.path.isfile(chain)
        ):
            kind, text = "short", chain
        elif isinstance(chain, str | os.PathLike):
            kind, text = "file", os.path.abspath(os.path.expanduser(chain))
        else:
            kind, text = "json", as_json(list(chain))
        if camera and kind != "file":
            raise ValueError("camera names a rule, which only a config file has")
        self._arguments = (text if kind != "json" else json.loads(text), camera, color_space)
        self._library = library()
        try:
            self._config, self._description, doubts = self._library.load(kind, os.fsencode(text), camera)
        except RuntimeError as error:
            raise ChainError(str(error)) from None
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=2)
        self._color_space = COLOR_SPACES.index(color_space)
        self._runners: dict[tuple[int, int, str], object] = {}
        self._lock = threading.Lock()

    def __repr__(self) -> str:
        return f"<cupost.Chain: {self._description}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """For the workers of a data loader."""
        chain, camera, color_space = self._arguments
        return functools.partial(Chain, camera=camera, color_space=color_space), (chain,)

    def __call__(
        self,
        array: AnyArray,
        frame: int = 0,
        seed: int | Sequence[int] = 0,
        *,
        values: Mapping[str, Any] | None = None,
        dt: float = 1 / 60,
        layout: Literal["nhwc", "nchw"] = "nhwc",
        kind: Literal["picture", "depth", "labels"] = "picture",
    ) -> AnyArray:
        """A new array of the same library, device, type and layout, at the size that the chain gives.

        A GPU's work is queued on the library's current stream. Picture i of a batch gets the noise of a
        rule's camera i in that `frame` after `reset(seed)`. History carries over only to the next frame's
        number. `values` are by ID.PARAMETER, each one for all pictures or a sequence with one for each.
        """
        if kind not in _PLANES:
            raise ValueError(f"kind is one of {', '.join(_PLANES)}, not {kind!r}")
        foreign = Foreign(array)
        view = foreign.view()
        if view.dtype not in _DTYPES[kind]:
            hint = (
                '; for integer labels, pass kind="labels"'
                if kind == "picture" and view.dtype.kind == "i"
                else ""
            )
            raise TypeError(
                f"a {kind} array has one of {', '.join(map(str, _DTYPES[kind]))}, not {view.dtype.name}{hint}"
            )
        axes = _axes_of(view.shape, layout)
        source = view.pictures(axes, is_data=kind == "labels")
        count = source[2][0]
        seeds = [_word(one, "seed") for one in _one_or_each(seed, count, "seed")]
        columns = {path: _one_or_each(value, count, path) for path, value in (values or {}).items()}
        rows = max(map(len, columns.values()), default=0)
        texts = [
            as_json({path: column[row % len(column)] for path, column in columns.items()})
            for row in range(rows)
        ]
        moment = (_word(frame, "frame"), frame * dt, dt if frame else 0.0)

        with self._lock:
            try:
                runner = self._runner(foreign.ordinal, kind)
                height, width, doubts = self._library.prepare(
                    runner, source, _PLANES[kind], self._color_space, texts
                )
            except RuntimeError as error:
                raise ChainError(str(error)) from None
            shape = tuple(
                {"h": height, "w": width}.get(axis, side) for axis, side in zip(axes, view.shape, strict=True)
            )
            made, target = foreign.make(shape, view.dtype)
            self._library.run(
                runner, source, target.pictures(axes, kind == "labels"), *moment, seeds, foreign.stream
            )
        foreign.finish()
        for doubt in doubts:
            warnings.warn(doubt, stacklevel=2)
        return cast("AnyArray", foreign.adopt(made))

    def _runner(self, ordinal: int, kind: str) -> object:
        key = (os.getpid(), ordinal, kind)
        if key not in self._runners:
            self._runners[key] = self._library.open_chain(self._config, ordinal)
        return self._runners[key]
