"""Runs the GoogleTest program, one case here for each of its suites."""

import re
import subprocess

import pytest

from rig.host import PROGRAMS


def suites():
    listing = subprocess.check_output([PROGRAMS / "unit_tests", "--gtest_list_tests"], text=True)
    names = re.findall(r"^(\S+)\.(?: |$)", listing, re.MULTILINE)
    return [pytest.param(name, marks=pytest.mark.gpu if "Gpu" in name else []) for name in names]


@pytest.mark.parametrize("suite", suites())
def test_unit(rig, suite):
    result = rig.run([PROGRAMS / "unit_tests", f"--gtest_filter={suite}.*", "--gtest_brief=1"], layer=False)
    if "[  PASSED  ] 0 tests" in result.stdout:
        pytest.skip(f"every test of {suite} skipped itself")
