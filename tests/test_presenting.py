"""However an application acquires, presents and recreates, it gets right pixels and the driver's results."""

import re

import pytest

from rig.scenarios import Driven, assert_all_filtered, every_route, negative, outcomes, run_scenario, shown

pytestmark = every_route

SUBOPTIMAL = 1000001003
OUT_OF_DATE = -1000001004


@pytest.mark.parametrize("scenario", ["no_semaphores", "retired_swapchain"])
def test_unusual_presents(rig, route, scenario):
    assert_all_filtered(run_scenario(rig, scenario))


def test_present_regions_are_dropped(rig, route):
    alone = run_scenario(rig, "incremental_present", faults="", layer=False)
    assert "present regions" in alone.stderr
    result = run_scenario(rig, "incremental_present", faults="")
    assert_all_filtered(result)
    assert "present regions" not in result.stderr


@pytest.mark.parametrize("scenario", ["present_id", "swapchain_maintenance"])
def test_present_ids_and_fences(rig, route, scenario):
    assert_all_filtered(run_scenario(rig, scenario, device="presents"))


@pytest.mark.parametrize("layers, expected", [(1, "FF"), (2, "Fu")])
def test_two_swapchains_in_one_present(rig, route, layers, expected):
    result = run_scenario(rig, "two_swapchains", layers, faults=f"vkQueuePresentKHR:3:{SUBOPTIMAL}")
    assert outcomes(result) == expected * 4
    fine = "0 0 0"
    assert re.findall("results (.*)", result.stdout) == [fine, fine, f"{SUBOPTIMAL} 0 {SUBOPTIMAL}", fine]


def test_acquiring_out_of_order_while_filters_are_toggled(rig, route):
    application = Driven(rig, validate=True)
    application.do("resize 40x24")
    for _ in range(5):
        application.do("shuffle 2")
        rig.cupost("toggle", application.process.pid)
    result = application.finish()
    assert outcomes(result) == "FFFFFFuuuuuuFFFFFFuuuuuuFFFFFF"
    assert result.findings <= rig.false_findings, repr(result)


@pytest.mark.parametrize("kind", ["same_family", "concurrent", "exclusive"])
@pytest.mark.parametrize("device", ["queues", "queues no_storage"])
def test_presenting_from_another_queue(rig, route, kind, device):
    assert_all_filtered(run_scenario(rig, "other_queue", kind, device=device))


@pytest.mark.parametrize("call", ["vkAcquireNextImageKHR", "vkQueuePresentKHR"])
@pytest.mark.parametrize("code", [SUBOPTIMAL, OUT_OF_DATE])
def test_out_of_date_and_suboptimal_reach_the_application(rig, route, call, code):
    faults = f"{call}:3:{code} {call}:6:{code}"
    alone = run_scenario(rig, "follow_results", faults=faults, layer=False, validate=False)
    result = run_scenario(rig, "follow_results", faults=faults)
    assert re.findall("^result .*", result.stdout, re.MULTILINE) == alone.stdout.splitlines()
    assert_all_filtered(result)


def test_two_windows_on_two_threads(rig, route):
    result = run_scenario(rig, "two_threads", device="queues")
    assert sorted(path.read_bytes() for path in result.saved()) == sorted(map(negative, shown(result)))
    assert result.stats["frames_filtered"] == 100


def test_destroying_right_after_present(rig, route):
    # Saving a frame would wait for it, so only the last is saved.
    result = run_scenario(rig, "destroy_after_present", save=7, faults="stall:1+:20" if rig.simulated else "")
    assert outcomes(result) == "F"
    assert result.stats["frames_filtered"] == 8
