"""A rule as a camera: its formats, depth and labels, identity and noise."""

import json

import numpy as np
import pytest
from scripts import BYTES, HEIGHT, INVERT, SIZE, WIDTH, counts, offscreen_routes, on_interop, play, rule

import cupost
from rig import host, noise
from rig.taps import attach, pixels, tap, tap_routes

RANDOM = np.random.default_rng(0)
PICTURE = noise(WIDTH, HEIGHT)
FLIP = [{"type": "flip", "vertical": True, "horizontal": True}]
LENS = {"type": "lens", "model": "fisheye", "fx": 14}
COLOR = {"format": "R8G8B8A8_UNORM"}


def drawn(rig, name, array, format="R8G8B8A8_UNORM"):
    """Lines that make the image and a buffer NAME_in with the array."""
    np.ascontiguousarray(array).tofile(rig.folder / f"{name}.in")
    return f"image {name} {array.shape[1]}x{array.shape[0]} format={format}; buffer {name}_in file={name}.in;"


def read_back(name, array):
    return f"""buffer {name}_out {array.nbytes}; begin R; download {name} {name}_out; submit R; wait
        save {name}_out {name}.out;"""


def result(rig, name, like):
    return np.fromfile(rig.folder / f"{name}.out", like.dtype).reshape(like.shape)


def sample(dtype, channels):
    if np.dtype(dtype).kind == "f":
        return RANDOM.random((HEIGHT, WIDTH, channels)).astype(dtype)
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, (HEIGHT, WIDTH, channels), dtype)


def through(rig, array, format, when, filters, **options):
    script = f"{drawn(rig, 'A', array, format)} begin X; upload A_in A; submit X; {read_back('A', array)}"
    play(rig, script, rule(when, filters, format=format) | {"color_space": "srgb"}, **options)
    return result(rig, "A", array)


def frames_of(rig, script, *rules):
    """What a tap gets while the script plays. Each comes as its frame, and copies of its three arrays."""
    every = tap(mode="every")
    (rig.folder / "script.txt").write_text(script.replace(";", "\n"))
    config = {"offscreen": [one | {"filters": [*one["filters"], every]} for one in rules]}
    # Debian's validation often locks itself up on a frame that waits for its reader.
    validate = rig.on_lavapipe and host.CURRENT_VULKAN.exists()
    variables = host.current_vulkan_variables() if validate else None
    run = rig.start(["play_script", "script.txt"], config=config, validate=validate, env=variables)
    frames = []
    for frame in attach(every):
        frames.append((frame, *(array and pixels(array) for array in (frame, frame.depth, frame.labels))))
        frame.release()
    assert (run.wait().returncode, run.findings) == (0, set()), repr(run)
    return run, frames


NARROW = {
    "R8_UNORM": ("uint8", 1),
    "R8G8_UNORM": ("uint8", 2),
    "R16_UNORM": ("uint16", 1),
    "R16G16_UNORM": ("uint16", 2),
    "R16_SFLOAT": ("float16", 1),
    "R16G16_SFLOAT": ("float16", 2),
    "R32_SFLOAT": ("float32", 1),
    "R32G32_SFLOAT": ("float32", 2),
}
DATA = {
    "R8_UINT": ("uint8", 1),
    "R16G16_SINT": ("int16", 2),
    "R16G16B16A16_UINT": ("uint16", 4),
    "R32_UINT": ("uint32", 1),
    "R32G32B32A32_SINT": ("int32", 4),
    "D16_UNORM": ("uint16", 1),
    "D32_SFLOAT": ("float32", 1),
    "D32_SFLOAT_S8_UINT": ("float32", 1),
}


@offscreen_routes
@pytest.mark.parametrize("format", NARROW)
def test_one_and_two_channels_are_filtered(rig, route, format):
    array = sample(*NARROW[format])
    white = 1 if array.dtype.kind == "f" else np.iinfo(array.dtype).max
    when = "submit" if "16" in format else "readback"
    assert np.allclose(through(rig, array, format, when, INVERT), white - array, 0, 1e-3)


@offscreen_routes
def test_packed_floats_are_filtered(rig, route):
    # Exponents from 1 to 15, which a stop up keeps normal and finite.
    red, green, blue = (
        RANDOM.integers(1 << bits, 16 << bits, (HEIGHT, WIDTH), np.uint32) for bits in (6, 6, 5)
    )
    packed = red | green << 11 | blue << 22
    script = f"{drawn(rig, 'A', packed, 'B10G11R11_UFLOAT_PACK32')} begin X; upload A_in A; submit X;"
    doubling = rule("submit", [{"type": "grade", "exposure": 1}], format="B10G11R11_UFLOAT_PACK32")
    play(rig, script + read_back("A", packed), doubling)
    assert np.array_equal(result(rig, "A", packed), packed + (1 << 6 | 1 << 17 | 1 << 27))


