"""The short selection of the GPU suite, which tests/quick.txt lists."""

import collections
from collections.abc import Iterator

import pytest

from rig.host import ROOT

TESTS = ROOT / "tests"


def listed() -> dict[tuple[str, str], int | None]:
    """How many cases to take on each route, by file and test; None for all."""
    counts = {}
    for line in (TESTS / "quick.txt").read_text().splitlines():
        file, *names = line.partition("#")[0].split() or [""]
        for name, _, count in (name.partition(":") for name in names):
            counts[file, f"test_{name}"] = int(count) if count else None
    return counts


def select(items: list[pytest.Function]) -> Iterator[pytest.Function]:
    counts = listed()
    taken = collections.Counter()
    for item in items:
        test = (str(item.path.relative_to(TESTS)), item.originalname)
        if test in counts and item.get_closest_marker("gpu"):
            route = item.callspec.params.get("route") if hasattr(item, "callspec") else None
            taken[test, route] += 1
            if counts[test] is None or taken[test, route] <= counts[test]:
                yield item
