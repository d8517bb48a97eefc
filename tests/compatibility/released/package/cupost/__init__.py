"""The frames of a Vulkan application that runs under cupost, as DLPack tensors.

For example::

    for frame in cupost.attach("front"):
        tensor = torch.from_dlpack(frame)
"""

from cupost._frame import Frame
from cupost._protocol import TapError
from cupost._reader import Reader, attach

__all__ = ["Frame", "Reader", "TapError", "attach"]
