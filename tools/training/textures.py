"""The renderer's textures: photographs, patterns and pages of text, with their mipmaps and a sampler."""

import multiprocessing
import string
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageDraw, ImageFont
from torch import Tensor

LEVELS = 10
SIDE = 1 << (LEVELS - 1)


def photograph(picture: Image.Image, random: np.random.Generator) -> Image.Image:
    side = int(min(picture.size) * random.uniform(0.85, 1))
    left, top = (int(random.integers(extent - side + 1)) for extent in picture.size)
    square = picture.crop((left, top, left + side, top + side))
    if side > 1.5 * SIDE:
        return square.resize((SIDE, SIDE), Image.Resampling.LANCZOS)
    # Enlarging would blur it, so a small one is mirrored instead.
    return Image.fromarray(np.pad(np.asarray(square), (0, SIDE), "symmetric")[:SIDE, :SIDE])


def noise(random: np.random.Generator, slope: float) -> Image.Image:
    """Repeats without a seam. Its amplitude falls as frequency ** -slope."""
    frequency = np.hypot(np.fft.fftfreq(SIDE, 1)[:, None], np.fft.rfftfreq(SIDE, 1)) + 0.015
    field = np.fft.irfft2(np.fft.rfft2(random.normal(size=(SIDE, SIDE))) * frequency**-slope)
    return Image.fromarray((128 + 45 * (field - field.mean()) / field.std()).clip(0, 255).astype(np.uint8))


