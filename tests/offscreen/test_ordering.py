"""Switches, imports, waits for the future, and failures."""

import pytest
from scripts import BYTES, INVERT, SIZE, counts, offscreen_routes, on_interop, play, rule

from rig import host
from rig.taps import tap


@offscreen_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
@pytest.mark.parametrize("version", ["", "v2"])
def test_a_submit_may_wait_for_a_value_that_is_signalled_later(rig, route, when, version):
    script = f"""image A {SIZE}; buffer B {BYTES}; buffer C {BYTES}
        begin X; clear A 1; begin R; download A B; submit wait:T:1,X R {version}
        image D {SIZE}; begin Y; clear D 2; begin S; download D C; submit wait:T:2,Y S,signal:T:3 {version}
        signal T 1; signal T 2; wait T 3; expect B 1 inverted; expect C 2 inverted"""
    play(rig, script, rule(when), timeout=60)


BINARY_WAITS = {
    "next submit": "submit X,signal:S; submit wait:S,R",
    "same submit": "submit X,signal:S wait:S,R",  # which validation does not judge, but which must not hang
    "version 2": "submit X,signal:S v2; submit wait:S,R v2",
    "after a future wait": "submit wait:T:1,X,signal:S; signal T 1; submit wait:S,R",
    "before a future wait": "submit X,signal:S; submit wait:T:1,Y; submit wait:S,R; signal T 1",
    "by way of a timeline": "submit X,signal:T:1; submit wait:T:1,signal:S; submit wait:S,R",
    "into a sparse binding": "submit X,signal:S; submit wait:S,signal:T:1 sparse; submit wait:T:1,R",
    "out of a sparse binding": "submit X,signal:T:1; submit wait:T:1,signal:S sparse; submit wait:S,R",
}


@pytest.mark.routes("cpu")
@pytest.mark.parametrize("case", BINARY_WAITS)
def test_a_binary_semaphore_is_not_waited_on_before_the_host_has_signalled(rig, route, case):
    """Only validation 1.4 checks this rule. With the slow blur, the signal cannot be early by luck."""
    script = f"""image A 512x512; buffer B {512 * 512 * 4}; image D 512x512
        begin X; clear A 1; begin Y; clear D 2; begin R; download A B
        {BINARY_WAITS[case]}; wait; expect B 1 inverted"""
    slow = [{"type": "gaussian", "radius": 64, "sigma": 20}, *INVERT]
    run = play(rig, script, rule("submit", slow, width=512), env=host.current_vulkan_variables())
    assert counts(run, "frames_passed") == (0,)


@pytest.mark.gpu
@pytest.mark.parametrize("kind", ["passes", "kernel", "tap"])
def test_a_chain_is_made_ready_while_cuda_waits_for_the_future(rig, kind):
    (rig.folder / "same.cu").write_text(
        "__device__ float3 shade(const cupost::Frame& f, int x, int y) { return cupost::rgb(f.input(x, y)); }"
    )
    chain = {
        "passes": [{"type": "gaussian", "sigma": 2}, {"type": "bilateral"}],
        "kernel": [{"type": "kernel", "file": rig.folder / "same.cu"}],
        "tap": [tap()],
    }[kind]
    script = f"""image A 34x17; buffer B {34 * 17 * 4}; buffer C {BYTES}
        begin X; clear A 1; download A B; submit wait:T:1,X
        image D {SIZE}; begin Y; clear D 2; download D C; submit Y; signal T 1; wait; expect C 2 inverted"""
    play(rig, script, rule(width=34), rule(filters=[*chain, *INVERT]), validate=False, timeout=20)


@pytest.mark.gpu
def test_a_queue_may_wait_for_a_later_submit_on_another_queue(rig):
    """Both read one image back, in the opposite order from their submits. It takes two real queues."""
    script = f"""device queues=graphics,transfer; image A {SIZE} concurrent
        buffer B {BYTES}; buffer C {BYTES}
        begin X; clear A 1; download A B; begin Y queue=1; download A C
        submit wait:T:1,Y queue=1; submit X,signal:T:1; wait; expect B 1 inverted; expect C 1 inverted"""
    play(rig, script, rule(), validate=False, timeout=30)


@offscreen_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
@pytest.mark.parametrize("separator", [",", " "], ids=["one batch", "eight batches"])
def test_eight_targets_in_one_submit_cost_one_switch(rig, route, when, separator):
    width, height = (96, 54) if rig.on_lavapipe else (1920, 1080)
    script, names = "", range(8)
    for n in names:
        script += f"image A{n} {width}x{height}; buffer B{n} {width * height * 4};"
        script += f"begin X{n}; pass A{n} {n}; download A{n} B{n}; begin R{n}; download A{n} B{n};"
    script += f"submit {separator.join(f'X{n}' for n in names)};"
    if when == "submit":
        script += f"submit {','.join(f'R{n}' for n in names)};"
    script += "wait;" + "".join(f"expect B{n} {n} inverted;" for n in names)
    run = play(rig, script, rule(when, width=width))
    assert counts(run, "frames_filtered", "imports", "switches") == (
        8,
        on_interop(rig, 8),
        on_interop(rig, 1),
    )


@offscreen_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
@pytest.mark.alone
def test_many_numbered_frames_go_through_one_import(rig, route, when):
    frames, in_flight = (200 if rig.on_lavapipe else 10_000), 4
    script = "image A 256x144;" + "".join(f"buffer B{slot} {256 * 144 * 4};" for slot in range(in_flight))
    for n in range(frames + in_flight):
        slot = n % in_flight
        if n >= in_flight:
            script += f"wait T {n - in_flight + 1}; expect B{slot} {n - in_flight} inverted;"
        if n < frames:
            script += f"begin X{slot}; render A {n}; begin R{slot}; download A B{slot};"
            script += f"submit X{slot} R{slot},signal:T:{n + 1};"
        if n % 100 == 99:
            script += "wait;"
    run = play(rig, script, rule(when, width=256), validate=False)
    assert counts(run, "frames_filtered", "frames_passed") == (frames, 0)
    assert counts(run, "imports", "switches") == (on_interop(rig, 1), on_interop(rig, frames))


@pytest.mark.routes("simulated")
@pytest.mark.parametrize("when", ["readback", "submit"])
@pytest.mark.parametrize("fault", ["cuInit:1+:100", "cuImportExternalMemory:1+:2", "trap:1:1"])
def test_when_cuda_fails_the_application_gets_its_own_frames(rig, route, when, fault):
    script = f"image A {SIZE}; buffer B {BYTES};"
    for n in (1, 2, 3):
        script += f"begin X; clear A {n}; begin R; download A B; submit X R; wait; expect B {n};"
    run = play(rig, script, rule(when), faults=fault, validate=False, complaints=["unfiltered"])
    assert counts(run, "frames_filtered", "frames_passed") == (0, 3)


@pytest.mark.routes("simulated")
@pytest.mark.parametrize("when", ["readback", "submit"])
def test_without_memory_of_its_own_the_layer_passes_frames(rig, route, when):
    script = f"buffer B {BYTES}; image A {SIZE}; begin X; clear A 1; begin R; download A B; submit X R; wait;"
    config = {"offscreen": [rule(when)]}
    (rig.folder / "script.txt").write_text((script + "expect B 1").replace(";", "\n"))
    run = rig.run(["play_script", "script.txt"], config=config, faults="vkAllocateMemory:3+:-2")
    assert "out of device memory" in run.complaints[0]
