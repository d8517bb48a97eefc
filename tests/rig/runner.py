"""Starts programs in a clean environment, with the layers and settings that a test asks for."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from rig import host, sanitizers
from rig.pictures import pack, unpack
from rig.process import TIMEOUT, Process

LAYER = "VK_LAYER_CUPOST_filters"
DISPLAY_LAYER = "VK_LAYER_CUPOST_display"
TEST_LAYER = "VK_LAYER_CUPOST_test"
VALIDATION_LAYER = "VK_LAYER_KHRONOS_validation"

#: The exit status of a test program that cannot run here.
SKIPPED = 77

INHERITED = ("LD_LIBRARY_PATH", "CUDA_", "__EGL_", "XAUTHORITY", "ASAN_", "LSAN_", "TSAN_", "UBSAN_")

# Validation cannot see CUDA signal a timeline semaphore, so it takes a present that depends on that signal
# for one that will never be ready (Vulkan-ValidationLayers issue 10211).
FALSE_FINDING_ON_INTEROP = "VUID-vkQueuePresentKHR-pWaitSemaphores-03268"

# Validation 1.3.239 can lock up for ten seconds when a host signal on one thread ends a wait on another.
# It then reports its own fault under these names, and what it says of that run is worthless.
VALIDATIONS_OWN_FAULT = {"UNASSIGNED-VkFence-state-timeout", "UNASSIGNED-VkSemaphore-state-timeout"}

SYNCHRONIZATION_CHECKS = (
    "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT:"
    "VALIDATION_CHECK_ENABLE_SYNCHRONIZATION_VALIDATION_QUEUE_SUBMIT"
)


class Rig:
    """One test's surroundings. Programs run in `folder`, which also holds their home."""

    def __init__(self, folder, route, x_server):
        self.folder = folder
        #: The interop route's host code on lavapipe, against the doubles in tests/doubles.
        self.simulated = route == "simulated"
        self.route = "interop" if self.simulated else route
        #: The cpu route runs on any driver, and takes the GPU's where there is no lavapipe.
        self.driver = (host.lavapipe() if route in host.ROUTES_WITHOUT_GPU else None) or host.nvidia()
        if not self.driver or (self.simulated and not self.on_lavapipe):
            pytest.skip("lavapipe is not installed")
        if self.simulated and not (host.DOUBLES / "cuda/libcuda.so.1").exists():
            assert not host.built_with_cuda(), f"the CUDA double is missing from {host.DOUBLES}"
            pytest.skip("cupost was built without nvcc")
        self._x_server = x_server
        self._processes = []
        for name in ("home", "runtime"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)

    @property
    def on_lavapipe(self):
        return self.driver == host.lavapipe()

    @property
    def false_findings(self):
        return {FALSE_FINDING_ON_INTEROP} if self.route == "interop" else set()

    def close(self):
        for process in self._processes:
            process.stop()
        for process in self._processes:
            reports = sanitizers.reports(process.stderr)
            assert not reports, "\n".join([" ".join(process.command), *reports])

    def require(self, *programs):
        """Skips unless others' programs that the test starts indirectly are installed."""
        for program in programs:
            if not shutil.which(program):
                pytest.skip(f"{program} is not installed")

    def screen(self):
        return self._x_server().screen()

    def environment(self, x11=False):
        """Has cupost installed, but not enabled."""
        variables = {name: value for name, value in os.environ.items() if name.startswith(INHERITED)}
        variables |= {
            "PATH": f"{host.PREFIX}/bin:{host.PROGRAMS}:{os.environ['PATH']}",
            "HOME": self.folder / "home",
            "LANG": "C.UTF-8",
            "XDG_RUNTIME_DIR": self.folder / "runtime",
            "XDG_CONFIG_DIRS": self.folder / "home/system",
            "XDG_DATA_DIRS": f"{host.PREFIX}/share:{host.DATA_DIRS}",
            "VK_DRIVER_FILES": self.driver,
            # It ignores HOME, and a first miss after warm-up would look like a leak of 12 MB.
            "MESA_SHADER_CACHE_DISABLE": "true",
        }
        variables = sanitizers.environment() | variables
        variables.setdefault("CUDA_CACHE_PATH", Path.home() / ".nv/ComputeCache")
        if self.simulated:
            variables["LD_LIBRARY_PATH"] = (
                f"{host.DOUBLES}/cuda:{variables.get('LD_LIBRARY_PATH', '/usr/lib')}"
            )
        if x11:
            variables["DISPLAY"] = self._x_server().display or pytest.skip("there is no X server")
        return _as_text(variables)

    def start(
        self,
        command,
        *,
        filters=None,
        config=None,
        route=None,
        layer=True,
        headless=None,
        save=None,
        raw=False,
        x11=False,
        validate=False,
        device="",
        faults=None,
        env=None,
    ):
        """Starts `command` and returns its Process.

        filters   a chain: in short form, or as the config's list
        config    a dict (written to <process.folder>/config.json, with the route), a file's text, or a Path
        route     another than the test's, on the same driver
        layer     False leaves cupost disabled; with neither filters nor config it is enabled and idle
        headless  True or (width, height): present to the virtual display
        save      the frames that the virtual display saves: a number from 0, a list, or "all"
        raw       saves them as bytes rather than as PNG
        x11       gives the program an X server
        device    what lavapipe pretends to be: see doubles/layer/test_layer.hpp
        faults    the calls that fail: see doubles/faults.hpp
        env       has the last word; None unsets
        """
        variables = self.environment(x11)
        if not shutil.which(str(command[0]), path=variables["PATH"]):
            is_own = host.is_own_program(command[0]) or self.folder in Path(command[0]).parents
            assert not is_own, f"{command[0]} is the project's own, and is missing"
            pytest.skip(f"{command[0]} is not installed")
        preloads = "LD_PRELOAD" not in (env or {})
        if sanitizers.IS_THREAD and preloads and {"sh", "bash", "start_a_program"} & set(map(str, command)):
            pytest.skip("a shell does not run under ThreadSanitizer")

        folder = self.folder / f"run{len(self._processes)}"
        folder.mkdir()

        # Old loaders order explicit layers by folder and new ones by name, so both lists agree.
        layers = [(VALIDATION_LAYER, None)] if validate else []
        if self.simulated:
            device += " nvidia"
        if device or faults is not None:
            layers.append((TEST_LAYER, host.DOUBLES))
            variables |= {
                "CUPOST_TEST_DEVICE": device if self.on_lavapipe else "",
                "CUPOST_TEST_FAULTS": faults,
                "CUPOST_TEST_FIRED": folder / "fired",
            }
        if validate:
            variables |= _validation_settings(folder)
        if headless:
            layers.append((DISPLAY_LAYER, host.PREFIX / "share/cupost/display"))
            variables |= _display_settings(folder, headless, save, raw)
        if layers:
            variables["VK_INSTANCE_LAYERS"] = ":".join(name for name, _ in layers)
            variables["XDG_DATA_DIRS"] += "".join(f":{data}" for _, data in layers if data)
        if layer:
            variables |= _layer_settings(folder, route or self.route, filters, config)

        process = Process(command, _as_text(variables | (env or {})), folder, self.folder)
        self._processes.append(process)
        return process

    def run(self, command, *, status=0, timeout=TIMEOUT, allow=(), **options):
        """Like `start`, but waits, and checks the exit status unless that is None.

        With `validate`, fails on any finding, outside `allow`, that a run without cupost does not have too.
        """

        def finish(**changes):
            for _ in range(3):
                process = self.start(command, **(options | changes)).wait(timeout)
                if not process.findings & VALIDATIONS_OWN_FAULT:
                    return process
            pytest.skip("the validation layer locked itself up three times")

        process = finish()
        findings = process.findings - self.false_findings - set(allow)
        if options.get("validate") and options.get("layer", True) and findings:
            disabled = (options.get("env") or {}) | {"CUPOST_DISABLE": "1"}
            new = findings - finish(env=disabled).findings
            assert not new, f"cupost adds the findings {sorted(new)} to {process}"
            process = finish()  # The run without cupost has overwritten the program's own output.
        if process.returncode == SKIPPED:
            pytest.skip(process.stderr.strip())
        assert status is None or process.returncode == status, repr(process)
        planned = {fault.split(":")[0] for fault in (options.get("faults") or "").split()}
        assert planned == process.fired, f"not every fault fired in {process}"
        return process

    def cupost(self, *arguments, **options):
        """Runs the `cupost` command, whose messages stay on standard error."""
        return self.run([host.PREFIX / "bin/cupost", *arguments], layer=False, **options)

    def present(self, pictures, format="R8G8B8A8_UNORM", color_space="srgb", count=None, **options):
        """Shows a picture, or a list of them in turn, on the virtual display from a bare Vulkan 1.0 program.

        The result's `frames` are what reached the display, in the format's stored values.
        """
        pictures = np.array(pictures, ndmin=4)
        _, height, width, _ = pictures.shape
        source = self.folder / "pictures.raw"
        source.write_bytes(pack(pictures, format))
        command = [host.PROGRAMS / "present_frames", source, f"{width}x{height}", format, color_space]
        options = {"headless": True, "save": "all", "raw": True} | options
        process = self.run([*command, count or len(pictures)], **options)
        process.decode = lambda path: unpack(path.read_bytes(), format, width, height)
        return process


