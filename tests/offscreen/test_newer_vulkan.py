"""What Vulkan has gained since the headers that cupost is built with, and its rarer corners."""

import numpy as np
import pytest
from scripts import BYTES, SIZE, play, rule

from rig import noise
from rig.scenarios import every_route, negative, outcomes, run_scenario, shown

FRAME = "begin X; clear A 7; submit X; begin R; download A B; submit R; wait; expect B 7"


def needs_lavapipe(rig):
    if not rig.on_lavapipe:
        pytest.skip("lavapipe ignores what it does not know, and this driver may not")


@pytest.mark.routes("cpu", "simulated")
@pytest.mark.parametrize("rules", [[], [rule("present")]], ids=["plain", "with rules"])
def test_two_threads_on_an_internally_synchronized_queue(rig, route, rules):
    needs_lavapipe(rig)
    result = run_scenario(rig, "self_synchronized_queue", config={"offscreen": rules}, validate=False)
    assert sorted(path.read_bytes() for path in result.saved()) == sorted(map(negative, shown(result)))
    assert result.stats["frames_filtered"] == 200


@pytest.mark.parametrize(
    "argument, cause",
    [(0x100, "multisampling"), (0x4000, "unknown (0x4000)"), ("usage2", "Flags2"), (0x2C0, None)],
)
def test_a_swapchain_that_asks_for_more_than_stand_ins_have_passes_through(rig, argument, cause):
    needs_lavapipe(rig)
    result = run_scenario(rig, "newer_swapchain", argument, validate=False)
    assert outcomes(result) == ("uuu" if cause else "FFF")
    assert [cause in line for line in result.complaints] == ([True] if cause else [])


@every_route
@pytest.mark.parametrize(
    "format, setting, meant",
    [
        ("B8G8R8A8_UNORM", {}, "srgb"),
        ("R16G16B16A16_SFLOAT", {}, "scrgb"),
        ("A2B10G10R10_UNORM_PACK32", {"color_space": "hdr10"}, "hdr10"),
    ],
)
def test_the_pass_through_color_space(rig, route, format, setting, meant):
    picture = noise(33, 17, format)
    options = {"filters": "grade:exposure=-1", "config": setting}
    result = rig.present(picture, format, "pass_through", **options)
    assert result.stats["frames_filtered"] == 1
    frame = result.frame
    assert np.array_equal(frame, rig.present(picture, format, meant, **options).frame)
    if meant != "srgb":  # and the key leaves alone a swapchain that names its colour space
        assert not np.array_equal(frame, rig.present(picture, format, "srgb", **options).frame)


@pytest.mark.routes("simulated")
@pytest.mark.parametrize("option, exported", [("", True), ("preinitialized", False)])
def test_an_image_with_an_initial_layout_keeps_its_memory(rig, route, option, exported):
    script = f"buffer B {BYTES}; image A {SIZE} {option}; {FRAME} inverted"
    run = play(rig, script, rule("submit"), env={"CUPOST_LOG": "debug"})
    assert ("is exported" in run.log) == exported


@pytest.mark.parametrize("when", ["readback", "submit"])
def test_usage_in_a_chained_structure_is_the_one_that_counts(rig, when):
    needs_lavapipe(rig)
    script = f"buffer B {BYTES}; image A {SIZE} usage2; {FRAME} inverted"
    rules = rule(when, [], usage="sampled"), rule(when, usage="color_attachment")
    play(rig, script, *rules, validate=False, complaints=["never matched"])


def test_such_usage_is_not_added_to(rig):
    needs_lavapipe(rig)
    script = f"""buffer B {BYTES}; image A {SIZE} usage2 usage=color_attachment,transfer_src
        begin X; pass A 7; submit X; begin R; download A B; submit R; wait; expect B 7"""
    play(rig, script, rule("submit"), validate=False, complaints=["allows no copies"])


def test_a_read_back_by_address_is_reported(rig):
    needs_lavapipe(rig)
    script = f"buffer B {BYTES}; image A {SIZE}; begin X; clear A 7; download A B by_address; submit X; wait"
    complaints = ["vkCmdCopyImageToMemoryKHR", "no read-back"]
    play(rig, script, rule(), validate=False, faults="", complaints=complaints)
