"""Many cameras into one tap: batches, their layout, and the turns that single frames take."""

import contextlib
import itertools

import numpy as np
import pytest
from scripts import HEIGHT, SIZE, WIDTH, rule

import cupost
from rig import noise
from rig.process import TIMEOUT
from rig.taps import PICTURES, attach, pixels, start_python, start_showing, tap, tap_routes

CAMERAS = 8


def start_cameras(rig, filter):
    """Returns the process and a function that plays a step: camera i is cleared to the bytes (i, step, 0)."""
    camera = rule("submit", [filter], format="R8G8B8A8_UNORM") | {
        "name": "ring",
        "depth": {"format": "D32_SFLOAT"},
    }
    run = rig.start(["play_script"], config={"offscreen": [camera]})
    for i in range(CAMERAS):
        run.send(f"image C{i} {SIZE}\nimage Z{i} {SIZE} format=D32_SFLOAT")

    def step(number, cameras=range(CAMERAS)):
        passes = [f"pass C{i} {i + 256 * number} depth=Z{i} z={i / 16}" for i in reversed(cameras)]
        run.send("\n".join(["begin X", *passes, "submit X", "wait", f"say stepped{number}"]))

    return run, step


@tap_routes
@pytest.mark.parametrize("mode", ["every", "latest"])
def test_a_batch_is_one_step_in_the_cameras_order(rig, route, mode):
    filter = tap(mode=mode)
    run, step = start_cameras(rig, filter)
    control, kept = cupost.control(run.pid), []
    with attach(filter, batch=CAMERAS) as reader:
        for number in range(12):
            control.step(tag=100 + number)
            step(number)
            kept.append(next(reader))
        assert reader.dropped == 0
    for number, batch in enumerate(kept):
        assert (batch.shape, batch.tag, batch.labels) == ((CAMERAS, HEIGHT, WIDTH, 4), 100 + number, None)
        assert (batch.cameras, batch.camera_numbers) == (["ring"] * CAMERAS, list(range(CAMERAS)))
        assert (pixels(batch) == np.array([[[[i, number, 0, 255]]] for i in range(CAMERAS)])).all()
        assert (np.arange(CAMERAS) / 16 == pixels(batch.depth).T).all()
    assert (run.wait().returncode, run.complaints) == (0, [])
    assert run.stats["switches"] == (12 if route == "interop" else 0)


def test_steps_that_lack_a_camera_are_counted_and_told(rig):
    filter = tap(mode="every")
    run, step = start_cameras(rig, filter)
    control = cupost.control(run.pid)
    with attach(filter, batch=CAMERAS) as reader, pytest.warns(UserWarning, match="3 frames, not 8"):  # noqa: PT031
        step(0)
        next(reader)
        for number, cameras in enumerate([range(3), range(3), range(CAMERAS)], 1):
            control.step(tag=number)
            step(number, cameras)
            run.wait_until(lambda number=number: f"stepped{number}" in run.stdout)
        assert (next(reader).tag, reader.dropped) == (3, 6)


@tap_routes
def test_in_mode_latest_every_camera_has_its_turn(rig, route):
    filter = tap()
    run, step = start_cameras(rig, filter)
    for number in range(3):
        step(number)
    run.wait_until(lambda: "stepped2" in run.stdout)
    with attach(filter) as reader:
        seen = [pixels(frame)[0, 0, :2].tolist() for frame in itertools.islice(reader, CAMERAS)]
    assert sorted(seen) == [[i, 2] for i in range(CAMERAS)]


@tap_routes
@pytest.mark.parametrize("memory", ["device", "host"])
def test_a_tap_gives_what_a_model_takes(rig, route, memory):
    mean, deviation = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
    filter = tap(
        mode="every",
        dtype="float32",
        channels="bgr",
        layout="nchw",
        mean=mean,
        deviation=deviation,
        memory=memory,
    )
    start_showing(rig, PICTURES, 1, filters=[filter])
    frame = next(attach(filter))
    assert (frame.device == "cpu") == (memory == "host" or route == "cpu")
    assert np.allclose(
        pixels(frame), ((PICTURES[0][..., :3] / 255 - mean) / deviation).transpose(2, 0, 1)[::-1], atol=1e-5
    )


def test_a_name_may_hold_the_process_id(rig):
    filter = tap(mode="every")
    named = filter | {"name": filter["name"] + "-{pid}"}
    runs = [start_showing(rig, [noise(9, 5, seed=seed)], 1, filters=[named]) for seed in range(2)]
    for seed, run in enumerate(runs):
        with contextlib.closing(cupost.attach(f"{filter['name']}-{run.pid}", timeout=TIMEOUT)) as reader:
            assert np.array_equal(next(reader), noise(9, 5, seed=seed))


SIMULATED_READER = """
import sys, cupost
from rig.taps import simulated_pixels
reader = cupost.attach(sys.argv[1], batch=8, timeout=100)
batches = [simulated_pixels(batch)[:, 0, 0, :2].tolist() for batch in reader]
print(batches == [[[i, step] for i in range(8)] for step in range(20)])
"""


@pytest.mark.routes("simulated")
def test_the_host_code_of_a_batch_on_a_simulated_gpu(rig, route):
    filter = tap(mode="every", buffers=2)
    reader = start_python(rig, "-c", SIMULATED_READER, filter["name"])
    run, step = start_cameras(rig, filter)
    for number in range(20):
        step(number)
    assert (run.wait().returncode, run.complaints, run.stats["switches"]) == (0, [], 20)
    assert (reader.wait().stdout, reader.stderr) == ("True\n", "")
