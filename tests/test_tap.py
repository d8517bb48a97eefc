"""The filter `tap` and the Python package that reads it."""

import itertools
import json
import os
import signal
import socket
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cupost
from rig import difference, inverted, noise
from rig.process import TIMEOUT
from rig.scenarios import Driven, assert_level, outcomes, shown
from rig.taps import FOR_EVER, PICTURES, attach, pixels, start_python, start_showing, tap, tap_routes


def is_picture(frame, bgra):
    return pixels(frame)[..., [2, 1, 0, 3]].tobytes() == bgra


def is_right(frame):
    return np.array_equal(pixels(frame), PICTURES[frame.number % len(PICTURES)])


@tap_routes
@pytest.mark.parametrize("first", ["reader", "application"])
def test_every_frame_arrives_whoever_starts_first(rig, route, first):
    every = tap(mode="every", buffers=3)
    before = time.monotonic_ns()
    reader = attach(every) if first == "reader" else None
    application = start_showing(rig, PICTURES, 100, filters=[every])
    if first == "application":
        application.wait_until(lambda: every["name"] in open("/proc/net/unix").read())  # noqa: SIM115
        reader = attach(every)
    seen = [
        (frame.number, frame.sequence, is_right(frame), frame.timestamp_ns, frame.time) for frame in reader
    ]
    assert [row[:3] for row in seen] == [(number, number, True) for number in range(100)], repr(application)
    stamps = [before, *(row[3] for row in seen), time.monotonic_ns()]
    assert stamps == sorted(set(stamps))
    assert seen[0][4] == 0 < seen[-1][4]
    assert reader.dropped == 0
    assert (application.wait().returncode, application.complaints) == (0, [])


@tap_routes
@pytest.mark.parametrize("dtype, width", [("uint8", 64), ("float16", 33), ("float32", 1)])
def test_a_tap_sees_its_place_in_the_chain(rig, route, dtype, width):
    picture = noise(width, 5)
    before, after = tap(mode="every", dtype=dtype), tap(mode="every", dtype=dtype)
    chain = [before, {"type": "invert"}, after]
    application = start_showing(rig, [picture], 1, "B8G8R8A8_SRGB", filters=chain, save=0)
    readers = [attach(before), attach(after)]
    for reader, expected in zip(readers, [picture, inverted(picture)], strict=True):
        frame = next(reader)
        assert (frame.shape, frame.dtype, frame.color_space) == ((5, width, 4), dtype, "srgb")
        assert frame.device == ("cpu" if route == "cpu" else "cuda:0")
        assert pixels(frame).dtype == dtype
        assert difference(pixels(frame) * (1.0 if dtype == "uint8" else np.float64(255)), expected) < 0.3
    assert np.array_equal(application.wait().frame, inverted(picture)[..., :3])


@tap_routes
def test_latest_gives_the_newest_and_counts_the_rest(rig, route):
    latest = tap()
    application = Driven(rig, filters=[latest])
    application.do("resize 20x10")
    reader = attach(latest, timeout=0.3)
    with pytest.raises(TimeoutError, match="sent no frame"):
        next(reader)
    reader.timeout = TIMEOUT
    application.do("show 1")
    held = next(reader)
    # The reader asks for nothing meanwhile, and the application gets on.
    application.do("show 40", "resources", "show 1")
    application.finish()
    [last] = reader
    assert (held.number, last.number, reader.dropped) == (0, 41, 40)
    pictures = shown(application.process)
    for frame in (held, last):
        assert is_picture(frame, pictures[frame.number])
    assert outcomes(application.process) == "u" * 42


