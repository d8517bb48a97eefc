"""LUT files as people save them, and broken ones."""

import os
import re
import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from formulas import cube_text, identity_table, look_table

from rig import PREFIX, difference, noise, write_png
from rig.engine import Refused

CLEAN = """TITLE "A look"
LUT_3D_SIZE 2
DOMAIN_MIN 0.0 0.0 0.0
DOMAIN_MAX 1.0 1.0 2.0
-0.02 0.0 0.0
1.19 0.0 0.0
0.0 0.75 0.0
1.0 0.75 0.0
0.0 0.25 1.0
1.0 0.25 1.0
0.0 1.0 1.0
1.0 1.0 1.0
"""
PICTURE = noise(16, 16)[..., :3]
RED, GREEN, BLUE = np.moveaxis(PICTURE / 255, -1, 0)


def changed(old, new, count=-1):
    assert old in CLEAN
    return CLEAN.replace(old, new, count)


def apply(cpu, path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return cpu(f'lut:file="{path}":interpolation=trilinear', PICTURE)


def assert_is_the_clean_look(result):
    red = RED + (1 - GREEN) * (1 - BLUE / 2) * (0.19 * RED - 0.02 * (1 - RED))
    exact = np.stack([red, 0.75 * GREEN + 0.25 * BLUE / 2, BLUE / 2], -1)
    assert difference(result, np.clip(exact, 0, 1) * 255) < 0.51


SAME = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "mark before the size": changed('TITLE "A look"\n', "\ufeff"),
    "UTF-16": ("\ufeff" + changed("\n", "\r\n").replace("look", "lôok 映")).encode("utf-16-le"),
    "UTF-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "Latin-1 title": changed("look", "lôok").encode("latin-1"),
    "CRLF": changed("\n", "\r\n"),
    "CR": changed("\n", "\r"),
    "tabs": changed(" ", "\t"),
    "no-break spaces": changed(" ", "\u00a0"),
    "spaces around": changed("\n", "  \n   "),
    "blank lines": changed("\n", "\n\n \t\n"),
    "comments between rows": changed("\n", "\n# 1 2 3\n"),
    "comments after rows": changed("\n", " # note\n"),
    "no final newline": CLEAN.rstrip(),
    "Ctrl-Z": CLEAN + "\x1a",
    "unquoted title": changed('"A look"', "Look 2, #1"),
    "short numbers": changed("0.75", ".75").replace("1.0", "1.").replace(" 0.0", " 0"),
    "exponents": changed(" 0.0\n", " 1.5e-07\n").replace("0.25", "2.5E-1").replace("\n0.0", "\n1e-60"),
    "plus signs": changed(" 1.0", " +1.0"),
    "range before the size": changed("LUT_3D_SIZE 2\n", "").replace("2.0\n", "2.0\nLUT_3D_SIZE 2\n"),
    "range after the rows": changed("DOMAIN_MAX 1.0 1.0 2.0\n", "") + "DOMAIN_MAX 1 1 2\n",
    "lower case": CLEAN.lower(),
}


@pytest.mark.parametrize("form", SAME)
def test_forms_that_mean_the_same(cpu, tmp_path, form):
    assert_is_the_clean_look(apply(cpu, tmp_path / "look.cube", SAME[form]))
    assert not cpu.warnings


@pytest.mark.parametrize("name", ["my look.cube", "été, 映画.cube", "LOOK.CUBE", "look.cube.txt"])
def test_file_names(cpu, tmp_path, name):
    assert_is_the_clean_look(apply(cpu, tmp_path / name, CLEAN))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_lines_may_straddle_the_pieces_that_a_file_is_read_in(cpu, tmp_path, encoding):
    body = changed("\n", "\r\n")
    piece = 65536 // (2 if encoding == "utf-16" else 1)
    for length in range(piece - 110, piece - 70):
        text = "#" * length + "\r\n" + body
        assert_is_the_clean_look(apply(cpu, tmp_path / "look.cube", text.encode(encoding)))
        with pytest.raises(Refused, match=r"look\.cube:14: too many"):
            apply(cpu, tmp_path / "look.cube", (text + "0 0 0").encode(encoding))


def test_a_range_for_a_missing_table_is_taken_for_the_other_with_a_warning(cpu, tmp_path):
    result = apply(cpu, tmp_path / "odd.cube", cube_text(identity_table(2), "LUT_1D_INPUT_RANGE 0 3"))
    assert difference(result, PICTURE / 3) < 0.5
    assert re.search(r"odd\.cube:2: LUT_1D_INPUT_RANGE", cpu.warnings[0])


