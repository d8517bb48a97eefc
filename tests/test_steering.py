"""`cupost.control`: values, noise and time at a given step."""

import os

import numpy as np
import pytest

import cupost
from rig.taps import attach, pixels, tap, tap_routes

GRAY = 0x505050


class Simulator:
    """Two cameras, which draw when they are told to."""

    def __init__(self, rig, *filters):
        self.tap = tap(mode="every")
        camera = {"name": "wrist", "match": {}, "when": "submit", "filters": [*filters, self.tap]}
        self.run = rig.start(["play_script"], config={"offscreen": [camera]})
        self.run.send("image A 24x16\nimage B 24x16")
        self.control = cupost.control(self.run.pid, timeout=100)
        self.reader = attach(self.tap, batch=2)

    def draw(self, color=GRAY):
        self.run.send(f"begin X\nclear A {color}\nclear B {color}\nsubmit X\nwait")
        return next(self.reader)


@tap_routes
def test_a_value_holds_from_the_next_submit(rig, route):
    simulator = Simulator(rig, {"type": "grade", "exposure": 0.1})
    for step, exposure in enumerate(np.linspace(-2, 2, 40)):
        simulator.control.set({"wrist/grade.exposure": exposure})
        simulator.control.step(tag=step - 2**40)
        batch = simulator.draw()
        expected = cupost.Chain(f"grade:exposure={exposure}")(np.full((1, 1, 3), 0x50, np.uint8))
        assert abs(pixels(batch)[..., :3].astype(int) - expected).max() <= 1
        assert (batch.tag, [values["grade.exposure"] for values in batch.parameters]) == (
            step - 2**40,
            [exposure] * 2,
        )
    assert " set " not in simulator.run.log


@tap_routes
def test_randomised_episodes_repeat_byte_for_byte(rig, route):
    filters = [{"type": name} for name in ("grade", "auto_exposure", "temporal", "sensor_noise")]

    def episode(simulator, seed):
        random, frames = np.random.default_rng(0), []
        simulator.control.reset(seed=seed)
        for step in range(6):
            simulator.control.set({"grade.exposure": random.uniform(0.1, 1)})
            simulator.control.step(tag=step, dt=1 / 8)
            batch = simulator.draw(GRAY >> step % 2 & 0x7F7F7F)
            assert (batch.number, batch.time) == (step, (step + 1) / 8)
            frames.append(pixels(batch).tobytes())
        return frames

    one, other = Simulator(rig, *filters), Simulator(rig, *filters)
    first, second, again = (episode(one, seed) for seed in (7, 8, 7))
    assert first == again == episode(other, 7)
    assert not set(first) & set(second)


@tap_routes
def test_the_filters_clock_and_noise_are_those_of_a_chain(rig, route):
    filters = [{"type": "auto_exposure", "adaptation": 0.5}, {"type": "sensor_noise"}]
    simulator, chain = Simulator(rig, *filters), cupost.Chain(filters)
    simulator.control.reset(seed=3)
    for step, level in enumerate([200, 40, 40, 40]):
        simulator.control.step(dt=0.25)
        expected = chain(np.full((2, 16, 24, 3), level, np.uint8), step, 3, dt=0.25)
        assert abs(pixels(simulator.draw(level * 0x010101))[..., :3].astype(int) - expected).max() <= 1


def test_a_refusal_changes_nothing_and_the_next_request_works(rig):
    simulator = Simulator(rig, {"type": "grade", "exposure": 1})
    refused = {
        "out of range": lambda: simulator.control.set({"grade.contrast": 2, "grade.exposure": 1e9}),
        "unknown offscreen rule": lambda: simulator.control.set({"head/grade.exposure": 0}),
        "seed must be": lambda: simulator.control.reset(-1),
        "tag must be": lambda: simulator.control.step(tag=2**63),
        "dt must be": lambda: simulator.control.step(dt=-1),
    }
    for cause, request in refused.items():
        with pytest.raises(cupost.ControlError, match=cause):
            request()
    batch = simulator.draw()
    assert (batch.parameters[0]["grade.contrast"], batch.tag) == (1, None)
    assert simulator.control.status()["devices"][0]["frames_filtered"] == 2
    simulator.run.stop()
    with pytest.raises(cupost.ControlError, match="no Vulkan device"):
        simulator.control.step()


def test_a_process_without_the_layer_is_told_so():
    with pytest.raises(cupost.ControlError, match=f"process {os.getpid()} has no Vulkan device"):
        cupost.control().reset()
