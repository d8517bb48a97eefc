"""The virtual display, without cupost."""

import numpy as np
import pytest

from rig import FORMATS, difference, noise, read_png

pytestmark = pytest.mark.routes("cpu", "interop")


@pytest.mark.parametrize("format", FORMATS)
def test_saves_every_byte(rig, route, format):
    pictures = [noise(33, 17, format, seed) for seed in range(5)]
    result = rig.present(pictures, format, layer=False, validate=True)
    assert np.array_equal(result.frames, pictures)
    assert result.findings == set()


@pytest.mark.parametrize("format", FORMATS)
def test_saves_what_a_display_would_show_as_png(rig, format):
    picture = noise(33, 17, format)
    if FORMATS[format].white == 1:
        picture[0, :2, 0] = -0.5, 4
    saved = read_png(rig.present(picture, format, layer=False, raw=False).saved()[0])
    white = 255 if picture.dtype == np.uint8 else 65535
    assert (
        difference(saved, np.clip(picture[..., :3].astype(float) / FORMATS[format].white, 0, 1) * white)
        < 0.51
    )


def test_saves_only_the_frames_named(rig):
    pictures = [noise(8, 8, seed=seed) for seed in range(6)]
    result = rig.present(pictures, layer=False, save=[1, 4, 9])
    assert np.array_equal(result.frames, [pictures[1], pictures[4]])
    assert "frame 9 was not saved" in result.stderr


@pytest.mark.parametrize(
    "format, color_space", [("B8G8R8A8_SRGB", "srgb"), ("A2B10G10R10_UNORM_PACK32", "hdr10")]
)
def test_sets_the_size_and_format_of_unmodified_vkcube(rig, route, format, color_space):
    settings = {"CUPOST_DISPLAY_FORMAT": format, "CUPOST_DISPLAY_COLOR_SPACE": color_space}
    result = rig.run(["vkcube", "--c", 3], layer=False, x11=True, headless=(321, 200), save=2, env=settings)
    assert result.frame.shape == (200, 321, 3)
    assert result.frame.dtype == FORMATS[format].dtype
    # vkcube clears to 0.2 in linear light, and its cube is anything but flat.
    assert (
        abs(int(result.frame[0, 0, 0]) - (124 if "SRGB" in format else 0.2 * 65535))
        <= result.frame.max() / 200
    )
    assert len(np.unique(result.frame)) > 50


@pytest.mark.parametrize(
    "variable, value",
    [("SIZE", "1920*1080"), ("FORMAT", "BGRA"), ("COLOR_SPACE", "hdr"), ("FRAME", "1,,2"), ("FRAME", "-1")],
)
def test_names_a_bad_setting(rig, variable, value):
    result = rig.present(noise(8, 8), layer=False, env={f"CUPOST_DISPLAY_{variable}": value}, status=1)
    assert f'CUPOST_DISPLAY_{variable}: "{value}" is not' in result.stderr


def test_runs_on_when_a_frame_cannot_be_saved(rig):
    result = rig.present(noise(8, 8), count=3, layer=False, env={"CUPOST_DISPLAY_SAVE": "missing/frame.png"})
    assert result.stderr.count("missing/frame.png") == 1
