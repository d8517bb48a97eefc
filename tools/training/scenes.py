"""Random scenes, a batch at a time. Each fills one small square tile, and lengths are in input pixels.

A network sees 17 pixels across, so a scene need only look like a game from close by: it is a stack of
surfaces, each with its own perspective, outline, texture and light.
"""

import math

import torch
from textures import SIDE, Textures
from torch import Tensor

# From back to front: the shape, how often it is there in a crowded scene, and the range of its radius.
SURFACES = (
    ("backdrop", 1.0, 60, 200),
    ("polygon", 1.0, 25, 150),
    ("polygon", 1.0, 20, 100),
    ("fence", 0.25, 15, 80),
    ("polygon", 0.9, 12, 60),
    ("wire", 0.5, 20, 150),
    ("gear", 0.3, 10, 60),
    ("polygon", 0.8, 6, 40),
    ("foliage", 0.2, 12, 50),
    ("polygon", 0.7, 3, 20),
    ("wire", 0.4, 8, 100),
    ("polygon", 0.6, 1.5, 10),
    ("wire", 0.3, 5, 60),
)


class Dice:
    """Draws tensors of one shape."""

    def __init__(self, device: torch.device, *shape: int) -> None:
        self.device, self.shape = device, shape

    def uniform(self, low: float | Tensor = 0.0, high: float | Tensor = 1.0) -> Tensor:
        return low + (high - low) * torch.rand(self.shape, device=self.device)

    def logarithmic(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self, deviation: float = 1.0) -> Tensor:
        return deviation * torch.randn(self.shape, device=self.device)

    def chance(self, probability: float | Tensor) -> Tensor:
        return self.uniform() < probability


def outlines(each: Dice, scene: Dice, side: int) -> dict[str, Tensor]:
    """Where the surfaces lie, and their shapes."""
    _, frequencies, smallest, largest = zip(*SURFACES, strict=True)
    frequency, low, high = torch.tensor([frequencies, smallest, largest], device=each.device)
    radius = each.uniform(low.log(), high.log()).exp()
    # Cameras are mostly upright, so many edges run almost along an axis, and some exactly.
    upright, frontal = each.chance(0.45), each.chance(0.07)
    quarter = each.uniform(0, 4).floor() * math.pi / 2
    angle = quarter + torch.where(upright, each.normal(0.1), each.uniform(0, math.pi)) * ~frontal
    second = angle + math.pi / 2 + (each.normal(0.4) * each.chance(0.7) * ~frontal).clamp(-1, 1)
    tilt = each.uniform() * ~frontal / radius.clamp(min=40, max=80) / 2
    corners = torch.where(each.chance(0.3), each.logarithmic(5, 40).floor(), 3.0 + each.chance(0.7))
    return {
        "present": each.chance(frequency * scene.uniform(0.45, 1.6)),
        "x": side / 2 + each.uniform(-1, 1) * (side / 2 + radius * 0.7),
        "y": side / 2 + each.uniform(-1, 1) * (side / 2 + radius * 0.7),
        "ux": angle.cos(),
        "uy": angle.sin(),
        "vx": second.cos(),
        "vy": second.sin(),
        "wx": each.normal() * tilt,
        "wy": each.normal() * tilt,
        "length": radius,
        "breadth": radius * torch.where(each.chance(0.3), each.logarithmic(0.06, 1), each.uniform(0.6, 1)),
        "sector": 2 * math.pi / corners,
        "thickness": each.logarithmic(0.4, 4),
        "bend": each.normal(0.006) * each.chance(0.3),
        "period": each.logarithmic(3.5, 24),
        "crossed": each.chance(0.5),
    }


