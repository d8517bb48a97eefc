"""resize, crop and flip, and what the filters after them see."""

import numpy as np
import pytest
from chains import IMAGE_KINDS, assert_agree, stored

from rig import difference, noise, read_png, write_png
from rig.engine import Refused
from rig.scenarios import every_route

FLOATS = "R32G32B32A32_SFLOAT"
METHODS = {
    "nearest": "INTER_NEAREST_EXACT",
    "bilinear": "INTER_LINEAR",
    "area": "INTER_AREA",
    "lanczos": "INTER_LANCZOS4",
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    "before, after",
    [
        ((64, 48), (128, 96)),
        ((64, 48), (32, 24)),
        ((263, 139), (100, 37)),
        ((263, 139), (700, 150)),
        ((33, 17), (33, 5)),
        ((300, 7), (1, 1)),
        ((1, 1), (5, 3)),
    ],
    ids=str,
)
def test_resize_against_opencv(engine, method, before, after):
    cv2 = pytest.importorskip("cv2")
    chain = f"resize:width={after[0]}:height={after[1]}:method={method}"
    flag = getattr(cv2, METHODS[method])
    picture = noise(*before)
    floats = (picture / 255).astype(np.float32)
    expected = cv2.resize(floats, after, interpolation=flag)
    # Versions of OpenCV differ on the nearest pixel to a centre that lies on a border, or just beside one.
    if method == "nearest":
        left, top = (
            np.ceil((np.arange(new) + 0.5) * old / new).astype(int) - 1
            for old, new in zip(before, after, strict=True)
        )
        expected = floats[np.ix_(top, left)]
    np.testing.assert_allclose(engine(chain, floats), expected, atol=1e-4)
    tolerance = 0 if method == "nearest" else 1
    assert difference(engine(chain, picture), np.rint(np.clip(expected, 0, 1) * 255)) <= tolerance


@pytest.mark.parametrize(
    "values, size",
    [
        ("scale=0.5", (50, 15)),
        ("scale=1.26", (126, 38)),
        ("scale=0.001", (1, 1)),
        ("width=40", (40, 12)),
        ("height=60", (200, 60)),
    ],
)
def test_the_size_that_resize_gives(cpu, values, size):
    assert cpu(f"resize:{values}", noise(100, 30)).shape[1::-1] == size


@pytest.mark.parametrize("method", METHODS)
def test_the_longest_side_keeps_its_positions(engine, method):
    ramp = np.tile(np.arange(16384, dtype=np.float32)[None, :, None] % 2, (1, 1, 4))
    half = engine(f"resize:width=8192:height=1:method={method}", ramp)
    np.testing.assert_allclose(half[:, 4:-4], 0 if method == "nearest" else 0.5, atol=1e-5)
    assert (engine("flip:horizontal=true", ramp) == 1 - ramp).all()


@pytest.mark.parametrize("format, color_space", IMAGE_KINDS)
def test_crop_and_flip_move_every_bit(engine, format, color_space):
    picture = stored(noise(133, 67)[..., :3], format, color_space)
    for chain, expected in [
        ("flip:vertical=true", picture[::-1]),
        ("flip:horizontal=true", picture[:, ::-1]),
        ("crop:x=5:y=60", picture[60:, 5:]),
        ("crop:x=3:y=1:width=70:height=33,flip:vertical=true:horizontal=true", picture[33:0:-1, 72:2:-1]),
    ]:
        assert np.array_equal(engine(chain, picture, format, color_space), expected), chain


def test_flip_keeps_infinity(engine):
    depths = np.array([[[np.inf] * 4], [[1] * 4]], np.float32)
    assert np.array_equal(engine("flip:vertical=true", depths), depths[::-1])


@pytest.mark.parametrize(
    "chain, cause",
    [
        ("crop:x=30:width=4", "x 30 and width 4 reach past the edge of a 33x17 picture"),
        ("resize:scale=2,crop:y=34", "y 34 and height 0 reach past the edge of a 66x34 picture"),
        ("resize:scale=2:width=5", "either scale, or width and height"),
        ("resize:height=16384", "would become 31804x16384, past the limit of 16384"),
    ],
)
def test_what_cannot_be_done_is_refused(cpu, chain, cause):
    with pytest.raises(Refused, match=cause):
        cpu(chain, noise(33, 17))


def test_a_flip_without_a_direction_says_so(cpu):
    cpu("flip", noise(3, 3))
    assert "neither" in cpu.skipped[0]


@pytest.mark.parametrize("fuse", [True, False])
def test_later_filters_see_the_new_size(engine, photograph, fuse):
    frames = stored(np.array([photograph[40:111, 80:211], photograph[41:112, 80:211]]), FLOATS)
    chain = (
        "vignette,resize:scale=1.7:method=lanczos,vignette,temporal,bloom:sigma=3,crop:x=9:width=150,"
        "lens:k1=0.1,auto_exposure,grain,resize:width=40:height=200:method=area,unsharp,flip:vertical=true,cas"
    )
    expected = frames
    for single in chain.split(","):
        expected = engine(single, expected)
    assert expected.shape == (2, 200, 40, 4)
    assert_agree(engine(chain, frames, fuse=fuse), expected, FLOATS, chain)


@every_route
@pytest.mark.parametrize(
    "chain, fit",
    [
        ("flip:vertical=true", "none"),
        ("resize:scale=0.5:method=area,cas", "resize:width=132:height=66"),
        ("resize:scale=3:method=lanczos,temporal", "resize:width=132:height=66:method=area"),
        (
            "crop:width=40,resize:width=40:height=99",
            "resize:width=40:height=66:method=area,resize:width=132:height=66",
        ),
    ],
)
def test_a_swapchain_gets_the_result_at_its_own_size(rig, route, cpu, photograph, chain, fit):
    format = "B8G8R8A8_UNORM"
    frames = stored(np.array([photograph[40:106, 80:212], photograph[41:107, 80:212]]), format)
    run = rig.present(frames, format, filters=chain)
    assert run.stats["frames_filtered"] == 2
    assert difference(np.array(run.frames), cpu(f"{chain},{fit}".removesuffix(",none"), frames, format)) <= 1


@pytest.mark.parametrize("chain", ["resize:scale=2.3:method=lanczos", "crop:x=7:width=11,invert"])
def test_apply_gives_the_chains_size(rig, route, cpu, chain):
    picture = noise(40, 30)
    write_png(rig.folder / "in.png", picture)
    rig.cupost("apply", "--route", route, "-f", chain, "in.png", "out.png")
    result, expected = read_png(rig.folder / "out.png"), cpu(chain, picture)
    assert result.shape == expected.shape != picture.shape
    assert difference(result, expected) <= 1
