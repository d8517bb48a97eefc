"""Threads that are ended inside the layer, forks, and what lasts from one device or instance to the next."""

import json
import re
import shutil

import pytest

from rig import PREFIX, sanitizers
from rig.host import PROGRAMS
from rig.scenarios import Driven, every_route, outcomes, run_scenario

INVERT = [{"type": "invert"}]
PRESENT_RULE = [{"match": {"width": 9999}, "when": "present"}]

unsanitized = pytest.mark.skipif(
    bool(sanitizers.RUNTIME), reason="a sanitizer has locks of its own that an ended thread or a fork leaves"
)


@unsanitized
@every_route
@pytest.mark.parametrize("how", ["signal", "cancel"])
@pytest.mark.parametrize("rules", [[], PRESENT_RULE], ids=["plain", "with rules"])
def test_a_thread_that_is_ended_in_a_present(rig, route, how, rules):
    for _ in range(4):
        result = run_scenario(rig, "ended_thread", how, config={"offscreen": rules}, validate=False, save=4)
        assert outcomes(result) == "F"
        assert result.stats["frames_filtered"] >= 5


ENDING_PLUGIN = """#include <cupost/plugin.h>
#include <pthread.h>
static int process(void* instance, const CupostFrame* frame, char* error) { pthread_exit(0); }
const CupostPlugin* cupost_plugin(void) {
  static const CupostPlugin plugin = {
      .version = 1, .format = CUPOST_FORMAT_RGBA8, .process = process};
  return &plugin;
}
"""


@unsanitized
@pytest.mark.routes("simulated")
@pytest.mark.parametrize("program", ["game", "wine64-preloader"])
def test_exit_does_not_wait_for_the_locks_of_an_ended_thread(rig, route, program):
    (rig.folder / "ends.c").write_text(ENDING_PLUGIN)
    rig.run(["cc", "-shared", "-fPIC", f"-I{PREFIX}/include", "ends.c", "-o", "ends.so"], layer=False)
    chain = [{"type": "plugin", "file": rig.folder / "ends.so"}]
    copy = shutil.copy(PROGRAMS / "scenario", rig.folder / program)
    result = run_scenario(rig, "ended_thread", "wait", program=copy, filters=chain, validate=False, save=None)
    (complaint,) = result.complaints
    assert "a thread seems to have been ended" in complaint
    assert ("after 200 ms" in complaint) == program.startswith("wine")


def test_destruction_from_an_exit_handler_with_validation_below(rig):
    if run_scenario(rig, "destroy_at_exit", layer=False, status=None).returncode:
        pytest.skip("the validation layer does not survive this, even without cupost")
    assert outcomes(run_scenario(rig, "destroy_at_exit")) == "FFFFF"


@unsanitized
def test_workers_that_are_forked_at_any_moment_are_filtered(rig):
    result = run_scenario(rig, "forked_workers", 40, validate=False)
    assert outcomes(result) == "F"  # each worker counts its frames from 0
    assert result.log.count("route cpu") == 80
    assert result.complaints == []


@unsanitized
def test_a_forked_worker_has_control_and_reload(rig):
    application = Driven(rig, "forked", filters=INVERT)
    application.do("resize 40x24", "show 1")
    process = application.process
    pid = re.search(r"pid (\d+)", process.stdout)[1]
    rig.cupost("toggle", "--off", pid)
    application.do("show 1")
    rig.cupost("toggle", "--on", pid)
    application.do("show 1")
    (process.folder / "config.json").write_text('{"route": "cpu", "filters": []}')
    process.wait_until(lambda: f"{pid}] info: reloaded" in process.log, "the child's reload")
    application.do("show 1")
    assert outcomes(application.finish()) == "FuFu"


def status_of(rig, application):
    return json.loads(rig.cupost("status", "--json", application.process.pid).stdout)["processes"][0]


@pytest.mark.parametrize("enabled, word, expected", [(True, "--off", "Fuu"), (False, "--on", "uFF")])
def test_the_toggle_outlasts_the_device(rig, enabled, word, expected):
    application = Driven(rig, config={"enabled": enabled})
    application.do("resize 40x24", "show 1")
    rig.cupost("toggle", word, application.process.pid)
    application.do("show 1", "device", "resize 40x24", "show 1")
    assert outcomes(application.finish()) == expected


@pytest.mark.parametrize("enabled", [True, False])
def test_each_instance_has_its_own_profile_and_status_names_the_one_with_frames(rig, enabled):
    other = {"match": {"application": "decoder"}, "enabled": not enabled, "filters": [{"type": "sobel"}]}
    application = Driven(rig, filters=INVERT, config={"enabled": enabled, "profiles": [other]})
    application.do("second decoder", "device", "second decoder", "resize 40x24", "show 1")
    status = status_of(rig, application)
    assert (status["chain"], status["enabled"], len(status["devices"])) == ("invert", enabled, 2)
    rig.cupost("toggle", application.process.pid)
    application.do("show 1")
    assert outcomes(application.finish()) == ("Fu" if enabled else "uF")


def test_a_chain_for_a_window_says_so_where_there_is_none(rig):
    for arguments in ([], ["presents"]):
        result = run_scenario(rig, "device_only", *arguments, validate=False)
        (complaint,) = result.complaints
        assert "the chain invert has filtered nothing" in complaint
        assert "--list-images" in complaint


def test_it_says_so_before_the_end_too(rig):
    process = Driven(rig).process
    process.wait_until(lambda: "has filtered nothing" in process.log, "the warning")


@pytest.mark.routes("simulated")
def test_a_fault_that_is_reported_after_the_deadline_is_called_a_fault(rig, route):
    application = Driven(rig, faults="stall:3:1000 trap:3:1", config={"deadline_ms": 100})
    application.do("resize 40x24", "show 5")
    process = application.process
    process.wait_until(lambda: "a fault has ended CUDA" in process.log, "the fault's line")
    assert "a fault" in status_of(rig, application)["devices"][0]["targets"][0]["problem"]
    assert outcomes(application.finish()) == "FFuuu"