@tap_routes
@pytest.mark.parametrize("mode", ["latest", "every"])
def test_a_held_frame_is_never_overwritten(rig, route, mode):
    filter = tap(mode=mode)
    application = start_showing(rig, PICTURES, FOR_EVER, filters=[filter])
    library = np if route == "cpu" else pytest.importorskip("cupy")
    with attach(filter) as reader:
        frame = next(reader)
        expected, view = PICTURES[frame.number % 13][2:], library.from_dlpack(frame)[2:]
        frame.release()
        assert all(map(is_right, itertools.islice(reader, 50)))
    # Closing does not give it up either, and another reader is not kept out by it.
    del reader
    assert all(map(is_right, itertools.islice(attach(filter), 50)))
    application.stop()
    assert view.tolist() == expected.tolist()
    with pytest.raises(BufferError, match="released"):
        library.from_dlpack(frame)


@tap_routes
@pytest.mark.alone
def test_time_held_does_not_count_toward_the_deadline(rig, route):
    every = tap(mode="every", buffers=2, timeout_ms=30000)
    chain = [{"type": "invert"}, every]
    application = start_showing(rig, PICTURES, 10, filters=chain, config={"deadline_ms": 1000})
    numbers = []
    for frame in attach(every):
        numbers.append(frame.number)
        time.sleep(1.5 if frame.number == 1 else 0)
    assert numbers == list(range(10))
    assert (application.wait().complaints, application.stats["frames_filtered"]) == ([], 10)


@tap_routes
def test_a_stalled_reader_costs_one_time_out(rig, route):
    every = tap(mode="every", buffers=2, timeout_ms=1000)
    application = Driven(rig, filters=[every])
    application.do("resize 8x8")
    reader = attach(every)
    # With a time-out in each frame, this would outlast the rig's patience.
    application.do("repeat 300", "resources")
    assert [next(reader).number, next(reader).number] == [0, 1]
    reader.timeout = 0.3
    with pytest.raises(TimeoutError):
        next(reader)
    reader.timeout = TIMEOUT
    application.send("repeat 1")
    assert (next(reader).number, reader.dropped) == (300, 298)
    [complaint] = application.finish().complaints
    assert "timeout_ms of 1000" in complaint


@tap_routes
def test_without_a_reader_the_application_waits_once(rig, route):
    application = Driven(rig, filters=[tap(mode="every", timeout_ms=500), {"type": "invert"}])
    application.do("resize 8x8", "show 3", "resize 9x9", "show 3", "repeat 300")
    assert outcomes_of_first(application.finish(), 6) == "FFFFFF"
    [complaint] = application.process.complaints
    assert "no reader attached" in complaint


def outcomes_of_first(process, count):
    for path in process.saved()[count:]:
        path.unlink()
    return outcomes(process)


@tap_routes
def test_resizing_and_reloading_lose_nothing_and_leak_nothing(rig, route):
    every = tap(mode="every")
    application = Driven(rig, *(["cuda"] if route == "interop" else []), filters=[every], save=None)
    reader = attach(every)
    sizes = [(8 + step, 40 - step) for step in range(20)]
    descriptors = []
    for step, (width, height) in enumerate(sizes):
        application.send(f"resize {width}x{height}")
        application.send("show 2")
        for number in range(2):
            frame = next(reader)
            assert (frame.shape, frame.number, frame.sequence) == (
                (height, width, 4),
                number,
                2 * step + number,
            )
            assert is_picture(frame, shown(application.process)[frame.sequence])
        if step in (4, 19):
            application.do("resources")
            descriptors.append(len(os.listdir("/proc/self/fd")))
    assert descriptors[1] <= descriptors[0]

    config = application.process.folder / "config.json"
    config.write_text(
        json.dumps(json.loads(config.read_text()) | {"filters": [every | {"dtype": "float32"}]})
    )
    application.process.wait_until(lambda: "reloaded" in application.process.log)
    application.send("show 1")
    assert (next(reader).dtype, reader.dropped) == ("float32", 0)
    assert_level(application.finish())


HOLDER = """import cupost, os, sys, time
reader = cupost.attach(sys.argv[1])
frames = [next(reader), next(reader)]
if os.fork():
    print("holding")
time.sleep(100)
"""


