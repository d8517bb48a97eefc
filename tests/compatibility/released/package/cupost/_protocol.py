"""The messages between a tap and its readers. cuda/tap/protocol.hpp is the other end."""

import enum
import os
import socket
import struct
from typing import NamedTuple

VERSION = 1
LONGEST_NAME = 64
DTYPES = ("uint8", "float16", "float32")
COLOR_SPACES = ("srgb", "hdr10", "scrgb")


class TapError(RuntimeError):
    """The tap cannot be read."""


class Hello(NamedTuple):
    version: int


class RingOpened(NamedTuple):
    ring: int
    width: int
    height: int
    dtype: int
    color_space: int
    buffers: int
    on_gpu: int
    stride: int
    size: int
    device: bytes


class FrameReady(NamedTuple):
    ring: int
    buffer: int
    number: int
    sequence: int
    dropped: int
    timestamp_ns: int
    time: float


class RingClosed(NamedTuple):
    ring: int


class Request(enum.IntEnum):
    WANT = 1
    RELEASE = 2
    DETACH = 3


Message = Hello | RingOpened | FrameReady | RingClosed

_LAYOUTS: dict[int, tuple[type[Message], str]] = {
    1: (Hello, "=I"),
    2: (RingOpened, "=7I2Q16s"),
    3: (FrameReady, "=3I2Qqd"),
    4: (RingClosed, "=I"),
}


def connect(name: str) -> socket.socket | None:
    """None while no application has the tap."""
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
    if connection.connect_ex(f"\0cupost/tap/{os.geteuid()}/{name}") != 0:
        connection.close()
        return None
    _, user, _ = struct.unpack("=iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    if user != os.geteuid():
        connection.close()
        raise TapError(f"the socket of tap {name} belongs to another user")
    return connection


def send(connection: socket.socket, request: Request, ring: int = 0, buffer: int = 0) -> bool:
    """False if the socket is full. An application that has ended is noticed by `receive` instead."""
    try:
        connection.send(struct.pack("=3I", request, ring, buffer), socket.MSG_NOSIGNAL)
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    return True


def receive(connection: socket.socket) -> tuple[Message, int] | None:
    """A message and its file descriptor or -1; None if there is none yet. EOFError at the end."""
    try:
        data, extras, _, _ = connection.recvmsg(256, socket.CMSG_SPACE(4), socket.MSG_CMSG_CLOEXEC)
    except (BlockingIOError, ConnectionResetError):
        # A reset says only that the application ended with requests unread. Its last frames still follow.
        return None
    if not data:
        raise EOFError
    descriptor: int = struct.unpack("=i", extras[0][2])[0] if extras else -1
    try:
        kind, layout = _LAYOUTS[struct.unpack_from("=I", data)[0]]
        return kind._make(struct.unpack_from(layout, data, 4)), descriptor
    except (KeyError, struct.error):
        raise TapError("the tap sent a message that this package does not know; update it") from None
