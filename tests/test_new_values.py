"""A reload that changes only values keeps the chain that runs, and any reload keeps its history."""

import numpy as np
import pytest

from rig import difference
from rig.engine import Engine
from rig.scenarios import Driven, every_route, shown

WIDTH, HEIGHT = 40, 24
AVERAGE = {"type": "temporal", "threshold": 2}


def pictures(raws):
    """As RGBA, from the swapchain's BGRA."""
    return np.array(
        [np.frombuffer(raw, np.uint8).reshape(HEIGHT, WIDTH, 4)[..., [2, 1, 0, 3]] for raw in raws]
    )


def show_with_each(rig, chains, frames, **options):
    """What the application drew and what was displayed, with `frames` frames for each chain in turn."""
    application = Driven(rig, filters=chains[0], **options)
    application.do(f"resize {WIDTH}x{HEIGHT}", f"show {frames}")
    for chain in chains[1:]:
        application.reload({"route": rig.route, "filters": chain})
        application.do(f"show {frames}")
    result = application.finish()
    assert result.complaints == []
    return result, pictures(shown(result)), pictures(path.read_bytes() for path in result.saved())


@pytest.fixture
def cpu(tmp_path):
    engine = Engine("cpu", tmp_path)
    yield engine
    engine.close()


@every_route
def test_new_values_and_tables_hold_from_the_next_frame_without_a_new_chain(rig, route, cpu):
    """Twelve frames reach each of the swapchain's images after the timed ones, which are launched singly."""
    values = [(0.1, 0.2), (-0.3, 0.9), (0.1, 0.5)]
    chains = [
        [{"type": "lens", "k1": k1}, {"type": "cas", "sharpness": sharpness}] for k1, sharpness in values
    ]
    listing = rig.folder / "calls"
    options = {"faults": "", "env": {"CUPOST_LOG": "debug", "CUPOST_TEST_CALLS": listing}}
    result, drawn, displayed = show_with_each(rig, chains, 12, **options)
    for step, (k1, sharpness) in enumerate(values):
        part = slice(12 * step, 12 * step + 12)
        assert difference(displayed[part], cpu(f"lens:k1={k1},cas:sharpness={sharpness}", drawn[part])) <= 2
    assert result.log.count(": pass lens") == 1
    if rig.simulated:
        calls = listing.read_text()
        assert "cuGraphExecKernelNodeSetParams" in calls
        assert calls.rindex("cuGraphInstantiate") < calls.index("cuGraphLaunch") > calls.rindex("cuMemAlloc")


@every_route
@pytest.mark.parametrize(
    "before, after, short_form",
    [
        ({"type": "grayscale", "strength": 0.5}, {"type": "grayscale"}, "grayscale"),
        ({"type": "gaussian", "sigma": 0}, {"type": "gaussian", "sigma": 3}, "gaussian:sigma=3"),
    ],
    ids=["a value", "the structure"],
)
def test_history_outlives_a_change_of(rig, route, cpu, before, after, short_form):
    _, drawn, displayed = show_with_each(rig, [[AVERAGE, before], [AVERAGE, after]], 6)
    chain = f"temporal:threshold=2,{short_form}"
    assert difference(displayed[6:], cpu(chain, drawn)[6:]) <= 1
    assert difference(displayed[6], cpu(chain, drawn[6])) > 4


@every_route
def test_a_filter_that_joins_a_running_chain_starts_without_history(rig, route, cpu):
    invert = {"type": "invert"}
    _, drawn, displayed = show_with_each(rig, [[invert], [invert, AVERAGE]], 6)
    assert difference(displayed[6:], cpu("invert,temporal:threshold=2", drawn[6:])) <= 1
