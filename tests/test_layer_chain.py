"""However an application makes its instance, devices and queues, its frames are filtered."""

import pytest

from rig.scenarios import assert_all_filtered, every_route, run_scenario

pytestmark = every_route


def test_with_other_layers_below(rig, route):
    # Validation and the test layer both find their state through each command buffer's loader data.
    result = run_scenario(rig, "plain", faults="")
    assert_all_filtered(result)


@pytest.mark.parametrize("chain", ["features2", "vulkan12", "timeline", "unknown_first"])
def test_features_in_read_only_memory_among_unknown_structures(rig, route, chain):
    result = run_scenario(rig, "read_only_features", chain, faults="")
    assert_all_filtered(result)
    # Validation passes on only the structures that it knows.
    unvalidated = run_scenario(rig, "read_only_features", chain, faults="", validate=False)
    assert "the unknown structure arrived" in unvalidated.stdout


@pytest.mark.parametrize("minor", [0, 1, 2, 3])
def test_each_vulkan_version(rig, route, minor):
    assert_all_filtered(run_scenario(rig, "vulkan_version", minor))


def test_no_swapchain_extension(rig, route):
    result = run_scenario(rig, "no_swapchain_extension", headless=None)
    assert ["has filtered nothing" in line for line in result.complaints] == [True]
    assert (result.stats["images"], result.stats["frames_filtered"]) == (0, 0)


@pytest.mark.parametrize(
    "scenario", ["several_devices", "get_queue_2", "null_handles", "image_array_lengths"]
)
def test_unusual_calls(rig, route, scenario):
    assert_all_filtered(run_scenario(rig, scenario))
