"""`cupost.Chain`: the filters on arrays."""

import json
import pickle
import subprocess
import sys

import numpy as np
import pytest

import cupost
from rig import noise
from rig.arrays import devices, on_device
from rig.host import ROOT
from rig.taps import tap_routes

PICTURE = noise(67, 35)
BATCH = np.array([noise(36, 20, seed=seed) for seed in range(5)])
CAMERA = "lens:k1=-0.2:zoom=auto,sensor_noise,grade:exposure=0.3"


@tap_routes
@pytest.mark.parametrize("chain", [CAMERA, "cas,vignette", "temporal,grain", "antialias", "jpeg,motion_blur"])
@pytest.mark.parametrize("width", [64, 67])
def test_the_same_pixels_as_the_layer(rig, route, chain, width):
    pictures = [noise(width, 35, seed=seed) // 4 for seed in range(3)]
    own = cupost.Chain(chain)
    device = "host" if route == "cpu" else "cuda"
    results = [on_device(device, own, picture, frame) for frame, picture in enumerate(pictures)]
    assert np.array_equal(results, rig.present(pictures, filters=chain).frames)


@devices
@pytest.mark.parametrize("dtype, white", [("uint8", 255), ("uint16", 65535), ("float16", 1), ("float32", 1)])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_any_type_and_channels(device, dtype, white, channels):
    array = (BATCH[..., :channels] / 255 * white).astype(dtype)
    expected = np.concatenate([white - array[..., :3], array[..., 3:]], -1)
    result = on_device(device, cupost.Chain("invert"), array)
    assert result.dtype == dtype
    assert np.allclose(result, expected, 0, 1e-3)


@devices
def test_any_layout(device):
    chain = cupost.Chain("cas,resize:width=20:height=10")
    plain = on_device(device, chain, BATCH)
    assert plain.shape == (5, 10, 20, 4)
    planar = np.ascontiguousarray(BATCH.transpose(0, 3, 1, 2))
    assert np.array_equal(on_device(device, chain, planar, layout="nchw").transpose(0, 2, 3, 1), plain)
    assert np.array_equal(on_device(device, chain, BATCH[1]), plain[1])
    assert on_device(device, chain, BATCH[1, ..., 0]).shape == (10, 20)
    assert np.array_equal(on_device(device, cupost.Chain("none"), BATCH), BATCH)


@pytest.mark.parametrize(
    "view", [np.s_[::-1], np.s_[::2, 3:, ::3], np.s_[..., ::-1], np.s_[:1, :1, :1]], ids=str
)
def test_any_strides(view):
    chain = cupost.Chain("cas")
    assert np.array_equal(chain(BATCH[view]), chain(BATCH[view].copy()))


@devices
def test_each_picture_may_have_its_own_values_and_seed(device):
    exposures, sigmas = [-1, 0, 0.5, 1, 0.5], [0.5, 1, 5, 1, 9]
    chain = cupost.Chain("gaussian,grade,sensor_noise")
    values = {"grade.exposure": np.array(exposures), "gaussian.sigma": sigmas, "sensor_noise.full_well": 300}
    for _ in range(2):
        results = on_device(device, chain, BATCH, 3, range(5), values=values)
        for seed, (result, exposure, sigma) in enumerate(zip(results, exposures, sigmas, strict=True)):
            alone = cupost.Chain(
                f"gaussian:sigma={sigma},grade:exposure={exposure},sensor_noise:full_well=300"
            )
            assert np.array_equal(result, on_device(device, alone, BATCH[seed], 3, seed))
        exposures.reverse()
        values["grade.exposure"] = exposures


def test_noise_follows_frame_and_seed_and_history_only_the_next_frame():
    noisy = cupost.Chain("sensor_noise")
    assert np.array_equal(noisy(PICTURE, frame=4, seed=9), noisy(PICTURE, frame=4, seed=9))
    assert len({noisy(PICTURE, frame, seed).tobytes() for frame in (0, 1) for seed in (0, 1)}) == 4
    blur, black = cupost.Chain("motion_blur"), PICTURE * 0
    assert [blur(array, frame).any() for array, frame in [(PICTURE, 0), (black, 1), (black, 1)]] == [
        True,
        True,
        False,
    ]


def test_a_short_form_a_list_and_a_config_are_one_chain(tmp_path):
    filters = [{"type": "grade", "exposure": np.float32(0.5)}, {"type": "tap", "name": "unused"}]
    rules = [{"match": {"index": 0}}, {"name": "wrist", "match": {}, "filters": filters}]
    (tmp_path / "top.json").write_text(json.dumps({"filters": filters}, default=float))
    (tmp_path / "rules.json").write_text(json.dumps({"offscreen": rules}, default=float))
    chains = [
        cupost.Chain(filters),
        cupost.Chain(tmp_path / "top.json"),
        cupost.Chain(str(tmp_path / "rules.json"), camera="wrist"),
    ]
    expected = cupost.Chain("grade:exposure=0.5")(PICTURE)
    assert not np.array_equal(expected, PICTURE)
    for chain in chains + [pickle.loads(pickle.dumps(chain)) for chain in chains]:
        assert np.array_equal(chain(PICTURE), expected)
    assert "bloom" in repr(cupost.Chain("cinematic"))


@pytest.mark.parametrize(
    "call, error, cause",
    [
        (lambda: cupost.Chain("kas"), cupost.ChainError, 'did you mean "cas"'),
        (lambda: cupost.Chain("missing.json"), cupost.ChainError, "missing.json"),
        (lambda: cupost.Chain([{"type": "cas", "sharpness": 9}]), cupost.ChainError, "out of range"),
        (lambda: cupost.Chain("cas")(BATCH, values={"cas.sharp": 1}), cupost.ChainError, "unknown parameter"),
        (lambda: cupost.Chain("cas")(BATCH, values={"cas.sharpness": [1, 0]}), ValueError, "2 values for 5"),
        (
            lambda: cupost.Chain("resize:scale=2")(BATCH, values={"resize.scale": range(1, 6)}),
            ValueError,
            "sizes",
        ),
        (lambda: cupost.Chain("cas")(BATCH.transpose(0, 3, 1, 2)), ValueError, 'layout="nchw"'),
        (lambda: cupost.Chain("cas")(BATCH[:0]), ValueError, "no picture"),
        (lambda: cupost.Chain("cas")(BATCH / 255), TypeError, "not float64"),
        (lambda: cupost.Chain("cas")(BATCH.astype(np.int32)), TypeError, 'kind="labels"'),
        (lambda: cupost.Chain("cas")([[1]]), TypeError, "not list"),
        (lambda: cupost.Chain("cas")(BATCH, seed=-1), ValueError, "seed must be"),
    ],
    ids=range(12),
)
def test_a_mistake_is_named(call, error, cause):
    with pytest.raises(error, match=cause):
        call()


def test_without_the_installed_library_the_package_says_what_it_needs(tmp_path):
    variables = {"CUPOST_PREFIX": str(tmp_path), "PYTHONPATH": ":".join([f"{ROOT}/tools/python", *sys.path])}
    command = [sys.executable, "-c", "import cupost; cupost.Chain('cas')"]
    assert (
        "needs an installed cupost"
        in subprocess.run(command, env=variables, capture_output=True, text=True).stderr
    )


@pytest.mark.gpu
def test_pytorch_gets_a_tensor_on_its_own_stream():
    torch = pytest.importorskip("torch")
    chain = cupost.Chain(CAMERA)
    expected = on_device("cuda", chain, BATCH)
    assert abs(chain(torch.from_numpy(BATCH)).int() - torch.from_numpy(expected)).max() <= 1
    source, late = torch.from_numpy(BATCH).cuda(), torch.zeros(BATCH.shape, dtype=torch.uint8, device="cuda")
    torch.cuda.synchronize()
    with torch.cuda.stream(side := torch.cuda.Stream()):
        torch.cuda._sleep(500_000_000)
        result = chain(late.copy_(source))
        assert not side.query(), "the call has not waited"
        assert np.array_equal(result.cpu(), expected)
    planar = source.permute(0, 3, 1, 2)
    assert np.array_equal(chain(planar, layout="nchw").permute(0, 2, 3, 1).cpu(), expected)


JAX = """
import jax, numpy, cupost
result = cupost.Chain("invert")(jax.numpy.full((2, 5, 7, 3), 55, "uint8"))
print(isinstance(result, jax.Array), result.device.platform, numpy.unique(result))
"""


@pytest.mark.gpu
def test_jax_gets_its_own_kind_of_array(monkeypatch):
    pytest.importorskip("jaxlib")
    monkeypatch.setenv("PYTHONPATH", f"{ROOT}/tools/python")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    assert subprocess.check_output([sys.executable, "-c", JAX], text=True) == "True gpu [200]\n"
