"""The filter `remote`, and `cupost.serve`."""

import os
import random
import signal
import time

import numpy as np
import pytest

import cupost
from rig import inverted, noise
from rig.manual import EXAMPLES, write_files_of
from rig.process import TIMEOUT
from rig.taps import FOR_EVER, PICTURES, attach, pixels, remote, start_python, start_showing, tap, tap_routes
from rig.vkcube import run_vkcube, start_vkcube

pytestmark = tap_routes

#: It inverts with NumPy on the host, and on a GPU with a PyTorch model.
SERVER = """
import sys, numpy, cupost
def invert(frame):
    if frame.device == "cpu":
        picture = numpy.asarray(frame)[..., :3]
        picture[:] = 255 - picture
    elif sys.argv[2] == "simulated":
        return cupost.Chain("invert")(frame)
    else:
        picture = torch.from_dlpack(frame)[..., :3]
        picture[:] = model(picture.float())
if sys.argv[2] == "interop":
    import torch
    model = torch.nn.Linear(3, 3).cuda().requires_grad_(False)
    model.weight[:], model.bias[:] = -torch.eye(3), 255
    model(torch.zeros(9, 9, 3).cuda())
print("ready")
for frame in cupost.serve(sys.argv[1], reconnect=len(sys.argv) > 3):
    frame.commit(invert(frame))
"""


def start_server(rig, filter, *more):
    server = start_python(
        rig, "-c", SERVER, filter["name"], "simulated" if rig.simulated else rig.route, *more
    )
    server.wait_until(lambda: "ready" in server.stdout)
    return server


def serve(filter):
    return cupost.serve(filter["name"], timeout=TIMEOUT)


def array_of(frame):
    return np.asarray(frame) if frame.device == "cpu" else pytest.importorskip("cupy").from_dlpack(frame)


def kinds_of(reader, count):
    """For each of the next frames, whether it is inverted. It must be that or untouched."""
    kinds = []
    for _, frame in zip(range(count), reader, strict=False):
        picture, own = pixels(frame), PICTURES[frame.number % len(PICTURES)]
        kinds.append(np.array_equal(picture, inverted(own)))
        assert kinds[-1] or np.array_equal(picture, own)
    assert len(kinds) == count
    return kinds


def comes_to(reader, is_inverted):
    deadline = time.monotonic() + TIMEOUT
    while kinds_of(reader, 10) != [is_inverted] * 10:
        assert time.monotonic() < deadline


@pytest.mark.alone
def test_ten_thousand_frames_of_vkcube_are_the_models(rig, route):
    filter, size = remote(), (24, 16)
    start_server(rig, filter)
    shown = {"size": size, "raw": True, "timeout": 5 * TIMEOUT}
    run, plain = (
        run_vkcube(rig, 10000, filters=[filter], **shown),
        run_vkcube(rig, 10000, layer=False, **shown),
    )
    ours, theirs = (
        np.array([np.fromfile(path, np.uint8).reshape(-1, 4) for path in one.saved()]) for one in (run, plain)
    )
    assert (len(ours), run.complaints, run.stats["frames_passed"]) == (10000, [], 0)
    assert np.array_equal(ours, inverted(theirs))
    assert (theirs[1:] != theirs[:-1]).any(axis=(1, 2)).all(), "a frame out of order would show"


@pytest.mark.alone
def test_ten_thousand_read_backs_are_the_models(rig, route):
    filter = remote()
    start_server(rig, filter)
    steps = "".join(
        f"begin X; clear A {n}; download A B; submit X; wait; expect B {n} inverted;" for n in range(10000)
    )
    (rig.folder / "script").write_text(f"image A 16x8; buffer B 512; {steps}".replace(";", "\n"))
    config = {"offscreen": [{"match": {"width": 16}, "filters": [filter]}]}
    run = rig.run(["play_script", "script"], config=config, timeout=5 * TIMEOUT)
    assert (run.complaints, run.stats["frames_filtered"]) == ([], 10000)


def test_the_chain_goes_on_with_what_is_committed_and_only_with_that(rig, route):
    filter = remote()
    run = start_showing(rig, PICTURES, 13, filters=[filter, {"type": "flip", "vertical": True}], save="all")
    for frame in serve(filter):
        array_of(frame)[..., 0] = frame.number
        if frame.number % 2:
            frame.commit()
            with pytest.raises(cupost.TapError, match="already"):
                frame.commit()
    for number, shown in enumerate(run.wait().frames):
        expected = PICTURES[number][::-1, :, :3].copy()
        expected[..., 0] = number if number % 2 else expected[..., 0]
        assert np.array_equal(shown[..., :3], expected)
    assert (len(run.frames), run.complaints) == (13, [])


