"""tools/check_includes.py, on small trees with one include each."""

import subprocess
import sys

import pytest

from rig.host import ROOT

HEADERS = """common/a.hpp cuda/include/cupost/a.h cuda/device/a.hpp cuda/graph/a.hpp cuda/host/a.hpp
    cuda/filters/lut/a.hpp layer/a.hpp layer/config/a.hpp layer/control/a.hpp layer/swapchain/a.hpp
    layer/offscreen/a.hpp tools/cli/a.hpp build/cuda/filters/all.hpp build/layer/shader.h"""


def check(tree, path, include):
    for name, text in {
        **dict.fromkeys(HEADERS.split(), ""),
        path: f"// First.\n#include {include}\n",
    }.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text(text)
    command = [sys.executable, ROOT / "tools/check_includes.py", "--root", tree, tree / "build"]
    result = subprocess.run(command, capture_output=True, text=True)
    return result.returncode, result.stderr


@pytest.mark.parametrize(
    "path, include",
    [
        ("common/image/b.cpp", '"common/a.hpp"'),
        ("cuda/device/b.cu", "<cupost/a.h>"),
        ("cuda/filters/b.cpp", '"all.hpp"'),
        ("cuda/filters/tap/b.cpp", '"cuda/filters/lut/a.hpp"'),
        ("layer/control/b.cpp", '"layer/config/a.hpp"'),
        ("layer/routes/b.cpp", "<vulkan/vulkan_core.h>"),
        ("layer/b.cpp", '"layer/swapchain/a.hpp"'),
    ],
)
def test_an_include_in_order_passes(tmp_path, path, include):
    assert check(tmp_path, path, include) == (0, "")


@pytest.mark.parametrize(
    "path, include, cause",
    [
        ("common/b.hpp", '"cuda/graph/a.hpp"', "common/ may not include cuda/graph/"),
        ("common/b.hpp", "<cuda/graph/a.hpp>", "common/ may not include cuda/graph/"),
        ("cuda/include/cupost/b.h", '"common/a.hpp"', "cuda/include/ may not include common/"),
        ("cuda/device/b.cuh", '"../graph/a.hpp"', "cuda/device/ may not include cuda/graph/"),
        ("cuda/driver/b.cpp", '"cuda/host/a.hpp"', "cuda/driver/ may not include cuda/host/"),
        ("cuda/graph/b.cpp", '"all.hpp"', "cuda/graph/ may not include cuda/filters/"),
        ("cuda/graph/b.cpp", '"cuda/filters/all.hpp"', "cuda/graph/ may not include cuda/filters/"),
        ("build/cuda/graph/b.hpp", '"cuda/filters/lut/a.hpp"', "cuda/graph/ may not include cuda/filters/"),
        ("cuda/filters/b.cpp", "<vulkan/vulkan_core.h>", "nothing of Vulkan"),
        ("layer/config/b.cpp", '"layer/control/a.hpp"', "layer/config/ may not include layer/control/"),
        ("layer/routes/b.cpp", '"shader.h"', "layer/routes/ may not include layer/"),
        ("layer/frames/b.cpp", '"layer/a.hpp"', "layer/frames/ may not include layer/"),
        ("layer/swapchain/b.cpp", '"layer/offscreen/a.hpp"', "may not include layer/offscreen/"),
        ("layer/offscreen/b.cpp", '"layer/swapchain/a.hpp"', "may not include layer/swapchain/"),
        ("layer/b.cpp", '"tools/cli/a.hpp"', "layer/ may not include tools/"),
        ("layer/b.cpp", '"lost.h"', "neither in the tree nor generated"),
    ],
)
def test_an_include_against_the_order_fails(tmp_path, path, include, cause):
    status, message = check(tmp_path, path, include)
    assert (status, message.count("\n")) == (1, 1)
    assert f"{path}:2: includes {include[1:-1]}, but " in message
    assert cause in message


def test_a_new_folder_needs_a_place(tmp_path):
    status, message = check(tmp_path, "layer/extras/b.cpp", "<vector>")
    assert status == 1
    assert "layer/extras/ has no place" in message
