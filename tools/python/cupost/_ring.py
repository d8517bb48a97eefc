"""The buffers of a tap or a remote, mapped into this process."""

import ctypes
import mmap
from typing import NamedTuple

from cupost import _cuda
from cupost._errors import TapError
from cupost._protocol import SIGNALS_SIZE, FrameReady, RingOpened, Signal


def _address_of(memory: mmap.mmap) -> int:
    return ctypes.addressof(ctypes.c_char.from_buffer(memory))


class Signals:
    """The words by which a remote and its server, or their streams, tell each other where they are."""

    def __init__(self, descriptor: int, device: _cuda.Device | None) -> None:
        self._memory = mmap.mmap(descriptor, SIGNALS_SIZE)
        self.address = _address_of(self._memory)
        self.device_address = device.pin(self.address, SIGNALS_SIZE) if device else 0
        if device:
            # The mapping has to outlast the pinning.
            _cuda.when_gone(self, lambda memory: device.unpin(_address_of(memory)), self._memory)

    def write(self, signal: Signal, ticket: int) -> None:
        ctypes.c_uint32.from_address(self.address + signal).value = ticket


class Ring:
    """Stays mapped for as long as something refers to it."""

    def __init__(self, layout: RingOpened) -> None:
        if len(layout.descriptors) < (2 if layout.result else 1):
            raise TapError("the tap's buffers did not arrive; this process may have too many open files")
        self.layout = layout
        #: The chain's, as JSON, as of the last frame.
        self.values = b"{}"
        #: None for memory of the host's.
        self.device = _cuda.find_device(layout.device) if layout.on_gpu else None
        if self.device:
            self._address = self.device.map(layout.descriptors[0], layout.size)
            _cuda.when_gone(self, self.device.unmap, self._address, layout.size)
        else:
            self._memory = mmap.mmap(layout.descriptors[0], layout.size)
            self._address = _address_of(self._memory)
        #: Of a remote.
        self.signals = Signals(layout.descriptors[1], self.device) if layout.result else None

    def address_of(self, buffer: int) -> int:
        return self._address + buffer * self.layout.stride


class Arrival(NamedTuple):
    """A frame in its ring."""

    ring: Ring
    ready: FrameReady
    values: bytes

    @property
    def address(self) -> int:
        return self.ring.address_of(self.ready.buffer)

    @property
    def tag(self) -> int | None:
        return self.ready.tag if self.ready.has_tag else None