@offscreen_routes
@pytest.mark.parametrize("format", DATA)
def test_depth_and_integers_are_moved_and_never_mixed(rig, route, format):
    array = sample(*DATA[format])
    when = "submit" if "SINT" in format else "readback"
    assert np.array_equal(
        through(rig, array, format, when, [*INVERT, *FLIP, {"type": "gaussian"}]), array[::-1, ::-1]
    )


def test_a_rule_for_a_size_leaves_the_other_formats_of_that_size_alone(rig):
    depth = sample("float32", 1)
    script = (
        f"{drawn(rig, 'A', depth, 'R32_SFLOAT')} begin X; upload A_in A; submit X; {read_back('A', depth)}"
    )
    play(rig, script, rule(), complaints=['put its "format" into the match'])
    assert np.array_equal(result(rig, "A", depth), depth)


@offscreen_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
@pytest.mark.parametrize("how", ["pass M 7 resolve=A", "render M 7 resolve=A", "pass M 7; resolve M A"])
@pytest.mark.parametrize("match", [{"name": "M"}, {"index": 0}], ids=["name", "index"])
def test_a_multisampled_image_is_filtered_through_its_resolve(rig, route, when, how, match):
    script = f"""buffer B {BYTES}; image M {SIZE} samples=4; name M M; image A {SIZE}
        begin X; {how}; submit X; begin R; download A B; submit R; wait; expect B 7 inverted"""
    play(rig, script, rule(when, **match))


def scene(rig, depth_format="D32_SFLOAT"):
    """Each pixel's label says where it lies, and so does its depth."""
    labels = (0xF0000000 + np.arange(WIDTH * HEIGHT, dtype=np.uint32)).reshape(HEIGHT, WIDTH, 1)
    depth = sample("float32", 1)
    script = (
        drawn(rig, "A", PICTURE) + drawn(rig, "Z", depth, depth_format) + drawn(rig, "L", labels, "R32_UINT")
    )
    return script + "begin X; upload Z_in Z; upload L_in L; upload A_in A; submit X;", depth, labels


@tap_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
@pytest.mark.parametrize("depth_format", ["D32_SFLOAT", "D32_SFLOAT_S8_UINT", "R32_SFLOAT"])
def test_colour_depth_and_labels_move_alike_in_a_tap_and_in_read_backs(rig, route, when, depth_format):
    script, depth, labels = scene(rig, depth_format)
    script += read_back("A", PICTURE) + read_back("Z", depth) + read_back("L", labels)
    camera = rule(when, [LENS, *INVERT], **COLOR) | {
        "name": "wrist",
        "depth": {"format": depth_format, "fill": 0},
        "labels": {"format": "R32_UINT", "fill": 7},
    }
    run, [(frame, color, seen_depth, seen_labels)] = frames_of(rig, script, camera)
    assert (frame.camera, frame.tag, run.complaints) == ("wrist", None, [])
    assert np.array_equal(color, result(rig, "A", PICTURE))
    assert np.array_equal(seen_depth, result(rig, "Z", depth))
    assert np.array_equal(seen_labels, result(rig, "L", labels))

    y, x = np.indices((HEIGHT, WIDTH), np.float32)
    origins = cupost.Chain([LENS])(np.stack([x, y, np.ones_like(x)], -1))
    is_seen, is_whole = seen_labels[..., 0] != 7, origins[..., 2] == 1
    row, column = np.divmod(seen_labels[..., 0] - 0xF0000000, WIDTH)
    assert 0.3 < is_whole.mean() < is_seen.mean() < 0.95
    assert abs(np.stack([column, row], -1) - origins[..., :2])[is_whole].max() <= 0.501
    assert np.array_equal(seen_depth[is_seen], depth[row[is_seen], column[is_seen]])
    assert not seen_depth[~is_seen].any()


@offscreen_routes
def test_read_backs_of_depth_and_labels_follow_the_picture_without_a_tap(rig, route):
    script, depth, labels = scene(rig)
    script += read_back("L", labels) + read_back("Z", depth) + read_back("A", PICTURE)
    play(
        rig,
        script,
        rule("submit", [*FLIP, *INVERT], **COLOR) | {"depth": "auto", "labels": {"format": "R32_UINT"}},
    )
    assert np.array_equal(result(rig, "Z", depth), depth[::-1, ::-1])
    assert np.array_equal(result(rig, "L", labels), labels[::-1, ::-1])


