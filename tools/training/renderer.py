"""A deferred renderer of luma in batched PyTorch: which surface each sample sees, then its shade.

Positions are tensors of rows x columns, in input pixels, and results are scenes x rows x columns.
"""

from collections.abc import Callable
from functools import cache

import torch
from scenes import SURFACES, Scenes
from torch import Tensor

# Gives a surface's property by name, for every sample.
Surface = Callable[[str], Tensor]

# The ways in which an input is drawn:
#   aliased       one sample at the pixel's centre, with textures filtered for that size, as games draw
#   decimated     the same samples, with textures as fine as the target's, so that those alias too
#   multisampled  four samples of coverage, and one of shading
#   supersampled  the mean of the target's pixels
KINDS = ("aliased", "decimated", "multisampled", "supersampled")
# Vulkan's standard places of four samples, from the pixel's centre.
MULTISAMPLES = ((-0.125, -0.375), (0.375, -0.125), (-0.375, 0.125), (0.125, 0.375))
TARGET_SAMPLES = 4  # along each side of an output pixel
TARGET_FOOTPRINT = 1 / 6  # the size of pixel for which the target's textures are filtered


def project(surface: Surface, x: Tensor, y: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The place (u, v) on the surface, and the perspective divisor."""
    x, y = x - surface("x"), y - surface("y")
    w = (1 + surface("wx") * x + surface("wy") * y).clamp(min=0.2)
    return (surface("ux") * x + surface("uy") * y) / w, (surface("vx") * x + surface("vy") * y) / w, w


def polygon(surface: Surface, u: Tensor, v: Tensor) -> tuple[Tensor, Tensor]:
    """The distance from the centre, which is 1 on the outline, and the direction of the nearest side."""
    u, v = u / surface("length"), v / surface("breadth")
    direction = (torch.atan2(v, u) / surface("sector")).round() * surface("sector")
    return u * direction.cos() + v * direction.sin(), direction


def covers(shape: str, surface: Surface, scenes: Scenes, x: Tensor, y: Tensor) -> Tensor:
    u, v, _ = project(surface, x, y)
    if shape == "wire":
        taper = 1 - (u / surface("length")) ** 2
        return (v + surface("bend") * u * u).abs() < surface("thickness") / 2 * (2 * taper).clamp(max=1)
    if shape == "gear":
        teeth = (torch.atan2(v, u) * (surface("length") / surface("period") + 6).floor()).sin()
        return torch.hypot(u, v) < surface("length") * (1 + 0.25 * teeth.clamp(-0.5, 0.5))
    distance, _ = polygon(surface, u, v)
    if shape == "fence":
        bar = surface("thickness").minimum(surface("period") / 2)
        bars = (u % surface("period") < bar) | (surface("crossed") & (v % surface("period") < bar))
        return bars & (distance < 1)
    if shape == "foliage":
        level, scale = torch.zeros_like(surface("leaves")), 14 / surface("period")
        alpha = scenes.textures.bilinear(surface("leaves"), u * scale + surface("s"), v * scale, level)
        return alpha > 0.4 + 0.3 * distance**2
    return distance < 1


def visible(scenes: Scenes, x: Tensor, y: Tensor) -> Tensor:
    """The index of the foremost surface."""
    front = torch.zeros((scenes.count, *x.shape), dtype=torch.uint8, device=x.device)
    for index, (shape, *_) in enumerate(SURFACES[1:], 1):
        chosen = scenes.surfaces["present"][:, index].nonzero()[:, 0]

        def surface(name: str, chosen: Tensor = chosen, index: int = index) -> Tensor:
            return scenes.surfaces[name][chosen, index, None, None]

        front[chosen] = front[chosen].masked_fill(covers(shape, surface, scenes, x, y), index)
    return front.long()


def texture(scenes: Scenes, surface: Surface, u: Tensor, v: Tensor, w: Tensor, footprint: float) -> Tensor:
    """Filtered for pixels of size `footprint`; anisotropically in some scenes, where those are whole."""
    s_scale, t_scale = surface("s_scale"), surface("t_scale")
    s, t = u * s_scale + surface("s"), v * t_scale + surface("t")
    (sx, tx), (sy, ty) = (
        (
            (surface("u" + axis) - u * surface("w" + axis)) * s_scale / w,
            (surface("v" + axis) - v * surface("w" + axis)) * t_scale / w,
        )
        for axis in "xy"
    )
    across, down = torch.hypot(sx, tx), torch.hypot(sy, ty)
    major = across.maximum(down)

    def sample(s: Tensor, t: Tensor, texels: Tensor) -> Tensor:
        detail = (texels * footprint).log2() * surface("mipmapped")
        return scenes.textures.trilinear(surface("texture"), s, t, detail, surface("nearest"))

    if footprint < 1:
        return sample(s, t, major)
    minor = across.minimum(down).maximum(major / scenes.overlay["anisotropy"])
    reach = (1 - minor / major.clamp(min=1e-6)) * surface("mipmapped") * ~surface("nearest")
    ds, dt = torch.where(across > down, sx, sy) * reach, torch.where(across > down, tx, ty) * reach
    taps = [sample(s + ds * step, t + dt * step, minor) for step in (-0.375, -0.125, 0.125, 0.375)]
    return torch.stack(taps).mean(0)


def shade(scenes: Scenes, front: Tensor, x: Tensor, y: Tensor, footprint: float) -> Tensor:
    @cache
    def surface(name: str) -> Tensor:
        return scenes.surfaces[name].gather(1, front.flatten(1)).view(front.shape)

    u, v, w = project(surface, x, y)
    detail = texture(scenes, surface, u, v, w, footprint) - surface("mean")
    distance, direction = polygon(surface, u, v)
    u, v = u / surface("length"), v / surface("breadth")
    light = 1 + surface("facets") * (direction + surface("phase")).sin() * (distance > surface("bevel"))
    light = light * (1 + surface("slope") * (u + v).tanh())
    light = light * (1 - surface("roundness") * (1 - (1 - distance**2).clamp(min=0).sqrt()))
    miss = (u - surface("highlight_u") + surface("bumps") * detail) ** 2 + (v - surface("highlight_v")) ** 2
    highlight = surface("specular") * (-surface("shininess") * miss).exp()
    luma = surface("albedo") * (1 + surface("contrast") * detail).clamp(min=0) * light + highlight
    return finish(scenes, luma, x, y, footprint)


def finish(scenes: Scenes, luma: Tensor, x: Tensor, y: Tensor, footprint: float) -> Tensor:
    """Adds the shadow, the fog and the HUD."""
    overlay = scenes.overlay
    along = overlay["shadow_x"] * x + overlay["shadow_y"] * y
    along = along + overlay["shadow_waves"] * ((overlay["shadow_y"] * x - overlay["shadow_x"] * y) / 9).sin()
    period = overlay["shadow_period"]
    depth = ((along + 100) % period - period / 2).abs() - period / 4
    luma = luma * (1 - overlay["shadow"] * (depth / overlay["penumbra"] + 0.5).clamp(0, 1))
    luma = (luma + (overlay["fog_level"] - luma) * overlay["fog"]) * overlay["exposure"]
    luma = luma.clamp(0, 1)

    inside = (x >= overlay["left"]) & (x < overlay["right"]) & (y >= overlay["top"]) & (y < overlay["bottom"])
    luma = luma + (overlay["panel_level"] - luma) * (overlay["panel"] * inside)
    chosen = overlay["text"].flatten().nonzero()[:, 0]
    text = {name: value[chosen] for name, value in overlay.items()}
    density = text["text_density"]
    s, t = (x - text["left"]) * density, (y - text["top"]) * density
    shadow, ink = (
        scenes.textures.trilinear(text["page"], s - shift, t - shift, (density * footprint).log2() - 0.5)
        * inside[chosen]
        for shift in (3, 0)
    )
    behind = luma[chosen] * (1 - shadow * text["text_shadow"])
    luma[chosen] = behind + (text["text_level"] - behind) * ink
    return luma


def grid(scenes: Scenes, samples: int) -> tuple[Tensor, Tensor]:
    """The centres of `samples` x `samples` cells in every pixel."""
    steps = (torch.arange(scenes.side * samples, device=scenes.textures.device) + 0.5) / samples
    y, x = torch.meshgrid(steps, steps, indexing="ij")
    return x, y


def render(scenes: Scenes) -> tuple[Tensor, Tensor]:
    """The inputs, as bytes of scenes x KINDS x rows x columns, and the targets, in half precision.

    The targets are scenes x rows x columns x 4: the output pixels within each input pixel, row by row.
    """
    x, y = grid(scenes, 2 * TARGET_SAMPLES)
    # A rotated grid, so that an edge along an axis crosses the samples one at a time.
    cell = 1 / (2 * TARGET_SAMPLES)
    x, y = x + cell * (2 * y % 1 - 0.5), y - cell * (2 * x % 1 - 0.5)
    fine = shade(scenes, visible(scenes, x, y), x, y, TARGET_FOOTPRINT)
    output = torch.nn.functional.avg_pool2d(fine[:, None], TARGET_SAMPLES)
    targets = torch.nn.functional.pixel_unshuffle(output, 2).permute(0, 2, 3, 1)

    x, y = grid(scenes, 1)
    front = visible(scenes, x, y)
    samples = [shade(scenes, visible(scenes, x + dx, y + dy), x, y, 1) for dx, dy in MULTISAMPLES]
    inputs = [
        shade(scenes, front, x, y, 1),
        shade(scenes, front, x, y, TARGET_FOOTPRINT),
        torch.stack(samples).mean(0),
        targets.mean(-1),
    ]
    return (torch.stack(inputs, 1) * 255).round().byte(), targets.nan_to_num().half().contiguous()
