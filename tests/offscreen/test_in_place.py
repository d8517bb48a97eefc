"""`when: submit` and `when: present`. Inverting twice gives the original, which shows a second filtering."""

import pytest
from scripts import (
    BYTES,
    INVERT,
    SIZE,
    counts,
    offscreen_routes,
    on_interop,
    play,
    routes_for_any_queue,
    rule,
)

pytestmark = offscreen_routes

PRESENTS = "presents=B8G8R8A8_UNORM"
SWAPCHAIN_IMAGES = 3
OBJECTS = f"""image A {SIZE} usage=color_attachment,storage,sampled,transfer_src,transfer_dst
    buffer B {BYTES};"""


def check(number, image="A", how="inverted"):
    """Reads the image from the layout that the script left it in, which validation holds the layer to."""
    return f"begin R; download {image} B; submit R; wait; expect B {number} {how};"


WRITES = [
    "clear A {n}",
    "clear A {n}; barrier A sampled",
    "clear A {n}; barrier A general v2",
    "clear A {n}; barrier A attachment event",
    "fill B {n}; upload B A",
    "fill B {n}; upload B A v2",
    "clear D {n}; copy D A width=33",
    "clear D {n}; copy D A width=33 v2",
    "clear D {n}; blit D A",
    "pass A {n} final=sampled",
    "pass A {n} final=source v2",
    "render A {n}",
    "pass M {n} resolve=A final=general",
    "render M {n} resolve=A",
    "pass M {n}; resolve M A",
    "barrier A general before_shader; dispatch A {n}",
    "barrier A general; dispatch A {n}; barrier A sampled after_shader",
    "barrier A general before_shader v2; dispatch A {n}; barrier A source after_shader v2",
]


@pytest.mark.parametrize("when", ["submit", "present"])
@pytest.mark.parametrize("match", [{"usage": "sampled"}, {"name": "cam*"}], ids=["exported", "mirrored"])
def test_every_way_of_writing_is_filtered_once(rig, route, when, match):
    script = f"device {PRESENTS}; {OBJECTS} name A camera; image D 34x17; image M {SIZE} samples=4;"
    for n, write in enumerate(WRITES):
        version = "v2" if n % 2 else ""
        script += f"begin X; {write.format(n=n)}; submit X {version}; present; present; {check(n)}"
    run = play(rig, script, rule(when, **match), env={"CUPOST_LOG": "debug"})
    assert counts(run, "frames_filtered", "imports") == (len(WRITES), on_interop(rig, 1))
    assert ("is exported" in run.log) == (rig.route == "interop" and "usage" in match)


def test_a_shader_write_whose_barriers_are_in_two_submits_is_one_frame(rig, route):
    script = f"{OBJECTS} image P 8x8 usage=storage;"
    for n in (1, 2):
        script += f"""begin X; barrier A general before_shader; submit X; wait
            begin X; dispatch A {n}; submit X; wait
            begin X; barrier P general; dispatch P 0; barrier A source after_shader; submit X; wait
            {check(n)}"""
    assert counts(play(rig, script, rule("submit")), "frames_filtered") == (2,)


def test_secondary_reused_and_rerecorded_command_buffers(rig, route):
    script = f"""{OBJECTS} begin S secondary; render A 1; barrier A sampled; begin X; execute S
        submit X; submit X; {check(1)}
        begin Y; clear A 2; begin Z; barrier A general; submit Y,Z; {check(2)}
        begin X; submit X; {check(2)}
        begin Y pool; barrier A sampled; submit Y; {check(2)}"""
    assert counts(play(rig, script, rule("submit")), "frames_filtered") == (3,)


@pytest.mark.parametrize("version", ["", "v2"])
def test_the_next_batch_sees_the_filtered_image(rig, route, version):
    script = f"""image A {SIZE}; buffer B {BYTES}
        begin X; clear A 1; begin Y; download A B; submit X Y {version}; wait; expect B 1 inverted
        submit X,signal:T:1 wait:T:1,Y {version}; wait; expect B 1 inverted
        submit X,Y {version}; wait; expect B 1; {check(1)}"""
    play(rig, script, rule("submit"))


def test_the_layer_adds_the_usage_that_it_needs_and_keeps_it_out_of_views(rig, route):
    script = f"""device old; image A {SIZE} format=R8G8B8A8_SRGB usage=color_attachment,transfer_src
        buffer B {BYTES}; begin X; pass A 255; submit X; {check(255)}"""
    play(rig, script, rule("submit"))


def test_an_imageless_framebuffer(rig, route):
    script = f"""device imageless; image A {SIZE} usage=color_attachment,transfer_src; buffer B {BYTES}
        begin X; pass A 3 imageless; submit X; {check(3)}"""
    play(rig, script, rule("submit"))


def test_only_the_written_layer_is_filtered(rig, route):
    script = f"""image A {SIZE} layers=2; buffer B {BYTES}; buffer C {BYTES}
        begin X; clear A 1; submit X; begin Y; clear A 2 layer=1 keep; submit Y
        begin R; download A B; download A C layer=1; submit R; wait
        expect B 1 inverted; expect C 2 inverted"""
    play(rig, script, rule("submit"))