def tiling(random: np.random.Generator) -> Image.Image:
    """A chequerboard, stripes, or bricks with joints."""
    y, x = np.mgrid[:SIDE, :SIDE]
    height = int(random.choice([4, 8, 16, 32, 64]))
    style = random.integers(5)
    if style == 0:
        levels = 30 + 195 * ((x // height + y // height) % 2)
    elif style == 1:
        levels = random.integers(256, size=SIDE)[x // height]
    else:
        width, joint = height * int(random.choice([2, 4])), random.integers(1, 4)
        x = x + y // (2 * height) % 2 * (width // 2) * random.integers(2)
        levels = random.normal(140, 25, (SIDE, SIDE))[y // (2 * height), x // width]
        levels[(x % width < joint) | (y % (2 * height) < joint)] = random.choice([20, 50, 230])
    return Image.fromarray(levels.clip(0, 255).astype(np.uint8))


def panels(random: np.random.Generator) -> Image.Image:
    """Overlapping plates, discs and scratches of all sizes, as on painted machinery and signs."""
    picture = Image.new("L", (2 * SIDE, 2 * SIDE), 128)
    draw = ImageDraw.Draw(picture)
    shares = random.dirichlet([1.5, 0.7, 0.7])
    for size in np.sort(8 / random.uniform(0.0005, 1, 900) ** 0.65)[::-1]:
        x, y = random.uniform(-size / 2, 2 * SIDE, 2)
        right, bottom = (x, y) + size * random.uniform(0.3, 2, 2)
        fill, outline = (int(level) for level in random.normal(128, 55, 2).clip(0, 255))
        shape, width = random.choice(3, p=shares), int(random.integers(6))
        if shape == 2:
            draw.line((x, y, *((x, y) + size * random.normal(0, 2, 2))), fill, width + 1)
        else:
            (draw.ellipse if shape else draw.rectangle)((x, y, right, bottom), fill, outline, width)
    return picture.reduce(2)


def page(random: np.random.Generator, fonts: list[Path]) -> Image.Image:
    """White text on black, 32 texels a line. One font is a magnified bitmap, as in a console."""
    choice = random.integers(len(fonts) + 2)
    side = SIDE if choice else SIDE * 3 // 8
    if choice < 2:
        font = ImageFont.load_default(28 if choice else 10)
    else:
        font = ImageFont.truetype(fonts[choice - 2], 26)
    picture = Image.new("L", (side, side))
    draw = ImageDraw.Draw(picture)
    draw.fontmode = "L" if choice else "1"
    letters = list(string.ascii_letters + string.ascii_lowercase + string.digits + ".:/%-+" + " " * 16)
    for line in range(16):
        draw.text((0, line * side // 16), "".join(random.choice(letters, 44)), 255, font)
    return picture.resize((SIDE, SIDE), Image.Resampling.NEAREST)


def one_of_each(photographs: list[Path], fonts: list[Path], seed: int) -> list[Image.Image]:
    """A texture for each place among the families of Textures."""
    random = np.random.default_rng(seed)
    originals = (photographs[i % len(photographs)] for i in (2 * seed, 2 * seed + 1))
    pictures = [photograph(Image.open(path).convert("L"), random) for path in originals]
    for pattern in tiling, panels:
        grime = max(random.uniform(-0.2, 0.55), 0)
        pictures.append(Image.blend(pattern(random), noise(random, random.uniform(0.6, 1.6)), grime))
    pictures += [noise(random, random.uniform(0.8, 1.8)), noise(random, random.uniform(1.8, 3))]
    return [*pictures, page(random, fonts)]


class Textures:
    """Square luma textures that repeat, `count` of each family, resident on one device."""

    # Each family's place, in units of `count`.
    PHOTOGRAPHS, PATTERNS, BLOTS, PAGES, END = 0, 2, 5, 6, 7

    def __init__(self, photographs: list[Path], fonts: list[Path], count: int, device: torch.device) -> None:
        # Forked workers need not import PyTorch again, and do not touch the device.
        with multiprocessing.get_context("fork").Pool(min(count, multiprocessing.cpu_count())) as pool:
            sets = pool.map(partial(one_of_each, photographs, fonts), range(count))
        pictures = [picture for family in zip(*sets, strict=True) for picture in family]

        levels = [torch.from_numpy(np.stack([np.asarray(p) for p in pictures])).to(device) / 255]
        while len(levels) < LEVELS:
            levels.append(torch.nn.functional.avg_pool2d(levels[-1], 2))
        self.count, self.device = count, device
        self.means = levels[-1].flatten()
        self.texels = torch.cat([level.flatten() for level in levels])
        self.starts = torch.tensor([0] + [level.numel() for level in levels], device=device).cumsum(0).int()
        self.sides = torch.tensor([level.shape[-1] for level in levels], device=device).int()

    def choose(self, first: int, end: int, *shape: int) -> Tensor:
        """Random textures of the families from `first` up to `end`."""
        return torch.randint(first * self.count, end * self.count, shape, device=self.device).int()

    def bilinear(
        self, texture: Tensor, s: Tensor, t: Tensor, level: Tensor, nearest: Tensor | None = None
    ) -> Tensor:
        """`s` and `t` count texels of level 0. Where `nearest` is set, texels are not blended."""
        side = self.sides[level]
        scale, last = side / SIDE, side - 1
        s, t = s * scale - 0.5, t * scale - 0.5
        if nearest is not None:
            s, t = torch.where(nearest, s.round(), s), torch.where(nearest, t.round(), t)
        left, top = s.floor(), t.floor()
        across, down = s - left, t - top
        left, top = left.int(), top.int()
        start = self.starts[level] + texture * side * side
        columns = left & last, (left + 1) & last
        upper, lower = (
            torch.lerp(self.texels[row + columns[0]], self.texels[row + columns[1]], across)
            for row in (start + (top & last) * side, start + ((top + 1) & last) * side)
        )
        return torch.lerp(upper, lower, down)

    def trilinear(
        self, texture: Tensor, s: Tensor, t: Tensor, detail: Tensor, nearest: Tensor | None = None
    ) -> Tensor:
        """`detail` is the level of detail: the binary logarithm of the texels in a pixel."""
        detail = detail.nan_to_num().clamp(0, LEVELS - 2)
        level = detail.int()
        fine, coarse = (self.bilinear(texture, s, t, level + step, nearest) for step in (0, 1))
        return torch.lerp(fine, coarse, detail - level)
