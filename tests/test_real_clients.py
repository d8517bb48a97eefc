"""Unmodified applications, checked by pixels, and by validation against a run without cupost."""

import re

import numpy as np
import pytest

from rig import PREFIX, difference, host, noise, read_png, write_png
from rig.runner import DISPLAY_LAYER, LAYER, VALIDATION_LAYER

pytestmark = pytest.mark.routes("cpu", "simulated")

ZINK = {"LIBGL_ALWAYS_SOFTWARE": 1, "MESA_LOADER_DRIVER_OVERRIDE": "zink", "GALLIUM_DRIVER": "zink"}


def both_frames(rig, command, frame=2, filters="invert", **options):
    """The same frame without cupost and with it, from a program that draws it the same each time."""
    options |= {"x11": True, "headless": (320, 240), "save": frame}
    filtered = rig.run(command, filters=filters, validate=True, **options)
    assert filtered.complaints == []
    return rig.run(command, layer=False, **options).frame, filtered.frame


@pytest.mark.routes("cpu", "simulated", "interop", "inline")
@pytest.mark.parametrize("program", ["vkcube", "vkcubepp"])
def test_vkcube(rig, route, program):
    plain, filtered = both_frames(rig, [program, "--c", 4])
    assert np.array_equal(filtered, 255 - plain)


@pytest.mark.parametrize("program, variables", [("vkd3d-gears", {}), ("glxgears", ZINK)])
def test_gears(rig, route, program, variables):
    """They turn by the clock, so the check is on their colours: pure red, green and blue on black."""

    def first_frames(**options):
        options |= {"x11": True, "headless": (300, 300), "save": 5, "validate": True, "env": variables}
        with rig.start([program], **options) as gears:
            gears.wait_until(gears.saved, "the sixth frame")
        return gears

    plain, filtered = first_frames(layer=False), first_frames(filters="invert")
    for picture in (plain.frame, 255 - filtered.frame):
        assert picture[0, 0].tolist() == [0, 0, 0]
        red, green, blue = np.moveaxis(picture.astype(int), 2, 0)
        shares = [
            (a > np.maximum(b, c) + 40).mean()
            for a, b, c in ((red, green, blue), (green, red, blue), (blue, red, green))
        ]
        assert shares[0] > 2 * shares[1] > 0.02
        assert shares[2] > 0.01
    assert filtered.findings - plain.findings <= rig.false_findings, repr(filtered)
    assert filtered.complaints == []


def test_mpv(rig, route):
    write_png(rig.folder / "still.png", noise(320, 240)[..., :3])
    command = ["mpv", "--no-config", "--no-osc", "--vo=gpu"]
    command += ["--gpu-api=vulkan", "--gpu-context=x11vk", "--gpu-dumb-mode=yes"]
    listing = rig.run([*command, "--vulkan-device=help"], layer=False, status=None).stdout
    device = re.search(r"'(llvmpipe.*?)'", listing)[1]
    command += [f"--vulkan-device={device}", "--image-display-duration=0.1", "--loop-file=3", "still.png"]
    plain, filtered = both_frames(rig, command, "all", env={"CUPOST_DISPLAY_FORMAT": "B8G8R8A8_UNORM"})
    assert plain.std() > 50
    assert np.array_equal(filtered, 255 - plain)


def test_ffmpeg_which_never_presents_is_untouched(rig, route):
    picture = noise(64, 48)
    picture[..., 3] = 255
    write_png(rig.folder / "in.png", picture)
    command = "ffmpeg -y -init_hw_device vulkan=vk:0 -filter_hw_device vk -i in.png -vf "
    command += "format=rgba,hwupload,libplacebo,hwdownload,format=rgba out.png"
    result = rig.run(command.split(), filters="invert", validate=True)
    assert np.array_equal(read_png(rig.folder / "out.png"), picture)
    assert result.stats["imports"] == 0


def require_layer(manifest):
    if not host.find_manifest(f"implicit_layer.d/{manifest}"):
        pytest.skip(f"{manifest} is not installed")


@pytest.mark.parametrize("cupost_first", [True, False])
def test_beside_vkbasalt(rig, route, cupost_first):
    require_layer("vkBasalt.json")
    (rig.folder / "vkBasalt.conf").write_text("effects = fxaa\n")
    variables = {"ENABLE_VKBASALT": 1, "VKBASALT_LOG_LEVEL": "error"} | layer_order(cupost_first)
    plain, filtered = both_frames(rig, ["vkcube", "--c", 4], env=variables)
    neither = rig.run(["vkcube", "--c", 4], layer=False, x11=True, headless=(320, 240), save=2).frame
    assert difference(plain, neither) > 10
    # Its edge detection does not see a negative quite as it sees the picture.
    assert (np.abs(255 - filtered.astype(int) - plain) > 2).mean() < (0.1 if cupost_first else 1e-9)


@pytest.mark.parametrize("cupost_first", [True, False])
def test_beside_mangohud(rig, route, cupost_first):
    require_layer("MangoHud*.json")
    variables = {"MANGOHUD": 1, "MANGOHUD_CONFIG": "gpu_stats=0,cpu_stats=0"} | layer_order(cupost_first)
    plain, filtered = both_frames(rig, ["vkcube", "--c", 4], env=variables)
    below_the_overlay = np.s_[160:]
    assert np.array_equal(filtered[below_the_overlay], 255 - plain[below_the_overlay])
    assert filtered[10:60, 10:100].std() > 10


def layer_order(cupost_first):
    """Implicit layers follow the order of the data folders."""
    folders = [f"{PREFIX}/share", host.DATA_DIRS][:: 1 if cupost_first else -1]
    return {"XDG_DATA_DIRS": ":".join([*folders, str(host.DOUBLES), f"{PREFIX}/share/cupost/display"])}


@pytest.mark.routes("cpu")
@pytest.mark.parametrize("variable", ["CUPOST", "VK_INSTANCE_LAYERS", "VK_LOADER_LAYERS_ENABLE"])
def test_on_loader_1_4(rig, route, variable):
    variables = host.current_vulkan_variables()
    enabled = {
        "CUPOST": {},
        "VK_INSTANCE_LAYERS": {"CUPOST": None, variable: f"{LAYER}:{VALIDATION_LAYER}:{DISPLAY_LAYER}"},
        "VK_LOADER_LAYERS_ENABLE": {"CUPOST": None, variable: LAYER},
    }[variable]
    command = [host.CURRENT_VULKAN / "bin/vkcube", "--wsi", "xcb", "--c", 4]
    options = {"x11": True, "headless": (320, 240), "save": 2}
    plain = rig.run(command, layer=False, env=variables, **options).frame
    filtered = rig.run(command, filters="invert", validate=True, env=variables | enabled, **options).frame
    assert np.array_equal(filtered, 255 - plain)
