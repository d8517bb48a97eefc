"""What is drawn over the scene stays as the application drew it."""

import json

import numpy as np
import pytest

from rig import noise, read_png, write_png
from rig.games import HEIGHT, SCENE, WEAPON, WIDTH, play, scene_routes, status_of

Z = "image Z D32_SFLOAT;"
#: A flat bar and a textured icon.
HUD = "draw at=.05,.05,.4,.1 color=1,0,0; draw at=.7,.4,.2,.3 pattern=3 blend;"
IS_HUD = np.zeros((HEIGHT, WIDTH), bool)
IS_HUD[6:18, 8:72] = IS_HUD[48:84, 112:144] = True

OFFSCREEN = f"{Z} image C R16G16B16A16_SFLOAT; image T B8G8R8A8_UNORM;"
CASES = {
    "in the scene's pass": f"{Z} pass color=window depth=Z; {SCENE} HUD end;",
    "recorded once": f"once; {Z} pass color=window depth=Z; {SCENE} HUD end;",
    "in dynamic rendering": f"{Z} pass color=window depth=Z dynamic; {SCENE} HUD end;",
    "in its own pass": f"{Z} pass color=window depth=Z; {SCENE} end; pass color=window load=color; HUD end;",
    "in its own submit": f"""{Z} pass color=window depth=Z; {SCENE} end; submit;
        pass color=window load=color; HUD end;""",
    "in a secondary command buffer": f"{Z} pass color=window depth=Z; secondary; {SCENE} secondary; HUD end;",
    "after a sky and a weapon": f"""{Z} pass color=window depth=Z; draw pattern=1; {SCENE}
        clear_depth; {WEAPON} HUD end;""",
    "after a flat effect within the scene": f"""{Z} pass color=window depth=Z; {SCENE}
        draw at=0,.5,.5,.5 blend color=1,1,1,.2; draw at=0,.9,1,.1 z=.2; HUD end;""",
    "with a model within it": f"""{Z} pass color=window depth=Z; {SCENE} HUD_FIRST clear_depth;
        HUD_MODEL HUD_FIRST end;""",
    "that tests depth, behind tone mapping": f"""{OFFSCREEN} image W D16_UNORM;
        pass color=C depth=Z; {SCENE} end;
        pass color=window depth=W; draw image=C; HUD_MODEL HUD_FIRST end;""",
    "multisampled": f"""image Z D32_SFLOAT samples=4 transient; image M R8G8B8A8_UNORM samples=4 transient;
        pass color=M depth=Z resolve=window; {SCENE} HUD end;""",
    "behind tone mapping": f"""{OFFSCREEN} pass color=C depth=Z; {SCENE} end; pass color=window;
        draw image=C; HUD end;""",
    "behind a blit": f"""{OFFSCREEN} pass color=C depth=Z; {SCENE} end; blit C window;
        pass color=window load=color; HUD end;""",
    "in passes that are alike": f"""{OFFSCREEN} pass color=T depth=Z; draw z=.5 pattern=4; end;
        pass color=T depth=Z; {SCENE} end; pass color=T load=color; HUD_FIRST end;
        pass color=T load=color; HUD end; blit T window;""",
    "in a back buffer that is blitted": f"{OFFSCREEN} pass color=T depth=Z; {SCENE} HUD end; blit T window;",
    "in a back buffer that is drawn darker": f"""{OFFSCREEN} pass color=C depth=Z; {SCENE} end;
        pass color=T; draw image=C; HUD end; pass color=window; draw image=T color=.8,.8,.8; end;""",
}


def with_hud(script):
    first, second, _ = HUD.split(";")
    return (
        script.replace("HUD_FIRST", f"{first};").replace("HUD_MODEL", f"{second} z=.5;").replace("HUD", HUD)
    )


@scene_routes
@pytest.mark.parametrize("case", CASES)
def test_an_opaque_hud_keeps_every_bit_and_the_rest_is_filtered(rig, route, case):
    script = with_hud(CASES[case])
    run, plain = play(rig, script, "invert", hud="auto"), play(rig, script).frame[..., :3]
    expected = np.where(IS_HUD[..., None], plain, 255 - plain)
    assert [np.array_equal(frame[..., :3], expected) for frame in run.frames] == [True] * 4
    assert run.complaints == []


