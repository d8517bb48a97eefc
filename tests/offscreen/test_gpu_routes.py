"""What is particular to offscreen rules on `inline` and `fastest`."""

import os

import pytest
from scripts import BYTES, INVERT, SIZE, counts, play, rule

pytestmark = pytest.mark.gpu

ON_A_TRANSFER_QUEUE = f"""device queues=graphics,transfer; buffer B {BYTES}; image A {SIZE} concurrent
    begin X; clear A 5; submit X; wait; begin R queue=1; download A B; submit R queue=1; wait; expect B 5"""


@pytest.mark.parametrize("when", ["readback", "submit"])
def test_both_routes_share_one_submission(rig, when):
    script = f"""buffer B {BYTES}; buffer C {BYTES}; image A {SIZE}; image D {SIZE}
        begin X; clear A 1; clear D 2; submit X
        begin R; download A B; download D C; submit R; wait; expect B 1 inverted; expect C 2 inverted"""
    tapped = [*INVERT, {"type": "tap", "name": f"both-{os.getpid()}"}]
    run = play(rig, script, rule(when, index=0), rule(when, tapped, index=1), route="fastest")
    assert counts(run, "frames_filtered", "imports", "switches") == (2, 1, 1)


def test_fastest_takes_interop_for_a_queue_that_cannot_compute(rig):
    run = play(rig, f"{ON_A_TRANSFER_QUEUE} inverted", rule(), route="fastest")
    assert counts(run, "route", "frames_filtered") == ("interop", 1)


def test_inline_says_that_it_cannot_run_there(rig):
    run = play(rig, ON_A_TRANSFER_QUEUE, rule(), route="inline", complaints=["a queue that can compute"])
    assert counts(run, "frames_filtered", "frames_passed") == (0, 1)
