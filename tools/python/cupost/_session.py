"""One connection to one application."""

import os
import select
import socket
import weakref

from cupost import _library, _protocol
from cupost._cuda import Device
from cupost._errors import TapError
from cupost._protocol import FrameReady, Hello, RingClosed, RingOpened
from cupost._ring import Arrival, Ring

_sockets: "weakref.WeakSet[socket.socket]" = weakref.WeakSet()


def close_at_fork(connection: socket.socket) -> socket.socket:
    """A forked child would keep it open, and the application would wait for a process that is dead."""
    _sockets.add(connection)
    return connection


def _close_sockets() -> None:
    for connection in _sockets:
        connection.close()


os.register_at_fork(after_in_child=_close_sockets)


class Session:
    def __init__(self, connection: socket.socket) -> None:
        self.is_greeted = False
        self.dropped = 0
        self._connection = close_at_fork(connection)
        self._rings: dict[int, Ring] = {}
        self._devices: set[Device] = set()

    def receive(self) -> Arrival | None:
        """Does not wait. Raises EOFError when the application has ended."""
        while message := _protocol.receive(self._connection):
            match message:
                case FrameReady():
                    ring = self._rings[message.ring]
                    ring.values = message.values or ring.values
                    self.dropped = message.dropped
                    return Arrival(ring, message, ring.values)
                case Hello():
                    self._greet(message)
                case RingOpened():
                    self._open(message)
                case RingClosed():
                    self._close(message.ring)
        return None

    def wait(self, seconds: float) -> None:
        """Until the application speaks."""
        poller = select.poll()
        poller.register(self._connection, select.POLLIN)
        poller.poll(1000 * seconds)

    def leave(self) -> None:
        raise NotImplementedError

    def _greet(self, hello: Hello) -> None:
        if hello.version == _protocol.TAKEN:
            raise TapError("another process serves this remote already")
        if hello.version not in _protocol.VERSIONS:
            raise TapError(
                f"the layer speaks version {hello.version} of the tap's protocol and this package "
                f"{_protocol.VERSIONS[-1]}; install both from one release of cupost"
            )
        _library.note_layer(hello.library)
        self.is_greeted = True

    def _open(self, layout: RingOpened) -> None:
        try:
            ring = self._rings[layout.ring] = Ring(layout)
        finally:
            for descriptor in layout.descriptors:
                os.close(descriptor)
        if ring.device:
            self._devices.add(ring.device)

    def _close(self, ring: int) -> None:
        self._rings.pop(ring, None)
