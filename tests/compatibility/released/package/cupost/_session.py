"""One connection to one application, and the way back for its buffers."""

import collections
import contextlib
import os
import select
import socket
import weakref
from ctypes import c_void_p

from cupost import _protocol
from cupost._cuda import Device
from cupost._frame import Frame, Lease
from cupost._protocol import FrameReady, Hello, Request, RingClosed, RingOpened, TapError
from cupost._ring import Ring

# A forked child would keep the connection open, and the application would wait for a reader that is dead.
_connections: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()


def _close_connections() -> None:
    for connection in _connections:
        connection.close()


os.register_at_fork(after_in_child=_close_connections)


class _Returns:
    """Buffers that no view refers to any more. Each goes back once the GPU work before it is done."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self.devices: set[Device] = set()
        #: Filled by the garbage collector, on any thread and at any moment, so that calls nothing.
        self.unused: collections.deque[tuple[Ring, int]] = collections.deque()
        self._fenced: collections.deque[tuple[Ring, int, c_void_p | None]] = collections.deque()

    def __len__(self) -> int:
        return len(self.unused) + len(self._fenced)

    def advance(self, wait: bool = False) -> None:
        while self.unused:
            ring, buffer = self.unused[0]
            self._fenced.append((ring, buffer, ring.device.fence() if ring.device else None))
            self.unused.popleft()
        while self._fenced:
            ring, buffer, fence = self._fenced[0]
            if ring.device and fence:
                if wait:
                    ring.device.synchronize()
                if not ring.device.has_passed(fence):
                    return
                self._fenced[0] = (ring, buffer, None)
            if not _protocol.send(self._connection, Request.RELEASE, ring.layout.ring, buffer):
                return
            self._fenced.popleft()

    def hang_up(self) -> None:
        """Hanging up gives back every buffer, so it too waits for the GPU."""
        with self._connection, contextlib.suppress(TapError, OSError):
            if self._connection.fileno() >= 0:
                for device in self.devices:
                    device.synchronize()
                self.advance(wait=True)


class Session:
    """Stays connected for as long as its reader or any view of a frame refers to it."""

    def __init__(self, connection: socket.socket) -> None:
        self.is_greeted = False
        self.dropped = 0
        self._connection = connection
        self._rings: dict[int, Ring] = {}
        self._leases: weakref.WeakKeyDictionary[Lease, int] = weakref.WeakKeyDictionary()
        self._returns = _Returns(connection)
        self._has_asked = False
        _connections.add(connection)
        weakref.finalize(self, self._returns.hang_up).atexit = False

    def poll(self) -> Frame | None:
        """Does not wait. Raises EOFError when the application has ended."""
        self._returns.advance()
        while received := _protocol.receive(self._connection):
            message, descriptor = received
            match message:
                case Hello():
                    self._greet(message)
                case RingOpened():
                    self._open(message, descriptor)
                case RingClosed():
                    self._rings.pop(message.ring, None)
                case FrameReady():
                    return self._lease(message)
        self._has_asked = self._has_asked or _protocol.send(self._connection, Request.WANT)
        return None

    def wait(self, seconds: float) -> None:
        """Until the application speaks, or a fence is worth another look."""
        poller = select.poll()
        poller.register(self._connection, select.POLLIN)
        poller.poll(1000 * min(seconds, 0.001 if self._returns else seconds))

    def holds_whole_ring(self) -> bool:
        held = collections.Counter(self._leases.values())
        return any(held[number] >= ring.layout.buffers for number, ring in self._rings.items())

    def detach(self) -> None:
        """Takes no more frames, and gives back all but those still in use."""
        self._rings.clear()
        if self._connection.fileno() < 0:
            return
        _protocol.send(self._connection, Request.DETACH)
        self._returns.advance(wait=True)
        with contextlib.suppress(EOFError):
            while received := _protocol.receive(self._connection):
                message, descriptor = received
                if descriptor >= 0:
                    os.close(descriptor)
                if isinstance(message, FrameReady):
                    _protocol.send(self._connection, Request.RELEASE, message.ring, message.buffer)

    def _greet(self, hello: Hello) -> None:
        if hello.version != _protocol.VERSION:
            raise TapError(
                f"the layer speaks version {hello.version} of the tap's protocol and this package "
                f"{_protocol.VERSION}; install both from one release of cupost"
            )
        self.is_greeted = True

    def _open(self, layout: RingOpened, descriptor: int) -> None:
        if descriptor < 0:
            raise TapError("the tap's buffers did not arrive; this process may have too many open files")
        try:
            ring = self._rings[layout.ring] = Ring(layout, descriptor)
        finally:
            os.close(descriptor)
        if ring.device:
            self._returns.devices.add(ring.device)

    def _lease(self, ready: FrameReady) -> Frame:
        ring = self._rings[ready.ring]
        lease = Lease(ring, ready.buffer, owner=self)
        weakref.finalize(lease, self._returns.unused.append, (ring, ready.buffer)).atexit = False
        self._leases[lease] = ready.ring
        self._has_asked = False
        self.dropped = ready.dropped
        return Frame(ring, ready, lease)
