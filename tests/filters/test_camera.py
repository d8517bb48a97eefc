"""The lens, the mosaic and the exposure meter, against OpenCV and their formulas."""

import numpy as np
import pytest
from formulas import assert_within_a_level, decoded, encoded, luma, shifted, short_form

from rig.engine import Refused

WIDTH, HEIGHT = 640, 400
CAMERA = {"fx": 410.0, "fy": 395.0, "cx": 331.2, "cy": 190.7}
MATRIX = np.array([[CAMERA["fx"], 0, CAMERA["cx"]], [0, CAMERA["fy"], CAMERA["cy"]], [0, 0, 1]])
LENSES = {
    "barrel": {"k1": -0.28, "k2": 0.07},
    "folding": {"k1": -0.3},
    "pincushion": {"k1": 0.2, "k3": 0.05},
    "tangential": {"k1": -0.2, "k2": 0.05, "p1": 0.012, "p2": -0.008},
    "rational": {
        "k1": 0.8,
        "k2": -0.3,
        "k3": 0.02,
        "k4": 1.1,
        "k5": -0.1,
        "k6": 0.03,
        "p1": 0.001,
        "p2": 0.002,
    },
    "equidistant": {"model": "fisheye"},
    "fisheye": {"model": "fisheye", "k1": -0.04, "k2": 0.02, "k3": -0.01, "k4": 0.003},
    "zoomed": {"model": "fisheye", "k1": 0.05, "zoom": 1.7},
}


def projected(lens, x, y):
    """Where OpenCV puts the points of the undistorted frame."""
    cv2 = pytest.importorskip("cv2")
    rays = np.stack(
        [(x - CAMERA["cx"]) / CAMERA["fx"], (y - CAMERA["cy"]) / CAMERA["fy"], np.ones_like(x)], -1
    )
    rays = (rays * [lens.get("zoom", 1), lens.get("zoom", 1), 1]).reshape(-1, 1, 3)
    is_fisheye = lens.get("model") == "fisheye"
    names = ["k1", "k2", "k3", "k4"] if is_fisheye else ["k1", "k2", "p1", "p2", "k3", "k4", "k5", "k6"]
    project = cv2.fisheye.projectPoints if is_fisheye else cv2.projectPoints
    coefficients = np.array([lens.get(name, 0.0) for name in names])
    return project(rays, np.zeros(3), np.zeros(3), MATRIX, coefficients)[0].reshape(*x.shape, 2)


def origins(engine, lens):
    """A picture of its own coordinates tells where each pixel came from; blue is 1 where that was inside."""
    y, x = np.indices((HEIGHT, WIDTH), np.float32)
    return engine(short_form("lens", **CAMERA, **lens), np.stack([x, y, np.ones_like(x)], -1)).astype(float)


@pytest.mark.parametrize("lens", LENSES.values(), ids=LENSES)
def test_every_point_lands_where_opencv_projects_it(cpu, lens):
    x, y, inside = np.moveaxis(origins(cpu, lens)[::3, ::3], -1, 0)
    places = np.stack(np.indices((HEIGHT, WIDTH))[::-1], -1)[::3, ::3]
    assert np.linalg.norm(projected(lens, x, y) - places, axis=-1)[inside == 1].max() < 0.01
    assert (inside == 1).mean() > 0.65


def ringed(*rings):
    """A mild barrel, times (1 - s / zero) / (1 - s / pole) for each pair, where s is the squared radius."""
    above, below = np.array([1, -0.12]), np.array([1, 0.03])
    for zero, pole in rings:
        above, below = np.convolve(above, [1, -1 / zero]), np.convolve(below, [1, -1 / pole])
    coefficients = [*np.pad(above.real, (0, 2))[1:4], *np.pad(below.real, (0, 2))[1:4]]
    return {f"k{i + 1}": float(value) for i, value in enumerate(coefficients)}


RINGS = {
    "zero first": [(0.2999, 0.3)],
    "pole first": [(0.3001, 0.3)],
    "wide, zero first": [(0.299, 0.3)],
    "wide, pole first": [(0.301, 0.3)],
    "near the axis": [(0.00999, 0.01)],
    "two rings": [(0.10002, 0.1), (0.4999, 0.5)],
    "almost a pole": [(0.2999 + 0.002j, 0.3 + 0.002j), (0.2999 - 0.002j, 0.3 - 0.002j)],
}