@tap_routes
@pytest.mark.parametrize(
    "verb, samples, planes, z, metres",
    [
        ("pass", 1, {"near": 1, "far": 5}, 0.625, 2),
        ("render", 1, {"near": 1, "far": 5, "reversed": True}, 0.375, 2),
        ("pass", 4, {"near": 0.5, "reversed": True}, 0.125, 4),
        ("render", 1, {"near": 1, "far": 5, "fill": -1}, 1, -1),
        ("pass", 1, {}, 0.25, 0.25),
    ],
)
def test_the_z_buffer_is_found_and_given_in_metres(rig, route, verb, samples, planes, z, metres):
    pictures = f"image A {SIZE}; image M {SIZE} samples=4;"
    draw = "M 1 resolve=A" if samples > 1 else "A 1"
    script = f"""{pictures} image shadow 8x8 format=D16_UNORM; image small 8x8 format=B8G8R8A8_UNORM
        image Z {SIZE} format=D32_SFLOAT usage=depth_stencil_attachment samples={samples}
        begin X; {verb} {draw} depth=Z z={z}; pass small 0 depth=shadow z=0.9; submit X; wait"""
    run, [(_, _, depth, labels)] = frames_of(rig, script, rule("submit", [], **COLOR) | {"depth": planes})
    assert (depth.shape, depth.dtype, labels, run.complaints) == ((HEIGHT, WIDTH, 1), "float32", None, [])
    assert np.allclose(depth, metres, 1e-6, 0)


@tap_routes
def test_one_image_may_hold_depth_and_labels_at_twice_the_size(rig, route):
    both = RANDOM.integers(-3000, 0, (HEIGHT, WIDTH, 4), np.int16)
    script = drawn(rig, "A", PICTURE) + drawn(rig, "P", both.repeat(2, 0).repeat(2, 1), "R16G16B16A16_SINT")
    script += "begin X; upload P_in P; upload A_in A; submit X; wait"
    match = {"format": "R16G16B16A16_SINT"}
    planes = {"depth": match | {"channel": 2, "scale": -0.001}, "labels": match | {"channel": 3}}
    _, [(_, _, depth, labels)] = frames_of(rig, script, rule("submit", [], **COLOR) | planes)
    assert np.allclose(depth, both[..., 2:3] / -1000)
    assert (labels.dtype, labels.tolist()) == ("int32", both[..., 3:].tolist())


@tap_routes
@pytest.mark.parametrize("batches, wrong", [("X Y", []), ("X,Y", ["another camera draws over it"])])
def test_cameras_that_share_a_z_buffer_never_get_each_others(rig, route, batches, wrong):
    script = f"""image A {SIZE}; image D {SIZE}; image Z {SIZE} format=D32_SFLOAT
        begin X; pass A 1 depth=Z z=0.25; begin Y; pass D 2 depth=Z z=0.5; submit {batches}; wait"""
    run, frames = frames_of(rig, script, rule("submit", [], **COLOR) | {"depth": "auto"})
    assert [depth[0, 0, 0] for _, _, depth, _ in frames] == [1 if wrong else 0.25, 0.5]
    assert len(run.complaints) == len(wrong)
    assert all(text in run.log for text in wrong)


@offscreen_routes
def test_a_filter_reads_a_cameras_depth_as_the_filters_before_it_have_left_it(rig, route):
    script, depth, _ = scene(rig)
    filters = [*FLIP, {"type": "show_depth", "near": 0.1, "far": 10}]
    play(rig, script + read_back("A", PICTURE), rule("submit", filters, **COLOR))
    expected = 255 * np.clip(np.log(1 / (1 - depth[::-1, ::-1])) / np.log(100), 0, 1)
    assert abs(result(rig, "A", PICTURE)[..., :3] - expected).max() <= 1


def test_missing_labels_are_told(rig):
    script = f"image A {SIZE}; begin X; pass A 1; submit X; wait"
    run, [(frame, *_)] = frames_of(rig, script, rule("submit", []) | {"labels": {"format": "R32_UINT"}})
    assert frame.labels is None
    assert ["hands on no labels: no image fits" in line for line in run.complaints] == [True]


def episode(count):
    """Image i is cleared to i."""
    names = [f"I{i}" for i in range(count)]
    script = "".join(f"image {name} {SIZE};" for name in names) + "begin X;"
    script += "".join(f"clear {name} {i};" for i, name in enumerate(names)) + "submit X; wait;"
    return script + "".join(f"destroy {name};" for name in names)