@scene_routes
@pytest.mark.parametrize("format", ["B8G8R8A8_SRGB", "A2B10G10R10_UNORM_PACK32", "R16G16B16A16_SFLOAT"])
def test_the_hud_does_not_bleed_into_the_scene_in_any_format(rig, route, format):
    script = CASES["in the scene's pass"]
    kept = play(rig, with_hud(script), "gaussian:sigma=2", format=format, hud="auto").frame
    assert np.array_equal(kept[IS_HUD], play(rig, with_hud(script), format=format).frame[IS_HUD])
    alone = play(rig, script.replace("HUD", ""), "gaussian:sigma=2", format=format).frame
    assert np.array_equal(kept[~IS_HUD], alone[~IS_HUD])


@scene_routes
@pytest.mark.parametrize(
    "format, width", [("B8G8R8A8_UNORM", 404), ("R8G8B8A8_UNORM", 403), ("R16G16B16A16_SFLOAT", 403)]
)
def test_specks_of_hud_that_move_over_a_changing_scene(rig, route, format, width):
    """No side is a multiple of a cell's, and no frame is like an earlier one."""
    size, frames = (width, 291), 7
    speck = "draw at={},{},.006,.008 color=2,0,0 from={frame} until={after};"
    scene = "draw z=.9 pattern={seed} color=.5,.5,.5 from={frame} until={after};"
    places = np.random.default_rng(1).random((frames, 24, 2)).round(3)
    places[:, :4] = [[0, 0], [0.995, 0], [0, 0.993], [0.995, 0.993]]
    lines = [scene.format(seed=2 + i, frame=i, after=i + 1) for i in range(frames)]
    lines += [speck.format(*place, frame=i, after=i + 1) for i in range(frames) for place in places[i]]
    script = f"{Z} pass color=window depth=Z; {' '.join(lines)} end;"
    options = {"frames": frames, "format": format, "size": size}
    kept = play(rig, script, "grayscale", hud="auto", **options).frames
    for frame, plain in zip(kept, play(rig, script, **options).frames, strict=True):
        is_hud = plain[..., 0] == plain[..., 0].max()
        assert 50 < is_hud.sum() < 300
        assert np.array_equal(frame[is_hud], plain[is_hud])
        colors, own = frame[~is_hud, :3].astype(float), plain[~is_hud, :3].astype(float)
        assert (np.ptp(colors, axis=-1) == 0).all()
        assert (own.min(-1) - 1e-3 <= colors[:, 0]).all()
        assert (colors[:, 0] <= own.max(-1) + 1e-3).all()


@pytest.mark.gpu
@pytest.mark.parametrize("tail, route_taken", [("", "inline"), (",tap:name=hud", "interop")])
def test_either_route_of_fastest_reads_the_scene(rig, tail, route_taken):
    script = with_hud(CASES["in the scene's pass"])
    run = play(rig, script, "invert" + tail, hud="auto", route="fastest")
    plain = play(rig, script).frame[..., :3]
    assert np.array_equal(run.frame[..., :3], np.where(IS_HUD[..., None], plain, 255 - plain))
    assert run.stats["route"] == route_taken


@scene_routes
@pytest.mark.parametrize("format", ["R8G8B8A8_UNORM", "R8G8B8A8_SRGB"])
@pytest.mark.parametrize(
    "panel", ["at=.2,.1,.6,.8 color=.1,.1,.4,.6", "color=0,0,0,.5"], ids=["panel", "menu"]
)
def test_a_translucent_panel_shows_the_filtered_scene(rig, route, format, panel):
    """The scene has a flat sky, noise and a smooth box. The game or the filter halves its colours."""
    text = "draw at=.3,.4,.4,.025 color=1,1,1; draw at=.3,.5,.3,.025 color=1,1,0;"
    script = f"{Z} pass color=window depth=Z; {SCENE} DIM draw blend {panel}; {text} end;"
    halving = "grade:exposure=-1" if "SRGB" in format else "lut:file=half.cube"
    (rig.folder / "half.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n.5 .5 .5\n")
    kept = play(rig, script.replace("DIM", ""), halving, frames=10, format=format, hud="auto").frame
    wanted = play(rig, script.replace("DIM", "draw blend z=0 color=0,0,0,.5;"), format=format).frame
    errors = abs(kept.astype(int) - wanted)[..., :3].max(-1)
    assert (errors > 3).mean() < 0.002
    assert not errors[48:51, 48:112].any()


