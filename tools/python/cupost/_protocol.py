"""The messages of taps and remotes. cuda/filters/sharing/protocol.hpp is the other end."""

import enum
import os
import socket
import struct
from typing import NamedTuple

from cupost._errors import TapError

VERSIONS = (1, 2)
#: In the place of a version.
TAKEN = 0
LONGEST_NAME = 64
LONGEST_MESSAGE = 1 << 16
DTYPES = ("uint8", "float16", "float32")
COLOR_SPACES = ("srgb", "hdr10", "scrgb")
#: NumPy's word for each kind of channel.
_KINDS = ("uint", "float", "uint", "int")


class Hello(NamedTuple):
    version: int
    library: str


class ArrayLayout(NamedTuple):
    offset: int
    dtype: str
    shape: tuple[int, int, int]
    is_planar: bool


class RingOpened(NamedTuple):
    ring: int
    color_space: str
    buffers: int
    on_gpu: bool
    stride: int
    size: int
    device: bytes
    source: int
    camera: str
    camera_number: int
    order: int
    picture: ArrayLayout
    depth: ArrayLayout | None
    labels: ArrayLayout | None
    result: ArrayLayout | None
    descriptors: tuple[int, ...]


class FrameReady(NamedTuple):
    ring: int
    buffer: int
    number: int
    sequence: int
    dropped: int
    timestamp_ns: int
    time: float
    tag: int
    has_tag: int
    lacks_depth: int
    ticket: int
    step: int
    step_size: int
    values: bytes


class RingClosed(NamedTuple):
    ring: int


class Request(enum.IntEnum):
    WANT = 1
    RELEASE = 2
    DETACH = 3
    LOOK = 4
    RESIZE = 5


class Signal(enum.IntEnum):
    """The offsets of a remote's words."""

    READY = 0
    COMMITTED = 64
    DONE = 128
    GATE = 192


SIGNALS_SIZE = 320
Message = Hello | RingOpened | FrameReady | RingClosed

_REQUEST = struct.Struct("=3I")
_RING = struct.Struct("=4x7I2Q16s2IQ" + "Q4I" * 4 + "2I")
_FRAME = struct.Struct("=4x3I2Qqdq2HI2Q")


def is_own_users(connection: socket.socket) -> bool:
    """A socket's abstract name has no permissions, so each end has to ask."""
    _, user, _ = struct.unpack("=iII", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
    return bool(user == os.geteuid())


def connect(kind: str, name: str) -> socket.socket | None:
    """None while no application has the name."""
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET | socket.SOCK_NONBLOCK)
    if connection.connect_ex(f"\0cupost/{kind}/{os.geteuid()}/{name}") != 0:
        connection.close()
        return None
    if not is_own_users(connection):
        connection.close()
        raise TapError(f"the socket of {kind} {name} belongs to another user")
    return connection


def send(connection: socket.socket, request: Request, ring: int = 0, value: int = 0) -> bool:
    """False if the socket is full. An application that has ended is noticed by `receive` instead."""
    try:
        connection.send(_REQUEST.pack(request, ring, value), socket.MSG_NOSIGNAL)
    except BlockingIOError:
        return False
    except ConnectionError:
        pass
    return True


def _ring_opened(data: bytes, descriptors: tuple[int, ...]) -> RingOpened:
    # The first release sends only what comes before `source`.
    fields = _RING.unpack_from(data.ljust(_RING.size, b"\0"))
    ring, width, height, dtype, color_space, buffers, on_gpu, stride, size, device, source, number, order = (
        fields[:13]
    )

    def array(place: int, width: int, height: int) -> ArrayLayout | None:
        offset, kind, channel_bytes, channels, is_planar = fields[13 + 5 * place : 18 + 5 * place]
        shape = (channels, height, width) if is_planar else (height, width, channels)
        return (
            ArrayLayout(offset, f"{_KINDS[kind]}{8 * channel_bytes}", shape, bool(is_planar))
            if channels
            else None
        )

    return RingOpened(
        ring, COLOR_SPACES[color_space], buffers, bool(on_gpu), stride, size, device, source or ring,
        data[_RING.size :].decode(errors="replace"), number, order,
        array(0, width, height) or ArrayLayout(0, DTYPES[dtype], (height, width, 4), False),
        array(1, width, height), array(2, width, height), array(3, *fields[-2:]), descriptors,
    )  # fmt: skip


def receive(connection: socket.socket) -> Message | None:
    """None if there is none yet. EOFError at the end."""
    try:
        data, extras, _, _ = connection.recvmsg(
            LONGEST_MESSAGE, socket.CMSG_SPACE(8), socket.MSG_CMSG_CLOEXEC
        )
    except (BlockingIOError, ConnectionResetError):
        # A reset says only that the application ended with requests unread. Its last frames still follow.
        return None
    if not data:
        raise EOFError
    try:
        match struct.unpack_from("=2I", data):
            case 1, version:
                return Hello(version, os.fsdecode(data[8:]))
            case 2, _:
                return _ring_opened(data, tuple(memoryview(extras[0][2]).cast("i")) if extras else ())
            case 3, _:
                return FrameReady._make(
                    (*_FRAME.unpack_from(data.ljust(_FRAME.size, b"\0")), data[_FRAME.size :])
                )
            case 4, ring:
                return RingClosed(ring)
    except (IndexError, struct.error):
        pass
    raise TapError("the layer sent a message that this package does not know; update it")
