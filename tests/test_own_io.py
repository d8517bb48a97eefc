"""The layer's log, list and statistics neither raise a signal in the application nor hold it up."""

import contextlib
import os
import pty
import resource
import socket
import subprocess
import termios

import pytest

from rig.host import PREFIX, PROGRAMS
from rig.process import TIMEOUT
from rig.runner import DISPLAY_LAYER
from rig.scenarios import negative


def run(rig, stderr, *, swapchains=5, limit=None, **variables):
    """Checks that the application ends well, with its first frame filtered. Each swapchain logs a line."""
    variables = rig.environment() | {
        "CUPOST": "1",
        "CUPOST_FILTERS": "invert",
        "CUPOST_ROUTE": "cpu",
        "CUPOST_LOG": "debug",
        "VK_INSTANCE_LAYERS": DISPLAY_LAYER,
        "XDG_DATA_DIRS": f"{rig.environment()['XDG_DATA_DIRS']}:{PREFIX}/share/cupost/display",
        "CUPOST_DISPLAY_SAVE": "first.raw",
        "CUPOST_DISPLAY_FRAME": "0",
        **variables,
    }
    subprocess.run(
        [PROGRAMS / "scenario", "small_swapchains", str(swapchains)],
        env=variables,
        cwd=rig.folder,
        stderr=stderr,
        timeout=TIMEOUT,
        check=True,
        preexec_fn=limit and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))),
    )
    assert (rig.folder / "first.raw").read_bytes() == negative((rig.folder / "shown/0.raw").read_bytes())


@contextlib.contextmanager
def stream(kind):
    """The reading end and the writing end."""
    make = {"pipe": os.pipe, "terminal": pty.openpty}.get(kind)
    ends = make() if make else [end.detach() for end in socket.socketpair()]
    with open(ends[0], "rb", buffering=0) as reader, open(ends[1], "wb", buffering=0) as writer:
        yield reader, writer


def fill(writer):
    os.set_blocking(writer.fileno(), False)
    while writer.write(b"x" * 512):
        pass
    os.set_blocking(writer.fileno(), True)


@pytest.mark.parametrize("kind", ["pipe", "socket"])
@pytest.mark.parametrize("extra", [{}, {"CUPOST_STATS": "/dev/stderr", "CUPOST_LIST_IMAGES": "1"}])
def test_a_reader_that_has_gone(rig, kind, extra):
    with stream(kind) as (reader, writer):
        reader.close()
        run(rig, writer, **extra)


@pytest.mark.parametrize("kind", ["pipe", "socket", "terminal"])
@pytest.mark.parametrize("extra", [{}, {"CUPOST_STATS": "/dev/stderr", "CUPOST_LIST_IMAGES": "1"}])
def test_a_reader_that_has_stopped(rig, kind, extra):
    with stream(kind) as (_, writer):
        if kind == "terminal":
            termios.tcflow(writer, termios.TCOOFF)
        else:
            fill(writer)
        run(rig, writer, **extra)
        assert os.get_blocking(writer.fileno())


def test_an_unread_pipe_keeps_room_for_the_application(rig):
    with stream("pipe") as (reader, writer):
        run(rig, writer, swapchains=1200)
        writer.close()
        text = reader.read()
    assert 30_000 < len(text) < 34_000
    assert text.endswith(b"pass invert\n")


@pytest.mark.parametrize("variable", ["CUPOST_LOG_FILE", "CUPOST_STATS"])
@pytest.mark.parametrize("has_reader", [False, True])
def test_a_fifo_that_nobody_reads(rig, variable, has_reader):
    os.mkfifo(rig.folder / "fifo")
    with contextlib.ExitStack() as stack:
        if has_reader:
            fill(stack.enter_context(open(rig.folder / "fifo", "r+b", buffering=0)))
        run(rig, subprocess.DEVNULL, **{variable: "fifo"})


def test_a_limit_on_the_size_of_files(rig):
    (rig.folder / "log").write_bytes(b"x" * 4096)
    chain = f"invert,tap:name=limit-{os.getpid()}:dtype=float32:buffers=16"
    with stream("pipe") as (reader, writer):
        run(rig, writer, limit=4096, CUPOST_LOG_FILE="log")
        assert b"cannot write CUPOST_LOG_FILE: File too large" in reader.read(4096)
        with pytest.raises(AssertionError):  # unfiltered, but the application has lived
            run(rig, writer, limit=4096, CUPOST_FILTERS=chain)
        assert b"File too large" in reader.read(4096)
