"""One picture, with its depth and labels."""

import functools
import json

from cupost._array import Array, Memory
from cupost._protocol import ArrayLayout
from cupost._ring import Arrival

Parameters = dict[str, float | bool | str]


class Frame(Array):
    """A picture, by default of height x width x 4 channels, RGBA.

    From a tap, its pixels stay as they are for as long as the frame or any tensor made from it exists,
    and after that until the GPU work that this process had queued is done.
    """

    def __init__(self, arrival: Arrival, memory: Memory) -> None:
        layout, ready, address = arrival.ring.layout, arrival.ready, arrival.address

        def plane(array: ArrayLayout | None) -> Array | None:
            return Array(memory, address + array.offset, array.shape, array.dtype) if array else None

        super().__init__(memory, address + layout.picture.offset, layout.picture.shape, layout.picture.dtype)
        #: Counts the frames of its swapchain or image from 0, as a kernel file's `frame.number()` does.
        self.number: int = ready.number
        #: Counts all frames that have reached the tap from 0, across resizes and reloads.
        self.sequence: int = ready.sequence
        #: Seconds since frame number 0, or the simulation's time.
        self.time: float = ready.time
        #: When the application handed the frame over, on the clock of `time.monotonic_ns()`.
        self.timestamp_ns: int = ready.timestamp_ns
        #: Tells apart the windows or cameras of one tap. A window's is new after a resize.
        self.source: int = layout.source
        #: "srgb", "hdr10" or "scrgb".
        self.color_space: str = layout.color_space
        #: Its rule's name; None for a window, or a rule without one.
        self.camera: str | None = layout.camera or None
        #: Among its rule's cameras, from 0.
        self.camera_number: int = layout.camera_number
        #: What the last `step` before the frame said.
        self.tag: int | None = arrival.tag
        #: Of the same step and size as the picture, where it has them.
        self.depth: Array | None = None if ready.lacks_depth else plane(layout.depth)
        self.labels: Array | None = plane(layout.labels)
        self._values = arrival.values
        self._is_planar = layout.picture.is_planar

    @functools.cached_property
    def parameters(self) -> Parameters:
        """The values that the chain had for this frame, by ID.PARAMETER."""
        return dict(json.loads(self._values))

    def __repr__(self) -> str:
        height, width = self.shape[1:] if self._is_planar else self.shape[:2]
        return f"<cupost.Frame {self.number}: {width}x{height} {self.dtype} on {self.device}>"

    def release(self) -> None:
        super().release()
        for plane in filter(None, (self.depth, self.labels)):
            plane.release()
