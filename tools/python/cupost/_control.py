"""Steering a running application: its parameters, its noise and its clock."""

import json
import operator
import os
import re
import socket
import threading
import time
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cupost._errors import ControlError
from cupost._protocol import is_own_users
from cupost._session import close_at_fork
from cupost._values import as_json

#: A new value may need a file read, or a kernel compiled.
_PATIENCE = 60


class Control:
    """Each method returns once it holds for the next submit, or raises ControlError. Thread safe."""

    def __init__(self, pid: int | None = None, *, timeout: float = 10) -> None:
        self._connection: socket.socket | None = None
        self._pid = pid
        self._timeout = timeout
        self._lock = threading.Lock()

    def set(self, values: Mapping[str, Any]) -> None:
        """By ID.PARAMETER or RULE/ID.PARAMETER. With a mistake in one, none is set."""
        if not values:
            return
        reply = self._ask(request="set", values=dict(values), folder=os.getcwd(), quiet=True)
        for doubt in reply["warnings"]:
            warnings.warn(doubt, stacklevel=2)
        if reply["problems"]:
            raise ControlError(
                "the values are set, but an image could not take them: " + "\n".join(reply["problems"])
            )

    def reset(self, seed: int = 0) -> None:
        """Frames count from 0 again, have no history, and take their noise from the seed."""
        self._ask(request="reset", seed=operator.index(seed))

    def step(self, tag: int | None = None, dt: float | None = None) -> None:
        """Later frames have this tag. Once a step has had `dt` seconds, only steps move the clock."""
        self._ask(request="step", tag=None if tag is None else operator.index(tag), dt=dt)

    def status(self) -> dict[str, Any]:
        """As `cupost status --json` shows one process."""
        return self._ask(request="status")

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()

    def __enter__(self) -> "Control":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __del__(self) -> None:
        self.close()

    def _connect(self) -> socket.socket:
        pid = self._pid or os.getpid()
        pattern = re.compile(rb" @(cupost/control/%d/%d/.*)" % (os.geteuid(), pid))
        end = time.monotonic() + self._timeout
        while True:
            for name in set(pattern.findall(Path("/proc/net/unix").read_bytes())):
                connection = socket.socket(socket.AF_UNIX)
                connection.settimeout(_PATIENCE)
                if connection.connect_ex(b"\0" + name) == 0 and is_own_users(connection):
                    return close_at_fork(connection)
                connection.close()
            if pid == os.getpid() or time.monotonic() > end or not Path(f"/proc/{pid}").exists():
                raise ControlError(
                    f"process {pid} has no Vulkan device that cupost filters; start it with `cupost run`, "
                    "and make the renderer first"
                )
            time.sleep(0.02)

    def _exchange(self, line: bytes) -> bytes:
        """Empty if the application has hung up."""
        if not self._connection or self._connection.fileno() < 0:
            self._connection = self._connect()
        reply = b""
        try:
            self._connection.sendall(line, socket.MSG_NOSIGNAL)
            while not reply.endswith(b"\n") and (part := self._connection.recv(1 << 16)):
                reply += part
        except ConnectionError:
            pass
        except TimeoutError:
            raise ControlError(
                f"the application gave no answer within {_PATIENCE} s; it may be stopped"
            ) from None
        finally:
            if not reply.endswith(b"\n"):
                self.close()
        return reply if self._connection else b""

    def _ask(self, **request: object) -> dict[str, Any]:
        line = as_json(request).encode() + b"\n"
        with self._lock:
            # It hangs up after a refusal, and when its last device goes.
            answer = self._exchange(line) or self._exchange(line)
        reply: dict[str, Any] = json.loads(answer or b'{"refused": "the application has hung up"}')
        if "refused" in reply:
            raise ControlError(reply["refused"])
        return reply


def control(pid: int | None = None, *, timeout: float = 10) -> Control:
    """Of that process, or of this one. Another process gets `timeout` seconds to make its Vulkan device."""
    return Control(pid, timeout=timeout)
