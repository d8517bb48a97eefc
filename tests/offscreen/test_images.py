"""Which images a rule selects, what becomes of their memory, and what the user is told."""

import json

import pytest
from scripts import BYTES, HEIGHT, SIZE, WIDTH, counts, offscreen_routes, on_interop, play, rule


def frame(image, number, how="inverted"):
    return f"""begin X; clear {image} {number}; submit X
        begin R; download {image} B; submit R; wait; expect B {number} {how};"""


def test_each_key_narrows_the_match(rig):
    script = f"""buffer B {BYTES}; image unbound {SIZE} unbound; image late {SIZE} unbound
        image format {SIZE} format=B8G8R8A8_UNORM; image usage {SIZE} usage=transfer_src,transfer_dst
        image first {SIZE}; image second {SIZE} v2; image third {SIZE};"""
    script += "".join(frame(image, 0, "") for image in ("format", "usage", "first", "third"))
    match = {"width": WIDTH, "height": HEIGHT, "format": "R8G8B8A8_UNORM", "usage": "color_attachment"}
    run = play(rig, script + frame("second", 0), rule(**match, index=1))
    assert counts(run, "images", "frames_filtered") == (1, 1)


def test_the_first_rule_that_wants_an_image_gets_it(rig):
    script = f"buffer B {BYTES}; image A {SIZE}; image D {SIZE}; {frame('A', 1, '')} {frame('D', 1)}"
    play(rig, script, rule(filters=[], index=0), rule())


@pytest.mark.parametrize("when", ["readback", "submit"])
def test_a_name_counts_as_it_is_at_the_first_use(rig, when):
    script = f"""buffer B {BYTES}; image A {SIZE}; image D {SIZE}; image E {SIZE}
        name A front-camera; name D rear-camera; name D shadow; {frame("A", 1)} {frame("D", 2, "")}
        name A other; {frame("A", 3)}
        begin X; pass E 4; submit X; wait; name E side-camera
        begin X; pass E 5; submit X; begin R; download E B; submit R; wait; expect B 5 inverted"""
    assert counts(play(rig, script, rule(when, name="*-camera")), "images") == (2,)


@offscreen_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
def test_a_new_image_with_an_old_handle_is_a_new_image(rig, route, when):
    script = f"buffer B {BYTES};"
    for n in range(10):
        script += f"image A {SIZE} {'v2' if n % 2 else ''}; {frame('A', n)} destroy A;"
        script += f"image A {HEIGHT}x{WIDTH}; {frame('A', n, '')} destroy A;"
    assert counts(play(rig, script, rule(when)), "images", "imports") == (10, on_interop(rig, 10))


@offscreen_routes
def test_sub_allocated_images(rig, route):
    script = f"""buffer B {BYTES}; memory pool; image before {HEIGHT}x{WIDTH} memory=pool
        image A {SIZE} memory=pool offset=65536 v2; image D {SIZE} memory=pool offset=131072
        {frame("before", 1, "")} {frame("A", 2)} {frame("D", 3)}
        begin R; download before B; submit R; wait; expect B 1"""
    run = play(rig, script, rule("submit"), env={"CUPOST_LOG": "debug"})
    assert run.log.count("is exported") == on_interop(rig, 2)


@offscreen_routes
def test_an_alias_sees_the_filtered_pixels(rig, route):
    script = f"""buffer B {BYTES}; memory pool
        image A {SIZE} alias memory=pool; image twin {SIZE} alias memory=pool
        begin X; clear A 1; barrier twin general from=destination; submit X
        begin R; download twin B; submit R; wait; expect B 1 inverted"""
    play(rig, script, rule("submit", width=WIDTH, index=0))


@offscreen_routes
@pytest.mark.parametrize("match", [{"name": "A"}, {"width": WIDTH}], ids=["mirrored", "exported"])
def test_an_image_that_has_taken_over_the_memory_is_not_spoilt(rig, route, match):
    script = f"""buffer B {BYTES}; memory pool; image A {SIZE} memory=pool; name A A
        image other {HEIGHT}x{WIDTH} memory=pool; {frame("A", 1)}
        begin X; clear A 2; pass other 3; submit X; begin R; download other B; submit R; wait; expect B 3"""
    play(rig, script, rule("submit", **match))


@pytest.mark.routes("simulated", "interop")
@pytest.mark.parametrize("when", ["readback", "submit"])
def test_an_image_that_the_application_exports_keeps_its_memory(rig, route, when):
    script = f"""device exports; buffer B {BYTES}; image A {SIZE} exported
        begin X; clear A 1; barrier A general giver=0 taker=external; submit X
        begin R; barrier A source giver=external taker=0; download A B; submit R; wait; expect B 1 inverted"""
    run = play(rig, script, rule(when), env={"CUPOST_LOG": "debug"})
    assert "is exported" not in run.log


@offscreen_routes
def test_a_host_visible_image_is_filtered_where_the_host_sees_it(rig, route):
    script = f"""image L {SIZE} linear; begin X; clear L 0; barrier L general; submit X; wait; save L out"""
    play(rig, script, rule("submit"))
    assert (rig.folder / "out").read_bytes() == b"\xff" * BYTES


