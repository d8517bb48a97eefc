"""The layer as a guest in another program's process."""

import re

import pytest

from rig import PREFIX, host, sanitizers
from rig.scenarios import assert_all_filtered, assert_level, cuda_routes, every_route, outcomes, run_scenario


@pytest.mark.parametrize("name", ["libVkLayer_cupost.so", "libVkLayer_cupost_display.so"])
def test_exports_only_the_loaders_entry_points(rig, name):
    library = next(PREFIX.glob(f"lib*/**/{name}"))
    exported = set(rig.run(["nm", "-Dj", "--defined-only", library], layer=False).stdout.split())
    assert exported == {"vkNegotiateLoaderLayerInterfaceVersion"}


def test_needs_no_library_that_an_application_may_bring_its_own_of(rig):
    library = next(PREFIX.glob("lib*/**/libVkLayer_cupost.so"))
    needed = re.findall(r"NEEDED.*\[(\S+?)\.so", rig.run(["readelf", "-d", library], layer=False).stdout)
    assert "libc" in needed
    assert set(needed) <= {"libc", "libm", "ld-linux-x86-64", "libasan", "libubsan", "libtsan"}


@every_route
def test_takes_nothing_from_the_applications_own_runtime(rig, route):
    if sanitizers.RUNTIME:
        pytest.skip("a sanitizer's runtime is shared with the application")
    settings = {"LD_BIND_NOW": 1, "LD_DEBUG": "bindings", "LD_DEBUG_OUTPUT": rig.folder / "bindings"}
    assert_all_filtered(run_scenario(rig, "plain", validate=False, env=settings))
    report = "".join(path.read_text() for path in rig.folder.glob("bindings.*"))
    bound = re.findall(r"libVkLayer_cupost\.so \[0\] to (\S+) \[0\]: \w+ symbol `(\w+)", report)
    assert any("libc.so" in library for library, _ in bound)
    foreign = {name for library, name in bound if library.endswith("/scenario") or "libstdc++" in library}
    # An executable holds the C library's variables that it uses.
    assert foreign <= {"stdin", "stdout", "stderr", "environ", "__environ", "__libc_single_threaded"}


@every_route
def test_exit_with_nothing_destroyed(rig, route):
    assert_all_filtered(run_scenario(rig, "exit_without_destroying", validate=False))


@every_route
def test_exit_with_frames_in_flight(rig, route):
    assert_all_filtered(run_scenario(rig, "exit_without_destroying", validate=False))
    # Saving a frame waits for it, so only here are some still in flight.
    result = run_scenario(rig, "exit_without_destroying", validate=False, save=None)
    assert (result.stats["frames_filtered"], result.stats["frames_passed"]) == (5, 0)
    assert result.complaints == []


@every_route
@pytest.mark.parametrize("arguments", [[], ["late"]], ids=["after all others", "after CUDA's"])
def test_destruction_from_an_exit_handler(rig, route, arguments):
    if run_scenario(rig, "destroy_at_exit", *arguments, validate=False, layer=False, status=None).returncode:
        pytest.skip("the driver does not survive this, even without cupost")
    result = run_scenario(rig, "destroy_at_exit", *arguments, validate=False)
    assert_all_filtered(result)
    assert result.stats["frames_filtered"] == 5


@every_route
@pytest.mark.alone
def test_many_instances_leak_nothing(rig, route):
    # NVIDIA's driver fails to load after some thirty times, without cupost too.
    count = 100 if rig.on_lavapipe else 15
    # Lavapipe leaks with every shader that it compiles.
    cache = {"MESA_SHADER_CACHE_DISABLE": None, "MESA_SHADER_CACHE_DIR": rig.folder}
    result = run_scenario(rig, "many_instances", count, validate=False, save=None, env=cache)
    assert result.stats["frames_filtered"] == 1
    assert result.complaints == []
    # Drivers leak when they are loaded again and again.
    alone = run_scenario(rig, "many_instances", count, validate=False, save=None, env=cache, layer=False)
    assert_level(result, like=alone)


@every_route
def test_decimal_comma_locale(rig, route):
    german = host.decimal_comma_locale(rig.folder)
    expected = run_scenario(rig, "plain", filters="cas:sharpness=0.75", validate=False)
    for filters in ("cas:sharpness=0.75", [{"type": "cas", "sharpness": 0.75}]):
        result = run_scenario(rig, "decimal_comma", filters=filters, validate=False, env=german)
        assert outcomes(result) == "?????"
        assert result.saved()[-1].read_bytes() == expected.saved()[-1].read_bytes()
        assert result.stats["frames_filtered"] == 5


@cuda_routes
def test_leaves_the_applications_cuda_context_current(rig, route):
    result = run_scenario(rig, "own_cuda", validate=False, save=None)
    assert result.stats["frames_filtered"] == 3
    assert result.complaints == []


@cuda_routes
def test_a_child_can_start_cuda_if_nothing_was_presented(rig, route):
    result = run_scenario(rig, "cuda_after_fork", "presents", validate=False)
    assert result.stats["imports"] == 0


@pytest.mark.routes("simulated", "interop")
@pytest.mark.parametrize("rules", [[], [{"match": {"width": 8}, "filters": [{"type": "invert"}]}]])
def test_a_child_can_start_cuda_if_the_device_cannot_present(rig, route, rules):
    result = run_scenario(rig, "cuda_after_fork", config={"offscreen": rules}, validate=False)
    assert result.stats["route"] == ("interop" if rules else "none")


@pytest.mark.routes("inline")
def test_on_the_inline_route_a_child_can_start_cuda_if_the_device_is_left_alone(rig, route):
    assert run_scenario(rig, "cuda_after_fork", validate=False).stats["route"] == "none"


@pytest.mark.routes("inline")
def test_on_the_inline_route_a_child_is_refused_cuda_if_the_device_can_present(rig, route):
    """The driver starts CUDA with the route's extension. When that changes, so can docs/reliability.md."""
    result = run_scenario(rig, "cuda_after_fork", "presents", validate=False, status=1)
    assert "CUDA to start in the child" in result.stderr


@every_route
def test_a_started_program_inherits_no_descriptor(rig, route):
    with_layer, without = (
        run_scenario(rig, "start_a_program", validate=False, layer=on) for on in (True, False)
    )
    assert_all_filtered(with_layer)
    assert with_layer.stdout.count("->") == without.stdout.count("->") >= 3


@every_route
@pytest.mark.alone
def test_five_hundred_swapchains_leak_nothing_and_close_no_file_of_the_applications(rig, route):
    measure_gpu = [] if route == "cpu" else ["cuda"]
    result = run_scenario(rig, "many_swapchains", 500, *measure_gpu, validate=False)
    assert_all_filtered(result)
    assert_level(result)


@pytest.mark.gpu
def test_the_application_records_a_cuda_graph_meanwhile(rig):
    assert_all_filtered(run_scenario(rig, "own_graph", validate=False))
