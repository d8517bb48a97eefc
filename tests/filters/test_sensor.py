"""What a sensor does over time and to depth, and what compression loses."""

import io

import numpy as np
import pytest
from formulas import assert_within_a_level, decoded, encoded, short_form

import cupost
from rig import noise
from rig.arrays import devices, on_device

FRAMES = np.array([noise(41, 23, seed=seed)[..., :3] for seed in range(9)])


def exposed(frames, start, length):
    """Frame k ago stands for the time from k to k + 1 ago, and the first for all before it."""
    light = decoded(frames / 255)
    ago = np.arange(80)[:, None]
    weights = np.clip(np.minimum(ago + 1, start + length) - np.maximum(ago, start), 0, 1) / length
    history = light[np.maximum(len(frames) - 1 - ago[:, 0], 0)]
    return encoded((history * weights[..., None, None]).sum(0))


@pytest.mark.parametrize("frames", [1, 2.5, 6, 32])
def test_motion_blur(engine, frames):
    results = engine(f"motion_blur:frames={frames}", FRAMES)
    for count in (1, 3, 9):
        assert_within_a_level(results[count - 1], exposed(FRAMES[:count], np.zeros(23), frames))


@pytest.mark.parametrize("direction", ["down", "up"])
def test_rolling_shutter(engine, direction):
    delays = np.linspace(5, 0, 23)[:: 1 if direction == "down" else -1]
    results = engine(f"rolling_shutter:readout=5:exposure=1.5:direction={direction}", FRAMES)
    for count in (2, 9):
        assert_within_a_level(results[count - 1], exposed(FRAMES[:count], delays, 1.5))


@devices
def test_a_rolling_shutter_takes_each_row_of_labels_whole_from_its_time(device):
    chain = cupost.Chain("rolling_shutter:readout=4")
    for frame in range(7):
        rows = on_device(device, chain, np.full((9, 5), 1000 * frame, np.int32), frame, kind="labels")
    assert (1000 * np.array([2, 2, 3, 3, 4, 4, 5, 5, 6]) == rows.T).all()


def test_fixed_pattern_noise_has_the_variances_of_emva_1288(engine):
    chain = "fixed_pattern_noise:prnu=0.02:dsnu=0.003:column=0.004:row=0.005"
    dark, again, bright = engine(
        chain, np.full((3, 600, 600, 3), [[[[0]]], [[[0]]], [[[0.5]]]], np.float32), color_space="scrgb"
    )
    assert np.array_equal(dark, again)
    columns, rows = dark[..., 0].mean(0), dark[..., 0].mean(1)
    pixels = dark[..., 0] - columns - rows[:, None]
    gains = (bright - dark)[..., 0] / 0.5
    assert np.allclose([pixels.std(), gains.std(), gains.mean()], [0.003, 0.02, 1], rtol=0.02)
    assert np.allclose([columns.std(), rows.std()], [0.004, 0.005], rtol=0.12)
    assert abs(np.corrcoef(pixels.ravel(), gains.ravel())[0, 1]) < 0.01


@pytest.mark.parametrize("quality, chroma", [(10, 420), (50, 420), (75, 444), (95, 420)])
def test_jpeg_loses_what_libjpeg_loses(engine, photograph, quality, chroma):
    image = pytest.importorskip("PIL.Image")
    picture = photograph[:-3, :-5]
    file = io.BytesIO()
    image.fromarray(picture).save(file, "JPEG", quality=quality, subsampling=2 if chroma == 420 else 0)
    theirs = np.asarray(image.open(file), float)
    ours = engine(f"jpeg:quality={quality}:chroma={chroma}", picture)
    loss = abs(theirs - picture).mean()
    assert abs(ours - theirs).mean() < min(1, loss / 2)
    assert abs(abs(ours - picture.astype(float)).mean() / loss - 1) < 0.03


def measured(device, depth, **values):
    chain = cupost.Chain(short_form("depth_noise", **({"fx": 580, "baseline": 0.075} | values)))
    return on_device(device, chain, depth.astype(np.float32), kind="depth")


@pytest.mark.parametrize("distance", [1, 2, 4])
@devices
def test_depth_noise_grows_with_the_square_of_the_distance(device, distance):
    wall = measured(device, np.full((200, 200), distance), noise=0.1, subpixels=0)
    assert np.allclose([wall.std(), wall.mean()], [distance**2 * 0.1 / (580 * 0.075), distance], rtol=0.02)


@devices
def test_depth_comes_in_steps_of_disparity(device):
    slope = np.linspace(1, 5, 400)[:, None].repeat(8, 1)
    disparity = 580 * 0.075 / measured(device, slope, noise=0, subpixels=8)
    assert abs(disparity * 8 - np.round(disparity * 8)).max() < 1e-3
    assert abs(disparity - 580 * 0.075 / slope).max() < 1 / 16 + 1e-3


@pytest.mark.parametrize("projector", ["left", "right", "none"])
@devices
def test_depth_has_holes_at_edges_in_the_shadow_and_out_of_range(device, projector):
    line = np.full(200, 3.0)
    line[80:120], line[:10], line[190:] = 1, 11, 0
    holes = measured(device, line[None].repeat(3, 0), noise=0, projector=projector)[1] == 0
    # The shadow is as wide as the step in disparity: 43.5 - 14.5 pixels, on the side away from the projector.
    shadow = {"right": range(52, 80), "left": range(120, 148), "none": []}[projector]
    expected = {*range(11), 79, 80, 119, 120, *range(189, 200), *shadow}
    assert set(np.flatnonzero(holes)) - {51, 148} - set(range(11, 22)) == expected


def test_depth_noise_says_what_it_lacks(cpu, photograph):
    assert np.array_equal(cpu("depth_noise", photograph), photograph)
    assert "there is no depth" in cpu.skipped[0]