BROKEN = {
    "empty": ("", ": is empty"),
    "only comments": ("# nothing\n\n", ": is empty"),
    "only a title": ("TITLE x\n", ":1: .*no LUT_3D_SIZE"),
    "no size": (changed("LUT_3D_SIZE 2\n", ""), ":4: a row comes before LUT_3D_SIZE"),
    "misspelt keyword": (
        changed("DOMAIN_MAX", "DOMIAN_MAX"),
        ':4: unknown keyword "DOMIAN_MAX".* DOMAIN_MAX',
    ),
    "misspelt size": (changed("LUT_3D_SIZE", "LUT3D_SIZE"), ":2: unknown keyword .* LUT_3D_SIZE"),
    "keyword twice": (CLEAN + "LUT_3D_SIZE 3", ":13: LUT_3D_SIZE was already given on line 2"),
    "late size": (CLEAN + "LUT_1D_SIZE 2\n0 0 0\n1 1 1", ":13: LUT_1D_SIZE must come before"),
    "size 1": (changed("SIZE 2", "SIZE 1"), ":2: .*from 2 to 256"),
    "negative size": (changed("SIZE 2", "SIZE -2"), ":2: .*from 2 to 256"),
    "fractional size": (changed("SIZE 2", "SIZE 2.5"), ":2: .*whole number"),
    "size in words": (changed("SIZE 2", "SIZE two"), ':2: "two" is not a'),
    "size 257": (changed("SIZE 2", "SIZE 257"), ":2: .*limit of 256"),
    "size 2^32 + 2": (changed("SIZE 2", "SIZE 4294967298"), ":2: .*limit of 256"),
    "long 1D": ("LUT_1D_SIZE 65537", ":1: .*limit of 65536"),
    "decimal comma": (changed("1.19", "1,19"), ':6: "1,19" has a decimal comma'),
    "commas between": (changed("1.19 0.0 0.0", "1.19,0.0,0.0"), ":6: .*spaces between numbers"),
    "not a number": (changed("0.75", "nan"), ':7: "nan" is not a finite'),
    "infinite": (changed("1.19", "inf"), ':6: "inf" is not a finite'),
    "overflow": (changed("1.19", "1e39"), ':6: "1e39" is not a finite'),
    "suffix": (changed("1.19", "1.19f"), ':6: "1.19f" is not a finite'),
    "four numbers": (changed("1.19", "1.19 0"), ":6: a row needs 3 numbers, and has 4"),
    "cut in a row": (CLEAN[:-5], ":12: a row needs 3 numbers, and has 2"),
    "too few rows": (CLEAN[:-12], ":11: too few rows.* 7.* 8"),
    "too many rows": (CLEAN + "1 1 1\n", ":13: too many rows.* 8"),
    "too many rows, CR": (changed("\n", "\r") + "1 1 1\r", ":13: too many rows"),
    "empty range": (changed("1.0 1.0 2.0", "1.0 0.0 2.0"), ":4: .*minimum must be less"),
    "ranges disagree": (CLEAN + "LUT_3D_INPUT_RANGE 0 1", ":13: .*disagrees"),
    "endless line": (b"\0" * 3_000_000, ":1: .*limit of 1 MiB"),
    "JPEG": (b"\xff\xd8\xff\xe0", ": is a JPEG"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_named_with_its_line_and_cause(cpu, tmp_path, fault):
    content, message = BROKEN[fault]
    with pytest.raises(Refused, match=r"/bad\.cube" + message):
        apply(cpu, tmp_path / "bad.cube", content)


@pytest.mark.parametrize(
    "make, cause", [(lambda path: None, "No such file"), (os.mkdir, "folder"), (os.mkfifo, "pipe")]
)
def test_what_is_no_file(cpu, tmp_path, make, cause):
    make(tmp_path / "bad.cube")
    with pytest.raises(Refused, match=rf"bad\.cube: .*{cause}"):
        cpu(f"lut:file={tmp_path}/bad.cube", PICTURE)


def test_broken_pictures(cpu, tmp_path):
    with pytest.raises(Refused, match=r"bad\.png: a 30x20 picture is no table"):
        cpu(f"lut:file={write_png(tmp_path / 'bad.png', noise(30, 20))}", PICTURE)
    whole = write_png(tmp_path / "bad.png", np.hstack(look_table(8) * 255).astype(np.uint8)).read_bytes()
    for length in (10, 30, len(whole) // 2):
        with pytest.raises(Refused, match=r"bad\.png: "):
            apply(cpu, tmp_path / "bad.png", whole[:length])


def png_header(side):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 6, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + struct.pack(">I", 13) + chunk + struct.pack(">I", zlib.crc32(chunk))


@pytest.mark.parametrize(
    "start, size, cause",
    [
        (b"LUT_3D_SIZE 300\n", 800 << 20, "limit of 256"),
        (png_header(25**3), 800 << 20, "limit of 256"),
        (b"LUT_3D_SIZE 256\n0 0 0\n", 22, "too few rows"),
        (b"LUT_3D_SIZE 2\n", 3 << 30, "limit of 1024 MiB"),
    ],
    ids=["cube", "picture", "rows missing", "file"],
)
def test_refusing_a_huge_table_takes_little_memory(tmp_path, start, size, cause):
    path = tmp_path / "huge"
    path.write_bytes(start)
    os.truncate(path, size)
    # A child's peak starts at its parent's size, so the parent must be small. It prints ru_maxrss, in KiB.
    measure = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2][2])"
    command = [sys.executable, "-Sc", measure, PREFIX / "bin/cupost", "check", "-f", f"lut:file={path}"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    path.unlink()
    assert cause in result.stderr
    assert int(result.stdout.split()[-1]) < 256 * 1024
