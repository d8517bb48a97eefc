"""A tap in mode every lets the application go when the user no longer wants it to wait."""

import itertools
import json
import time

import pytest

from rig.scenarios import Driven, outcomes
from rig.taps import attach, tap, tap_routes

INVERT = {"type": "invert"}
#: Longer than the rig's patience.
LONGEST = 600000
waiting_routes = pytest.mark.routes("cpu", "simulated", "interop")


class Held(Driven):
    """An application whose tap waits for a reader."""

    def __init__(self, rig):
        self.rig = rig
        self.tap = tap(mode="every", timeout_ms=LONGEST, buffers=2)
        super().__init__(rig, filters=[self.tap, INVERT])
        self.do("resize 8x8")
        self.show_and_wait()

    def frames(self):
        [process] = json.loads(self.rig.cupost("status", "--json", self.process.pid).stdout)["processes"]
        return process["devices"][0]["targets"][0]["frames"]

    def show_and_wait(self):
        frames, done = self.frames(), self.process.stdout
        self.send("show 20")
        self.process.wait_until(lambda: self.frames() > frames, "the first frame")
        time.sleep(0.3)
        assert self.frames() < frames + 20
        assert self.process.stdout == done

    def toggle(self, option):
        self.rig.cupost("toggle", option, self.process.pid)

    def reload(self, **changes):
        reloads = self.process.log.count("reloaded")
        config = self.process.folder / "config.json"
        config.write_text(json.dumps(json.loads(config.read_text()) | changes))
        self.process.wait_until(lambda: self.process.log.count("reloaded") > reloads, "the reload")


#: How to end the wait, how to bring it back, and what the frames in between look like.
WAYS = {
    "toggle": (lambda held: held.toggle("--off"), lambda held: held.toggle("--on"), "u"),
    "enabled": (lambda held: held.reload(enabled=False), lambda held: held.reload(enabled=True), "u"),
    "removed": (lambda held: held.reload(filters=[INVERT]), None, "F"),
    "no filters": (lambda held: held.reload(filters=[]), None, "u"),
    "disabled": (lambda held: held.reload(filters=[held.tap | {"enabled": False}, INVERT]), None, "F"),
    "latest": (lambda held: held.reload(filters=[held.tap | {"mode": "latest"}, INVERT]), None, "F"),
}


@waiting_routes
@pytest.mark.parametrize("way", WAYS)
def test_the_wait_ends_and_comes_back(rig, route, way):
    end, bring_back, letter = WAYS[way]
    held = Held(rig)
    end(held)
    held.do("show 1")
    bring_back(held) if bring_back else held.reload(filters=[held.tap, INVERT])
    held.show_and_wait()
    end(held)
    held.do("show 1")
    shown = outcomes(held.finish())
    assert (shown[0], shown[20], shown[21], shown[41]) == ("F", letter, "F", letter), shown
    assert "?" not in shown
    assert held.process.complaints == []


@waiting_routes
def test_a_wait_that_outlasted_one_reload_ends_with_the_next(rig, route):
    held = Held(rig)
    held.reload(filters=[INVERT, held.tap])
    held.reload(filters=[INVERT])
    held.do()
    assert outcomes(held.finish()) == "F" * 20


@tap_routes
def test_a_reload_that_keeps_the_tap_loses_no_frame(rig, route):
    held = Held(rig)
    held.reload(filters=[held.tap, INVERT, INVERT, INVERT])
    reader = attach(held.tap)
    assert [frame.number for frame in itertools.islice(released(reader), 20)] == list(range(20))
    assert outcomes(held.finish()) == "F" * 20


def released(frames):
    for frame in frames:
        frame.release()
        yield frame
