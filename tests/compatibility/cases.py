"""Configs and presets written for commit 5189da4, and how each is shown.

`released/` holds that commit's files and those made from its manual. They stay as they are.
Run as a program, with CUPOST_TEST_PREFIX naming that commit installed, this records `released/pixels.npz`:

    PYTHONPATH=tests python3 tests/compatibility/cases.py
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np

from rig import Rig

RELEASED = Path(__file__).parent / "released"
PIXELS = RELEASED / "pixels.npz"
FILTERS = {
    entry["type"]: entry
    for entry in json.loads((RELEASED / "configs/every_filter.json").read_text())["filters"]
}
CONFIGS = ["readme", "manual", "profiles", "every_key"]
PRESETS = sorted(path.stem for path in (RELEASED / "presets").iterdir())
CASES = [
    *(f"filter-{name}" for name in FILTERS),
    *(f"config-{name}" for name in CONFIGS),
    *(f"preset-{name}" for name in PRESETS),
]


def pictures(case: str) -> np.ndarray:
    """Two frames of ramps, an edge and a fine pattern that moves. No random generator, which may change."""
    frame, y, x, channel = np.indices((2, 24, 40, 4))
    pattern = (x * 7 + y * 13 + channel * 5 + frame * 11) ** 2 % 23
    values = 20 + x * (3 - channel) + y * 2 * channel + 70 * (2 * x > 3 * y + 9) + pattern
    values[..., 3] = 255
    return (values * 257).astype(np.uint16) if case == "filter-tonemap" else values.astype(np.uint8)


def show(rig: Rig, case: str) -> np.ndarray:
    kind, name = case.split("-")
    configs = shutil.copytree(RELEASED / "configs", rig.folder / "configs")
    config = configs / f"{name}.json"
    if kind == "filter":
        config.write_text(json.dumps({"filters": [FILTERS[name]]}))
    elif kind == "preset":
        shutil.copytree(RELEASED / "presets", rig.folder / "home/.config/cupost/presets")
        config.write_text(json.dumps({"filters": [{"type": "preset", "name": name}]}))
    image = ("R16G16B16A16_UNORM", "hdr10") if case == "filter-tonemap" else ()
    run = rig.present(pictures(case), *image, config=config, env={"CUPOST_ROUTE": rig.route})
    assert (run.stats["route"], run.stats["frames_filtered"]) == (rig.route, 2), repr(run)
    assert [line for line in run.complaints if "never matched" not in line] == []
    return np.array(run.frames)


def record() -> None:
    shown = {}
    for case in CASES:
        with tempfile.TemporaryDirectory() as folder:
            shown[case] = show(Rig(Path(folder), "cpu", None), case)
    np.savez_compressed(PIXELS, **shown)


if __name__ == "__main__":
    record()
