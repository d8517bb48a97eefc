"""Attaching to a tap by its name."""

import math
import os
import sys
import time
import warnings

from cupost import _protocol
from cupost._frame import Frame
from cupost._protocol import TapError
from cupost._session import Session

#: Seconds between looks for the application, and for frames that another thread has let go of.
_REST = 0.02


class Reader:
    """An iterator over a tap's frames, and a context manager that closes it. For one thread at a time."""

    def __init__(self, name: str, *, timeout: float | None = None, reconnect: bool = False) -> None:
        self._session: Session | None = None
        if not 0 < len(os.fsencode(name)) <= _protocol.LONGEST_NAME or "\0" in name:
            raise ValueError(f"a tap's name has 1 to {_protocol.LONGEST_NAME} bytes, none of them zero")
        self.name = name
        #: The longest wait for one frame, in seconds.
        self.timeout = timeout
        self._reconnect = reconnect
        self._dropped_earlier = 0
        self._is_closed = False
        self._connect()

    @property
    def dropped(self) -> int:
        """How many frames this reader has missed, from attaching up to its latest frame."""
        return self._dropped_earlier + (self._session.dropped if self._session else 0)

    def __iter__(self) -> "Reader":
        return self

    def __next__(self) -> Frame:
        start = time.monotonic()
        has_warned = False
        while not self._is_closed:
            if frame := self._poll():
                return frame
            waited = time.monotonic() - start
            left = math.inf if self.timeout is None else self.timeout - waited
            if self._is_closed:
                break
            if left <= 0:
                cause = "sent no frame" if self._session else "was in no running application"
                raise TimeoutError(f"tap {self.name} {cause} for {self.timeout:g} s")
            if not self._session:
                time.sleep(min(left, _REST))
                continue
            if waited > 1 and not has_warned and self._session.holds_whole_ring():
                has_warned = True
                warnings.warn(
                    f"this process holds every buffer of tap {self.name}, so no frame can come: copy the "
                    'tensors that it keeps, or raise the tap\'s "buffers"',
                    stacklevel=2,
                )
            self._session.wait(min(left, _REST))
        raise StopIteration

    def close(self) -> None:
        """Lets the application run freely. Frames and tensors that still exist stay valid."""
        self._is_closed = True
        self._leave()

    def __enter__(self) -> "Reader":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # A `break` out of `for frame in attach(...)` ends here.
        if self._session and not sys.is_finalizing():
            self.close()

    def _connect(self) -> None:
        if connection := _protocol.connect(self.name):
            self._session = Session(connection)

    def _leave(self) -> None:
        session, self._session = self._session, None
        if session:
            self._dropped_earlier += session.dropped
            session.detach()

    def _poll(self) -> Frame | None:
        if not self._session:
            self._connect()
        if not self._session:
            return None
        try:
            return self._session.poll()
        except EOFError:
            # Without a greeting, the socket was closed before this reader was let in.
            self._is_closed = self._session.is_greeted and not self._reconnect
            self._leave()
            return None
        except TapError:
            self.close()
            raise


def attach(name: str, *, timeout: float | None = None, reconnect: bool = False) -> Reader:
    """Reads the tap of that name, whose application may be running already or start later.

    The iteration ends with the application, or with `reconnect` goes on to the next one. A wait of more than
    `timeout` seconds for a frame raises TimeoutError, after which the reader can be used on.
    """
    return Reader(name, timeout=timeout, reconnect=reconnect)