@scene_routes
def test_a_panel_that_fades_in_is_right_in_every_frame(rig, route):
    """It reaches two pixels into the cells around it, which is too little to solve for it there."""
    place = f"at={30 / WIDTH},{46 / HEIGHT},{100 / WIDTH},{52 / HEIGHT}"
    fade = "".join(
        f"draw blend {place} color=0,.1,.3,{0.2 + i / 8} from={i} until={i + 1};" for i in range(4)
    )
    script = f"{Z} pass color=window depth=Z; draw z=.9 pattern=2; DIM {fade} end;"
    (rig.folder / "half.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n.5 .5 .5\n")
    kept = play(rig, script.replace("DIM", ""), "lut:file=half.cube", hud="auto").frames
    wanted = play(rig, script.replace("DIM", "draw blend z=0 color=0,0,0,.5;")).frames
    assert abs(np.array(kept, int) - wanted)[..., :3].max() <= 3


def test_a_hud_pixel_with_the_scenes_colour_stays_too(rig):
    script = f"""{Z} pass color=window depth=Z; {SCENE} draw at=.5,.5,.00625,.2 z=0 color=1,0,0;
        draw at=.4,.4,.3,.4 color=1,0,0; end;"""
    assert (play(rig, script, "invert", hud="auto").frame[48:96, 64:112, :3] == [255, 0, 0]).all()


@pytest.mark.parametrize(
    "script, reason",
    [
        (f"pass color=window; draw pattern=2; {HUD} end;", "nothing flat is drawn over a scene"),
        (
            f"{Z} pass color=window depth=Z; secondary; {SCENE} {HUD} end;",
            "within a secondary command buffer",
        ),
        (f"{Z} pass color=window depth=Z; begin_query; {SCENE} {HUD} end_query; end;", "a query is active"),
    ],
    ids=["no depth", "secondary", "query"],
)
def test_where_no_split_is_found_all_is_filtered_and_status_says_so(rig, script, reason):
    assert np.array_equal(play(rig, script, "invert", hud="auto").frame, play(rig, script, "invert").frame)
    assert reason in status_of(rig, script, "invert", hud="auto")["hud"]


def test_status_says_where_the_hud_is(rig):
    script = with_hud(CASES["in a back buffer that is blitted"])
    assert (
        status_of(rig, script, "invert", hud="auto")["hud"] == "kept; it is drawn into 160x120 B8G8R8A8_UNORM"
    )


def test_a_tap_at_the_end_leaves_the_hud_too(rig):
    script = with_hud(CASES["in the scene's pass"])
    frame = play(rig, script, "invert,tap:name=hud", hud="auto").frame
    assert np.array_equal(frame, play(rig, script, "invert", hud="auto").frame)


@scene_routes
def test_a_chain_that_changes_the_size_keeps_it_too(rig, route):
    script = with_hud(CASES["in the scene's pass"])
    frame = play(rig, script, "resize:scale=2,invert", hud="auto").frame
    assert (frame[8:16, 10:70, :3] == [255, 0, 0]).all()
    assert abs(frame[:4, :, :3] - [153, 102, 51]).max() <= 1


def test_regions_and_a_mask_stay_as_they_are(rig, route):
    picture, mask = noise(40, 20), np.zeros((10, 10, 4), np.uint8)
    mask[:5, 8:], mask[9, 0], mask[9, 1] = 255, [255, 255, 255, 0], [51, 51, 51, 255]
    write_png(rig.folder / "mask.png", mask)
    config = {
        "hud": {"regions": [[0.25, 0.5, 0.25, 0.25], [0.9, 0.9, 1, 1]], "mask": rig.folder / "mask.png"}
    }
    kept = np.zeros((20, 40, 1))
    kept[10:15, 10:20], kept[18:, 36:], kept[:10, 32:], kept[18:, 4:8] = 1, 1, 1, 0.2
    own = picture[..., :3].astype(float)
    frame = rig.present(picture, filters="invert", config=config, validate=True).frame
    assert abs(frame[..., :3] - (kept * own + (1 - kept) * (255 - own))).max() <= 0.51

    (rig.folder / "config.json").write_text(
        json.dumps(config | {"filters": [{"type": "invert"}]}, default=str)
    )
    write_png(rig.folder / "in.png", picture)
    apply = ["apply", "-c", "config.json", "--route", route, "in.png", "out.png"]
    if route == "inline":
        assert "takes the route cpu or interop" in rig.cupost(*apply, status=1).stderr
    else:
        rig.cupost(*apply)
        assert np.array_equal(read_png(rig.folder / "out.png"), frame)
