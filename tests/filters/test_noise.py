"""Filters that add noise, by their statistics, and the one that takes it away."""

import numpy as np
import pytest
from formulas import assert_within_a_level, blurred, decoded, encoded, shifted


def flat(value, frames=1, side=256):
    return np.full((frames, side, side, 3), value, np.float32)


def correlation(one, other):
    return abs(np.corrcoef(one.ravel(), other.ravel())[0, 1])


@pytest.mark.parametrize("name", ["grain", "deband", "sensor_noise"])
def test_noise_repeats_for_a_seed_and_frame_and_is_otherwise_unrelated(engine, name):
    frames = flat(0.5, 2)
    result = engine(f"{name}:seed=7", frames)
    assert (result == engine(f"{name}:seed=7", frames)).all()
    first, second = result[..., 1]
    next_seed, last_seed = (engine(f"{name}:seed={seed}", frames)[0, ..., 1] for seed in (8, 2**32 - 1))
    neighbours = [
        np.roll(frame, step, (0, 1))
        for frame in (first, second)
        for step in [(0, 1), (1, 0), (-1, 0), (1, 1), (0, 4)]
    ]
    for other in [second, next_seed, last_seed, *neighbours]:
        assert correlation(first, other) < 0.02


def test_two_filters_with_one_seed_draw_different_numbers(engine):
    assert correlation(engine("grain", flat(0.5)), engine("deband", flat(0.5))) < 0.02


@pytest.mark.parametrize("level", [0, 0.1, 0.5, 0.8, 1])
def test_grain(engine, level):
    grain = engine("grain:strength=0.05", flat(level)).astype(float) - np.float32(level)
    assert abs(grain.mean()) < 0.001
    assert grain.std() == pytest.approx(0.05 * 4 * level * (1 - level), rel=0.01, abs=1e-6)
    assert np.ptp(grain, axis=-1).max() == 0


@pytest.mark.parametrize("color_space", ["srgb", "scrgb"])
def test_sensor_noises_variance_is_a_line_over_the_mean(engine, color_space):
    to_stored, to_light = (encoded, decoded) if color_space == "srgb" else (np.asarray, np.asarray)
    for mean in [0, 0.01, 0.1, 0.5, 1, 6]:
        light = to_light(
            engine(
                "sensor_noise:full_well=500:read_noise=4", flat(to_stored(mean)), color_space=color_space
            ).astype(float)
        )
        variance = mean / 500 + (4 / 500) ** 2
        assert light.mean() == pytest.approx(mean, abs=0.01 * variance**0.5)
        assert light.var() == pytest.approx(variance, rel=0.02)


def test_sensor_noise_is_normal_and_independent_between_channels(engine):
    noise = (
        engine("sensor_noise:full_well=100:read_noise=0", flat(1, side=512), color_space="scrgb") - 1
    ) * 10
    for deviations, share in [(0.5, 0.6171), (1, 0.3173), (2, 0.0455), (3, 0.0027)]:
        assert (abs(noise) > deviations).mean() == pytest.approx(share, rel=0.02 * deviations**2)
    assert max(correlation(noise[..., i], noise[..., i - 1]) for i in range(3)) < 0.01


def test_deband_brings_steps_closer_to_their_gradient(engine):
    gradient = np.broadcast_to(np.linspace(60, 80, 512)[:, None], (128, 512, 3))
    banded = (np.round(gradient / 2) * 2).astype(np.uint8)
    result = engine("deband:iterations=2", banded)
    before, after = (blurred(picture - gradient, 3, 9)[:, 32:-32].std() for picture in (banded, result))
    assert after < before / 3
    assert result.mean() == pytest.approx(banded.mean(), abs=0.02)


def test_deband_leaves_detail(engine, picture):
    change = engine("deband:threshold=0.04:dither=0", picture).astype(int) - picture
    assert 0 < abs(change).max() <= round(0.02 * 255)
    edge = np.zeros((64, 64, 3), np.uint8)
    edge[:, 30:] = 200
    assert (engine("deband:dither=0", edge) == edge).all()


def test_debands_dither(engine):
    assert engine("deband:dither=0.01", flat(0.5)).std() == pytest.approx(0.01, rel=0.01)


def with_noise(frames, deviation):
    return np.clip(
        np.round(frames + np.random.default_rng(1).normal(0, deviation, frames.shape)), 0, 255
    ).astype(np.uint8)


def test_temporal(engine, picture):
    frames = with_noise(np.array([np.roll(picture, i // 2, axis=1) for i in range(6)]), 5)
    results = engine("temporal:strength=0.7:threshold=0.2", frames)
    history = frames[0] / 255
    for frame, result in zip(frames / 255, results, strict=True):
        box = np.array([shifted(frame, dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1)])
        motion = abs(frame - history).max(axis=-1, keepdims=True)
        history = frame + 0.7 * np.clip(2 - 2 * motion / 0.2, 0, 1) * (
            np.clip(history, box.min(0), box.max(0)) - frame
        )
        assert_within_a_level(result, history)


def test_temporal_halves_the_noise_of_a_still_picture(engine, photograph):
    frames = with_noise(np.array([photograph] * 12), 4)
    before, after = (
        (picture[-1].astype(int) - photograph).std() for picture in (frames, engine("temporal", frames))
    )
    assert after < before / 2


@pytest.mark.parametrize("brightness", [255, 106])
def test_a_moving_square_leaves_no_ghost(engine, brightness):
    frames = np.full((5, 40, 100, 3), 100, np.uint8)
    for i, frame in enumerate(frames):
        frame[10:30, 10 * i : 10 * i + 20] = brightness
    changed = (engine("temporal", frames) != frames)[-1].any(axis=-1)
    if brightness == 106:
        # A step as faint as noise may soften the square's own outline, and nothing else.
        changed[9:31, [39, 59]] = changed[[10, 29], 40:60] = False
    assert not changed.any()
