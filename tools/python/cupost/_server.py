"""Serving a remote: changing an application's frames."""

import contextlib
import functools
import socket
from typing import Any

import numpy as np

from cupost import _protocol
from cupost._array import Memory
from cupost._cuda import DEFAULT_STREAM
from cupost._errors import TapError
from cupost._follower import Follower
from cupost._foreign import Foreign, View
from cupost._frame import Frame
from cupost._library import library
from cupost._protocol import Request, Signal
from cupost._ring import Arrival
from cupost._session import Session

_LARGEST_SIDE = 16384


class _Turn:
    """A frame's time with the server. On a GPU its pixels come after its message, and only streams wait."""

    def __init__(self, arrival: Arrival, connection: socket.socket) -> None:
        assert arrival.ring.signals
        self.arrival = arrival
        self.is_over = False
        self._signals = arrival.ring.signals
        self._connection = connection
        self._streams: list[int] = []

    def prepare_stream(self, stream: int) -> None:
        if self.is_over:
            raise BufferError("the frame has gone back to the application")
        if (device := self.arrival.ring.device) and stream not in self._streams:
            device.wait_for_word(
                stream, self._signals.device_address + Signal.READY, self.arrival.ready.ticket
            )
            self._streams.append(stream)

    def end(self, has_result: bool) -> None:
        if self.is_over:
            return
        signals = [Signal.COMMITTED] * has_result + [Signal.DONE, Signal.GATE]
        ticket, device = self.arrival.ready.ticket, self.arrival.ring.device
        if not self._streams:
            self.prepare_stream(DEFAULT_STREAM)
        self.is_over = True
        if device:
            *others, last = self._streams
            for other in others:
                device.order(last, after=other)
            device.write_words(last, [self._signals.device_address + signal for signal in signals], ticket)
        elif self._connection.fileno() >= 0:
            for signal in signals:
                self._signals.write(signal, ticket)
            self.ask(Request.LOOK)

    def ask(self, request: Request, value: int = 0) -> None:
        _protocol.send(self._connection, request, self.arrival.ready.ring, value)


@functools.cache
def _copier(ordinal: int) -> object:
    """An empty chain, which converts between types, layouts and channels."""
    return library().open_chain(library().load("short", b"none", "")[0], ordinal)


class ServedFrame(Frame):
    """A frame to change. Its pixels are the server's until it is committed or the next is asked for."""

    def __init__(self, turn: _Turn) -> None:
        ring = turn.arrival.ring
        super().__init__(turn.arrival, Memory(ring.device, ring, False, turn.prepare_stream))
        self._turn = turn

    def commit(self, result: Any = None) -> None:
        """The application goes on with the frame as it is now, or with `result`, which may have another size.

        On a GPU this waits for nothing: it comes behind the work of the streams that took the frame.
        """
        turn = self._turn
        if turn.is_over:
            raise TapError("the frame has been committed already, or the next one has been asked for")
        turn.end(
            self._has_size(self.shape) if result is None or result is self else self._copy(Foreign(result))
        )
        self.release()

    def _has_size(self, shape: tuple[int, ...]) -> bool:
        """If not, the layer is asked for results of that size from now on."""
        wanted = self._turn.arrival.ring.layout.result
        assert wanted
        first = 1 if wanted.is_planar else 0
        height, width = shape[first : first + 2]
        if (height, width) == (wanted.shape[first], wanted.shape[first + 1]):
            return True
        if not 0 < min(height, width) <= max(height, width) <= _LARGEST_SIDE:
            raise ValueError(f"a result has 1 to {_LARGEST_SIDE} pixels a side, not {width}x{height}")
        self._turn.ask(Request.RESIZE, height << 16 | width)
        return False

    def _copy(self, result: Foreign) -> bool:
        arrival = self._turn.arrival
        wanted, device = arrival.ring.layout.result, arrival.ring.device
        assert wanted
        if result.ordinal != (device.ordinal if device else -1):
            raise ValueError(f"the frame is on {self.device}, and its result must be there too")
        view = result.view()
        axes = "chw" if wanted.is_planar else "hwc"
        if len(view.shape) != 3 or not 0 < view.shape[axes.index("c")] <= 4:
            raise ValueError(f"a result is {' x '.join(axes.upper())} with 1 to 4 channels, not {view.shape}")
        if view.dtype.name not in ("uint8", "uint16", "float16", "float32"):
            raise TypeError(f"a result has uint8, uint16, float16 or float32, not {view.dtype.name}")
        if not self._has_size(view.shape):
            return False
        target = View.compact(arrival.address + wanted.offset, np.dtype(wanted.dtype), wanted.shape)
        source, copier = view.pictures(axes), _copier(result.ordinal)
        # Ahead of the wait: this may load kernels, which waits for all streams.
        library().prepare(copier, source, -1, 0, [])
        self._turn.prepare_stream(result.stream)
        library().run(copier, source, target.pictures(axes), 0, 0, 0, [0], result.stream)
        result.finish()
        return True


class _RemoteSession(Session):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__(connection)
        self._turn: _Turn | None = None
        self._guard: object = None

    def next_turn(self) -> _Turn | None:
        self._end_turn()
        arrival = self.receive()
        self._turn = _Turn(arrival, self._connection) if arrival else None
        return self._turn

    def leave(self) -> None:
        """Once the streams are done: after that the layer takes no result, and reuses the buffers."""
        with self._connection, contextlib.suppress(TapError):
            try:
                if self._connection.fileno() >= 0:
                    self._end_turn()
                    self._synchronize()
            finally:
                self._guard = None

    def _end_turn(self) -> None:
        if self._turn:
            self._turn.end(has_result=False)

    def _synchronize(self) -> None:
        for device in self._devices:
            device.synchronize()

    def _open(self, layout: _protocol.RingOpened) -> None:
        super()._open(layout)
        self._watch()

    def _close(self, ring: int) -> None:
        self._synchronize()
        closed = self._rings.pop(ring, None)
        self._watch()
        del closed

    def _watch(self) -> None:
        if self._devices:
            self._guard = self._guard or library().make_guard(self._connection.fileno())
            library().watch(
                self._guard, [ring.signals.address for ring in self._rings.values() if ring.signals]
            )


class Server(Follower[ServedFrame, _RemoteSession]):
    """An iterator over a remote's frames, and a context manager that closes it. For one thread at a time."""

    _KIND = "remote"

    def _begin(self, connection: socket.socket) -> _RemoteSession:
        return _RemoteSession(connection)

    def _take(self, session: _RemoteSession) -> ServedFrame | None:
        turn = session.next_turn()
        return ServedFrame(turn) if turn else None


def serve(name: str, *, timeout: float | None = None, reconnect: bool = False) -> Server:
    """Takes the frames of the remote of that name. One that is not committed goes on as it came.

    `timeout` and `reconnect` are as for `attach`.
    """
    return Server(name, timeout=timeout, reconnect=reconnect)
