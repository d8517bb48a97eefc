"""Runs programs under the sanitizer that the build has, and picks out what it and the doubles report."""

import os
import re
from pathlib import Path

import pytest

#: Programs such as vkcube are not built with the sanitizer's runtime, so it is preloaded.
RUNTIME = os.environ.get("CUPOST_TEST_PRELOAD")

#: Debian's shells crash if this one is preloaded.
IS_THREAD = "tsan" in (RUNTIME or "")
needs_a_shell = pytest.mark.skipif(IS_THREAD, reason="a shell does not run under ThreadSanitizer")
#: For the config of a heavy chain, which overruns the default deadline at that sanitizer's speed.
DEADLINE = {"deadline_ms": 60_000} if IS_THREAD else {}

#: By symbol: an address in a driver that has been unloaded is put down to whatever file lies before it.
OURS = re.compile(r" in .*(cupost|\.\./\.\./(cuda|layer|tests|tools)/)")


def environment():
    if not RUNTIME:
        return {}
    # Drivers and applications leak, so a report must not change the exit status; `reports` judges them.
    return {
        "LD_PRELOAD": RUNTIME,
        "ASAN_OPTIONS": "detect_odr_violation=0:alloc_dealloc_mismatch=0:new_delete_type_mismatch=0",
        "LSAN_OPTIONS": "exitcode=0",
        "UBSAN_OPTIONS": "print_stacktrace=1",
        "TSAN_OPTIONS": f"exitcode=0:suppressions={Path(__file__).with_name('races_of_others.txt')}",
    }


def is_zinks_own(report):
    """A suppression would also hide our races, since zink is on the stack of every call that it makes."""
    stacks = re.findall(r"(?i:read|write) of size \d+ at .*\n((?: +#.*\n)+)", report)
    callers = [next((line for line in stack.splitlines() if "libtsan" not in line), "") for stack in stacks]
    return len(callers) == 2 and all("zink_dri.so" in caller for caller in callers)


def reports(stderr):
    """Every fault, and every leak of memory that our own code allocated."""
    found = re.findall(r"^(?:MISUSE|.*runtime error): .*", stderr, re.MULTILINE)
    found += re.findall(
        r"(?:ERROR: Address|(?:WARNING|FATAL): Thread)Sanitizer.*?(?:SUMMARY|\Z)", stderr, re.DOTALL
    )
    leaks = re.findall(r"^(Direct leak of .*\n.*#0 .*\n(.*#1 .*)(?:\n.*#.*)*)", stderr, re.MULTILINE)
    found = [report for report in found if not is_zinks_own(report)]
    return found + [report for report, allocator in leaks if OURS.search(allocator)]
