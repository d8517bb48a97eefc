"""Reading a tap, frame by frame or step by step."""

import atexit
import contextlib
import os
import socket
import threading
import warnings
from typing import overload

from cupost._batch import Batch, Gatherer
from cupost._follower import Follower, Item
from cupost._frame import Frame
from cupost._ring import Arrival
from cupost._session import close_at_fork
from cupost._tap_session import TapSession


def _mark(name: str) -> socket.socket:
    """Tells a layer in this process what it cannot learn from a connection that is yet to be made."""
    marker = close_at_fork(socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM))
    with contextlib.suppress(OSError):  # another reader has said the same
        marker.bind(f"\0cupost/python/{os.getpid()}{name}")
    return marker


#: The first reader may be the thread that renders, so a tap keeps its first frames instead of waiting.
_markers = [_mark("")]
os.register_at_fork(after_in_child=lambda: _markers.append(_mark("")))
atexit.register(lambda: _markers[-1].close())


class _TapReader(Follower[Item, TapSession]):
    _KIND = "tap"

    def __init__(self, name: str, *, timeout: float | None = None, reconnect: bool = False) -> None:
        self._marker: tuple[int, socket.socket] | None = None
        super().__init__(name, timeout=timeout, reconnect=reconnect)
        self._mark_thread()

    @property
    def dropped(self) -> int:
        """How many frames this reader has missed, from attaching up to its latest frame."""
        return self._dropped_earlier + (self._session.dropped if self._session else 0)

    def __next__(self) -> Item:
        self._mark_thread()
        return super().__next__()

    def close(self) -> None:
        super().close()
        if self._marker:
            self._marker[1].close()

    def __del__(self) -> None:
        super().__del__()
        if self._marker:
            self._marker[1].close()

    def _mark_thread(self) -> None:
        """A tap must not hold back the thread that is to read it."""
        if self._is_closed or (self._marker and self._marker[0] == threading.get_ident()):
            return
        if self._marker:
            self._marker[1].close()
        self._marker = (threading.get_ident(), _mark(f"/{threading.get_native_id()}/{self.name}"))

    def _begin(self, connection: socket.socket) -> TapSession:
        return TapSession(connection)


class Reader(_TapReader[Frame]):
    """An iterator over a tap's frames, and a context manager that closes it. For one thread at a time."""

    def _take(self, session: TapSession) -> Frame | None:
        session.give_back()
        arrival = session.poll(1)
        return session.lend(arrival) if arrival else None

    def _explain_wait(self, session: TapSession) -> bool:
        if not session.holds_whole_ring():
            return False
        warnings.warn(
            f"this process holds every buffer of tap {self.name}, so no frame can come: copy the tensors "
            'that it keeps, or raise the tap\'s "buffers"',
            stacklevel=4,
        )
        return True


class BatchReader(_TapReader[Batch]):
    """The same with one array for each step."""

    def __init__(
        self, name: str, size: int, *, timeout: float | None = None, reconnect: bool = False
    ) -> None:
        self._size = size
        self._step: list[Arrival] = []
        self._gather: Gatherer | None = None
        self._short_steps = 0
        super().__init__(name, timeout=timeout, reconnect=reconnect)
        if size < 1:
            raise ValueError(f"a batch has at least one camera, not {size}")

    def _take(self, session: TapSession) -> Batch | None:
        session.give_back()
        while len(self._step) < self._size:
            arrival = session.poll(self._size)
            if not arrival:
                return None
            if self._step and self._step[0].ready.step != arrival.ready.step:
                self._drop_step(session)
            self._step.append(arrival)
        step, self._step, self._short_steps = self._step, [], 0
        try:
            if not self._gather or self._gather.device != step[0].ring.device:
                self._gather = Gatherer(step[0].ring.device)
            return self._gather(step)
        finally:
            session.give_back(step)

    def _drop_step(self, session: TapSession) -> None:
        step, self._step = self._step, []
        session.give_back(step)
        self._dropped_earlier += len(step)
        self._short_steps += 1
        # One is usual, for a reader that attaches in the middle of a step.
        if self._short_steps == 2:
            warnings.warn(
                f"steps of tap {self.name} are dropped: they have {len(step)} frames, not {self._size}",
                stacklevel=6,
            )

    def _explain_wait(self, session: TapSession) -> bool:
        if not self._gather:
            warnings.warn(f"tap {self.name} has yet to have a step with {self._size} cameras", stacklevel=4)
        return True

    def _leave(self) -> None:
        if self._session and self._step:
            self._session.give_back(self._step)
            self._step = []
        super()._leave()


@overload
def attach(
    name: str, *, batch: None = None, timeout: float | None = None, reconnect: bool = False
) -> Reader: ...
@overload
def attach(
    name: str, *, batch: int, timeout: float | None = None, reconnect: bool = False
) -> BatchReader: ...
def attach(
    name: str, *, batch: int | None = None, timeout: float | None = None, reconnect: bool = False
) -> Reader | BatchReader:
    """Reads the tap of that name, whose application may be running already or start later.

    With `batch`, each item holds the frames of so many cameras from one step. The iteration ends with the
    application, or with `reconnect` goes on to the next one. A wait of more than `timeout` seconds for
    a frame raises TimeoutError, after which the reader can be used on.
    """
    if batch is None:
        return Reader(name, timeout=timeout, reconnect=reconnect)
    return BatchReader(name, batch, timeout=timeout, reconnect=reconnect)
