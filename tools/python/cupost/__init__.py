"""A Vulkan application's frames as DLPack tensors, and cupost's filters for any array.

For example::

    for frame in cupost.attach("front"):
        tensor = torch.from_dlpack(frame)
"""

from cupost._array import Array
from cupost._batch import Batch
from cupost._chain import Chain
from cupost._control import Control, control
from cupost._errors import ChainError, ControlError, LibraryError, TapError
from cupost._frame import Frame
from cupost._reader import BatchReader, Reader, attach
from cupost._server import ServedFrame, Server, serve

__all__ = [
    "Array",
    "Batch",
    "BatchReader",
    "Chain",
    "ChainError",
    "Control",
    "ControlError",
    "Frame",
    "LibraryError",
    "Reader",
    "ServedFrame",
    "Server",
    "TapError",
    "attach",
    "control",
    "serve",
]
