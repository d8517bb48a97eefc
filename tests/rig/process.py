"""A program that the rig started, and what it left behind."""

import contextlib
import json
import os
import re
import signal
import subprocess
import time

import pytest

from rig.pictures import read_png

#: Bounds a hang. No test's result depends on speed.
TIMEOUT = float(os.environ.get("CUPOST_TEST_TIMEOUT", "120"))

FINDING = re.compile(r"Validation (?:Error|Warning): \[ (\S+) \]")


def wait_until(condition, what="the condition", timeout=TIMEOUT):
    """Calls `condition` until it gives something true, and returns that."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            pytest.fail(f"waited {timeout:.0f} s for {what}")
        time.sleep(0.02)
    return value


class Process:
    """Leaving a `with` block ends the program and its children."""

    def __init__(self, command, environment, folder, cwd):
        self.command = [str(word) for word in command]
        #: Holds this run's config, log, statistics and frames.
        self.folder = folder
        self.decode = read_png
        with open(folder / "stdout", "ab") as stdout, open(folder / "stderr", "ab") as stderr:
            self._process = subprocess.Popen(
                self.command,
                env=environment,
                cwd=cwd,
                stdin=subprocess.PIPE,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
        self.pid = self._process.pid

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def __repr__(self):
        texts = {"stdout": self.stdout, "stderr": self.stderr, "log": self.log}
        parts = [f"--- {name}\n{text[-4000:]}" for name, text in texts.items() if text]
        return "\n".join([f"{' '.join(self.command)}: status {self.returncode}", *parts])

    def _text(self, name):
        path = self.folder / name
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def returncode(self):
        """None while the program runs."""
        return self._process.poll()

    @property
    def stdout(self):
        return self._text("stdout")

    @property
    def stderr(self):
        return self._text("stderr")

    @property
    def log(self):
        return self._text("log")

    @property
    def complaints(self):
        """The log's warnings and errors."""
        return [line for line in self.log.splitlines() if re.search(r"\b(warn|warning|error)[]:]", line)]

    @property
    def stats(self):
        assert self._text("stats.json"), f"no statistics from {self}"
        return json.loads(self._text("stats.json"))

    @property
    def findings(self):
        """The names of the rules that the validation layer found broken."""
        return set(FINDING.findall(self.stdout + self.stderr))

    @property
    def fired(self):
        """The names of the planned faults that took place."""
        return {line.split()[0] for line in self._text("fired").splitlines()}

    def saved(self):
        """The files that the virtual display has saved, in the order of their frames."""
        paths = [path for path in self.folder.iterdir() if re.fullmatch(r"\d+\.(png|raw)", path.name)]
        return sorted(paths, key=lambda path: int(path.stem))

    @property
    def frame(self):
        """The last saved frame."""
        assert self.saved(), f"no frame from {self}"
        return self.decode(self.saved()[-1])

    @property
    def frames(self):
        return [self.decode(path) for path in self.saved()]

    def send(self, line):
        self._process.stdin.write(f"{line}\n".encode())
        self._process.stdin.flush()

    def wait_until(self, condition, what="the condition"):
        """Like the function, but fails at once if the program ends first."""

        def met():
            ended = self.returncode is not None
            value = condition()
            assert value or not ended, f"ended before {what}: {self}"
            return value

        return wait_until(met, what)

    def close_input(self):
        with contextlib.suppress(BrokenPipeError):
            self._process.stdin.close()

    def wait(self, timeout=TIMEOUT):
        """Closes standard input and waits for the end."""
        self.close_input()
        try:
            self._process.wait(timeout)
        except subprocess.TimeoutExpired:
            self.stop()
            pytest.fail(f"still running after {timeout:.0f} s: {self}", pytrace=False)
        return self

    def stop(self):
        if self.returncode is None:
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