@tap_routes
def test_a_killed_reader_frees_the_application_and_its_buffers(rig, route):
    every = tap(mode="every", buffers=2)
    application = Driven(rig, filters=[every], save=None)
    application.do("resize 8x8")
    holder = start_python(rig, "-c", HOLDER, every["name"])
    application.send("repeat 50")
    holder.wait_until(lambda: "holding" in holder.stdout)
    assert application.process.stdout.count("done") == 1
    os.kill(holder.pid, signal.SIGKILL)
    application.do()
    os.killpg(holder.pid, signal.SIGKILL)

    reader = attach(every)
    with pytest.raises(TimeoutError):
        next(attach(every, timeout=0.3))
    application.send("repeat 20")
    assert [frame.number for frame in itertools.islice(reader, 20)] == list(range(50, 70))
    assert application.finish().complaints == []


@tap_routes
def test_a_killed_application_ends_the_loop_unless_it_reconnects(rig, route):
    every = tap(mode="every")
    application = start_showing(rig, PICTURES, FOR_EVER, filters=[every])
    reader = attach(every)
    held = next(reader)
    application.stop()
    assert all(map(is_right, reader))
    assert is_right(held)

    reader = attach(every, reconnect=True)
    for _ in range(2):
        application = start_showing(rig, PICTURES, 3, filters=[every])
        assert [frame.number for frame in itertools.islice(reader, 3)] == [0, 1, 2]
        assert application.wait().returncode == 0


def test_two_readers_each_get_every_frame(rig):
    every = tap(mode="every")
    start_showing(rig, PICTURES, FOR_EVER, filters=[every])
    started = [threading.Event(), threading.Event()]

    def read(is_second):
        numbers = []
        with attach(every) as reader:
            for frame in reader:
                assert is_right(frame)
                numbers.append(frame.number)
                started[is_second].set()
                if started[1].is_set() and len(numbers) >= 20:
                    return numbers

    with ThreadPoolExecutor() as pool:
        first = pool.submit(read, False)
        assert started[0].wait(TIMEOUT)
        second = pool.submit(read, True).result()
    assert first.result() == list(range(len(first.result())))
    assert second == list(range(second[0], second[0] + 20))


def test_holding_every_buffer_gets_a_warning(rig):
    latest = tap(buffers=2)
    start_showing(rig, PICTURES, FOR_EVER, filters=[latest])
    reader = attach(latest)
    held = [next(reader), next(reader)]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(UserWarning, match="holds every buffer"):
            next(reader)
    held.clear()
    assert is_right(next(reader))


@tap_routes
@pytest.mark.parametrize("mode", ["latest", "every"])
def test_a_second_process_goes_without_the_tap_until_the_name_is_free(rig, route, mode):
    latest = tap(timeout_ms=600000)
    first = start_showing(rig, PICTURES, FOR_EVER, filters=[latest])
    reader = attach(latest)
    next(reader)
    second = Driven(rig, filters=[latest | {"mode": mode}, {"type": "invert"}])
    second.do("resize 8x8", "show 20", "resources")
    [complaint] = second.process.complaints
    assert f"tap {latest['name']}: another process" in complaint
    assert is_right(next(reader))

    first.stop()
    second.process.wait_until(lambda: "has its name now" in second.process.log)
    reader = attach(latest, timeout=0.3)
    if mode == "latest":
        assert is_picture(next(reader), shown(second.process)[19])
    with pytest.raises(TimeoutError, match="sent no frame"):
        next(reader)
    reader.timeout = TIMEOUT
    second.do("show 1")
    frame = next(reader)
    assert is_picture(frame, shown(second.process)[20])
    assert outcomes(second.finish()) == "F" * 21


@tap_routes
def test_a_tap_hands_on_wild_floats_as_they_are(rig, route):
    picture = np.full((3, 5, 4), 0.5, np.float16)
    picture[1, 1:4, 0] = [np.nan, np.inf, -np.inf]
    every = tap(mode="every", dtype="float32")
    start_showing(rig, [picture], 1, "R16G16B16A16_SFLOAT", filters=[every])
    np.testing.assert_array_equal(pixels(next(attach(every))), picture)