def _as_text(variables):
    return {name: str(value) for name, value in variables.items() if value is not None}


def _layer_settings(folder, route, filters, config):
    variables = {"CUPOST": "1", "CUPOST_LOG_FILE": folder / "log", "CUPOST_STATS": folder / "stats.json"}
    if filters is not None and config is None:
        config = {}
    if isinstance(filters, str):
        variables["CUPOST_FILTERS"] = filters
    elif filters is not None:
        config = config | {"filters": filters}
    if isinstance(config, dict):
        config = json.dumps({"route": route} | config, default=str)
    if isinstance(config, str):
        (folder / "config.json").write_text(config)
        config = folder / "config.json"
    return variables | {"CUPOST_CONFIG": config}


def _display_settings(folder, size, save, raw):
    variables = {"CUPOST_DISPLAY_SIZE": None if size is True else f"{size[0]}x{size[1]}"}
    if save is not None:
        variables["CUPOST_DISPLAY_SAVE"] = folder / ("{frame}.raw" if raw else "{frame}.png")
        variables["CUPOST_DISPLAY_FRAME"] = save if isinstance(save, int | str) else ",".join(map(str, save))
    return variables


def _validation_settings(folder):
    if not host.find_manifest("explicit_layer.d/VkLayer_khronos_validation.json"):
        pytest.skip("the validation layer is not installed")
    # Naming the action keeps findings on standard output even if the program has a messenger of its own.
    settings = folder / "vk_layer_settings.txt"
    settings.write_text(
        "khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG\n"
        "khronos_validation.report_flags = error,warn\n"
    )
    return {"VK_LAYER_SETTINGS_PATH": settings, "VK_LAYER_ENABLES": SYNCHRONIZATION_CHECKS}
