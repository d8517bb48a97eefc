"""What readers and servers have in common: finding an application by a name, and waiting for its frames."""

import math
import os
import socket
import sys
import time
from typing import ClassVar, Generic, TypeVar

from cupost import _protocol
from cupost._errors import TapError
from cupost._session import Session

#: Seconds between looks for the application, and for frames that another thread has let go of.
_REST = 0.02

Item = TypeVar("Item")
OwnSession = TypeVar("OwnSession", bound=Session)
Self = TypeVar("Self")


class Follower(Generic[Item, OwnSession]):
    """An iterator, and a context manager that closes it. For one thread at a time."""

    _KIND: ClassVar[str]

    def __init__(self, name: str, *, timeout: float | None = None, reconnect: bool = False) -> None:
        self._session: OwnSession | None = None
        self.name = name.replace("{pid}", str(os.getpid()))
        if not 0 < len(os.fsencode(self.name)) <= _protocol.LONGEST_NAME or "\0" in name:
            raise ValueError(
                f"a {self._KIND}'s name has 1 to {_protocol.LONGEST_NAME} bytes, none of them zero"
            )
        #: The longest wait for one frame, in seconds.
        self.timeout = timeout
        self._reconnect = reconnect
        self._dropped_earlier = 0
        self._is_closed = False
        self._connect()

    def __iter__(self: Self) -> Self:
        return self

    def __next__(self) -> Item:
        start = time.monotonic()
        has_explained = False
        while not self._is_closed:
            if (item := self._poll()) is not None:
                return item
            waited = time.monotonic() - start
            left = math.inf if self.timeout is None else self.timeout - waited
            if self._is_closed:
                break
            if left <= 0:
                cause = "sent no frame" if self._session else "was in no running application"
                raise TimeoutError(f"{self._KIND} {self.name} {cause} for {self.timeout:g} s")
            if not self._session:
                time.sleep(min(left, _REST))
                continue
            has_explained = has_explained or (waited > 1 and self._explain_wait(self._session))
            self._session.wait(min(left, _REST))
        raise StopIteration

    def close(self) -> None:
        """Lets the application run freely. Frames and tensors that still exist stay mapped."""
        self._is_closed = True
        self._leave()

    def __enter__(self: Self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        # A `break` out of the loop ends here.
        if self._session and not sys.is_finalizing():
            self.close()

    def _begin(self, connection: socket.socket) -> OwnSession:
        raise NotImplementedError

    def _take(self, session: OwnSession) -> Item | None:
        """Does not wait. Raises EOFError when the application has ended."""
        raise NotImplementedError

    def _explain_wait(self, session: OwnSession) -> bool:
        """Warns, and returns True, if there is a reason for a long one."""
        return False

    def _connect(self) -> None:
        if connection := _protocol.connect(self._KIND, self.name):
            self._session = self._begin(connection)

    def _leave(self) -> None:
        session, self._session = self._session, None
        if session:
            self._dropped_earlier += session.dropped
            session.leave()

    def _poll(self) -> Item | None:
        if not self._session:
            self._connect()
        if not self._session:
            return None
        try:
            return self._take(self._session)
        except EOFError:
            # Without a greeting, the socket was closed before this process was let in.
            self._is_closed = self._session.is_greeted and not self._reconnect
            self._leave()
            return None
        except TapError:
            self.close()
            raise
