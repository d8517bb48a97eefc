"""The suite itself must fail, not skip, where what it is to test is absent."""

import os
import re
import subprocess
import sys

import pytest

from rig import PREFIX, host, quick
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


def test_the_quick_selection_names_only_gpu_tests_that_exist():
    command = [sys.executable, "-m", "pytest", "--quick", "--collect-only"]
    listing = subprocess.check_output([*command, "-o", "addopts=-q -p no:cacheprovider"], cwd=ROOT, text=True)
    assert set(re.findall(r"^tests/(\S+?)::(\w+)", listing, re.MULTILINE)) == set(quick.listed())
