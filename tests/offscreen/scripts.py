"""Runs clients/script, whose sources describe its verbs."""

import pytest

WIDTH, HEIGHT = 33, 17
SIZE = f"{WIDTH}x{HEIGHT}"
BYTES = WIDTH * HEIGHT * 4
INVERT = [{"type": "invert"}]

offscreen_routes = pytest.mark.routes("cpu", "simulated", "interop", "inline")
routes_for_any_queue = pytest.mark.routes("cpu", "simulated", "interop")


def rule(when="readback", filters=INVERT, **match):
    return {"match": match or {"width": WIDTH, "height": HEIGHT}, "when": when, "filters": filters}


def play(rig, script, *rules, config=None, validate=True, complaints=(), **options):
    """Plays a script, whose lines may also end in semicolons. Each complaint is a line of the log."""
    path = rig.folder / "script.txt"
    path.write_text(script.replace(";", "\n"))
    if "queues=" in script:
        options.setdefault("device", "queues")
    if "presents=" in script:
        options["headless"] = True
    config = {"offscreen": rules} | (config or {})
    run = rig.run(["play_script", path], config=config, validate=validate, **options)
    if rig.on_lavapipe:  # A script that is wrong in itself can crash the driver.
        assert run.findings <= rig.false_findings, repr(run)
    assert len(run.complaints) == len(complaints), repr(run)
    for line, complaint in zip(run.complaints, complaints, strict=True):
        assert complaint in line, repr(run)
    return run


def counts(run, *keys):
    return tuple(run.stats[key] for key in keys)


def on_interop(rig, count):
    """What a counter of CUDA's must read."""
    return count if rig.route == "interop" else 0
