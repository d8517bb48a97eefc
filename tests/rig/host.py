"""What this machine has: the installed copy under test, drivers, a GPU."""

import ctypes
import functools
import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ.get("CUPOST_TEST_PREFIX", ROOT / "build/prefix")).resolve()
PROGRAMS = PREFIX / "libexec/cupost/tests"
DATA_DIRS = os.environ.get("XDG_DATA_DIRS") or "/usr/local/share:/usr/share"
DOUBLES = PROGRAMS / "doubles"
ROUTES = ("cpu", "interop", "inline")
ROUTES_WITHOUT_GPU = ("cpu", "simulated")


def find_manifest(pattern):
    """The first Vulkan manifest of the system's that matches, or None."""
    for folder in DATA_DIRS.split(":"):
        for path in sorted(Path(folder, "vulkan").glob(pattern)):
            return path
    return None


@functools.cache
def lavapipe():
    return find_manifest("icd.d/lvp_icd*x86_64.json") or find_manifest("icd.d/lvp_icd.json")


@functools.cache
def nvidia():
    """The manifest of NVIDIA's Vulkan driver, or None where that or CUDA cannot run."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    if not Path("/dev/nvidiactl").exists():
        return None
    named = [Path(name) for name in os.environ.get("VK_DRIVER_FILES", "").split(":") if "nvidia" in name]
    etc = sorted(Path("/etc/vulkan/icd.d").glob("nvidia*.json"))
    return next(iter(named + etc), None) or find_manifest("icd.d/nvidia*.json")


def is_own_program(program):
    """Whether the project builds it, so that its absence is a fault and not a reason to skip."""
    recipes = "".join(
        path.read_text() for top in ("tests", "tools") for path in (ROOT / top).rglob("meson.build")
    )
    return (
        Path(program).name in re.findall(r"executable\('([^']+)'", recipes) or PREFIX in Path(program).parents
    )


@functools.cache
def built_with_cuda():
    return b"cuImportExternalMemory" in next(PREFIX.rglob("libVkLayer_cupost.so")).read_bytes()


def shared_file(name):
    """A test file from outside the project, kept in a folder `shared` beside or inside the checkout."""
    for folder in (ROOT / "shared", *(parent / "shared" for parent in ROOT.parents[:2])):
        if (folder / name).exists():
            return folder / name
    pytest.skip(f"the outside test file shared/{name} is absent")


def decimal_comma_locale(folder):
    """Compiles the German locale into `folder`, and returns the variables that choose it."""
    if subprocess.run("localedef -i de_DE -f UTF-8 ./de_DE.UTF-8", shell=True, cwd=folder).returncode != 0:
        pytest.skip("the sources of the German locale are not installed")
    return {"LOCPATH": folder, "LC_ALL": "de_DE.UTF-8"}


#: Loader, validation and vkcube 1.4 with a current lavapipe, from conda-forge.
CURRENT_VULKAN = ROOT / "build/vulkan-1.4"


def current_vulkan_variables():
    if not (CURRENT_VULKAN / "bin/vkcube").exists():
        pytest.skip("tools/test installs loader 1.4 only where there is micromamba")
    return {
        "LD_LIBRARY_PATH": CURRENT_VULKAN / "lib",
        "VK_DRIVER_FILES": next(CURRENT_VULKAN.glob("share/vulkan/icd.d/lvp*.json")),
        "XDG_DATA_DIRS": f"{PREFIX}/share:{CURRENT_VULKAN}/share:{PREFIX}/share/cupost/display",
        "VK_LAYER_ENABLES": None,
        "VK_LAYER_VALIDATE_SYNC": 1,
    }
