"""Kernel files at work, each against a NumPy version of itself."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from rig import difference, inverted, noise
from rig.manual import EXAMPLES, write_files_of
from rig.scenarios import Driven, outcomes
from rig.vkcube import run_vkcube

SHADE = "__device__ auto shade(const cupost::Frame& frame, int x, int y) { %s }\n"
PROCESS = """CUPOST_BLOCK(8, 4); CUPOST_TILE(16, 4);
__global__ void process(cupost::Frame frame) {
  const auto shade = [&](int x, int y) { %s };
  const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 4 + threadIdx.y;
  for (int dx = 0; dx < 16; dx += 8) frame.write(x + dx, y, shade(x + dx, y));
}
"""
INVERT = "const float4 c = frame.input(x, y); return cupost::rgba(1 - cupost::rgb(c), c.w);"
all_routes = pytest.mark.routes("cpu", "interop", "inline")
cuda_and_cpu = pytest.mark.routes("cpu", "interop")
both_forms = pytest.mark.parametrize("form", [SHADE, PROCESS], ids=["shade", "process"])


def kernel(rig, source, name="k.cu", **values):
    (rig.folder / name).write_text(source)
    return {"type": "kernel", "file": rig.folder / name, **values}


def levels(values):
    return np.rint(np.clip(values, 0, 1) * 255).astype(np.uint8)


def assert_near(result, expected, frames=None, tolerance=1):
    frames = result.frames if frames is None else frames
    assert result.complaints == [], repr(result)
    gaps = np.abs(np.array(frames, float) - np.array(expected, float))
    assert gaps.max() <= tolerance, f"{(gaps > tolerance).mean():.2%} differ, by up to {gaps.max()}: {result}"


@cuda_and_cpu
def test_a_kernels_nan_does_not_spread_through_the_next_filter(rig, route):
    picture = np.full((40, 40, 4), 200, np.uint8)
    chain = [
        kernel(rig, SHADE % f"return frame.input(x, y) * (x == 20 && y == 20 ? {factor} : 1.0f);", f"{i}.cu")
        for i, factor in enumerate(["__int_as_float(0x7FC00000)", "0.0f"])
    ]
    wild, black = (rig.present(picture, filters=[first, {"type": "gaussian"}]).frame for first in chain)
    assert (wild == black).all()
    assert 180 < wild[20, 20, 0] < 200


def halftone(frames, spacing, angle):
    y, x = np.indices(frames.shape[1:3])[..., None]
    radians = np.radians(angle + np.array([0, 30, 60]))
    u = (x * np.cos(radians) + y * np.sin(radians)) / spacing
    v = (y * np.cos(radians) - x * np.sin(radians)) / spacing
    threshold = 0.5 + 0.25 * (np.cos(2 * np.pi * u) + np.cos(2 * np.pi * v))
    edge = 1.5 / spacing
    return (frames * (1 + edge) - threshold) / edge


def trails(frames, keep, rise):
    rows = np.clip(np.arange(frames.shape[1]) + rise, 0, frames.shape[1] - 1)
    results = [frames[0]]
    for frame in frames[1:]:
        results.append(np.maximum(frame, results[-1][rows] * keep))
    return np.array(results)


def kuwahara(frames, radius):
    _, height, width, _ = frames.shape
    padded = np.pad(frames, [(0, 0), (radius, radius), (radius, radius), (0, 0)], "edge")

    def box(values):
        rows = sliding_window_view(values, radius + 1, axis=1).mean(-1)
        return sliding_window_view(rows, radius + 1, axis=2).mean(-1)

    mean = box(padded)
    weight = ((box(padded**2) - mean**2).sum(-1, keepdims=True) + 0.001) ** -4
    squares = [np.s_[:, y : y + height, x : x + width] for y in (0, radius) for x in (0, radius)]
    return sum((mean * weight)[square] for square in squares) / sum(weight[square] for square in squares)


@pytest.mark.parametrize(
    "reference, values",
    [(halftone, {"spacing": 6, "angle": 20}), (trails, {"keep": 0.8, "rise": 3}), (kuwahara, {"radius": 5})],
    ids=["halftone", "trails", "kuwahara"],
)
@all_routes
def test_examples_on_vkcube(rig, route, reference, values):
    plain = np.array(run_vkcube(rig, 4, layer=False).frames)
    chain = [{"type": "kernel", "file": EXAMPLES / f"kernels/{reference.__name__}.cu", **values}]
    result = run_vkcube(rig, 4, filters=chain)
    expected = levels(reference(plain / 255, **values))
    assert difference(expected, plain) > 20
    assert_near(result, expected)


@cuda_and_cpu
def test_the_manuals_files(rig, route):
    write_files_of("kernels.md", rig.folder)
    picture = noise(64, 24)
    posterized = levels(np.rint(picture / 255 * 5) / 5)
    posterized[..., 3] = picture[..., 3]
    assert_near(rig.present(picture, config=rig.folder / "config.json"), [posterized])
    mosaic = picture.reshape(3, 8, 8, 8, 4).mean((1, 3)).repeat(8, 0).repeat(8, 1)
    assert_near(rig.present(picture, filters="kernel:file=mosaic.cu"), [mosaic])


@both_forms
@all_routes
def test_every_format_and_odd_sizes(rig, route, form):
    shifted = "const float4 c = frame.input(x, y), d = frame.input(x + 2, y - 1);"
    chain = [kernel(rig, form % (shifted + "return float4{d.y, c.z, d.x, c.w};"))]
    names = ["B8G8R8A8_SRGB", "A2B10G10R10_UNORM_PACK32", "R16G16B16A16_SFLOAT", "R8G8B8A8_UNORM"]
    for name, (width, height) in zip(names, [(133, 37), (33, 17), (66, 5), (1, 1)], strict=True):
        picture = noise(width, height, name)
        other = np.pad(picture, [(1, 0), (0, 2), (0, 0)], "edge")[:-1, 2:]
        expected = np.stack([other[..., 1], picture[..., 2], other[..., 0], picture[..., 3]], -1)
        assert_near(rig.present(picture, name, filters=chain), [expected], tolerance=0)


@both_forms
@all_routes
def test_between_built_in_filters_and_with_history(rig, route, form):
    average = kernel(rig, form % "return cupost::mix(frame.previous(x, y), frame.input(x, y), 0.25f);")
    pictures = [noise(70, 21, seed=seed) for seed in range(40)]
    expected = [pictures[0].astype(float)]
    for picture in pictures[1:]:
        expected.append(expected[-1] * 0.75 + picture * 0.25)
    assert_near(rig.present(pictures, filters=[{"type": "invert"}, average, {"type": "invert"}]), expected)


@all_routes
def test_parameters_and_frame_values(rig, route):
    declared = (
        'CUPOST_FLOAT(f, 0, 0, 9); CUPOST_INT(i, 0, -9, 9); CUPOST_BOOL(b, false); CUPOST_CHOICE(c, "p q r");'
    )
    declared += "CUPOST_INT(kept, 7, 0, 9); CUPOST_INT(unused, 7, 0, 9);"
    body = """const float values[] = {f * 10, -1.0f * i, 1.0f * b, 1.0f * c, 1.0f * kept,
        1.0f * frame.width(), 1.0f * frame.height(), 1.0f * frame.number(), 1.0f * frame.has_previous(),
        1.0f * (frame.delta() > 0 && frame.time() >= frame.delta() * 0.999f)};
      return float3{values[x] / 255, 0, 0};"""
    chain = [kernel(rig, declared + SHADE % body, f=2.5, i=-4, b=True, c="r", unused=1)]
    result = rig.present(noise(10, 3), count=3, filters=chain)
    expected = [[25, 4, 1, 2, 7, 10, 3, number, number > 0, number > 0] for number in range(3)]
    assert_near(result, expected, [frame[0, :, 0] for frame in result.frames], tolerance=0)


@cuda_and_cpu
def test_sampling_in_linear_light(rig, route):
    source = "CUPOST_LIGHT(linear);" + SHADE % "return cupost::rgb(frame.sample(x + 0.75f, y + 1.0f));"
    picture = noise(37, 9)
    stored = np.pad(picture[..., :3] / 255, [(0, 1), (0, 1), (0, 0)], "edge")
    light = np.where(stored <= 0.04045, stored / 12.92, ((stored + 0.055) / 1.055) ** 2.4)
    light = light[:, :-1] * 0.75 + light[:, 1:] * 0.25
    light = (light[:-1] + light[1:]) / 2
    expected = picture.copy()
    expected[..., :3] = levels(
        np.where(light <= 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    )
    assert_near(rig.present(picture, filters=[kernel(rig, source)]), [expected])


@cuda_and_cpu
def test_saving_the_file_takes_effect_and_a_mistake_does_not(rig, route):
    application = Driven(rig, filters=[kernel(rig, SHADE % "return frame.input(x, y);")])
    process = application.process
    application.do("resize 40x30", "show 1")
    kernel(rig, SHADE % INVERT)
    process.wait_until(lambda: "reloaded" in process.log)
    application.do("show 1")
    kernel(rig, "\n" + SHADE % "return missing;")
    process.wait_until(lambda: "k.cu:2: " in process.log)
    application.do("show 1")
    assert outcomes(application.finish()) == "uFF", repr(process)


TRAP = "if (frame.number() == 3) __trap();"
# It ends by itself after a second.
DAWDLE = """if (frame.number() == 3 && x == 0 && y == 0) {
  for (int i = 0; i < 1000; ++i) for (long long t = clock64(); clock64() - t < 2000000;) {}
}"""


@pytest.mark.gpu
@pytest.mark.parametrize(
    "fault, settings",
    [(TRAP, {}), (DAWDLE, {"deadline_ms": 200})],
    ids=["trap", "deadline"],
)
@pytest.mark.alone
def test_vkcube_outlives_a_bad_kernel(rig, fault, settings):
    plain = run_vkcube(rig, 12, layer=False).frames
    chain = [kernel(rig, SHADE % (fault + INVERT), name="faulty.cu")]
    result = run_vkcube(rig, 12, filters=chain, config=settings, timeout=30)
    letters = "".join(
        "u" if (frame == own).all() else "F" if (frame == inverted(own)).all() else "?"
        for frame, own in zip(result.frames, plain, strict=True)
    )
    assert letters == "FFF" + "u" * 9, repr(result)
    assert "faulty.cu" in result.complaints[-1], repr(result)
    assert ("a fault has ended CUDA" if fault == TRAP else "deadline_ms") in result.complaints[-1], repr(
        result
    )


@all_routes
@both_forms
def test_a_new_value_keeps_the_module_and_the_history(rig, route, form):
    """It counts in steps, at half the size. Two entries share the module with values of their own."""
    body = """const float before = frame.has_previous() ? frame.previous(x, y).x : 0;
      return float4{before + step / 255.0f, frame.width() / 255.0f, 0, 1};"""
    counter = kernel(rig, "CUPOST_INT(step, 1, 0, 9);" + form % body)
    half = {"type": "resize", "scale": 0.5}
    application = Driven(rig, filters=[half, counter | {"step": 9}, counter], env={"CUPOST_LOG": "debug"})
    application.do("resize 40x24", "show 11")
    application.reload({"route": route, "filters": [half, counter | {"step": 9}, counter | {"step": 5}]})
    application.do("show 11")
    application.reload({"route": route, "filters": [half, counter, counter | {"step": 2}, {"type": "cas"}]})
    application.do("show 3")
    result = application.finish()
    colors = [tuple(path.read_bytes()[1:3]) for path in result.saved()]
    assert colors == [(20, red) for red in np.cumsum([1] * 11 + [5] * 11 + [2] * 3)], repr(result)
    assert result.log.count(": pass resize") == 2
    assert result.log.count("k.cu: loaded onto the GPU") == (route == "interop")


@all_routes
def test_all_the_shared_memory_runs_on_interop_and_is_refused_inline(rig, route):
    source = """CUPOST_FLOAT(white, 0, 0, 1);
    __global__ void process(cupost::Frame frame) {
      __shared__ float4 all[3072];
      const int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
      float4* const own = all + 12 * (threadIdx.y * 16 + threadIdx.x);
      own[frame.width() % 12] = frame.input(x, y);
      __syncthreads();
      frame.write(x, y, cupost::rgba(white - cupost::rgb(own[4]), own[4].w));
    }"""
    application = Driven(rig, filters=[kernel(rig, source, white=1)])
    application.do("resize 40x24", "show 2")
    result = application.finish()
    assert outcomes(result) == ("uu" if route == "inline" else "FF"), repr(result)
    assert ("k.cu cannot run on the inline route: it has 49152 bytes" in result.log) == (route == "inline")


@cuda_and_cpu
def test_threads_meet_in_warps_and_in_blocks(rig, route):
    source = """CUPOST_BLOCK(32, 2);
    __global__ void process(cupost::Frame frame) {
      __shared__ int total;
      const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 2 + threadIdx.y;
      if (threadIdx.x + threadIdx.y == 0) total = 0;
      __syncthreads();
      const int own = __float2int_rn(frame.input(x, y).x * 255);
      int most = own;
      for (int step = 16; step > 0; step /= 2) most = max(most, __shfl_xor_sync(~0u, most, step));
      const int odd = __popc(__ballot_sync(~0u, own & 1)), next = __shfl_down_sync(~0u, own, 1);
      atomicAdd(&total, own);
      __syncthreads();
      frame.write(x, y, float4{1.0f * most, 1.0f * odd, 1.0f * next, 1.0f * (total / 64)} / 255);
    }"""
    picture = noise(64, 4)
    warps = picture[..., 0].reshape(2, 2, 2, 32).astype(int)
    following = np.concatenate([warps[..., 1:], warps[..., -1:]], -1)
    channels = warps.max(3, keepdims=True), (warps & 1).sum(3, keepdims=True), following
    expected = np.stack(np.broadcast_arrays(*channels, warps.sum((1, 3), keepdims=True) // 64), -1)
    assert_near(
        rig.present(picture, filters=[kernel(rig, source)]), [expected.reshape(4, 64, 4)], tolerance=0
    )
