"""Look-up tables against OpenColorIO, ImageMagick and tables published by others."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from formulas import assert_within_a_level, cube_text, identity_table, look_table, luma

from rig import difference, noise, read_png, shared_file, write_png
from rig.engine import Refused

INTERPOLATIONS = ["tetrahedral", "trilinear"]


def through_opencolorio(path, picture, interpolation):
    ocio = pytest.importorskip("PyOpenColorIO")
    ocio.ClearAllCaches()
    method = ocio.INTERP_TETRAHEDRAL if interpolation == "tetrahedral" else ocio.INTERP_LINEAR
    processor = ocio.Config.CreateRaw().getProcessor(ocio.FileTransform(str(path), interpolation=method))
    values = np.ascontiguousarray(picture / 255, np.float32)
    processor.getOptimizedCPUProcessor(ocio.OPTIMIZATION_NONE).applyRGB(values)
    return values


def rough(*shape):
    """Random entries, which unlike a smooth look tell one interpolation from another."""
    return np.random.default_rng(shape[0]).uniform(-0.1, 1.1, (*shape, 3))


def with_shaper():
    ranges = "LUT_1D_INPUT_RANGE -0.1 1.2\nLUT_3D_INPUT_RANGE 0.1 0.9\n"
    size, rows = cube_text(rough(5, 5, 5)).split("\n", 1)
    return cube_text(np.linspace(0, 1, 40)[:, None] ** [0.5, 1, 2], size + "\n" + ranges) + rows


CUBES = {
    "size 2": lambda: cube_text(rough(2, 2, 2)),
    "size 17": lambda: cube_text(rough(17, 17, 17)),
    "size 33": lambda: cube_text(look_table(33)),
    "domain": lambda: cube_text(rough(4, 4, 4), "DOMAIN_MIN -0.2 0.1 0", "DOMAIN_MAX 1.5 0.8 1"),
    "input range": lambda: cube_text(rough(4, 4, 4), "LUT_3D_INPUT_RANGE 0.1 1.3"),
    "1D": lambda: cube_text(rough(30)),
    "1D domain": lambda: cube_text(rough(7), "DOMAIN_MIN 0.2 0 -1", "DOMAIN_MAX 1 0.7 2"),
    "longest 1D": lambda: cube_text(np.linspace(0, 1, 65536)[:, None] ** [0.5, 1, 2]),
    "shaper": with_shaper,
}


@pytest.mark.parametrize("kind", CUBES)
def test_cube_against_opencolorio(cpu, tmp_path, picture, kind):
    path = tmp_path / "look.cube"
    path.write_text(CUBES[kind]())
    for interpolation in INTERPOLATIONS:
        exact = through_opencolorio(path, picture, interpolation)
        chain = f"lut:file={path}:interpolation={interpolation}"
        assert_within_a_level(cpu(chain, picture), exact)
        assert_within_a_level(cpu(f"{chain}:strength=0.3", picture), 0.3 * exact + 0.7 * picture / 255)


def test_the_default_is_tetrahedral(cpu, tmp_path, picture):
    path = tmp_path / "look.cube"
    path.write_text(CUBES["size 2"]())
    assert_within_a_level(cpu(f"lut:file={path}", picture), through_opencolorio(path, picture, "tetrahedral"))


def test_published_files(engine):
    expected = shared_file("luts/expected.tsv")
    _, *rows = csv.reader(expected.read_text().splitlines(), delimiter="\t")
    assert rows
    for name, *numbers in rows:
        color, wanted = np.array(numbers, np.uint8).reshape(2, 1, 1, 3)
        result = engine(f"lut:file={expected.parent / name}:interpolation=trilinear", color)
        assert difference(result, wanted) <= 1, name
        assert not engine.warnings


@pytest.mark.parametrize("level, depth", [(2, 8), (4, 16), (8, 8)])
def test_hald_against_imagemagick(cpu, tmp_path, picture, level, depth):
    if not shutil.which("convert"):
        pytest.skip("ImageMagick is not installed")
    look = ["-sigmoidal-contrast", "5x40%", "-modulate", "100,130,80", "-depth", str(depth)]
    subprocess.run(["convert", f"hald:{level}", *look, "hald.png"], cwd=tmp_path, check=True)
    write_png(tmp_path / "in.png", picture)
    subprocess.run(["convert", "in.png", "hald.png", "-hald-clut", "PNG48:out.png"], cwd=tmp_path, check=True)
    result = cpu(f"lut:file={tmp_path}/hald.png:interpolation=trilinear", picture)
    assert_within_a_level(result, read_png(tmp_path / "out.png") / 65535)


LAYOUTS = {
    "hald": lambda table: table.reshape(64, 64, 3),
    "strip": np.hstack,
    "upright strip": np.vstack,
    "square of slices": lambda table: np.vstack([np.hstack(row) for row in table.reshape(4, 4, 16, 16, 3)]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_pictures_against_opencolorio(cpu, tmp_path, picture, layout, dtype):
    white = np.iinfo(dtype).max
    levels = np.round(look_table(16) * white).astype(dtype)
    (tmp_path / "same.cube").write_text(cube_text(levels / white))
    path = write_png(tmp_path / "look.PNG", LAYOUTS[layout](levels))
    assert_within_a_level(
        cpu(f"lut:file={path}", picture), through_opencolorio(tmp_path / "same.cube", picture, "tetrahedral")
    )
    assert not cpu.warnings


IDENTITY = identity_table(16)
LOOKS = {
    "look": look_table(16),
    "negative": 1 - IDENTITY,
    "sepia": luma(IDENTITY) * [1, 0.85, 0.6],
    "swapped channels": IDENTITY[..., [1, 0, 2]],
    "saturated": np.clip(3 * IDENTITY - 2 * luma(IDENTITY), 0, 1),
    "threshold": np.repeat(luma(IDENTITY) > 0.5, 3, axis=-1),
}
#: These could be taken for tables whose green is reversed.
ODD_LOOKS = {
    "infrared": np.clip(luma(IDENTITY, [1.4, -0.4, 0]), 0, 1).repeat(3, axis=-1),
    "green filter": np.clip(luma(IDENTITY, [-0.7, 2, -0.3]), 0, 1).repeat(3, axis=-1),
    "saturated negative": 1 - np.clip(5 * IDENTITY - 4 * luma(IDENTITY), 0, 1),
    "false colours": 0.5 + 0.5 * np.sin(8 * luma(IDENTITY) + [0, 2, 4]),
    "green for blue": IDENTITY[..., [0, 2, 1]],
    "opposite hues": np.clip(2 * luma(IDENTITY) - IDENTITY, 0, 1),
    "red alone": IDENTITY * [1, 0, 0],
}


def apply_picture(engine, path, table):
    return engine(f"lut:file={write_png(path, np.round(table * 255).astype(np.uint8))}", noise(64, 64))


@pytest.mark.parametrize("layout", ["strip", "upright strip", "square of slices"])
@pytest.mark.parametrize("look", LOOKS)
def test_green_may_run_up(engine, tmp_path, layout, look):
    arrange, table = LAYOUTS[layout], LOOKS[look]
    expected = apply_picture(engine, tmp_path / "down.png", arrange(table))
    assert not engine.warnings
    for name, picture in [("slices.png", arrange(table[:, ::-1])), ("whole.png", arrange(table)[::-1])]:
        assert (apply_picture(engine, tmp_path / name, picture) == expected).all(), name
        [warning] = engine.warnings
        assert f"{name}: green" in warning


@pytest.mark.parametrize("look", LOOKS | ODD_LOOKS)
def test_a_strip_whose_green_runs_down_is_read_so(cpu, tmp_path, look):
    table = np.round((LOOKS | ODD_LOOKS)[look] * 255) / 255
    (tmp_path / "same.cube").write_text(cube_text(table))
    expected = cpu(f"lut:file={tmp_path}/same.cube", noise(64, 64))
    assert difference(apply_picture(cpu, tmp_path / "strip.png", np.hstack(table)), expected) <= 1
    assert not cpu.warnings


@pytest.mark.parametrize(
    "keyword, formula",
    [
        ("LUT_IN_VIDEO_RANGE", lambda v: (64 + 876 * v) / 1023),
        ("LUT_OUT_VIDEO_RANGE", lambda v: (1023 * v - 64) / 876),
    ],
)
def test_video_range(engine, tmp_path, picture, keyword, formula):
    (tmp_path / "video.cube").write_text(cube_text(identity_table(2), keyword))
    assert_within_a_level(engine(f"lut:file={tmp_path}/video.cube", picture), formula(picture / 255))


def test_a_table_made_for_hdr_is_applied_when_it_says_so(engine, tmp_path):
    (tmp_path / "wide.cube").write_text(cube_text(identity_table(3) * 10 - 1, "LUT_3D_INPUT_RANGE -2 18"))
    picture = np.array([[[-0.5, 4, 12]]], np.float32)
    np.testing.assert_allclose(
        engine(f"lut:file={tmp_path}/wide.cube:hdr=true", picture, color_space="scrgb"),
        picture / 2,
        atol=1e-5,
    )


def as_3dl(table, white, head="", tail="", mesh=True):
    """`table` is by blue, green and red."""
    levels = np.minimum(np.linspace(0, 1024, len(table)), 1023).round().astype(int)
    rows = np.round(table.transpose(2, 1, 0, 3).reshape(-1, 3) * white).astype(int)
    return head + "".join(" ".join(map(str, row)) + "\n" for row in [*[levels] * mesh, *rows]) + tail


LUSTRE = {"head": "3DMESH\nMesh 4 12\n", "tail": "\nLUT8\ngamma 1.0\n"}


@pytest.mark.parametrize(
    "size, white, form", [(17, 4095, LUSTRE), (17, 1023, {}), (32, 65535, {"head": "# a look\n"})]
)
def test_3dl(cpu, tmp_path, picture, size, white, form):
    path = tmp_path / "look.3dl"
    path.write_text(as_3dl(rough(size, size, size).clip(0, 1), white, **form))
    assert_within_a_level(cpu(f"lut:file={path}", picture), through_opencolorio(path, picture, "tetrahedral"))


@pytest.mark.parametrize(
    "size, gain, form", [(2, 1, {}), (3, 1, {}), (3, 1, {"mesh": False}), (17, 0.2, LUSTRE)]
)
def test_a_small_or_dark_3dl_as_windows_saves_it(cpu, tmp_path, picture, size, gain, form):
    text = as_3dl(gain * identity_table(size), 4095, **form).replace(" ", " \t")
    (tmp_path / "LOOK.3DL").write_text(text, "utf-16", newline="\r\n")
    assert_within_a_level(cpu(f"lut:file={tmp_path}/LOOK.3DL", picture), gain * picture / 255)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("\n", "bad.3dl: is empty"),
        ("0 1023\n0 0 0\n", "bad.3dl:2: the file has 1 rows, and a table of size 2 calls for 8"),
        ("0 1023\n0 0 0.5\n", 'bad.3dl:2: "0.5" is not a whole number'),
        ("0 1023\n0 0 0\n1 2\n", "bad.3dl:3: a row needs 3 numbers, and has 2"),
        ("0 10 100 1023\n", "bad.3dl:1: the mesh's points are not evenly spaced"),
        ("1 1 1\n" * 8, "too little to tell the table's bit depth"),
    ],
)
def test_a_broken_3dl(cpu, tmp_path, text, cause):
    (tmp_path / "bad.3dl").write_text(text)
    with pytest.raises(Refused, match=cause):
        cpu(f"lut:file={tmp_path}/bad.3dl", noise(2, 2))


def test_an_atlas(engine, tmp_path, picture):
    gains = [1, 0.5, [0.2, 1, 0.7]]
    strips = [np.hstack(identity_table(16) * gain) for gain in gains]
    write_png(tmp_path / "atlas.png", np.round(65535 * np.vstack(strips)).astype(np.uint16))
    for table, gain in enumerate(gains):
        assert_within_a_level(
            engine(f"lut:file={tmp_path}/atlas.png:table={table}", picture), picture / 255 * gain
        )
    with pytest.raises(Refused, match=r"atlas\.png: has no table 3; they count from 0, and its last is 2"):
        engine(f"lut:file={tmp_path}/atlas.png:table=3", picture)