def test_nonsense_from_a_reader_does_no_harm(rig):
    latest = tap()
    start_showing(rig, PICTURES, FOR_EVER, filters=[latest])
    reader = attach(latest)
    held = next(reader)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as other:
        other.connect(f"\0cupost/tap/{os.geteuid()}/{latest['name']}")
        for request in [*([2, held.source, buffer] for buffer in (*range(6), 2**31)), [9, 9, 9]]:
            other.send(np.array(request, np.uint32).tobytes())
        other.send(b"short")
        assert other.recv(99).startswith(b"\1\0\0\0"), "the greeting"
        assert other.recv(99) == b""
    assert all(map(is_right, [*(next(reader) for _ in range(2)), held]))


STRANGER = """import os, socket, sys, cupost
address = f"\\0cupost/tap/{os.geteuid()}/{sys.argv[1]}"
os.seteuid(65534)
connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
connection.connect(address)
print("got", connection.recv(99))
listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
listener.bind(address + "-false")
listener.listen()
os.seteuid(0)
cupost.attach(sys.argv[1] + "-false")
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can play another user")
def test_only_the_same_user_can_attach(rig):
    latest = tap()
    start_showing(rig, PICTURES, FOR_EVER, filters=[latest])
    next(attach(latest))
    stranger = start_python(rig, "-c", STRANGER, latest["name"]).wait()
    assert stranger.stdout == "got b''\n"
    assert "belongs to another user" in stranger.stderr


def test_bad_names_and_absent_applications(rig):
    with pytest.raises(ValueError, match="1 to 64"):
        cupost.attach("n" * 65)
    with pytest.raises(TimeoutError, match="no running application"):
        next(attach(tap(), timeout=0.05))
    (rig.folder / "config.json").write_text(json.dumps({"filters": [tap(name="n" * 65)]}))
    result = rig.cupost("check", "config.json", status=1)
    assert "1 to 64" in result.stdout + result.stderr


SIMULATED_READER = """import cupost, sys, time
from rig import noise
from rig.taps import simulated_pixels
numbers = []
for frame in cupost.attach(sys.argv[1], timeout=100):
    time.sleep(0.02 if frame.number < 10 else 0)
    assert (simulated_pixels(frame) == noise(37, 11, seed=frame.number % 13)).all()
    numbers.append(frame.number)
print(frame.device, numbers == list(range(80)))
"""


@pytest.mark.routes("simulated")
def test_the_host_code_of_both_ends_on_a_simulated_gpu(rig, route):
    every = tap(mode="every", buffers=2)
    reader = start_python(rig, "-c", SIMULATED_READER, every["name"])
    application = start_showing(rig, PICTURES, 80, filters=[every])
    assert (reader.wait().stdout, reader.stderr) == ("cuda:0 True\n", ""), repr(application)
    assert (application.wait().returncode, application.complaints) == (0, [])


@tap_routes
def test_a_tap_has_the_size_at_its_place_and_its_reader_stays_through_any_reload(rig, route):
    every = tap(mode="every")
    application = Driven(rig, filters=[{"type": "crop", "width": 8}, every])
    application.do("resize 20x10")
    reader = attach(every)
    for number, (x, width) in enumerate([(0, 8), (5, 8), (5, 12)]):
        if number > 0:
            application.reload(
                {"route": rig.route, "filters": [{"type": "crop", "x": x, "width": width}, every]}
            )
        application.do("show 1")
        frame = next(reader)
        whole = np.frombuffer(shown(application.process)[number], np.uint8).reshape(10, 20, 4)
        assert (frame.shape, frame.sequence) == ((10, width, 4), number)
        assert is_picture(frame, whole[:, x : x + width].tobytes())
