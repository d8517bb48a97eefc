"""`when: readback`: the application receives filtered pixels, and its image stays as it was."""

import numpy as np
import pytest
from scripts import (
    BYTES,
    HEIGHT,
    INVERT,
    SIZE,
    WIDTH,
    counts,
    offscreen_routes,
    on_interop,
    play,
    routes_for_any_queue,
    rule,
)

from rig import FORMATS, difference, inverted, noise, pack, unpack

pytestmark = offscreen_routes

OBJECTS = f"image A {SIZE}; buffer B {BYTES}; buffer C {BYTES};"


def picture_file(rig, format="R8G8B8A8_UNORM", seed=0):
    picture = noise(WIDTH, HEIGHT, format, seed)
    (rig.folder / "in").write_bytes(pack(picture, format))
    return picture


def saved(rig, name="out", format="R8G8B8A8_UNORM", width=WIDTH, height=HEIGHT):
    return unpack((rig.folder / name).read_bytes(), format, width, height)


@pytest.mark.parametrize("version", ["", "v2"])
def test_drawing_and_copying_may_share_a_command_buffer(rig, route, version):
    frames = "".join(
        f"begin X; pass A {n}; download A B {version}; submit X {version}; wait; expect B {n} inverted;"
        for n in (1, 2, 3)
    )
    run = play(rig, OBJECTS + frames, rule())
    assert counts(run, "frames_filtered", "frames_passed", "images") == (3, 0, 1)
    assert counts(run, "imports", "switches") == (on_interop(rig, 1), on_interop(rig, 3))


def test_the_image_stays_as_it_was_in_a_vulkan_1_0_application(rig, route):
    script = f"""device old; {OBJECTS} image D {SIZE}
        begin X; clear A 7; download A B; submit X; wait; expect B 7 inverted
        begin X; copy A D; download D C; download A B; submit X; wait; expect C 7; expect B 7 inverted"""
    play(rig, script, rule(width=WIDTH, index=0))


def test_every_format(rig, route):
    script, pictures = "", {}
    for name in FORMATS:
        pictures[name] = noise(WIDTH, HEIGHT, name)
        data = pack(pictures[name], name)
        (rig.folder / name).write_bytes(data)
        script += f"""image {name} {SIZE} format={name} usage=transfer_src,transfer_dst
            buffer from{name} file={name}; buffer to{name} {len(data)}
            begin X; upload from{name} {name}; download {name} to{name}; submit X; wait
            save to{name} {name}.out;"""
    play(rig, script, rule() | {"color_space": "srgb"})
    for name, picture in pictures.items():
        assert difference(saved(rig, f"{name}.out", name), inverted(picture, name)) < 1e-3, name


def test_a_region_is_cut_from_the_filtered_whole_and_padding_is_untouched(rig, route):
    picture_file(rig)
    script = f"""{OBJECTS} buffer I file=in
        begin X; upload I A; download A B; download A C x=5 y=3 width=20 height=10 row=24 offset=96
        submit X; wait; save B whole; save C out"""
    run = play(rig, script, rule(filters=[{"type": "vignette"}, {"type": "grain"}]))
    expected = np.full(BYTES, 0x55, np.uint8)
    expected[96 : 96 * 11].reshape(10, 24, 4)[:, :20] = saved(rig, "whole")[3:13, 5:25]
    assert (rig.folder / "out").read_bytes() == expected.tobytes()
    assert counts(run, "frames_filtered") == (1,)


def test_two_frames_in_one_command_buffer(rig, route):
    script = f"""{OBJECTS} begin X; render A 1; download A B; render A 2; download A C; render A 3
        submit X; wait; expect B 1 inverted; expect C 2 inverted"""
    assert counts(play(rig, script, rule()), "frames_filtered") == (2,)


def test_secondary_reused_and_rerecorded_command_buffers(rig, route):
    script = f"""{OBJECTS} begin first; clear A 1; begin second; clear A 2
        begin S secondary; download A B; begin X; execute S
        submit first,X; wait; expect B 1 inverted
        submit second; submit X; wait; expect B 2 inverted
        submit second,X,first,X; wait; expect B 1 inverted
        begin X; fill B 3; submit X; wait; expect B 3
        begin X pool; download A C; submit X; wait; expect B 3; expect C 1 inverted"""
    assert counts(play(rig, script, rule()), "frames_filtered") == (5,)


def test_each_layer_is_a_frame(rig, route):
    script = f"""image A {SIZE} layers=3; buffer B {BYTES}; buffer C {BYTES}; buffer D {2 * BYTES}
        begin X; clear A 1 layer=1; clear A 2 layer=2 keep; download A D layer=1 layers=2
        begin Y; move D B; move D C offset={BYTES}
        submit X,Y; wait; expect B 1 inverted; expect C 2 inverted"""
    assert counts(play(rig, script, rule()), "frames_filtered", "switches") == (2, on_interop(rig, 1))


