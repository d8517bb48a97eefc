"""Pictures as height x width x RGBA arrays of stored values, with numpy and zlib alone."""

import struct
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Format(NamedTuple):
    dtype: type
    #: The stored value of full intensity.
    white: int
    blue_first: bool = False

    @property
    def packed(self):
        return self.white == 1023

    @property
    def opaque(self):
        return 3 if self.packed else self.white


FORMATS = {
    "R8G8B8A8_UNORM": Format(np.uint8, 255),
    "R8G8B8A8_SRGB": Format(np.uint8, 255),
    "B8G8R8A8_UNORM": Format(np.uint8, 255, blue_first=True),
    "B8G8R8A8_SRGB": Format(np.uint8, 255, blue_first=True),
    "A2B10G10R10_UNORM_PACK32": Format(np.uint16, 1023),
    "A2R10G10B10_UNORM_PACK32": Format(np.uint16, 1023, blue_first=True),
    "R16G16B16A16_UNORM": Format(np.uint16, 65535),
    "R16G16B16A16_SFLOAT": Format(np.float16, 1),
    "R32G32B32A32_SFLOAT": Format(np.float32, 1),
}
PACKED_SHIFTS = np.array([0, 10, 20, 30], np.uint32)
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
PNG_CHANNELS = {0: 1, 4: 2, 2: 3, 6: 4}


def pack(picture, format):
    """The bytes of one picture, or of a stack of them, as Vulkan lays them out."""
    layout = FORMATS[format]
    values = np.asarray(picture, layout.dtype)
    if layout.blue_first:
        values = values[..., [2, 1, 0, 3]]
    if layout.packed:
        values = (values.astype(np.uint32) << PACKED_SHIFTS).sum(axis=-1, dtype=np.uint32)
    return values.tobytes()


def unpack(data, format, width, height):
    layout = FORMATS[format]
    if layout.packed:
        values = ((np.frombuffer(data, np.uint32)[:, None] >> PACKED_SHIFTS) & 1023).astype(np.uint16)
    else:
        values = np.frombuffer(data, layout.dtype)
    values = values.reshape(height, width, 4)
    return values[..., [2, 1, 0, 3]] if layout.blue_first else values


def noise(width, height, format="R8G8B8A8_UNORM", seed=0):
    """Random stored values over the whole range (0 to 1 for floats), in alpha too."""
    layout = FORMATS[format]
    random = np.random.default_rng(seed)
    if layout.white == 1:
        return random.random((height, width, 4)).astype(layout.dtype)
    highest = [layout.white] * 3 + [layout.opaque]
    return random.integers(0, highest, (height, width, 4), endpoint=True).astype(layout.dtype)


def inverted(picture, format="R8G8B8A8_UNORM"):
    result = picture.copy()
    result[..., :3] = FORMATS[format].white - picture[..., :3]
    return result


def difference(one, other):
    """The largest difference between stored values."""
    assert one.shape == other.shape
    return np.abs(one.astype(np.float64) - other.astype(np.float64)).max()


def write_png(path, picture):
    """Takes uint8 or uint16 with one to four channels, and returns the path."""
    picture = np.atleast_3d(picture)
    assert picture.dtype in (np.uint8, np.uint16)
    height, width, channels = picture.shape
    rows = picture.astype(picture.dtype.newbyteorder(">"), order="C").reshape(height, -1).view(np.uint8)
    kind = next(kind for kind, count in PNG_CHANNELS.items() if count == channels)
    chunks = {
        b"IHDR": struct.pack(">IIBBBBB", width, height, 8 * picture.itemsize, kind, 0, 0, 0),
        b"IDAT": zlib.compress(np.pad(rows, ((0, 0), (1, 0))).tobytes(), 1),
        b"IEND": b"",
    }
    Path(path).write_bytes(
        PNG_SIGNATURE
        + b"".join(
            struct.pack(">I", len(body)) + name + body + struct.pack(">I", zlib.crc32(name + body))
            for name, body in chunks.items()
        )
    )
    return path


def read_png(path):
    """Gives the channels that the file has, as uint8 or uint16. Palettes and interlacing are not read."""
    data = Path(path).read_bytes()
    assert data.startswith(PNG_SIGNATURE), f"{path} is not a PNG"
    chunks = {}
    offset = len(PNG_SIGNATURE)
    while offset < len(data):
        length, name = struct.unpack_from(">I4s", data, offset)
        chunks.setdefault(name, []).append(data[offset + 8 : offset + 8 + length])
        offset += length + 12
    width, height, depth, kind, _, _, interlaced = struct.unpack(">IIBBBBB", chunks[b"IHDR"][0])
    assert (depth in (8, 16), kind in PNG_CHANNELS, interlaced) == (True, True, 0), f"{path}: unusual PNG"
    rows = np.frombuffer(zlib.decompress(b"".join(chunks[b"IDAT"])), np.uint8).reshape(height, -1)
    values = _unfilter(rows[:, 1:].reshape(height, width, -1), rows[:, 0])
    return values.view(">u2").astype(np.uint16) if depth == 16 else values


def _unfilter(residuals, filters):
    """Undoes PNG's row filters. A pixel needs only earlier diagonals, so each diagonal is one step."""
    if not filters.any():
        return residuals.copy()
    height, width, pixel_bytes = residuals.shape
    done = np.zeros((height + 1, width + 1, pixel_bytes), np.int16)
    for diagonal in range(height + width - 1):
        y = np.arange(max(0, diagonal - width + 1), min(height, diagonal + 1))
        x = diagonal - y
        left, up, corner = done[y + 1, x], done[y, x + 1], done[y, x]
        to_left, to_up, to_corner = abs(up - corner), abs(left - corner), abs(left + up - 2 * corner)
        paeth = np.where(
            (to_left <= to_up) & (to_left <= to_corner), left, np.where(to_up <= to_corner, up, corner)
        )
        prediction = np.choose(filters[y, None], [0, left, up, (left + up) // 2, paeth])
        done[y + 1, x + 1] = (residuals[y, x] + prediction) & 255
    return done[1:, 1:].astype(np.uint8)
