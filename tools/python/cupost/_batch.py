"""The frames of one step, gathered into one array."""

import collections
import functools
import json
import math
import weakref

import numpy as np

from cupost._array import Array, Memory
from cupost._cuda import DEFAULT_STREAM, Allocation, Device
from cupost._errors import TapError
from cupost._frame import Parameters
from cupost._library import library
from cupost._protocol import ArrayLayout
from cupost._ring import Arrival

_ALIGNMENT = 512


class Batch(Array):
    """N pictures, by rule and then by camera. It is a copy, and the caller's to change."""

    def __init__(self, arrivals: list[Arrival], memory: Memory, addresses: dict[str, int]) -> None:
        first = arrivals[0]
        layout, count = first.ring.layout, len(arrivals)

        def plane(name: str, array: ArrayLayout | None) -> Array | None:
            return Array(memory, addresses[name], (count, *array.shape), array.dtype) if array else None

        super().__init__(memory, addresses["picture"], (count, *layout.picture.shape), layout.picture.dtype)
        self.depth: Array | None = plane("depth", layout.depth)
        self.labels: Array | None = plane("labels", layout.labels)
        #: As a Frame's, for each picture.
        self.cameras: list[str | None] = [arrival.ring.layout.camera or None for arrival in arrivals]
        self.camera_numbers: list[int] = [arrival.ring.layout.camera_number for arrival in arrivals]
        self.sources: list[int] = [arrival.ring.layout.source for arrival in arrivals]
        #: As the first picture's Frame.
        self.tag: int | None = first.tag
        self.number: int = first.ready.number
        self.time: float = first.ready.time
        self.color_space: str = layout.color_space
        self._values = [arrival.values for arrival in arrivals]

    @functools.cached_property
    def parameters(self) -> list[Parameters]:
        return [json.loads(values) for values in self._values]

    def release(self) -> None:
        super().release()
        for plane in filter(None, (self.depth, self.labels)):
            plane.release()


class _Loan:
    """An allocation goes back to its Gatherer when this has gone."""

    def __init__(self, allocation: Allocation, spare: collections.deque[Allocation]) -> None:
        self.address = allocation.address
        weakref.finalize(self, spare.append, allocation).atexit = False


class Gatherer:
    def __init__(self, device: Device | None) -> None:
        self.device = device
        self._copier = library().open_device(device.ordinal if device else -1)
        self._spare: collections.deque[Allocation] = collections.deque(maxlen=4)

    def __call__(self, arrivals: list[Arrival]) -> Batch:
        """On a GPU the copy is only queued."""
        arrivals = sorted(arrivals, key=lambda arrival: arrival.ring.layout.order)
        kinds = {
            (ring.layout.picture, ring.layout.depth, ring.layout.labels, ring.device)
            for ring, _, _ in arrivals
        }
        if len(kinds) > 1:
            raise TapError(
                "the cameras of a batch must have one size and type, and all or none depth and labels"
            )
        offsets, parts, size = {}, [], 0
        for name, array in zip(("picture", "depth", "labels"), kinds.pop(), strict=False):
            if isinstance(array, ArrayLayout):
                each = math.prod(array.shape) * np.dtype(array.dtype).itemsize
                offsets[name] = size
                parts.append((array.offset, size, each))
                size += -(-each * len(arrivals) // _ALIGNMENT) * _ALIGNMENT
        memory, start = self._memory_of(size)
        parts = [(source, start + target, each) for source, target, each in parts]
        library().gather(self._copier, [arrival.address for arrival in arrivals], parts, DEFAULT_STREAM)
        return Batch(arrivals, memory, {name: start + offset for name, offset in offsets.items()})

    def _memory_of(self, size: int) -> tuple[Memory, int]:
        if not self.device:
            block = np.empty(size, np.uint8)
            return Memory(None, block), block.ctypes.data
        allocation = self._spare.pop() if self._spare else None
        if allocation and allocation.size == size:
            self.device.order(DEFAULT_STREAM, after=None)
        else:
            allocation = Allocation(self.device, size)
        loan = _Loan(allocation, self._spare)
        return Memory(
            self.device, loan, False, functools.partial(self.device.order, after=DEFAULT_STREAM)
        ), loan.address