@tap_routes
@pytest.mark.parametrize("match, chosen", [({"index": 1}, [1]), ({"every": 3, "index": 2}, [2, 5])])
def test_a_camera_is_itself_again_in_the_next_episode(rig, route, match, chosen):
    _, frames = frames_of(rig, episode(7) * 3, rule("submit", [], **match) | {"name": "head"})
    seen = [
        (frame.camera, frame.camera_number, frame.source, color[0, 0, 0]) for frame, color, _, _ in frames
    ]
    assert seen == [("head", number, number + 1, image) for number, image in enumerate(chosen)] * 3


def test_a_rule_that_has_lost_its_image_says_so(rig):
    with rig.start(["play_script"], config={"offscreen": [rule(index=0)]}) as run:
        run.send(f"image old {SIZE}\nimage new {SIZE}\ndestroy old")
        run.wait_until(lambda: "has lost its image" in run.log)


@tap_routes
def test_alternating_images_are_one_camera_with_one_history(rig, route):
    script = f"image A {SIZE}; image D {SIZE};"
    script += "".join(f"begin X; clear {'AD'[i % 2]} {255 * (i == 1)}; submit X; wait;" for i in range(4))
    _, frames = frames_of(rig, script, rule("submit", [{"type": "motion_blur", "frames": 2}], alternate=2))
    assert [(frame.source, frame.number) for frame, *_ in frames] == [(1, number) for number in range(4)]
    assert [color[0, 0, 0] for _, color, _, _ in frames] == [0, 188, 188, 0]


@offscreen_routes
def test_cameras_that_take_turns_in_one_image(rig, route):
    script = f"buffer B {BYTES}; image A {SIZE};"
    for i in range(7):
        script += (
            f"begin X; clear A {i}; download A B; submit X; wait; expect B {i} {'inverted' * (i % 3 == 1)};"
        )
    rules = rule(filters=FLIP, readback=0, readbacks=3), rule(readback=1, readbacks=3)
    assert counts(play(rig, script, *rules), "frames_filtered") == (5,)


@tap_routes
def test_an_upside_down_image_is_upright_for_the_chain(rig, route):
    script = f"{drawn(rig, 'A', PICTURE[::-1])} begin X; upload A_in A; submit X; {read_back('A', PICTURE)}"
    lens = LENS | {"cy": 3}
    _, [(_, color, _, _)] = frames_of(rig, script, rule(filters=[lens]) | {"flip": True})
    assert abs(color.astype(int) - cupost.Chain([lens])(PICTURE)).max() <= 1
    assert np.array_equal(result(rig, "A", PICTURE), color[::-1])


@offscreen_routes
@pytest.mark.parametrize("when", ["readback", "submit"])
def test_each_camera_has_its_own_noise_and_the_same_in_every_run(rig, route, when):
    gray = np.full_like(PICTURE, 128)
    script = "".join(drawn(rig, name, gray) for name in "ACDE")
    script += "begin X; upload A_in A; upload A_in C; upload A_in D; upload A_in E; submit X;"
    script += "".join(read_back(name, gray) for name in "ACDE")
    runs = []
    for _ in range(2):
        run = play(rig, script, rule(when, [{"type": "sensor_noise", "full_well": 100}]))
        runs.append(np.array([result(rig, name, gray) for name in "ACDE"]))
    assert np.array_equal(*runs)
    assert counts(run, "switches") == (on_interop(rig, 1 if when == "submit" else 4),)
    assert abs(np.corrcoef(runs[0][..., :3].reshape(4, -1)) - np.eye(4)).max() < 0.1
    assert (
        abs(runs[0].astype(int) - cupost.Chain("sensor_noise:full_well=100")(np.array([gray] * 4))).max() <= 1
    )


@pytest.mark.parametrize(
    "keys, cause",
    [
        ({"match": {"every": 3, "index": 3}}, "outside a group of 3"),
        ({"match": {"readback": 1}}, 'needs a larger "readbacks"'),
        ({"match": {"readbacks": 2}, "when": "submit"}, 'needs "when": "readback"'),
        ({"depth": "automatic"}, 'offscreen[0].depth: unknown value "automatic"'),
        ({"depth": {"near": 5, "far": 1}}, '"reversed": true'),
        ({"depth": {"far": 5}}, 'needs "near"'),
        ({"labels": {}}, "needs the keys of a match"),
        ({"labels": {"format": "R32_UINT", "near": 1}}, "labels.near: unknown key"),
    ],
)
def test_a_mistake_in_a_camera_is_named(rig, keys, cause):
    (rig.folder / "bad.json").write_text(json.dumps({"offscreen": [rule() | keys]}))
    assert cause in rig.cupost("check", "bad.json", status=1).stderr
