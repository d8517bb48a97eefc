"""Runs the GoogleTest program, one case here for each of its suites."""

import re
import subprocess

import pytest

from rig.host import PROGRAMS, decimal_comma_locale


def suites():
    listing = subprocess.check_output([PROGRAMS / "unit_tests", "--gtest_list_tests"], text=True)
    names = re.findall(r"^(\S+)\.(?: |$)", listing, re.MULTILINE)
    return [pytest.param(name, marks=pytest.mark.gpu if "Gpu" in name else []) for name in names]


@pytest.mark.parametrize("suite", suites())
def test_unit(rig, suite):
    command = [PROGRAMS / "unit_tests", f"--gtest_filter={suite}.*", "--gtest_brief=1"]
    result = rig.run(command, layer=False, env=decimal_comma_locale(rig.folder) if "Locale" in suite else {})
    if "[  PASSED  ] 0 tests" in result.stdout:
        pytest.skip(f"every test of {suite} skipped itself")
