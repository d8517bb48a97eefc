"""The connection to a tap, and the way back for its buffers."""

import collections
import contextlib
import os
import socket
import weakref
from collections.abc import Iterable
from ctypes import c_void_p

from cupost import _protocol
from cupost._array import Memory
from cupost._cuda import Device
from cupost._errors import TapError
from cupost._frame import Frame
from cupost._protocol import FrameReady, Request, RingOpened
from cupost._ring import Arrival
from cupost._session import Session


class _Returns:
    """Buffers that no view refers to any more. Each goes back once the GPU work before it is done."""

    def __init__(self, connection: socket.socket, devices: set[Device]) -> None:
        self._connection = connection
        self._devices = devices
        #: Filled by the garbage collector, on any thread and at any moment, so that calls nothing.
        self.unused: collections.deque[Arrival] = collections.deque()
        self._fenced: collections.deque[tuple[list[Arrival], dict[Device, c_void_p]]] = collections.deque()

    def __bool__(self) -> bool:
        return bool(self.unused or self._fenced)

    def advance(self, wait: bool = False) -> None:
        if count := len(self.unused):
            fences = {device: device.fence() for device in self._devices}
            self._fenced.append(([self.unused.popleft() for _ in range(count)], fences))
        while self._fenced:
            arrivals, fences = self._fenced[0]
            for device in list(fences):
                if wait:
                    device.synchronize()
                if not device.has_passed(fences[device]):
                    return
                del fences[device]
            while arrivals:
                ready = arrivals[-1].ready
                if not _protocol.send(self._connection, Request.RELEASE, ready.ring, ready.buffer):
                    return
                arrivals.pop()
            self._fenced.popleft()

    def hang_up(self) -> None:
        """Hanging up gives back every buffer, so it too waits for the GPU."""
        with self._connection, contextlib.suppress(TapError, OSError):
            if self._connection.fileno() >= 0:
                for device in self._devices:
                    device.synchronize()
                self.advance(wait=True)


class _Lease:
    """Every view of a buffer refers to this, and the buffer goes back once the last of them has gone."""

    def __init__(self, session: Session) -> None:
        self._session = session


class TapSession(Session):
    """Stays connected for as long as its reader or any view of a frame refers to it."""

    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection)
        self._leases: weakref.WeakKeyDictionary[_Lease, int] = weakref.WeakKeyDictionary()
        self._returns = _Returns(connection, self._devices)
        self._has_asked = False
        weakref.finalize(self, self._returns.hang_up).atexit = False

    def give_back(self, arrivals: Iterable[Arrival] = ()) -> None:
        """These, and all that no view refers to, as soon as the GPU allows."""
        self._returns.unused.extend(arrivals)
        self._returns.advance()

    def poll(self, wanted: int) -> Arrival | None:
        """`wanted` is how many frames of one step the reader takes together."""
        arrival = self.receive()
        self._has_asked = not arrival and (
            self._has_asked or _protocol.send(self._connection, Request.WANT, 0, wanted)
        )
        return arrival

    def lend(self, arrival: Arrival) -> Frame:
        lease = _Lease(self)
        weakref.finalize(lease, self._returns.unused.append, arrival).atexit = False
        self._leases[lease] = arrival.ready.ring
        return Frame(arrival, Memory(arrival.ring.device, lease, is_read_only=True))

    def wait(self, seconds: float) -> None:
        """Or until a fence is worth another look."""
        super().wait(min(seconds, 0.001) if self._returns else seconds)

    def holds_whole_ring(self) -> bool:
        held = collections.Counter(self._leases.values())
        return any(held[number] >= ring.layout.buffers for number, ring in self._rings.items())

    def leave(self) -> None:
        """Takes no more frames, and gives back all but those still in use."""
        self._rings.clear()
        if self._connection.fileno() < 0:
            return
        _protocol.send(self._connection, Request.DETACH)
        self._returns.advance(wait=True)
        with contextlib.suppress(EOFError):
            while message := _protocol.receive(self._connection):
                if isinstance(message, RingOpened):
                    for descriptor in message.descriptors:
                        os.close(descriptor)
                if isinstance(message, FrameReady):
                    _protocol.send(self._connection, Request.RELEASE, message.ring, message.buffer)