@routes_for_any_queue
def test_a_transfer_only_queue_writes(rig, route):
    script = f"""device queues=graphics,transfer; image A {SIZE} concurrent; buffer B {BYTES}
        begin X queue=1; fill B 1; upload B A; submit X queue=1; wait; {check(1)}
        begin Y; clear A 2; submit Y; {check(2)}"""
    play(rig, script, rule("submit"))


@pytest.mark.parametrize("version", ["", "v2"])
def test_an_image_is_filtered_before_it_goes_to_another_family(rig, route, version):
    script = f"""device queues=graphics,transfer; {OBJECTS}
        begin X; pass A 9; barrier A source giver=0 taker=1 {version}
        begin Y queue=1; barrier A source from=attachment giver=0 taker=1 {version}; download A B
        submit X,signal:T:1; submit wait:T:1,Y queue=1; wait; expect B 9 inverted"""
    play(rig, script, rule("submit"))


def test_present_waits_for_a_present_and_shares_its_switch(rig, route):
    script = f"""device {PRESENTS}; {OBJECTS} present
        begin X; clear A 1; submit X; {check(1, how="")} begin X; clear A 2; submit X; present; {check(2)}"""
    run = play(rig, script, rule("present"), config={"filters": INVERT})
    assert counts(run, "frames_filtered", "switches") == (3, on_interop(rig, 2))


@pytest.mark.parametrize("queues", ["graphics,graphics", "graphics,compute"])
def test_a_present_from_another_queue(rig, route, queues):
    script = f"device queues={queues} {PRESENTS} on=1; {OBJECTS}"
    script += "".join(f"begin X; clear A {n}; submit X; present; {check(n)}" for n in (1, 2, 3))
    # Debian's validation does not follow timeline semaphores from queue to queue.
    races = ["SYNC-HAZARD-READ-RACING-WRITE", "SYNC-HAZARD-WRITE-RACING-WRITE"]
    run = play(
        rig, script, rule("present"), device="queues presents", validate=not rig.on_lavapipe, allow=races
    )
    assert counts(run, "frames_filtered") == (3,)


def test_an_image_may_be_destroyed_right_after_the_present(rig, route):
    script = f"device {PRESENTS}; buffer B {BYTES};"
    script += f"image A {SIZE}; begin X; clear A 1; submit X; wait; present; destroy A;" * 5
    script += f"image A {SIZE}; begin X; clear A 1; submit X; wait; destroy A; present"
    run = play(rig, script, rule("present"), complaints=["nothing has read"])
    assert counts(run, "frames_filtered", "images", "imports") == (
        5,
        6 + SWAPCHAIN_IMAGES,
        on_interop(rig, 6),
    )


STORAGE = f"{SIZE} usage=storage,transfer_src"


def test_storage_images_that_were_made_ready_long_before_their_first_frame(rig, route):
    script = f"""image A {STORAGE}; image D {STORAGE}; buffer B {BYTES}
        begin I; barrier A general before_shader; barrier D general before_shader; submit I; wait
        begin X; dispatch A 1; barrier A source after_shader; submit X
        begin Y; dispatch D 2; barrier D source after_shader; submit Y; {check(2, "D")} {check(1)}"""
    assert counts(play(rig, script, rule("submit")), "frames_filtered") == (2,)


def test_a_later_submit_s_shaders_do_not_count_as_a_write(rig, route):
    script = f"""image A {STORAGE}; image P 8x8 usage=storage; buffer B {BYTES}
        begin X; barrier A general before_shader; dispatch A 1; barrier A general after_shader before_shader
        submit X; wait; begin Y; barrier P general; dispatch P 0; submit Y; {check(1)}"""
    play(rig, script, rule("submit"))


def test_a_split_for_a_read_back_leaves_other_images_to_the_end_of_the_batch(rig, route):
    script = f"""image A {SIZE}; image D 34x17; buffer B {BYTES}; begin X; clear D 1; clear A 2; download A B
        begin Y; upload B D keep width=1 height=1; submit X,Y; wait"""
    run = play(rig, script, rule(), rule("submit", width=34), complaints=["nothing has read"])
    assert counts(run, "frames_filtered") == (2,)


def test_commands_recorded_before_the_name_still_tell_the_layout(rig, route):
    script = f"""{OBJECTS} begin Y; barrier A general from=destination; name A cam; begin X; clear A 1
        submit X,Y; begin Z; barrier A source from=general; submit Z; {check(1)}"""
    play(rig, script, rule("submit", name="cam"))


def test_an_image_may_be_destroyed_while_its_queue_waits_for_the_future(rig, route):
    if rig.on_lavapipe:
        pytest.skip("it takes two real queues")
    script = f"""device queues=graphics,compute {PRESENTS} on=1; image A {SIZE}
        begin X; clear A 1; submit X; wait; begin Y; submit wait:T:1,Y; present
        begin Z; submit Z; destroy A; signal T 1; wait"""
    run = play(rig, script, rule("present"), validate=False, timeout=30, complaints=["no present"])
    assert counts(run, "frames_filtered") == (0,)
