#!/usr/bin/env python3
"""Measures what depth and the HUD add to a 4K frame, and prints a table with the targets for an H100.

It needs an NVIDIA GPU, and on the PATH a cupost that was built with -Dtests=true, whose small game it runs.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SIZE = "3840x2160"
#: A floor, a wall and a row of posts, which fill the picture. The HUD has a bar and a translucent panel.
SCENE = (
    "image Z D32_SFLOAT; pass color=window depth=Z; draw at=0,0,1,.5 z=.99 pattern=2;"
    + "draw at=0,.5,1,.5 z=.99,.9 pattern=2;"
    + "".join(f"draw at={i / 10},.3,.05,.4 z={0.98 - i / 200} pattern=1;" for i in range(10))
    + "end; pass color=window load=color; draw at=.02,.9,.3,.05 blend color=1,0,0;"
    + "draw at=.8,.05,.17,.3 blend color=0,0,.2,.5; end;"
)


def run(route: str, filters: str, **config: Any) -> tuple[float, dict[str, float]]:
    """The time of a frame, and of each pass."""
    game = Path(shutil.which("cupost") or "").resolve().parents[1] / "libexec/cupost/tests/game"
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "config.json").write_text(json.dumps(config))
        options = f"-c config.json -f {filters} --route {route} --stats stats.json --headless {SIZE}"
        command = ["cupost", "run", *options.split(), "--", str(game), SIZE, "R8G8B8A8_UNORM", "270", SCENE]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True, timeout=100)
        stats = json.loads(Path(folder, "stats.json").read_text())
    if stats["frames_passed"] != 0 or "skip" in done.stderr or "not found" in done.stderr:
        sys.exit(f"wrong output: {done.stderr}")
    return float(done.stdout), {one["name"]: one["microseconds"] for one in stats["passes"]}


def main() -> None:
    command = ["cupost", "bench", "--json", "--kernels", "--size", SIZE, "--only", "device copy"]
    results = json.loads(subprocess.check_output(command))
    copy = results["measurements"][0]["microseconds"]
    print(f"| on an {results['device']} | µs | copies | target |\n|---|--:|--:|---|")

    def row(name: str, time: float, limit: int | None = None) -> None:
        verdict = f"at most {limit}: {'met' if time <= limit * copy else 'missed'}" if limit else ""
        print(f"| {name} | {time:.0f} | {time / copy:.1f} | {verdict} |", flush=True)

    for route in "inline", "interop":
        plain, plain_passes = run(route, "invert")
        fogged, passes = run(route, "fog")
        row(f"capturing depth, `{route}`", fogged - plain - passes["fog"] + plain_passes["invert"], 3)
        row(f"keeping the HUD, `{route}`", run(route, "invert", hud="auto")[0] - plain, 3)
    _, passes = run("inline", "ambient_occlusion,depth_of_field,fog,outline,show_depth", hud="auto")
    if "--passes" in sys.argv:
        print(passes)
    for name, limit in {"ambient_occlusion": 12, "depth_of_field": 12, "fog": None, "outline": None}.items():
        row(f"`{name}`", sum(run("inline", name)[1].values()), limit)


if __name__ == "__main__":
    main()