@pytest.mark.parametrize("scale", [2, 0])
def test_a_result_may_have_another_size_type_and_channels(rig, route, scale):
    filter, after = remote(scale=scale), tap()
    run = start_showing(rig, PICTURES, FOR_EVER, filters=[filter, after])
    with serve(filter) as server, attach(after, timeout=0) as reader:
        for frame in server:
            frame.commit((1 - array_of(frame)[..., :3].astype("float32") / 255).repeat(2, 0).repeat(2, 1))
            try:
                seen = next(reader)
            except TimeoutError:
                continue
            expected = 255 - PICTURES[seen.number % 13][..., :3].repeat(2, 0).repeat(2, 1)
            if np.array_equal(pixels(seen)[..., :3], expected):
                break
            assert scale == 0, "with a scale, the very first frame is right"
    assert not run.complaints or "has gone" in run.log


def test_a_server_gets_depth_in_the_layout_that_it_asks_for(rig, route):
    filter = remote(channels="rgb", layout="nchw", dtype="float32")
    script = """buffer B 512; image A 16x8; image Z 16x8 format=D32_SFLOAT
        begin X; pass A 0 depth=Z z=0.2; submit X; begin R; download A B; submit R; wait; expect B 13056"""
    (rig.folder / "script").write_text(script.replace(";", "\n"))
    rule = {"match": {"format": "R8G8B8A8_UNORM"}, "depth": "auto", "filters": [filter]}
    run = rig.start(["play_script", "script"], config={"offscreen": [rule]})
    for frame in serve(filter):
        assert (frame.shape, frame.depth.shape, frame.labels) == ((3, 8, 16), (1, 8, 16), None)
        array_of(frame)[1] = array_of(frame.depth)[0]
        frame.commit()
    assert run.wait().returncode == 0, repr(run)


def test_with_latency_no_frame_waits_and_each_takes_the_newest_result(rig, route):
    filter, after = remote(latency=1), tap(mode="every")
    run = rig.start(
        ["play_script"], config={"offscreen": [{"match": {}, "when": "submit", "filters": [filter, after]}]}
    )
    run.send("image A 16x8")
    with serve(filter) as server, attach(after) as reader:

        def shown(number):
            run.send(f"begin X\nclear A {number}\nsubmit X\nwait")
            return int(pixels(next(reader))[0, 0, 0])

        assert shown(1) == 1
        for number in range(2, 12):
            frame = next(server)
            array_of(frame)[..., 0] += 100
            committed = int(array_of(frame)[0, 0, 0])
            frame.commit()
            if route == "interop":
                pytest.importorskip("cupy").cuda.Device().synchronize()
            assert shown(number) == committed == 100 + number - 1
        assert [shown(number) for number in range(20, 30)] == [110] * 10


def test_without_a_server_the_application_waits_once_and_says_so(rig, route):
    run = rig.present(PICTURES, filters=[remote(timeout_ms=200), {"type": "invert"}])
    assert np.array_equal(run.frames, inverted(np.array(PICTURES)))
    assert ["no server came" in line for line in run.complaints] == [True]


def test_a_stopped_server_costs_one_time_out_and_is_taken_back(rig, route):
    filter, after = remote(timeout_ms=1000), tap()
    server = start_server(rig, filter)
    run = start_showing(rig, PICTURES, FOR_EVER, filters=[filter, after])
    with attach(after) as reader:
        comes_to(reader, True)
        for _ in range(2):
            os.kill(server.pid, signal.SIGSTOP)
            comes_to(reader, False)
            assert not any(kinds_of(reader, 300))
            os.kill(server.pid, signal.SIGCONT)
            comes_to(reader, True)
    assert ["no result came" in line for line in run.complaints] == [True]


def test_a_second_server_is_refused(rig, route):
    filter = remote()
    start_showing(rig, PICTURES, FOR_EVER, filters=[filter])
    with serve(filter) as first:
        next(first)
        with pytest.raises(cupost.TapError, match="serves this remote already"):
            next(serve(filter))


@pytest.mark.routes("cpu", "simulated", "interop")
def test_killing_the_server_at_random_moments_never_harms_the_application(rig, route):
    filter, after, moments = remote(timeout_ms=2000), tap(memory="host"), random.Random(1)
    run = start_showing(rig, PICTURES, FOR_EVER, filters=[filter, after])
    with attach(after) as reader:
        for _ in range(6):
            server = start_server(rig, filter)
            comes_to(reader, True)
            time.sleep(moments.random() / 50)
            server.stop()
            comes_to(reader, False)
    assert run.returncode is None
    assert not [line for line in run.complaints if "remote" not in line]


