"""render_scale: the application draws a smaller picture, and whatever happens, the window is filled."""

import json
import re

import numpy as np
import pytest

from rig import FORMATS, difference, host, inverted, noise, pack, read_png, unpack, wait_until, write_png
from rig.scenarios import Driven, every_route, run_scenario, shown

HALF = {"render_scale": 0.5}
#: Its pixels are known without a reference: each becomes four, inverted.
DOUBLING = [
    {"type": "resize", "scale": 2, "method": "nearest"},
    {"type": "invert"},
    {"type": "upscale", "scale": 1},
]
SCALED = HALF | {"filters": DOUBLING}
SCREEN, SMALL = (80, 48), (40, 24)
BYTES = "R8G8B8A8_UNORM"
SUCCESS, SUBOPTIMAL, OUT_OF_DATE = 0, 1000001003, -1000001004
ZINK = {"LIBGL_ALWAYS_SOFTWARE": 1, "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}

without_gpu = pytest.mark.routes(*host.ROUTES_WITHOUT_GPU)


def stretched(picture, size):
    """Bilinear, with the edges repeated."""
    result = picture.astype(np.float32)
    for axis, new in ((1, size[0]), (0, size[1])):
        old = result.shape[axis]
        place = np.clip((np.arange(new) + 0.5) * old / new - 0.5, 0, old - 1)
        low = place.astype(int)
        share = (place - low).astype(np.float32).reshape(-1, *[1] * (2 - axis))
        result = (
            result.take(low, axis) * (1 - share) + result.take(np.minimum(low + 1, old - 1), axis) * share
        )
    return result


def doubled(picture, format=BYTES):
    return inverted(picture, format).repeat(2, 0).repeat(2, 1)


def present(rig, picture, format=BYTES, screen=SCREEN, **options):
    """The process, and the last frame on the screen."""
    process = rig.present(picture, format, headless=screen, **options)
    return process, unpack(process.saved()[-1].read_bytes(), format, *screen)


def outcomes(process):
    """A letter for each frame: F for DOUBLING's, s for stretched, u for drawn at full size, ? for others."""

    def letter(picture, frame):
        if len(picture) == len(frame):
            return "u" if picture == frame else "?"
        picture, frame = unpack(picture, BYTES, *SMALL), unpack(frame, BYTES, *SCREEN)
        if difference(frame, doubled(picture)) == 0:
            return "F"
        return "s" if difference(frame, stretched(picture, SCREEN)) < 0.51 else "?"

    return "".join(
        letter(picture, path.read_bytes())
        for picture, path in zip(shown(process), process.saved(), strict=True)
    )


def results(process):
    return [int(result) for result in re.findall(r"^result (\S+)$", process.stdout, re.MULTILINE)]


def sizes(process):
    return re.findall(r"^size (\S+)$", process.stdout, re.MULTILINE)


def applied(rig, picture, chain, route="cpu"):
    write_png(rig.folder / "small.png", picture)
    rig.cupost("apply", "--route", route, "-f", chain, "small.png", "large.png")
    return read_png(rig.folder / "large.png")


def assert_vkcube_is_upscaled(rig, small, **more):
    screen = (2 * small[0], 2 * small[1])
    command = ["vkcube", "--c", 4, "--width", small[0], "--height", small[1]]
    options = {"x11": True, "save": 2, "env": {"CUPOST_DISPLAY_FORMAT": "B8G8R8A8_UNORM"}}
    plain = rig.run(command, layer=False, headless=small, **options).frame
    result = rig.run(command, config=HALF, headless=screen, raw=True, **options, **more)
    counters = [result.stats[name] for name in ("route", "frames_filtered", "frames_passed")]
    assert (counters, result.complaints) == ([rig.route, 4, 0], []), repr(result)
    assert "swapchain {}x{} B8G8R8A8_UNORM, shown at {}x{}".format(*small, *screen) in result.log
    frame = unpack(result.saved()[0].read_bytes(), "B8G8R8A8_UNORM", *screen)[..., :3].astype(np.int16)
    expected = applied(rig, plain, "upscale", "cpu" if rig.on_lavapipe else "interop")
    wrong = (abs(frame - expected) > 1).sum()
    assert wrong < (abs(frame - stretched(plain, screen)) > 2).sum() / 100


@pytest.mark.routes("interop", "inline")
def test_vkcube_draws_1080p_and_4k_is_presented(rig, route):
    assert_vkcube_is_upscaled(rig, (1920, 1080))


@without_gpu
def test_vkcube_is_upscaled(rig, route):
    assert_vkcube_is_upscaled(rig, (160, 120), validate=True)


@without_gpu
def test_a_chain_without_upscale_gets_one_at_its_start(rig, route):
    picture = noise(*SMALL)
    process, frame = present(rig, picture, config=HALF, filters="cas", validate=True)
    assert difference(frame, applied(rig, picture, "upscale,cas")) <= 1
    assert process.complaints == []


def test_a_chain_with_upscale_keeps_its_order(rig):
    picture, chain = noise(*SMALL), "cas,upscale:method=lanczos"
    assert difference(present(rig, picture, config=HALF, filters=chain)[1], applied(rig, picture, chain)) == 0


@pytest.mark.parametrize("scale, small", [(0.25, (25, 14)), (0.67, (68, 37)), (0.999, (101, 55))])
def test_sides_are_rounded(rig, scale, small):
    picture = noise(*small)
    config = {"render_scale": scale, "filters": [{"type": "upscale", "enabled": False}]}
    process, frame = present(rig, picture, screen=(101, 55), config=config)
    assert difference(frame, stretched(picture, (101, 55))) < 0.51
    assert process.complaints == []


def test_a_profile_sets_it(rig):
    picture = noise(*SMALL)
    config = {"render_scale": 0.25, "profiles": [{"match": {"executable": "present_frames"}} | SCALED]}
    assert difference(present(rig, picture, config=config)[1], doubled(picture)) == 0


@pytest.mark.parametrize("value", [0, 0.2, 2, "half"])
def test_a_bad_value_is_named_and_the_application_draws_at_full_size(rig, value):
    process = run_scenario(rig, "plain", config={"render_scale": value}, headless=SMALL)
    assert outcomes(process) == "uuuuu"
    assert "render_scale" in process.complaints[0]


def test_apply_ignores_it(rig):
    picture = noise(*SMALL)
    write_png(rig.folder / "in.png", picture)
    (rig.folder / "half.json").write_text(json.dumps(HALF | {"filters": [{"type": "invert"}]}))
    rig.cupost("apply", "-c", "half.json", "in.png", "out.png")
    assert difference(read_png(rig.folder / "out.png"), inverted(picture)) == 0
    assert re.search("chain: upscale.*invert.*render_scale 0.5", rig.cupost("check", "half.json").stdout)


def assert_compare_has_both_sizes(rig, format, **options):
    picture = noise(*SMALL, format)
    _, frame = present(rig, picture, format, config=SCALED | {"compare": 0.25}, **options)
    is_float = FORMATS[format].white == 1
    assert difference(frame[:, :20], stretched(picture, SCREEN)[:, :20]) < (1e-3 if is_float else 0.51)
    assert difference(frame[:, 20:], doubled(picture, format)[:, 20:]) <= (2e-3 if is_float else 0)


@without_gpu
@pytest.mark.parametrize("format", FORMATS)
def test_compare_in_every_format(rig, route, format):
    assert_compare_has_both_sizes(rig, format, validate=True)


@without_gpu
def test_compare_on_a_display_without_storage_use(rig, route):
    assert_compare_has_both_sizes(rig, "B8G8R8A8_SRGB", device="no_storage", validate=True)


@pytest.mark.routes("interop", "inline")
def test_compare_on_the_gpu(rig, route):
    for format in ("B8G8R8A8_SRGB", "A2B10G10R10_UNORM_PACK32"):
        assert_compare_has_both_sizes(rig, format)


@every_route
def test_the_toggle_and_a_broken_config(rig, route):
    application = Driven(rig, config=SCALED, filters=None, headless=SCREEN, validate=rig.on_lavapipe)
    application.do("fit", "show 2")
    rig.cupost("toggle", application.process.pid)
    application.do("show 2")
    rig.cupost("toggle", application.process.pid)
    application.do("show 1")
    application.reload({"render_scale": 0.75, "filters": [{"type": "nonsense"}]})
    application.do("try")
    process = application.finish()
    assert (outcomes(process), results(process)) == ("FFssFF", [SUCCESS]), repr(process)
    assert process.findings <= rig.false_findings


@every_route
def test_a_chain_that_cannot_be_prepared_leaves_stretched_frames(rig, route):
    picture = noise(*SMALL)
    process, frame = present(rig, picture, config=HALF, filters="resize:width=16000:height=1,upscale:scale=4")
    assert difference(frame, stretched(picture, SCREEN)) < 0.51
    assert "frames pass unfiltered" in process.complaints[0]


@pytest.mark.routes("simulated")
@pytest.mark.parametrize(
    "fault, expected", [("trap:5:1", "FFsss"), ("stall:5:2500", "FFsss"), ("cuInit:1+:100", "sssss")]
)
def test_cuda_fails_or_is_late(rig, route, fault, expected):
    application = Driven(rig, config=SCALED, filters=None, headless=SCREEN, faults=fault)
    application.do("fit", "show 5")
    assert re.fullmatch(expected.replace("FFsss", "F+s+"), outcomes(application.finish())), repr(
        application.process
    )


@pytest.mark.gpu
@pytest.mark.alone
def test_a_kernel_that_traps_leaves_stretched_frames(rig):
    (rig.folder / "trap.cu").write_text(
        "__device__ float4 shade(const cupost::Frame& frame, int x, int y) {\n"
        "  if (frame.number() == 2) __trap();\n"
        "  return frame.input(x, y);\n"
        "}\n"
    )
    chain = [{"type": "kernel", "file": rig.folder / "trap.cu"}, *DOUBLING]
    application = Driven(rig, config=HALF, filters=chain, headless=SCREEN)
    application.do("fit", "show 5")
    assert outcomes(application.finish()) == "FFsss", repr(application.process)


@every_route
def test_status_and_a_screenshot_have_both_sizes(rig, route):
    picture = noise(*SMALL)
    (rig.folder / "still.raw").write_bytes(pack(picture, BYTES))
    command = ["present_frames", "still.raw", "40x24", BYTES, "srgb", 10**9]
    with rig.start(
        command, config=SCALED, headless=SCREEN, save=0, raw=True, validate=rig.on_lavapipe
    ) as process:
        process.wait_until(process.saved, "the first frame")
        assert f"swapchain 40x24 {BYTES}, shown at 80x48" in rig.cupost("status", process.pid).stdout
        rig.cupost("screenshot", "-o", "shot.png", process.pid)
    before, after = (read_png(rig.folder / f"shot-{name}.png")[..., :3] for name in ("before", "after"))
    assert difference(before, picture[..., :3]) == difference(after, doubled(picture)[..., :3]) == 0
    assert process.findings <= rig.false_findings


@without_gpu
def test_a_reload_changes_the_scale_with_the_next_swapchain(rig, route):
    application = Driven(rig, config={"render_scale": 1}, filters=None, headless=SCREEN, validate=True)
    application.do("fit", "try")
    application.reload(SCALED)
    application.do("fit", "try")
    application.reload({})
    application.do("try", "fit", "try")
    process = application.finish()
    assert sizes(process) == ["80x48", "40x24", "80x48"]
    assert (outcomes(process), results(process)) == ("uFsu", [SUCCESS, SUCCESS, SUBOPTIMAL, SUCCESS])
    assert process.findings <= rig.false_findings


def test_set_reaches_the_upscale_that_was_added(rig):
    application = Driven(rig, config=HALF, filters=None, headless=SCREEN)
    application.do("fit", "show 1")
    rig.cupost("set", "upscale.enabled=false", application.process.pid)
    application.do("try")
    process = application.finish()
    assert (outcomes(process), results(process)) == ("?s", [SUCCESS])


def test_adding_the_key_needs_a_restart(rig):
    application = Driven(rig, config={}, filters=None, headless=SCREEN)
    application.do("fit")
    application.reload(HALF)
    application.do("fit", "try")
    assert outcomes(application.finish()) == "u"
    assert "render_scale needs a restart" in application.process.log


def test_every_call_tells_the_same_size(rig):
    process = run_scenario(rig, "ask_for_sizes", config=HALF, x11=True, headless=None, save=None)
    assert process.stdout.split()[1::2] == ["20x12"] * 5


def test_a_real_window_is_filled_through_a_resize(rig):
    application = Driven(rig, "window", config=SCALED, filters=None, x11=True, headless=None, validate=True)
    for width, height in [(120, 60), (64, 90)]:
        application.do(f"window {width}x{height}", "fit", "show 2")
        picture = unpack(shown(application.process)[-1], "B8G8R8A8_UNORM", width // 2, height // 2)
        expected = doubled(picture)[..., :3]
        wait_until(lambda e=expected: np.array_equal(rig.screen()[: len(e), : e.shape[1]], e), "the frame")
    process = application.finish()
    assert (process.complaints, process.findings) == ([], set())


def test_another_vendors_gpu_is_offered_the_whole_surface(rig):
    if not rig.on_lavapipe:
        pytest.skip("lavapipe is not installed")
    application = Driven(rig, config=SCALED, filters=None, headless=SCREEN, device="amd", route="auto")
    application.do("fit", "show 1")
    assert outcomes(application.finish()) == "u"


def test_it_stands_down_for_a_swapchain_of_the_windows_size(rig):
    application = Driven(rig, config=HALF, filters=None, headless=SCREEN)
    application.do("resize 80x48", "try", "fit", "try")
    application.reload(HALF | {"compare": 0.5})
    assert "stands down" in rig.cupost("status", application.process.pid).stdout
    process = application.finish()
    assert (outcomes(process), results(process)) == ("uu", [SUCCESS] * 2)
    assert "it was offered 40x24, and made a swapchain of 80x48" in process.complaints[0]


@without_gpu
def test_dxvks_own_stretch_is_undone_only_while_the_game_draws_the_smaller_size(rig, route):
    application = Driven(rig, "DXVK", config=SCALED, filters=None, headless=SCREEN, validate=True)
    application.do("target 80x48", "resize 80x48", "try")
    application.do("target 40x24", "try", "resize 80x48", "try")
    application.do("target 80x48", "try", "resize 80x48", "try")
    process = application.finish()
    assert results(process) == [SUCCESS, OUT_OF_DATE, SUCCESS, OUT_OF_DATE, SUCCESS]
    picture, frame = (
        unpack(raw, BYTES, *SCREEN) for raw in (shown(process)[2], process.saved()[2].read_bytes())
    )
    assert difference(frame[..., :3], 255 - stretched(picture, SMALL).repeat(2, 0).repeat(2, 1)[..., :3]) <= 1
    assert "no effect until 40x24 is chosen" in process.complaints[0]
    assert "stands down" not in process.log
    assert process.findings <= rig.false_findings


def test_it_stands_down_where_the_surface_has_no_size(rig):
    process = run_scenario(rig, "plain", config=HALF, filters=None)
    assert outcomes(process) == "uuuuu"
    assert re.search("stands down.*Wayland", process.complaints[0])


def test_it_stands_down_for_a_new_swapchain_in_every_frame(rig):
    application = Driven(rig, config=SCALED, filters=None, headless=SCREEN)
    application.do(*["fit", "try"] * 20)
    process = application.finish()
    assert (sizes(process)[0], sizes(process)[-1]) == ("40x24", "80x48")
    assert "a new swapchain for every frame" in process.complaints[0]


def test_it_stands_down_for_an_application_that_waits_for_its_windows_size(rig):
    process = run_scenario(rig, "insist", "80x48", config=HALF, filters=None, headless=SCREEN)
    assert outcomes(process) == "u"
    assert "makes no swapchain of that size" in process.complaints[0]


@without_gpu
@pytest.mark.parametrize(
    "thing, named",
    [("copy", "copy"), ("framebuffer", "framebuffer"), ("area", "render area"), ("viewport", "viewport")],
)
def test_it_stands_down_where_the_application_would_be_cropped(rig, route, thing, named):
    process = run_scenario(rig, "overdraw", thing, "80x48", config=HALF, filters=None, headless=SCREEN)
    assert results(process) == [OUT_OF_DATE, OUT_OF_DATE, SUCCESS, SUCCESS]
    assert f"it uses a {named} of 80x48 on an image of 40x24" in process.complaints[0]
    assert process.saved()[1].read_bytes() == shown(process)[1]


def test_a_zoom_is_not_taken_for_cropping(rig):
    process = run_scenario(
        rig, "overdraw", "viewport", "200x100", config=SCALED, filters=None, headless=SCREEN
    )
    assert (outcomes(process), results(process), process.complaints) == ("FF", [SUCCESS] * 4, [])


def test_vkd3d_gears_starts_though_its_window_is_larger_than_the_surface(rig):
    with rig.start(["vkd3d-gears"], config=HALF, x11=True, headless=(300, 300), save=5) as gears:
        gears.wait_until(gears.saved, "the sixth frame")
    assert "it was offered 150x150, and made a swapchain of 300x300" in gears.complaints[0]


def test_opengl_through_zink_is_not_left_cropped(rig):
    """The gears reach into all quarters of the window, and leave its border black."""

    def is_whole():
        lit = rig.screen()[:300, :300].any(axis=2)
        return (
            lit[200:, 150:].any()
            and lit[:100].any()
            and not lit[:, -1].any()
            and not lit[-1].any()
            and not lit[0].any()
        )

    with rig.start(["glxgears"], config=HALF, x11=True, env=ZINK) as gears:
        gears.wait_until(lambda: "stands down" in gears.log)
        gears.wait_until(is_whole, "the whole picture")
