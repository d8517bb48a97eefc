"""Whatever fails below the layer, the application gets untouched frames or the driver's own error."""

import itertools
import os
import re

import pytest

from rig.scenarios import (
    DEFAULTS,
    Driven,
    assert_all_filtered,
    cuda_routes,
    every_route,
    growth,
    outcomes,
    run_scenario,
    shown,
)

OUT_OF_HOST_MEMORY = -1
OUT_OF_DEVICE_MEMORY = -2
DEVICE_LOST = -4
CUDA_OUT_OF_MEMORY = 2

#: Two passes, so that a graph is recorded too.
CHAIN = "cas,cas,invert"

#: The layer makes these on the application's behalf, so their errors are the application's.
APPLICATIONS_OWN = {
    "vkAcquireNextImageKHR",
    "vkCreateDevice",
    "vkCreateInstance",
    "vkCreateSwapchainKHR",
    "vkGetSwapchainImagesKHR",
    "vkQueuePresentKHR",
}
#: Validation makes some of these calls itself, and takes the others for done even if they fail.
BEYOND_VALIDATION = (
    "vkEnumerate",
    "vkGetPhysicalDevice",
    "vkBeginCommandBuffer",
    "vkQueueSubmit",
    "vkSignal",
)

#: The watchdog signals a value that CUDA was going to signal.
WATCHDOGS_SIGNAL = "VUID-VkSemaphoreSignalInfo-value-03259"

#: How often the layer asks these depends on the timing, so only the first call is sure to come again.
POLLS = {
    "cuEventElapsedTime",
    "cuEventQuery",
    "cuEventRecord",
    "cuGraphLaunch",
    "cuLaunchKernel",
    "cuStreamQuery",
    "vkGetQueryPoolResults",
    "vkGetSemaphoreCounterValue",
    "vkWaitSemaphores",
}

SHARES = 4
ALL_CALLS = 10**6 if os.environ.get("CUPOST_TEST_ALL_FAULTS") else 0


def calls_of_the_layer(rig):
    """A run in which nothing fails, and the (name, number) of each call that the layer made in it."""
    listing = rig.folder / "calls"
    clean = run_scenario(
        rig, "plain", filters=CHAIN, faults="", validate=False, env={"CUPOST_TEST_CALLS": listing}
    )
    assert outcomes(clean) == "?????"
    calls = sorted({(name, int(number)) for name, number in map(str.split, listing.read_text().splitlines())})
    # Calls repeat from image to image and frame to frame, so the first few and the last stand for the rest.
    first = ALL_CALLS or (4 if rig.on_lavapipe else 1)
    kinds = [list(kind) for _, kind in itertools.groupby(calls, key=lambda call: call[0])]
    return clean, [call for kind in kinds for call in kind[:first] + kind[first:][-1:]]


def letters(result, clean):
    filtered = [path.read_bytes() for path in clean.saved()]
    return "".join(
        "F" if path.read_bytes() == filtered[int(path.stem)] else letter
        for path, letter in zip(result.saved(), outcomes(result), strict=True)
    )


@every_route
@pytest.mark.parametrize("share", range(SHARES))
def test_each_call_fails_in_turn(rig, route, share):
    clean, calls = calls_of_the_layer(rig)
    assert len(calls) > 25
    wrong = []
    for name, number in calls[share::SHARES]:
        code = CUDA_OUT_OF_MEMORY if name.startswith("cu") else OUT_OF_HOST_MEMORY
        validate = not name.startswith(BEYOND_VALIDATION)
        result = rig.start(
            ["scenario", "plain"],
            **DEFAULTS | {"filters": CHAIN, "validate": validate},
            faults=f"{name}:{number}:{code}",
        ).wait()
        frames = letters(result, clean)
        if result.returncode == 0:
            fine = re.fullmatch("[Fu]{5}", frames) and ("u" in frames) <= len(result.complaints) <= 1
            allowed = {WATCHDOGS_SIGNAL} if name.endswith("ExternalSemaphoresAsync") else set()
            fine = fine and result.findings <= rig.false_findings | allowed
        else:
            fine = name in APPLICATIONS_OWN and "OUT_OF_HOST_MEMORY" in result.stderr and "?" not in frames
        if name not in result.fired and not (name in POLLS and number > 1):
            wrong.append(f"=== {name} {number} was never called")
        if not fine or "MISUSE" in result.stderr:
            wrong.append(f"=== {name} {number} gave {frames}: {result!r}")
    assert not wrong, "\n".join(wrong)


@every_route
@pytest.mark.parametrize("share", range(2))
def test_the_device_is_lost_at_each_submit(rig, route, share):
    clean, calls = calls_of_the_layer(rig)
    submits = [(name, number) for name, number in calls if name.startswith(("vkQueue", "vkWaitFor"))]
    assert submits
    for name, number in submits[share::2][:5]:
        result = run_scenario(
            rig, "plain", filters=CHAIN, faults=f"{name}:{number}:{DEVICE_LOST}", validate=False, status=1
        )
        assert "VK_ERROR_DEVICE_LOST" in result.stderr, repr(result)
        assert "?" not in letters(result, clean)
        assert len(result.complaints) <= 1, repr(result)


@every_route
@pytest.mark.parametrize("submit", range(4, 8))
def test_the_device_is_lost_with_work_that_cuda_waits_for(rig, route, submit):
    result = run_scenario(rig, "plain", faults=f"swallow:{submit}:1", validate=False, status=1)
    assert "VK_ERROR_DEVICE_LOST" in result.stderr
    assert len(result.complaints) <= 1, repr(result)


