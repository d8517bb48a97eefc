"""The GPU against the processor, and the layer's routes against the engine alone."""

import numpy as np
import pytest
from chains import IMAGE_KINDS, SAMPLES, assert_agree, random_chain, stored

from rig import noise
from rig.scenarios import Driven, every_route, outcomes


def moving(photograph, width=263, height=139):
    """Two frames: a photograph with a band of noise through it, and the same moved by a pixel."""
    picture = np.pad(photograph, ((0, height), (0, width), (0, 0)), mode="wrap")[:height, :width].copy()
    picture[: height // 4] = noise(width, height // 4)[..., :3]
    return np.array([picture, np.roll(picture, 1, axis=1)])


def compare(gpu, cpu, chain, frames, format, color_space="srgb"):
    source = stored(frames, format, color_space)
    one, other = (engine(chain, source, format, color_space) for engine in (gpu, cpu))
    assert_agree(one, other, format, chain, color_space)


@pytest.mark.gpu
@pytest.mark.parametrize("chain", SAMPLES)
def test_a_filter_in_every_format(gpu, cpu, photograph, luts, chain):
    for format, color_space in IMAGE_KINDS:
        compare(gpu, cpu, chain.format(luts=luts), moving(photograph), format, color_space)


@pytest.mark.gpu
@pytest.mark.parametrize("chain", SAMPLES)
def test_a_filter_at_odd_sizes(gpu, cpu, photograph, luts, chain):
    for size in [(1, 1), (2, 3), (33, 17), (1, 300), (1366, 5)]:
        for format in ["B8G8R8A8_UNORM", "R16G16B16A16_UNORM", "R32G32B32A32_SFLOAT"]:
            compare(gpu, cpu, chain.format(luts=luts), moving(photograph, *size), format)


@pytest.mark.gpu
@pytest.mark.parametrize("batch", range(12))
def test_random_chains(gpu, cpu, photograph, luts, batch):
    failures = []
    for seed in range(20 * batch, 20 * batch + 20):
        chain, kind = random_chain(seed).format(luts=luts), IMAGE_KINDS[seed % len(IMAGE_KINDS)]
        try:
            compare(gpu, cpu, chain, moving(photograph), *kind)
        except AssertionError as error:
            failures.append(str(error))
    assert not failures, "\n".join(failures)


@pytest.mark.gpu
def test_8k(rig, route, cpu, photograph, luts):
    chain = (
        f"auto_exposure,cas,lut:file={luts}/cube.cube,gaussian:sigma=1,temporal,chromatic_aberration,grain"
    )
    picture = np.tile(stored(photograph[:180, :240], "R8G8B8A8_UNORM"), (24, 32, 1))
    result, expected = rig.present(picture, filters=chain).frame, cpu(chain, picture)
    assert (np.maximum(result, expected) - np.minimum(result, expected)).max() <= 1


def through_the_layer(rig, cpu, chain, frames, format, color_space="srgb"):
    source = stored(frames, format, color_space)
    run = rig.present(source, format, color_space, filters=chain)
    assert (run.stats["route"], run.stats["frames_filtered"]) == (rig.route, len(frames))
    assert_agree(np.array(run.frames), cpu(chain, source, format, color_space), format, chain)
    return run


@pytest.mark.parametrize("first", range(0, len(SAMPLES), 3))
def test_every_stage_through_the_layer(rig, route, cpu, photograph, luts, first):
    chain = ",".join(SAMPLES[first : first + 3]).format(luts=luts)
    through_the_layer(rig, cpu, chain, moving(photograph), "B8G8R8A8_SRGB")


@pytest.mark.parametrize("format, color_space", IMAGE_KINDS)
def test_every_format_through_the_layer(rig, route, cpu, photograph, format, color_space):
    """A gather, a tile and a pixel pass each touch the application's image in another way."""
    index = IMAGE_KINDS.index((format, color_space))
    chains = [
        "chromatic_aberration:strength=0.02,cas,grain",
        "unsharp,temporal,grade:exposure=0.5,lens:k1=0.1",
    ]
    for chain in [*chains, "auto_exposure:adaptation=0,vignette"][index % 3 :][:2]:
        through_the_layer(rig, cpu, chain, moving(photograph, 131, 67), format, color_space)


def test_a_skipped_filter_is_logged_once_and_the_rest_runs(rig, route, cpu, photograph, luts):
    chain = f"lut:file={luts}/cube.cube,vignette"
    run = through_the_layer(rig, cpu, chain, moving(photograph), "R16G16B16A16_SFLOAT", "scrgb")
    assert run.log.count("filter lut is skipped") == 1


def test_an_unknown_colour_space_passes_through_with_a_message(rig, route):
    picture = noise(33, 17)
    run = rig.present(picture, color_space="display_p3", filters="invert")
    assert (run.frame == picture).all()
    assert "colour space" in run.log


@every_route
def test_temporals_history_starts_anew_on_a_resize(rig, route):
    application = Driven(rig, filters="temporal:threshold=2")
    application.do("resize 40x24", "show 3", "resize 24x40", "show 2", "resize 40x24", "show 2")
    # Only a frame without history comes out untouched.
    assert outcomes(application.finish()) == "u??u?u?"
