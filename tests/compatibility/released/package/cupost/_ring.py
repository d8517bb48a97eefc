"""A tap's ring of buffers, mapped into this process."""

import ctypes
import mmap
import weakref

from cupost import _cuda
from cupost._protocol import RingOpened


class Ring:
    """Stays mapped for as long as something refers to it."""

    def __init__(self, layout: RingOpened, descriptor: int) -> None:
        self.layout = layout
        #: None for memory of the host's.
        self.device = _cuda.find_device(layout.device) if layout.on_gpu else None
        if self.device:
            self._address = self.device.map(descriptor, layout.size)
            weakref.finalize(self, self.device.unmap, self._address, layout.size).atexit = False
        else:
            self._memory = mmap.mmap(descriptor, layout.size)
            self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))

    def address_of(self, buffer: int) -> int:
        return self._address + buffer * self.layout.stride