@every_route
def test_no_memory_for_the_layer_is_told_once_for_many_swapchains(rig, route):
    result = run_scenario(rig, "many_swapchains", 10, faults=f"vkCreateImage:1+:{OUT_OF_DEVICE_MEMORY}")
    assert outcomes(result) == "u" * 10
    assert len(result.complaints) == 1, result.log


@pytest.mark.routes("simulated")
@pytest.mark.parametrize("call", ["cuImportExternalMemory", "cuImportExternalSemaphore"])
def test_a_refused_import_leaks_no_descriptor(rig, route, call):
    result = run_scenario(rig, "many_swapchains", 50, faults=f"{call}:1+:1", validate=False)
    assert outcomes(result) == "u" * 50
    assert len(result.complaints) == 1, result.log
    assert growth(result)["descriptors"] == 0


def assert_passed_through(result, cause):
    assert outcomes(result) == "uuuuu"
    (complaint,) = result.complaints
    assert re.search(cause, complaint)


@pytest.mark.routes("simulated")
@pytest.mark.parametrize(
    "variables, cause",
    [
        ({"CUPOST_TEST_CUDA_VERSION": 11040}, "too old.*11.4"),
        ({"CUPOST_TEST_OTHER_GPU": 1}, "does not see this GPU"),
    ],
)
def test_a_driver_that_will_not_do(rig, route, variables, cause):
    assert_passed_through(run_scenario(rig, "plain", env=variables), cause)


@pytest.mark.routes("simulated")
def test_no_libcuda(rig, route):
    (rig.folder / "libcuda.so.1").write_text("An empty file hides the machine's own.")
    assert_passed_through(run_scenario(rig, "plain", env={"LD_LIBRARY_PATH": rig.folder}), "libcuda")


@cuda_routes
def test_a_gpu_that_cuda_does_not_see(rig, route):
    assert_passed_through(run_scenario(rig, "plain", env={"CUDA_VISIBLE_DEVICES": ""}), "CUDA")


def require_lavapipe(rig):
    if not rig.on_lavapipe:
        pytest.skip("lavapipe is not installed")


def test_another_vendors_gpu_never_drops_to_the_cpu_unasked(rig):
    require_lavapipe(rig)
    result = run_scenario(rig, "plain", device="amd", route="auto")
    assert outcomes(result) == "uuuuu"
    assert "NVIDIA" in result.log
    assert_all_filtered(run_scenario(rig, "plain", device="amd", route="cpu"))


@pytest.mark.parametrize("named", ["interop", "inline"])
def test_a_named_route_that_cannot_run_is_not_replaced(rig, named):
    require_lavapipe(rig)
    assert_passed_through(run_scenario(rig, "plain", route=named), named)


@pytest.mark.routes("simulated")
@pytest.mark.parametrize("save", ["all", 4], ids=["one frame in flight", "several in flight"])
def test_a_kernel_that_traps(rig, route, save):
    result = run_scenario(rig, "plain", faults="trap:3:1", save=save, allow=[WATCHDOGS_SIGNAL])
    assert outcomes(result) == ("FFuuu" if save == "all" else "u")
    assert len(result.complaints) == 1, result.log


@pytest.mark.routes("simulated")
def test_a_kernel_that_overruns_its_deadline(rig, route):
    application = Driven(rig, faults="stall:3:2500")
    application.do("resize 40x24", "show 5")
    assert outcomes(application.process) == "FFuuu"
    application.do("resize 30x20", "show 2")
    result = application.finish()
    assert re.fullmatch("FFuuu[uF]{2}", outcomes(result))
    assert len(result.complaints) == 1, result.log
    assert len(shown(result)) == 7


@every_route
@pytest.mark.parametrize("path", ["/dev/full", "/proc/cupost/file", "."], ids=["full", "read-only", "folder"])
def test_files_that_cannot_be_written(rig, route, path):
    result = run_scenario(rig, "plain", validate=False, env={"CUPOST_LOG_FILE": path})
    assert outcomes(result) == "FFFFF"
    assert result.stderr.count("CUPOST_LOG_FILE") == 1


@every_route
def test_statistics_that_cannot_be_written(rig, route):
    result = run_scenario(rig, "plain", validate=False, env={"CUPOST_STATS": "/proc/cupost/stats.json"})
    assert outcomes(result) == "FFFFF"
    (complaint,) = result.complaints
    assert "/proc/cupost/stats.json" in complaint


@pytest.mark.routes("simulated")
def test_destruction_from_an_exit_handler_after_a_trap(rig, route):
    result = run_scenario(rig, "destroy_at_exit", faults="trap:3:1", save=None, validate=False, timeout=30)
    assert result.stats["frames_filtered"] == 2


@every_route
def test_a_submit_that_never_has_memory_fails_the_present(rig, route):
    """Only half a round, which the cpu route alone can leave, loses the device."""
    errors = set()
    for first in range(4, 10):
        faults = f"vkQueueSubmit:{first}+:{OUT_OF_HOST_MEMORY}"
        result = run_scenario(rig, "plain", faults=faults, validate=False, status=1)
        assert "?" not in outcomes(result)
        errors |= set(re.findall("vkQueuePresentKHR.*VK_ERROR_([A-Z_]+)", result.stderr))
    assert errors == {"OUT_OF_HOST_MEMORY"} | ({"DEVICE_LOST"} if route == "cpu" else set())


@every_route
def test_a_present_without_memory_is_tried_again_and_then_loses_the_device(rig, route):
    once = run_scenario(rig, "plain", faults=f"vkQueuePresentKHR:2:{OUT_OF_HOST_MEMORY}", validate=False)
    assert_all_filtered(once)
    faults = f"vkQueuePresentKHR:2+:{OUT_OF_HOST_MEMORY}"
    assert (
        "VK_ERROR_DEVICE_LOST" in run_scenario(rig, "plain", faults=faults, validate=False, status=1).stderr
    )
