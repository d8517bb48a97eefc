"""`cupost run --list-images` on applications with many images, with depth, and with labels."""

import json

import numpy as np
from scripts import BYTES, HEIGHT, SIZE, WIDTH

from rig import noise, read_png


def listed(rig, script, *options):
    (rig.folder / "listed.txt").write_text(script.replace(";", "\n"))
    text = rig.cupost("run", "--list-images", *options, "--", "play_script", "listed.txt").stderr
    rows = [
        line.split()
        for line in text.splitlines()
        if line[:1].isdigit() and "x" in line.split()[1 + 3 * ("alike" in line)]
    ]
    return (
        text,
        rows,
        [json.loads(line.rstrip(",")) for line in text.splitlines() if line.startswith('{"match"')],
    )


def test_the_output_comes_first_and_the_rest_is_folded(rig):
    script = f"buffer B {BYTES};" + "".join(
        f"image T{i} {i + 1}x4 usage=sampled,transfer_dst;" for i in range(300)
    )
    script += "".join(f"image G{i} 64x64;" for i in range(30)) + f"image A {SIZE}; begin X;"
    script += "".join(f"clear T{i} 1;" for i in range(300)) + "".join(f"pass G{i} 1;" for i in range(30))
    script += "image glyph 3x3; pass glyph 1; pass A 1; download A B; submit X; wait"
    text, rows, _ = listed(rig, script)
    assert [row[:2] for row in rows] == [["330", SIZE], ["300", "and"]]
    assert "301 more are textures" in text
    assert len(listed(rig, script, "--all-images")[1]) == 332


def test_what_is_drawn_last_before_a_present_counts_as_shown(rig):
    script = f"device presents=B8G8R8A8_UNORM; image large 99x99; image A {SIZE};"
    (rig.folder / "listed.txt").write_text(
        (script + "begin X; pass large 1; pass A 1; submit X; wait; present").replace(";", "\n")
    )
    lines = rig.run(
        ["play_script", "listed.txt"], headless=True, env={"CUPOST_LIST_IMAGES": 1}
    ).stderr.splitlines()
    first = lines[next(i for i, line in enumerate(lines) if line.startswith("image ")) + 1].split()
    assert (first[1], first[6]) == (SIZE, "1")


def test_no_rule_takes_both_colour_and_what_may_be_depth(rig):
    script, steps = f"buffer B {4 * BYTES};", ""
    for camera in range(2):
        script += "".join(f"image F{camera}{i} {SIZE} format=R32G32B32A32_SFLOAT;" for i in range(4))
        script += f"image L{camera} {SIZE} format=R32_UINT; image Z{camera} {SIZE} format=D32_SFLOAT;"
        steps += (
            "".join(f"pass F{camera}{i} 1 depth=Z{camera} z=0.5;" for i in range(4)) + f"pass L{camera} 0;"
        )
        steps += "".join(f"download {name} B;" for name in (f"F{camera}1", f"F{camera}3", f"L{camera}"))
    text, _, rules = listed(rig, f"{script} begin X; {steps} submit X; wait")
    assert [(one["match"]["every"], one["match"]["index"]) for one in rules] == [(4, 1), (4, 3)]
    assert {(one["match"]["format"], one["depth"], one["labels"]["format"]) for one in rules} == {
        ("R32G32B32A32_SFLOAT", "auto", "R32_UINT")
    }
    assert "index" not in rules[0]["labels"], "each camera has its own"
    assert '"color_space": "srgb"' in text


def test_thumbnails_show_each_candidate(rig):
    picture = noise(WIDTH, HEIGHT)
    picture.tofile(rig.folder / "picture")
    (np.arange(WIDTH * HEIGHT, dtype=np.uint32) % 2 + 1).tofile(rig.folder / "labels")
    script = f"""buffer P file=picture; buffer Q file=labels; image A {SIZE}; image L {SIZE} format=R32_UINT
        image big 1024x512; image texture 4x4 usage=sampled,transfer_dst
        begin X; upload P A; upload Q L; pass big 255; clear texture 1; submit X; wait"""
    listed(rig, script, "--thumbnails", "small")
    assert sorted(path.name for path in (rig.folder / "small").iterdir()) == ["0.png", "1.png", "2.png"]
    assert np.array_equal(read_png(rig.folder / "small/0.png"), picture[..., :3])
    assert len(np.unique(read_png(rig.folder / "small/1.png").reshape(-1, 3), axis=0)) == 2
    assert np.array_equal(read_png(rig.folder / "small/2.png"), np.full((128, 256, 3), [255, 0, 0]))