def test_what_cannot_be_filtered_is_left_alone_with_one_line(rig):
    script = f"""buffer B {BYTES}; image M {SIZE} samples=4; image again {SIZE} samples=4
        image T {SIZE} usage=color_attachment,transient_attachment; image U {SIZE} format=R8G8B8A8_SNORM
        begin X; pass M 1; pass T 1; submit X; wait; {frame("U", 0, "").replace("expect B 0", "")}"""
    run = play(
        rig, script, rule("submit"), complaints=["transient", "format is unknown", "only multisampled"]
    )
    assert counts(run, "images", "frames_filtered") == (0, 0)


@pytest.mark.parametrize("ending", ["", "exit"])
def test_a_rule_that_came_to_nothing_says_why(rig, ending):
    script = f"image far 500x400; image A {SIZE}; name A camera; image near 32x17; {ending}"
    rules = [rule(width=34, height=17), rule(name="kamera"), rule(width=32, index=1), rule(), rule(name="c*")]
    complaints = [
        'offscreen[0] {"width": 34, "height": 17} never matched; the nearest images are '
        '33x17 R8G8B8A8_UNORM "camera" (differs in width), 32x17 R8G8B8A8_UNORM (differs in width), 500x400',
        '"camera" (differs in name)',
        "the other keys fit 1 image,",
        "no read-back",
        "earlier rule",
    ]
    play(rig, script, *rules, complaints=complaints, validate=False)


def test_a_rule_in_an_application_without_images(rig):
    play(rig, "buffer B 4", rule(), complaints=["made no image"], validate=False)


def listing(rig, script):
    (rig.folder / "listed.txt").write_text(script.replace(";", "\n"))
    run = rig.cupost("run", "--list-images", "--", "play_script", "listed.txt")
    assert not run.stdout
    lines = run.stderr.splitlines()
    return lines, [json.loads(line.rstrip(",")) for line in lines if line.startswith('{"match"')]


def test_the_list_needs_no_config_and_its_rule_works(rig):
    script = f"""buffer B {BYTES}; buffer C {BYTES}; image A {SIZE}; name A eye["left"]; image D {SIZE}
        image M {SIZE} samples=4; begin X; pass M 1 resolve=D; copy D A; download A B; move B C
        submit X; wait; submit X; wait;"""
    lines, rules = listing(rig, script + "expect B 1")
    table = lines[next(i for i, line in enumerate(lines) if line.startswith("image ")) :]
    usage = ["transfer_src", "transfer_dst", "color_attachment"]
    assert table[1].split() == ["0", SIZE, "R8G8B8A8_UNORM", "0", "2", "2", "0", r'"eye[\"left\"]"', *usage]
    assert "readback cannot follow this: the same command buffer reads" in table[2]
    assert table[3].split()[:8] == ["1", SIZE, "R8G8B8A8_UNORM", "1", "2", "0", "0", "-"]
    assert "multisampled" in table[5]
    assert len(rules) == 1
    play(rig, script + "expect B 1 inverted", *rules, complaints=["same command buffer"])


def test_with_no_read_back_the_list_offers_rules_that_work_in_place(rig):
    script = f"""buffer B {BYTES}; image A {SIZE}; image D {SIZE}
        begin X; pass A 1; pass D 2; submit X; wait;"""
    _, rules = listing(rig, script)
    assert [(found["when"], found["match"]["index"]) for found in rules] == [("submit", 0), ("submit", 1)]
    script += "begin R; download A B; submit R; wait; expect B 1; begin R; download D B; submit R; wait;"
    play(rig, script + "expect B 2 inverted", rules[1])


def test_the_list_comes_while_the_application_runs(rig):
    with rig.start(["play_script"], env={"CUPOST_LIST_IMAGES": 1}) as run:
        run.send(f"buffer B {BYTES}; image A {SIZE}; {frame('A', 1, '')}".replace(";", "\n"))
        run.wait_until(lambda: '"when": "readback"' in run.stderr, "the list")


@offscreen_routes
def test_a_rule_s_filters_follow_a_reload(rig, route):
    with rig.start(["play_script"], config={"offscreen": [rule(filters=[])]}) as run:
        run.send(f"buffer B {BYTES}; image A {SIZE}; {frame('A', 1, '')} say ready".replace(";", "\n"))
        run.wait_until(lambda: "ready" in run.stdout)
        config = {"route": rig.route, "offscreen": [rule(width=5), rule()]}
        (run.folder / "config.json").write_text(json.dumps(config))
        run.wait_until(lambda: "reloaded" in run.log)
        assert SIZE in rig.cupost("status", run.pid).stdout
        run.send(frame("A", 2).replace(";", "\n"))
        assert run.wait().returncode == 0, repr(run)
    assert ["needs a restart" in line for line in run.complaints] == [True]


@offscreen_routes
@pytest.mark.parametrize("usage", ["", "usage=transfer_src,transfer_dst,sampled"])
def test_a_rule_whose_result_nothing_reads_is_told(rig, route, usage):
    script = f"buffer B {BYTES}; image A {SIZE} {usage};"
    script += "begin X; clear A 7; download A B; submit X; wait; expect B 7;" * 2
    run = play(rig, script, rule("submit"), complaints=["nothing has read a result"])
    assert counts(run, "frames_filtered") == (2,)
