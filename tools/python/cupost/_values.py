"""Parameters' values on their way to the layer or the library."""

import json
import os
from typing import Any


def _plain(value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"a {type(value).__name__} is no value for a parameter")


def as_json(value: object) -> str:
    """It takes paths too, and the scalars of NumPy and PyTorch."""
    return json.dumps(value, default=_plain, allow_nan=False, separators=(",", ":"))
