"""Runs the applications in tests/clients/scenarios, and compares what they drew with what was displayed."""

import contextlib
import json
import re
import shutil

import numpy as np
import pytest

from rig import sanitizers
from rig.host import PROGRAMS, ROUTES

every_route = pytest.mark.routes("simulated", *ROUTES)
cuda_routes = pytest.mark.routes("simulated", "interop")

DEFAULTS = {"filters": "invert", "headless": True, "save": "all", "raw": True}


def run_scenario(rig, *arguments, program=PROGRAMS / "scenario", **options):
    shutil.rmtree(rig.folder / "shown", ignore_errors=True)
    return rig.run([program, *arguments], **(DEFAULTS | {"validate": True} | options))


class Driven:
    """The scenario that takes commands."""

    def __init__(self, rig, *arguments, **options):
        self.process = rig.start([PROGRAMS / "scenario", "driven", *arguments], **(DEFAULTS | options))
        self._sent = 0

    def send(self, command):
        self.process.send(command)
        self._sent += 1

    def do(self, *commands):
        """Returns when these commands, and all that were sent before, are done."""
        for command in commands:
            self.send(command)
        self.process.wait_until(lambda: self.process.stdout.count("done\n") == self._sent, str(commands))

    @contextlib.contextmanager
    def reloading(self):
        """Ends when the layer has taken in, or refused, what was saved within."""

        def reloads():
            return len(re.findall("reloaded|last good config", self.process.log))

        before = reloads()
        yield
        self.process.wait_until(lambda: reloads() > before)

    def reload(self, config):
        with self.reloading():
            (self.process.folder / "next").write_text(json.dumps(config, default=str))
            (self.process.folder / "next").replace(self.process.folder / "config.json")

    def finish(self):
        assert self.process.wait().returncode == 0, repr(self.process)
        return self.process


def shown(process):
    """The bytes of each picture that the scenario presented."""
    paths = sorted((process.folder.parent / "shown").glob("*.raw"), key=lambda path: int(path.stem))
    return [path.read_bytes() for path in paths]


def negative(picture):
    return (np.frombuffer(picture, np.uint32) ^ np.uint32(0x00FFFFFF)).tobytes()


def outcomes(process):
    """A letter for each displayed frame: F for filtered by `invert`, u for untouched, ? for anything else."""
    letters = [{picture: "u", negative(picture): "F"} for picture in shown(process)]
    return "".join(letters[int(path.stem)].get(path.read_bytes(), "?") for path in process.saved())


def assert_all_filtered(process):
    assert outcomes(process) == "F" * len(shown(process)) != "", repr(process)
    assert process.complaints == []


def growth(process):
    """How each resource changed from the scenario's first report to its last."""
    first, *_, last = map(json.loads, re.findall(r"^resources (.*)$", process.stdout, re.MULTILINE))
    return {name: last[name] - first[name] for name in first}


def assert_level(process, like=None):
    """Descriptors, threads and memory have not grown, or no more than in the run `like`."""
    grown = growth(process)
    if like:
        grown = {name: change - growth(like)[name] for name, change in grown.items()}
    assert (grown["descriptors"], grown["threads"]) == (0, 0), grown
    assert grown["free_gpu_memory"] >= 0, grown
    # A sanitizer holds on to freed memory.
    assert grown["resident"] <= 4 << 20 or sanitizers.RUNTIME, grown
