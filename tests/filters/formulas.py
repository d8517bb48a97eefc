"""Published curves and plain image arithmetic in float64, for the references to be written in."""

import numpy as np

BT709_LUMA = np.array([0.2126, 0.7152, 0.0722])
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593])
HDR10_WHITE = 203


def decoded(values):
    """IEC 61966-2-1, mirrored for negative values."""
    size = np.abs(values)
    return np.sign(values) * np.where(size <= 0.04045, size / 12.92, ((size + 0.055) / 1.055) ** 2.4)


def encoded(light):
    size = np.abs(light)
    return np.sign(light) * np.where(size <= 0.0031308, size * 12.92, 1.055 * size ** (1 / 2.4) - 0.055)


def pq_of(nits):
    """SMPTE ST 2084."""
    power = (np.maximum(nits, 0) / 10000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def nits_of(pq):
    power = pq ** (1 / 78.84375)
    return 10000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (
        1 / 0.1593017578125
    )


def luma(colors, weights=BT709_LUMA):
    return (colors @ weights)[..., None]


def shifted(picture, dx, dy):
    """Each pixel's neighbour, with edges clamped."""
    height, width = picture.shape[:2]
    return picture[np.clip(np.arange(height) + dy, 0, height - 1)][
        :, np.clip(np.arange(width) + dx, 0, width - 1)
    ]


def blurred(picture, sigma, radius):
    offsets = np.arange(-radius, radius + 1)
    weights = np.exp(-(offsets**2) / (2 * sigma**2))
    weights /= weights.sum()
    rows = sum(weight * shifted(picture, i, 0) for i, weight in zip(offsets, weights, strict=True))
    return sum(weight * shifted(rows, 0, i) for i, weight in zip(offsets, weights, strict=True))


def sampled(plane, x, y):
    """Bilinear, with edges clamped."""
    height, width = plane.shape
    x, y = np.clip(x, 0, width - 1), np.clip(y, 0, height - 1)
    left, top = x.astype(int), y.astype(int)
    padded = np.pad(plane, ((0, 1), (0, 1)), mode="edge")
    upper, lower = (
        padded[row, left] * (1 - x + left) + padded[row, left + 1] * (x - left) for row in (top, top + 1)
    )
    return upper * (1 - y + top) + lower * (y - top)


def levels_off(result, exact, white=255):
    """From stored values to a reference on the 0 to 1 scale, clamped and rounded as an image would be."""
    assert result.shape == exact.shape
    return np.abs(result - np.round(np.clip(exact, 0, 1) * white))


def assert_within_a_level(result, exact, white=255):
    """The level is for values that lie near a half, and is no room for a bias."""
    assert levels_off(result, exact, white).max() <= 1
    assert np.maximum(abs(result - np.clip(exact, 0, 1) * white) - 0.5, 0).mean() < 0.01


def short_form(name, **values):
    return ":".join(
        [
            name,
            *(
                f"{key}={str(value).lower() if isinstance(value, bool) else value}"
                for key, value in values.items()
            ),
        ]
    )


def cube_text(table, *header):
    """A .cube file for a table indexed [blue, green, red], or for a list of rows."""
    size = f"LUT_{1 if table.ndim == 2 else 3}D_SIZE {len(table)}"
    rows = ("%.6f %.6f %.6f\n" * (table.size // 3)) % tuple(table.ravel())
    return "\n".join([size, *header, rows])


def identity_table(size):
    return np.stack(np.meshgrid(*[np.linspace(0, 1, size)] * 3, indexing="ij")[::-1], axis=-1)


def look_table(size):
    """A smooth look that mixes the channels and treats each differently."""
    table = identity_table(size)
    return 0.7 * table ** [0.8, 1.1, 1.5] + 0.3 * np.roll(table, 1, axis=-1) * table[..., ::-1]