def materials(each: Dice, scene: Dice, textures: Textures) -> dict[str, Tensor]:
    """Each surface's texture and its answer to light."""
    textured = each.chance(scene.uniform(-0.3, 2.2))
    texture = torch.where(
        each.chance(0.05),
        textures.choose(Textures.PAGES, Textures.END, *each.shape),
        textures.choose(Textures.PHOTOGRAPHS, Textures.PAGES, *each.shape),
    )
    density = scene.logarithmic(0.35, 2.5) * each.logarithmic(0.5, 2)
    spread = scene.uniform(0.08, 0.35)
    albedo = (scene.uniform(0.3, 0.7) + each.normal() * spread).abs().clamp(max=1.1)
    return {
        "albedo": albedo * ~each.chance(0.04),
        "texture": texture,
        "mean": textures.means[texture],
        "contrast": each.logarithmic(0.4, 2.4) * textured,
        "s_scale": density,
        # Floors and walls seen at a grazing angle are foreshortened along one axis.
        "t_scale": density * torch.where(each.chance(0.45), each.logarithmic(0.5, 6), 1.0),
        "s": each.uniform(0, SIDE),
        "t": each.uniform(0, SIDE),
        "nearest": scene.chance(0.06).expand(each.shape),
        "mipmapped": scene.chance(0.9).expand(each.shape),
        # Beyond this share of its radius, each side of a polygon is a face with a brightness of its own.
        "bevel": torch.where(each.chance(0.5), (1 - each.logarithmic(0.02, 1.5)).clamp(min=0), 1e6),
        "facets": each.uniform(0.1, 0.7),
        "phase": each.uniform(0, 2 * math.pi),
        "slope": each.normal(0.3) * each.chance(0.7),
        "roundness": each.uniform(0.3, 0.9) * each.chance(0.25),
        "specular": each.uniform(0.1, 0.9) * each.chance(0.25),
        "shininess": each.logarithmic(3, 300),
        "bumps": each.uniform(0, 1.5) * textured,
        "highlight_u": each.normal(0.4),
        "highlight_v": each.normal(0.4),
    }


def overlays(scene: Dice, textures: Textures, side: int) -> dict[str, Tensor]:
    """What applies to a whole scene: a shadow, the exposure, and a HUD of one panel and some text."""
    angle = scene.uniform(0, 2 * math.pi)
    left, top = scene.uniform(-side / 2, side * 0.8), scene.uniform(-side / 4, side * 0.8)
    snapped = scene.chance(0.6)
    density = scene.logarithmic(1, 3.6)
    box = {
        "left": left,
        "top": top,
        "right": left + scene.uniform(side / 3, side * 1.5),
        "bottom": top + scene.uniform(1, 4).floor() * 32 / density,
    }
    return {name: torch.where(snapped, edge.round(), edge) for name, edge in box.items()} | {
        "shadow": scene.uniform(0.2, 0.7) * scene.chance(0.25),
        "shadow_x": angle.cos(),
        "shadow_y": angle.sin(),
        "shadow_period": scene.uniform(30, 150),
        "shadow_waves": scene.uniform(0, 6) * scene.chance(0.5),
        "penumbra": torch.where(scene.chance(0.4), 0.01, scene.logarithmic(0.7, 12)),
        "exposure": torch.where(scene.chance(0.22), scene.logarithmic(0.2, 0.8), scene.uniform(0.8, 1.35)),
        "fog": scene.uniform(0, 0.6) * scene.chance(0.2),
        "fog_level": scene.uniform(),
        "anisotropy": torch.where(scene.chance(0.4), 4.0, 1.0),
        "panel": scene.uniform(0.3, 1.4).clamp(max=1) * scene.chance(0.1),
        "panel_level": scene.uniform() ** 2,
        "text": scene.chance(0.18).float(),
        "text_level": torch.where(scene.chance(0.8), scene.uniform(0.5, 1.3).clamp(max=1), 0.05),
        "text_shadow": scene.chance(0.4).float(),
        "text_density": density,
        "page": textures.choose(Textures.PAGES, Textures.END, *scene.shape),
    }


class Scenes:
    """`surfaces` holds tensors of scenes x surfaces, and `overlay` tensors of scenes x 1 x 1."""

    def __init__(self, textures: Textures, count: int, side: int) -> None:
        each, scene = Dice(textures.device, count, len(SURFACES)), Dice(textures.device, count, 1)
        self.textures, self.count, self.side = textures, count, side
        self.surfaces = outlines(each, scene, side) | materials(each, scene, textures)
        self.surfaces["leaves"] = textures.choose(Textures.BLOTS, Textures.PAGES, *each.shape)
        self.overlay = {name: value[..., None] for name, value in overlays(scene, textures, side).items()}

        # Some scenes are a photograph alone, at about the output's resolution.
        alone = scene.chance(0.06)
        density = scene.uniform(1.7, 3.5)
        photograph = textures.choose(Textures.PHOTOGRAPHS, Textures.PATTERNS, count, 1)
        plain = {"present": False, "nearest": False, "wx": 0.0, "wy": 0.0, "bevel": 1e6, "specular": 0.0}
        plain |= {"roundness": 0.0, "slope": 0.0, "albedo": 0.5, "mean": 0.5, "contrast": 2.0}
        for name, value in (plain | {"texture": photograph, "s_scale": density, "t_scale": density}).items():
            self.surfaces[name] = torch.where(alone, value, self.surfaces[name])