@pytest.mark.routes("cpu", "simulated", "interop")
def test_killing_the_application_at_random_moments_never_harms_the_server(rig, route):
    filter, after, moments = remote(), tap(memory="host"), random.Random(2)
    server = start_server(rig, filter, "reconnect")
    for _ in range(12):
        with start_showing(rig, PICTURES, FOR_EVER, filters=[filter, after]), attach(after) as reader:
            comes_to(reader, True)
            time.sleep(moments.random() / 50)
    assert (server.returncode, server.stderr) == (None, "")


FAULTING_SERVER = """
import sys, torch, cupost
for frame in cupost.serve(sys.argv[1]):
    picture = torch.from_dlpack(frame)
    if frame.number > 20:
        picture[torch.tensor([10**6]).cuda()] = 0
    frame.commit()
"""


@pytest.mark.routes("interop")
def test_a_model_that_faults_does_not_end_cuda_in_the_application(rig, route):
    pytest.importorskip("torch")
    filter, after = remote(), tap()
    run = start_showing(rig, PICTURES, FOR_EVER, filters=[filter, {"type": "invert"}, after])
    server = start_python(rig, "-c", FAULTING_SERVER, filter["name"]).wait()
    assert server.returncode != 0
    assert "assert" in server.stderr
    with attach(after) as reader:
        assert all(kinds_of(reader, 50))
    assert ["has gone" in line for line in run.complaints] == [True]


@pytest.mark.routes("interop")
def test_a_commit_comes_behind_the_callers_stream_and_waits_for_nothing(rig, route):
    torch = pytest.importorskip("torch")
    filter, side, pending = remote(), torch.cuda.Stream(), []
    pictures = [noise(64, 48, seed=seed) for seed in range(10)]
    run = start_showing(rig, pictures, 10, filters=[filter], save="all")
    for frame in serve(filter):
        with torch.cuda.stream(side):
            picture = torch.from_dlpack(frame)
            torch.cuda._sleep(200_000_000)
            picture[..., :3].bitwise_not_()
            frame.commit()
        pending.append(not side.query())
    assert np.array_equal(np.array(run.wait().frames)[..., :3], inverted(np.array(pictures))[..., :3])
    assert any(pending)


SIMULATED_SERVER = """
import sys, cupost
for frame in cupost.serve(sys.argv[1], timeout=100):
    frame.commit(cupost.Chain("invert")(frame))
"""


@pytest.mark.routes("simulated")
def test_the_host_code_of_both_ends_on_a_simulated_gpu(rig, route):
    filter = remote()
    server = start_python(rig, "-c", SIMULATED_SERVER, filter["name"])
    run = rig.present(PICTURES, filters=[filter])
    assert (server.wait().returncode, server.stderr) == (0, "")
    assert np.array_equal(run.frames, inverted(np.array(PICTURES)))


def run_on_vkcube(rig, script, filter, frames):
    path = rig.folder / "server.py"
    path.write_text(script.replace('"front"', repr(filter["name"])))
    server = start_python(rig, path)
    run = start_vkcube(rig, frames, filters=[filter])
    assert server.wait().returncode == 0, repr(server)
    return np.array(run.wait().frames, int), np.array(run_vkcube(rig, frames, layer=False).frames, int)


def test_the_manuals_server(rig, route):
    pytest.importorskip("torch")
    write_files_of("python.md", rig.folder)
    shown, plain = run_on_vkcube(rig, (rig.folder / "negative.py").read_text(), remote(), 5)
    assert np.array_equal(shown, 255 - plain)


def test_the_installed_example_draws_on_vkcube(rig, route):
    pytest.importorskip("torchvision")
    script = (EXAMPLES / "python/segment.py").read_text()
    assert len(script.splitlines()) < 30
    # Without the weights, which are a download, the class that wins most stands in for people.
    script = script.replace("(weights=weights)", "(weights_backbone=None)").replace(
        "== person", "== classes.mode()[0][0]"
    )
    shown, plain = run_on_vkcube(rig, script, remote(channels="rgb", layout="nchw", dtype="float32"), 5)
    is_tinted = shown[..., 1] != plain[..., 1]
    assert np.array_equal(shown[..., ::2], plain[..., ::2])
    assert is_tinted.any(axis=(1, 2)).all()
    assert abs(shown[..., 1] - (plain[..., 1] + 255) / 2)[is_tinted].max() <= 1
