"""Plugins, each built outside the tree against the installed header."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from rig import difference, inverted, noise
from rig.manual import EXAMPLES, building_environment, command_of, write_files_of
from rig.scenarios import Driven, outcomes
from rig.vkcube import run_vkcube

PROBE = Path(__file__).parent / "plugins/probe.c"
plugin_routes = pytest.mark.routes("cpu", "simulated", "interop")


def shell(rig, line):
    rig.run(["sh", "-ec", line], layer=False, env=building_environment(rig.folder))


def probe(rig, flags="", name="libprobe.so", **options):
    strictly = "-std=c99 -pedantic -Wall -Wextra -Werror -fvisibility=hidden"
    shell(rig, f"cc {strictly} -shared -fPIC $(pkg-config --cflags cupost) {flags} -o {name} {PROBE}")
    return {"type": "plugin", "file": rig.folder / name, "options": options}


def inverting(rig, plugin):
    """The probe inverts on the host alone."""
    return [plugin] if rig.route == "cpu" else [plugin, {"type": "invert"}]


@plugin_routes
@pytest.mark.parametrize(
    "asked, name", [("RGBA8", "B8G8R8A8_UNORM"), ("RGBA32F", "A2B10G10R10_UNORM_PACK32")]
)
def test_a_plugin_gets_what_the_header_promises(rig, route, asked, name):
    plugin = probe(rig, f"-DFORMAT=CUPOST_FORMAT_{asked}")
    pictures = [noise(133, 17, name, seed) for seed in range(7)]
    result = rig.present(pictures, name, filters=inverting(rig, plugin))
    assert result.complaints == []
    assert np.array_equal(result.frames, [inverted(picture, name) for picture in pictures]), repr(result)
    assert [line for line in result.stderr.splitlines() if line.startswith(("create", "destroy"))] == [
        "create 133x17 {}",
        "destroy",
    ]


@plugin_routes
def test_a_plugin_that_asks_for_depth_has_it_in_the_frames_that_do(rig, route):
    flags = "'-DFLAGS=CUPOST_PLUGIN_RUNS_ON_HOST|CUPOST_PLUGIN_READS_DEPTH' -DSHOWS_DEPTH -DINVERTS=0"
    script = "image Z D32_SFLOAT; pass color=window depth=Z; draw at=0,0,1,.5 z=.625 from=1; end;"
    command = ["game", "40x30", "R8G8B8A8_UNORM", 2, script]
    plain = rig.run(command, layer=False, headless=True, save="all").frames[0]
    first, second = rig.run(command, filters=[probe(rig, flags)], headless=True, save="all").frames
    assert np.array_equal(first, plain)
    assert (second[:15, :, :3] == np.float32([0.625]).view(np.uint8)[:3]).all()
    assert (second[15:, :, :3] == np.float32([1]).view(np.uint8)[:3]).all()


def test_options(rig):
    plugin = probe(rig, fail_at=99, nested={"a": [1, "é"]})
    result = rig.present(noise(4, 4), filters=[plugin])
    assert '{"fail_at":99,"nested":{"a":[1,"é"]}}' in result.stderr.replace(" ", "")
    assert len(result.complaints) == 1
    assert 'no option "nested"' in result.complaints[0]


@pytest.mark.parametrize(
    "flags, options, cause",
    [
        ("", {"refuse": "no licence"}, "create returned 3: no licence"),
        ("", {"fail_at": "soon"}, '"fail_at" must be a number'),
        ("-DFLAGS=0", {}, "interop"),
    ],
)
def test_a_plugin_that_cannot_start_leaves_the_frames_alone(rig, flags, options, cause):
    picture = noise(4, 4)
    result = rig.present(picture, filters=[probe(rig, flags, **options)])
    assert (result.frame == picture).all()
    assert any("libprobe.so" in line and cause in line for line in result.complaints), repr(result)
    assert result.stderr.count("create 4x4") == result.stderr.count("destroy")


@plugin_routes
def test_vkcube_outlives_a_plugins_error(rig, route):
    plain = run_vkcube(rig, 8, layer=False).frames
    result = run_vkcube(rig, 8, filters=inverting(rig, probe(rig, fail_at=3)))
    assert np.array_equal(result.frames, [*map(inverted, plain[:3]), *plain[3:]]), repr(result)
    [complaint] = result.complaints
    assert "libprobe.so: process returned 7: told to fail" in complaint


@pytest.mark.parametrize(
    "flags, damage, cause",
    [
        ("-DVERSION=3", None, "version 3"),
        ("-DFORMAT=9", None, "format 9"),
        ("-DFLAGS=6", None, "unknown flags"),
        ("-Dcupost_plugin=other", None, "does not export cupost_plugin"),
        ("-Dfputs=no_such_function", None, "no_such_function"),
        ("", lambda whole: whole[: len(whole) // 3], "cut off"),
        ("", lambda whole: b"int main() {}", "not a shared library"),
    ],
)
def test_a_bad_library_is_refused(rig, flags, damage, cause):
    library = probe(rig, flags)["file"]
    if damage:
        library.write_bytes(damage(library.read_bytes()))
    (rig.folder / "config.json").write_text('{"filters": [{"type": "plugin", "file": "libprobe.so"}]}')
    result = rig.cupost("check", "config.json", status=1)
    assert f"{library}: " in result.stdout + result.stderr
    assert cause in result.stdout + result.stderr


@pytest.mark.parametrize(
    "flags, install", [("", shutil.copyfile), ("'-Wl,-rpath,$ORIGIN'", Path.replace)], ids=["cp", "origin"]
)
def test_a_new_build_takes_over(rig, flags, install):
    plugin = probe(rig, flags)
    successor = probe(rig, flags + " -DINVERTS=0", name="libnext.so")
    application = Driven(rig, filters=[plugin])
    application.do("resize 16x16", "show 2")
    install(successor["file"], plugin["file"])
    application.process.wait_until(lambda: "reloaded" in application.process.log)
    application.do("show 2")
    assert outcomes(application.finish()) == "FFuu"


def build_the_manuals_plugin(rig):
    if not shutil.which("nvcc", path=building_environment(rig.folder)["PATH"]):
        pytest.skip("nvcc is not installed")
    write_files_of("plugins.md", rig.folder)
    shell(rig, command_of("plugins.md", "nvcc "))


def test_the_manuals_plugin_builds_and_loads(rig):
    build_the_manuals_plugin(rig)
    assert "ok" in rig.cupost("check", "config.json").stdout


@pytest.mark.gpu
def test_the_manuals_plugin_dims(rig):
    build_the_manuals_plugin(rig)
    picture = noise(301, 17)
    result = rig.present(picture, count=3, config=rig.folder / "config.json")
    assert result.complaints == []
    assert difference(result.frame, picture * [0.25, 0.25, 0.25, 1]) <= 0.51, repr(result)


def median(picture, radius):
    padded = np.pad(picture, [(radius, radius), (radius, radius), (0, 0)], "edge")
    return np.median(sliding_window_view(padded, (2 * radius + 1,) * 2, axis=(0, 1)), axis=(3, 4))


@pytest.mark.gpu
def test_the_npp_example(rig):
    shutil.copytree(EXAMPLES / "npp_plugin", rig.folder / "mine")
    shell(rig, "make -C mine")
    plugin = {"type": "plugin", "file": rig.folder / "mine/libmedian.so"}

    plain = run_vkcube(rig, 3, layer=False).frames
    result = run_vkcube(rig, 3, filters=[plugin | {"options": {"radius": 2}}])
    assert result.complaints == []
    assert difference(np.array(result.frames), np.array([median(frame, 2) for frame in plain])) == 0

    for picture in [noise(1366, 9), noise(1, 1)]:
        result = rig.present(picture, filters=[plugin])
        assert result.complaints == []
        assert difference(result.frame, median(picture, 1)) == 0


@plugin_routes
def test_an_instance_outlives_other_filters_values_and_sees_the_size_at_its_place(rig, route):
    plugin = probe(rig)
    half = {"type": "resize", "scale": 0.5}
    application = Driven(rig, filters=[half, plugin, {"type": "vignette"}])
    application.do("resize 40x24", "show 1")
    for options in ({}, {"fail_at": 99}):
        chain = [half, plugin | {"options": options}, {"type": "vignette", "strength": 0.1}]
        application.reload({"route": rig.route, "filters": chain})
        application.do("show 1")
    result = application.finish()
    created = [line.replace(" ", "") for line in result.stderr.splitlines() if line.startswith("create")]
    assert created == ["create20x12{}", 'create20x12{"fail_at":99}']
    assert (result.stats["frames_filtered"], result.complaints) == (3, [])
