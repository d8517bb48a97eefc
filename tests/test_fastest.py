"""The route `fastest`, which picks for each chain."""

import json
import os

import pytest

from rig.scenarios import Driven, assert_all_filtered, outcomes, run_scenario

INVERT = [{"type": "invert"}]
EXTENSION_NOT_PRESENT = -7


def tapped():
    return [*INVERT, {"type": "tap", "name": f"fastest-{os.getpid()}"}]


def routes_of(result):
    return result.stats["route"], result.stats["imports"] > 0, result.stats["switches"]


def test_it_is_the_cpu_route_on_a_software_device(rig):
    if not rig.on_lavapipe:
        pytest.skip("lavapipe is not installed")
    result = run_scenario(rig, "plain", route="fastest")
    assert_all_filtered(result)
    assert routes_of(result) == ("cpu", False, 0)
    assert outcomes(run_scenario(rig, "plain", route="fastest", device="amd")) == "uuuuu"


@pytest.mark.routes("simulated")
def test_it_is_interop_where_the_driver_lacks_the_extension(rig, route):
    result = run_scenario(rig, "plain", route="fastest")
    assert_all_filtered(result)
    assert routes_of(result) == ("interop", True, 5)
    assert "will not run inline" in result.log


@pytest.mark.gpu
def test_it_is_interop_where_the_device_cannot_be_made_with_the_extension(rig):
    result = run_scenario(rig, "plain", route="fastest", faults=f"vkCreateDevice:1:{EXTENSION_NOT_PRESENT}")
    assert_all_filtered(result)
    assert routes_of(result) == ("interop", True, 5)


@pytest.mark.gpu
def test_each_reload_picks_again_and_cuda_starts_only_when_needed(rig):
    application = Driven(rig, filters=INVERT, route="fastest", validate=True)
    process = application.process

    def has_context():
        tasks = f"/proc/{process.pid}/task"
        return any("cupost-watchdog" in open(f"{tasks}/{task}/comm").read() for task in os.listdir(tasks))

    def reload(chain):
        before = process.log.count("reloaded")
        (process.folder / "config.json").write_text(json.dumps({"route": "fastest", "filters": chain}))
        process.wait_until(lambda: process.log.count("reloaded") > before, "the reload")
        application.do("show 3")
        return json.loads(rig.cupost("status", "--json", process.pid).stdout)["processes"][0]["route"]

    application.do("resize 40x24", "show 3")
    assert not has_context()
    assert reload(tapped()) == "interop"
    assert has_context()
    assert reload(INVERT) == "inline"
    assert_all_filtered(application.finish())
    assert process.stats["switches"] == 3
    assert process.findings <= rig.false_findings
