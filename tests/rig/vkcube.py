"""Unmodified vkcube on the virtual display."""

import json
import os
import re
from pathlib import Path

from rig.pictures import read_png
from rig.process import TIMEOUT

SIZE = (64, 48)  # of a Cube


def start_vkcube(rig, frames, size=(161, 120), save="all", **options):
    """Its window gets the display's size, or it would make a second swapchain and count from 0 again."""
    command = ["vkcube", "--c", frames, "--width", size[0], "--height", size[1]]
    return rig.start(command, x11=True, headless=size, save=save, **options)


def run_vkcube(rig, frames, timeout=TIMEOUT, **options):
    process = start_vkcube(rig, frames, **options)
    assert process.wait(timeout).returncode == 0, repr(process)
    return process


class Cube:
    """vkcube, whose corner is always its background."""

    def __init__(self, rig, config, command=("vkcube",), env=None, **options):
        self.rig = rig
        self._latest = rig.folder / f"latest-{id(self)}.png"
        plain = rig.run(["vkcube", "--c", 1], layer=False, x11=True, headless=SIZE, save=0)
        self.plain = int(plain.frame[0, 0, 0])
        self.inverted = 255 - self.plain
        env = {
            "CUPOST_DISPLAY_SAVE": self._latest,
            "CUPOST_DISPLAY_FRAME": "all",
            "CUPOST_ROUTE": rig.route,
        } | (env or {})
        self.process = rig.start(command, config=config, x11=True, headless=SIZE, env=env, **options)
        self.pid = self.process.pid
        self.config = config if isinstance(config, Path) else self.process.folder / "config.json"
        self.process.wait_until(self._latest.exists, "the first frame")

    def corner(self):
        return int(read_png(self._latest)[0, 0, 0])

    def comes_to_show(self, level):
        self.process.wait_until(lambda: self.corner() == level, f"a background of {level}")

    def keeps_showing(self, level):
        for _ in range(8):
            self._latest.unlink()
            self.process.wait_until(self._latest.exists, "another frame")
            assert self.corner() == level

    def comes_to_log(self, text):
        self.process.wait_until(lambda: text in self.process.log, f"{text!r} in the log")

    def command(self, *arguments, **options):
        return self.rig.cupost(*arguments, self.pid, **options)

    def status(self):
        (process,) = json.loads(self.command("status", "--json").stdout)["processes"]
        return process

    def address(self):
        pattern = rf"@(cupost/control/{os.geteuid()}/{self.pid}/.*)"
        return "\0" + re.search(pattern, Path("/proc/net/unix").read_text(errors="replace"))[1]