@pytest.mark.parametrize("tangential", [{}, {"p1": 0.001, "p2": -0.0005}], ids=["radial", "tangential"])
@pytest.mark.parametrize("rings", RINGS.values(), ids=RINGS)
def test_the_picture_goes_on_past_a_rational_models_pole(engine, rings, tangential):
    lens = ringed(*rings) | tangential
    result = origins(engine, lens)
    y, x = np.indices((HEIGHT, WIDTH), float)[:, 4:-4:3, 4:-4:3]
    radius = np.hypot((x - CAMERA["cx"]) / CAMERA["fx"], (y - CAMERA["cy"]) / CAMERA["fy"])
    is_clear = np.all([abs(radius - np.sqrt(abs(pole))) > 0.04 for _, pole in rings], axis=0)
    column, row = np.round(projected(lens, x, y)[is_clear]).astype(int).T
    assert abs(result[row, column, :2] - np.stack([x, y], -1)[is_clear]).max() < 1.5
    assert result[30:-30, 60:-60, 2].min() > 0.999, "the ring itself is not black"


@pytest.mark.parametrize(
    "lens",
    [{"k1": -1.2, "k2": 0.55}, {"k1": -1.2, "k2": 0.55, "k4": 0.05}, {"k1": -1, "k4": -0.2, "k6": -0.1}],
)
def test_the_picture_ends_where_the_model_folds_back(cpu, lens):
    radius = np.linspace(0, 0.8, 801)
    x = projected(lens, CAMERA["cx"] + radius * CAMERA["fx"], np.full_like(radius, CAMERA["cy"]))[:, 0]
    fold = int(x[np.argmax(np.diff(x) < 0)])
    line = origins(cpu, lens)[round(CAMERA["cy"]), :, 2]
    assert line[WIDTH // 2 : fold - 1].min() > 0.999
    assert not line[fold + 2 :].any()


def test_a_lens_shows_the_whole_frame_and_black_around_it(cpu):
    lens = LENSES["barrel"]
    result = origins(cpu, lens)
    for x, y in [(0, 0), (WIDTH - 1, 0), (0, HEIGHT - 1), (WIDTH - 1, HEIGHT - 1)]:
        corner = projected(lens, np.array([float(x)]), np.array([float(y)]))[0]
        inward = np.sign([CAMERA["cx"], CAMERA["cy"]] - corner)
        (inner_x, inner_y), (outer_x, outer_y) = np.round([corner + 2 * inward, corner - 2 * inward]).astype(
            int
        )
        assert result[inner_y, inner_x, 2] == 1
        assert not result[outer_y, outer_x].any()
    assert (origins(cpu, lens | {"border": "clamp"})[..., 2] == 1).all()


def test_lens_against_opencvs_remap(cpu, picture):
    cv2 = pytest.importorskip("cv2")
    ndimage = pytest.importorskip("scipy.ndimage")
    height, width, _ = picture.shape
    matrix = np.array([[width / 2, 0, (width - 1) / 2], [0, width / 2, (height - 1) / 2], [0, 0, 1]])
    places = np.stack(np.indices((height, width), float)[::-1], -1).reshape(-1, 1, 2)
    until = (cv2.TERM_CRITERIA_COUNT, 100, 0)
    x, y = (
        cv2.undistortPointsIter(places, matrix, np.array([-0.05, 0.01, 0.004, 0]), None, matrix, until)
        .reshape(-1, 2)
        .T
    )
    # OpenCV's own remap rounds places to a 32nd of a pixel.
    planes = [
        ndimage.map_coordinates(picture[..., i] / 255, [y, x], order=1, mode="grid-constant")
        for i in range(3)
    ]
    assert_within_a_level(
        cpu("lens:k1=-0.05:k2=0.01:p1=0.004", picture), np.stack(planes, -1).reshape(picture.shape)
    )


@pytest.mark.parametrize(
    "chain, cause",
    [("lens:model=fisheye:p1=0.01", "no p1"), ("auto_exposure:low=0.6:high=0.5", "less than high")],
)
def test_values_that_contradict_each_other_are_refused(cpu, photograph, chain, cause):
    with pytest.raises(Refused, match=cause):
        cpu(chain, photograph)


PATTERNS = ["rggb", "bggr", "grbg", "gbrg"]


def mask(pattern, picture):
    y, x = np.indices(picture.shape[:2])
    return np.array(list(pattern))[y % 2 * 2 + x % 2][..., None] == np.array(list("rgb"))


def padded_mosaic(pattern, picture):
    padded = np.pad(picture, ((2, 2), (2, 2), (0, 0)), mode="edge")
    return (padded * mask(pattern, padded)).max(axis=-1)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_mosaic(engine, picture, pattern):
    kept = picture * mask(pattern, picture)
    assert (engine(f"bayer:pattern={pattern}:color=true", picture) == kept).all()
    assert (engine(f"bayer:pattern={pattern}", picture) == kept.max(axis=-1, keepdims=True)).all()


@pytest.mark.parametrize("pattern", PATTERNS)
def test_bilinear_demosaic(cpu, picture, pattern):
    cv2 = pytest.importorskip("cv2")
    # OpenCV names a pattern by the second and third pixels of its second row.
    code = getattr(cv2, f"COLOR_Bayer{(pattern[3] + pattern[2]).upper()}2RGB")
    exact = cv2.cvtColor(padded_mosaic(pattern, picture).astype(np.uint16) * 257, code)[2:-2, 2:-2]
    assert_within_a_level(cpu(f"bayer:pattern={pattern}:demosaic=bilinear", picture), exact / 65535)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_malvar_demosaic(engine, picture, pattern):
    raw = padded_mosaic(pattern, picture) / 255

    def convolved(quadrant):
        """Takes the lower right quarter of one of the paper's filters."""
        return (
            sum(
                quadrant[abs(dy)][abs(dx)] * shifted(raw, dx, dy)
                for dy in range(-2, 3)
                for dx in range(-2, 3)
            )[2:-2, 2:-2]
            / 8
        )

    green = convolved([[4, 2, -1], [2, 0, 0], [-1, 0, 0]])
    from_row = convolved([[5, 4, -1], [0, -1, 0], [0.5, 0, 0]])
    from_column = convolved([[5, 0, 0.5], [4, -1, 0], [-1, 0, 0]])
    from_corners = convolved([[6, 0, -1.5], [0, 2, 0], [-1.5, 0, 0]])
    sensed, own = mask(pattern, picture), raw[2:-2, 2:-2]

    def red_or_blue(has):
        in_row, in_column = has.any(axis=1, keepdims=True), has.any(axis=0, keepdims=True)
        return np.select([has, in_row & ~has, in_column & ~has], [own, from_row, from_column], from_corners)

    exact = np.stack(
        [red_or_blue(sensed[..., 0]), np.where(sensed[..., 1], own, green), red_or_blue(sensed[..., 2])], -1
    )
    assert_within_a_level(engine(f"bayer:pattern={pattern}:demosaic=malvar", picture), exact)


def wanted_stops(light, target=0.18, low=0.1, high=0.9, max_stops=4):
    stops = np.clip(np.round(np.log2(np.maximum(luma(light), 1e-20)) * 12) / 12, -14, 7.25)
    lit = np.sort(stops[stops > -14])
    return np.clip(
        np.log2(target) - lit[round(low * lit.size) : round(high * lit.size)].mean(), -max_stops, max_stops
    )


@pytest.mark.parametrize(
    "values", [{}, {"target": 0.05, "low": 0.5, "high": 1}, {"target": 2, "max_stops": 1}], ids=str
)
def test_auto_exposure(engine, picture, values):
    letterboxed = np.pad(picture, ((30, 30), (0, 0), (0, 0)))
    light = decoded(letterboxed / 255)
    result = engine(short_form("auto_exposure", **values), letterboxed)
    assert_within_a_level(result, encoded(light * 2 ** wanted_stops(light, **values)))


def test_auto_exposure_adapts_over_time_and_waits_out_black_frames(engine, photograph):
    frames = np.array(
        [photograph, photograph // 3, photograph // 3, photograph * 0, photograph // 3, photograph]
    )
    results = engine("auto_exposure:adaptation=0.3", frames, seconds_apart=0.1)
    stops = wanted_stops(decoded(photograph / 255))
    for light, result in zip(decoded(frames / 255), results, strict=True):
        if light.any():
            stops = wanted_stops(light) + (stops - wanted_stops(light)) * np.exp(-0.1 / 0.3)
        assert_within_a_level(result, encoded(light * 2**stops))
