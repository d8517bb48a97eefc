"""The suite itself must fail, not skip, where what it is to test is absent."""

import os
import re
import subprocess
import sys

import pytest

from rig import PREFIX, host, quick, sanitizers
from rig.host import ROOT


def outcome_of_starting(rig, program):
    with pytest.raises((AssertionError, pytest.skip.Exception)) as raised:
        rig.start([program])
    return "fails" if raised.type is AssertionError else "skips"


def test_a_missing_program_of_our_own_fails(rig, monkeypatch):
    monkeypatch.setattr(host, "PROGRAMS", rig.folder)
    assert outcome_of_starting(rig, "play_script") == "fails"
    assert outcome_of_starting(rig, PREFIX / "bin/gone") == "fails"
    assert outcome_of_starting(rig, "a-program-of-others") == "skips"


def test_the_gpu_suite_fails_without_a_gpu():
    if host.nvidia():
        pytest.skip("this machine has a GPU")
    variables = os.environ | {"CUPOST_TEST_PREFIX": str(PREFIX)}
    result = subprocess.run(
        [host.ROOT / "tools/test", "--gpu"], env=variables, capture_output=True, text=True
    )
    assert result.returncode == 1
    assert "needs an NVIDIA GPU" in result.stdout + result.stderr


def selected_by(*arguments):
    command = [sys.executable, "-m", "pytest", *arguments, "--collect-only"]
    listing = subprocess.check_output([*command, "-o", "addopts=-q -p no:cacheprovider"], cwd=ROOT, text=True)
    return set(re.findall(r"^tests/(\S+?)::(\w+)", listing, re.MULTILINE))


def test_the_quick_selection_names_only_gpu_tests_that_exist():
    assert selected_by("--quick") == set(quick.listed())


def test_the_turns_divide_a_selection_by_marks_between_them():
    selection = "-m", "not gpu", "tests/test_guest.py"
    together, alone = (selected_by(f"--turn={turn}", *selection) for turn in ("together", "alone"))
    assert ("test_guest.py", "test_many_instances_leak_nothing") in alone
    assert together == selected_by(*selection) - alone


@pytest.mark.parametrize("caller, counts", [("(zink_dri.so+0x1)", False), ("cupost::Target::prepare", True)])
def test_a_race_under_zink_counts_if_one_access_is_ours(caller, counts):
    def access(kind, frame):
        frames = "memset (libtsan.so+0x2)", frame, "(zink_dri.so+0x3)"
        return f"  {kind} of size 8 at 0x10 by thread T1:\n" + "".join(f"    #0 {one}\n" for one in frames)

    accesses = access("Write", "(zink_dri.so+0x1)"), access("Previous read", caller)
    report = "\n".join(["WARNING: ThreadSanitizer: data race", *accesses, "SUMMARY"])
    assert bool(sanitizers.reports(report)) == counts