@pytest.mark.parametrize("version", ["", "v2"])
def test_a_copy_to_a_host_visible_image(rig, route, version):
    picture = picture_file(rig)
    script = f"""{OBJECTS} buffer I file=in; image L 20x10 linear
        begin X; upload I A; copy A L x=5 y=3 width=20 height=10 {version}; submit X; wait; save L out"""
    play(rig, script, rule())
    assert np.array_equal(saved(rig, width=20, height=10), inverted(picture)[3:13, 5:25])


def test_a_blit_to_a_host_visible_image_still_converts_and_flips(rig, route):
    picture = picture_file(rig, "B8G8R8A8_UNORM")
    script = f"""image A {SIZE} format=B8G8R8A8_UNORM; buffer I file=in; image L {SIZE} linear
        begin X; upload I A; blit A L flip; submit X; wait; save L out"""
    play(rig, script, rule())
    assert np.array_equal(saved(rig), inverted(picture)[::-1])


@routes_for_any_queue
def test_a_transfer_only_queue(rig, route):
    script = f"""device queues=graphics,transfer; {OBJECTS}
        begin X; pass A 9 final=source; barrier A general giver=0 taker=1
        begin Y queue=1; barrier A general from=source giver=0 taker=1; download A B
        submit X,signal:T:1; submit wait:T:1,Y queue=1; wait; expect B 9 inverted"""
    play(rig, script, rule())


@pytest.mark.parametrize("version", ["", "v2"])
def test_a_later_command_buffer_reads_filtered_pixels(rig, route, version):
    script = f"""{OBJECTS} image D 33x18; begin Y; move B C; begin X; clear A 4; download A B
        submit wait:T:0,X,Y,signal:T:1 {version}; wait T 1; expect C 4 inverted; wait
        begin X; clear A 5; download A B; begin Y; upload B D height=17; download D C height=17
        submit X Y {version}; wait; expect C 5 inverted"""
    play(rig, script, rule())


def test_a_later_write_to_the_destination_stands(rig, route):
    script = f"""{OBJECTS} begin X; clear A 1; download A B; begin Y; fill B 2; submit X,Y; wait; expect B 2
        begin X; download A B; fill B 3; submit X; wait; expect B 3"""
    play(rig, script, rule(), complaints=["writes to its destination again"])


def test_a_reader_in_the_same_command_buffer_is_reported(rig, route):
    script = f"""{OBJECTS} begin X; clear A 4; download A B; move B C
        submit X; wait; submit X; wait; expect B 4 inverted; expect C 4"""
    play(rig, script, rule(), complaints=["the same command buffer reads its destination"])


def test_a_destination_that_shaders_can_read_splits_the_submit(rig, route):
    script = f"""image A {SIZE}; image D {SIZE}; image P 8x8 usage=storage
        buffer B {BYTES} storage; buffer C {BYTES} storage
        begin X; clear A 1; download A B; barrier P general; dispatch P 1; begin Y; clear D 2; download D C
        submit X,Y; wait; expect B 1 inverted; expect C 2 inverted"""
    run = play(rig, script, rule(), complaints=["shaders later in the same command buffer"])
    assert counts(run, "switches") == (on_interop(rig, 2),)


def test_nothing_comes_between_the_halves_of_a_suspended_pass(rig, route):
    script = f"""image A {SIZE}; image D 8x8; buffer B {BYTES} storage
        begin X; clear A 1; download A B; render D 2 suspend; begin Y; render D 2 resume
        submit X,Y; wait; expect B 1 inverted"""
    play(rig, script, rule(), complaints=["shaders later in the same command buffer"])


def test_a_smaller_level_is_reported(rig, route):
    script = f"""image A {SIZE} levels=2; buffer B {BYTES}; buffer C {16 * 8 * 4}
        begin X; clear A 6; download A B; download A C level=1 width=16 height=8
        submit X; wait; expect B 6 inverted; expect C 6"""
    play(rig, script, rule(), complaints=["smaller mipmap level"])


def test_switched_off_it_passes_frames(rig, route):
    script = f"{OBJECTS} begin X; clear A 6; download A B; submit X; wait; expect B 6"
    run = play(rig, script, rule(), config={"enabled": False})
    assert counts(run, "frames_filtered", "frames_passed", "switches") == (0, 1, 0)


@pytest.mark.parametrize("filters, how", [(INVERT, "inverted"), ([], "")])
def test_the_last_copy_into_a_buffer_stands(rig, route, filters, how):
    script = f"""image A {SIZE}; image D {SIZE}; buffer B {BYTES}; buffer C {BYTES}
        begin X; clear A 1; clear D 2; download A B; download D C; download A C; download D B
        submit X; wait; expect C 1 inverted; expect B 2 {how}"""
    play(rig, script, rule(width=WIDTH, index=0), rule(filters=filters))
