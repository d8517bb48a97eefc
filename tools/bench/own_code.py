#!/usr/bin/env python3
"""Measures kernel files and the tap on the client of `cupost bench`, and prints a table.

It needs an NVIDIA GPU, PyTorch, and an installed cupost on the PATH.
"""

import argparse
import contextlib
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "python"))

import cupost

#: Each does what the built-in filter of its name does with its defaults.
KERNELS = {
    "invert": "return 1 - cupost::rgb(frame.input(x, y));",
    "grayscale": "const float luma = cupost::luma(frame.input(x, y)); return {luma, luma, luma};",
    "vignette": """const float u = (x + 0.5f) / frame.width() - 0.5f, v = (y + 0.5f) / frame.height() - 0.5f;
        const float shadow = 0.5f * cupost::smoothstep(0.4f, 1.0f, sqrtf(2 * (u * u + v * v)));
        return cupost::rgb(frame.input(x, y)) * (1 - shadow);""",
}
WARM_UP_FRAMES = 30


class Bench:
    def __init__(self, folder: Path, size: str) -> None:
        self.folder = folder
        self.size = size

    @contextlib.contextmanager
    def client(self, chain: str, route: str = "interop") -> Iterator["subprocess.Popen[bytes]"]:
        """It presents some 960 frames, each of which takes an H100 0.2 ms."""
        (self.folder / "log").unlink(missing_ok=True)
        settings = {
            "CUPOST_LOG": "debug",
            "CUPOST_LOG_FILE": str(self.folder / "log"),
            "CUPOST_STATS": str(self.folder / "stats.json"),
            "XDG_CACHE_HOME": str(self.folder),
        }
        command = ["cupost", "run", "--headless", self.size, "--route", route, "-f", chain]
        command += ["--", "cupost", "bench", "--client", "plain", "--size", self.size]
        with subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL) as process:
            try:
                yield process
            finally:
                process.terminate()

    def stats(self) -> Any:
        return json.loads((self.folder / "stats.json").read_text())

    def log(self) -> str:
        return (self.folder / "log").read_text()

    def pass_microseconds(self, chain: str) -> float:
        with self.client(chain) as process:
            if process.wait() != 0 or self.stats()["frames_passed"] != 0:
                sys.exit(f"{chain} did not filter every frame:\n{self.log()}")
        return float(sum(entry["microseconds"] for entry in self.stats()["passes"]))

    def logged_milliseconds(self, step: str) -> float:
        return sum(map(float, re.findall(rf"{step}.* in ([\d.]+) ms", self.log())))

    def kernels(self) -> None:
        print(f"| filter at {self.size} | built in | kernel file | ratio |\n|---|---|---|---|")
        compile_times = []
        for name, body in KERNELS.items():
            file = self.folder / f"{name}.cu"
            file.write_text(f"__device__ float3 shade(const cupost::Frame& frame, int x, int y) {{ {body} }}")
            built_in = self.pass_microseconds(name)
            own = self.pass_microseconds(f"kernel:file={file}")
            compile_times.append(self.logged_milliseconds("compiled for"))
            print(f"| {name} | {built_in:.1f} µs | {own:.1f} µs | {own / built_in:.2f} |")
        self.pass_microseconds(f"kernel:file={file}")
        found, loaded = map(self.logged_milliseconds, ["found in the cache", "loaded onto the GPU"])
        print(f"\nCompiling takes {statistics.median(compile_times):.0f} ms. A cached kernel loads in")
        print(f"{found + loaded:.1f} ms: {found:.1f} ms from the disk and {loaded:.1f} ms onto the GPU.\n")

    def frames_per_second(self, route: str, frames: int, to_gpu: Callable[[Any], Any]) -> float:
        """The reader looks at every pixel of every frame, on the GPU."""
        import torch

        name = f"bench-{os.getpid()}"
        with (
            self.client(f"tap:name={name}:mode=every:timeout_ms=60000", route),
            cupost.attach(name, timeout=60) as reader,
        ):
            stamps = []
            for frame in reader:
                to_gpu(torch.from_dlpack(frame)).view(torch.int32).amax()
                if frame.number in (WARM_UP_FRAMES, WARM_UP_FRAMES + frames):
                    torch.cuda.synchronize()
                    stamps.append(time.perf_counter())
                if len(stamps) == 2:
                    break
        if reader.dropped or len(stamps) != 2:
            sys.exit(f"the tap dropped frames:\n{self.log()}")
        return frames / (stamps[1] - stamps[0])

    def tap(self) -> None:
        import torch

        width, height = map(int, self.size.split("x"))
        pinned = torch.empty((height, width, 4), dtype=torch.uint8, pin_memory=True)
        direct = self.frames_per_second("interop", 800, lambda tensor: tensor)
        print(f"| every frame into PyTorch at {self.size} | frames a second | the tap is faster by |")
        print("|---|---|---|")
        print(f"| tap | {direct:.0f} | |")
        ways: list[tuple[str, str, Callable[[Any], Any]]] = [
            ("read back by Vulkan (the cpu route), then `.cuda()`", "cpu", lambda tensor: tensor.cuda()),
            ("tap, then `.cpu().cuda()`", "interop", lambda tensor: tensor.cpu().cuda()),
            ("tap, then through pinned memory", "interop", lambda tensor: pinned.copy_(tensor).cuda()),
        ]
        for label, route, to_gpu in ways:
            rate = self.frames_per_second(route, 80, to_gpu)
            print(f"| {label} | {rate:.0f} | {direct / rate:.1f} times |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", default="3840x2160", metavar="WxH")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), arguments.size)
        bench.kernels()
        bench.tap()


if __name__ == "__main__":
    main()
