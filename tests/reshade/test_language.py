"""What ReShade FX has beyond HLSL, and HLSL's arithmetic, each against NumPy."""

import numpy as np
import pytest
from effects import COLORS, HEIGHT, PICTURE, WIDTH, X, assert_shows, effect, one_pass, shader

R, G, B = (COLORS[..., [channel]] for channel in range(3))
MATRIX = np.array([[0.5, 0.25, 0], [0.1, 0.2, 0.3], [0.4, 0, 0.6]])
LEVELS = PICTURE[..., :3].astype(int)
UNIT = (COLORS + 0.1) / np.linalg.norm(COLORS + 0.1, axis=-1, keepdims=True)
COSINE = -UNIT[..., 2:]

#: Expressions in `c`, the pixel's colour, and `m`, the matrix.
ARITHMETIC = {
    "mul(m, c)": COLORS @ MATRIX.T,
    "mul(c, m)": COLORS @ MATRIX,
    "mul(mul(m * c.r, transpose(m)), c)": R * (COLORS @ (MATRIX @ MATRIX.T).T),
    "m[1] + m._m20 * c": MATRIX[1] + 0.4 * COLORS,
    "determinant(float3x3(c, m[1], m[2])) * 3 + 0.5": COLORS @ np.cross(*MATRIX[1:])[:, None] * 3 + 0.5,
    "abs(cross(c, m[1]))": abs(np.cross(COLORS, MATRIX[1])),
    "normalize(c + 0.1)": UNIT,
    "distance(c, 0.5) + length(c.r) / 9": np.linalg.norm(COLORS - 0.5, axis=-1, keepdims=True) + R / 9,
    "reflect(c, float3(0.6, 0.8, 0)) / 3 + 0.5": (COLORS - 2 * (0.6 * R + 0.8 * G) * [0.6, 0.8, 0]) / 3 + 0.5,
    "abs(refract(normalize(c + 0.1), float3(0, 0, -1), 0.5))": abs(
        0.5 * UNIT + (0.5 * COSINE + np.sqrt(0.75 + 0.25 * COSINE**2)) * [0, 0, 1]
    ),
    "0.5 + (c * 2 - 1.001) % 0.5": 0.5 + np.fmod(COLORS * 2 - 1.001, 0.5),
    "0.5 + ((int3(round(c * 255)) - 128) % 7) / 16.0": 0.5 + np.fmod(LEVELS - 128, 7) / 16,
    "0.5 + ((int3(round(c * 255)) - 128) / 32) / 8.0": 0.5 + np.trunc((LEVELS - 128) / 32) / 8,
    "((uint3(round(c * 255)) >> 2 ^ 21) & 31) / 31.0": ((LEVELS >> 2 ^ 21) & 31) / 31,
    "pow(c - 0.5, 2) + pow(c, 0.45) / 2": (COLORS - 0.5) ** 2 + COLORS**0.45 / 2,
    "smoothstep(0.2, 0.8, c) * step(0.5, c.g)": (lambda s: s * s * (3 - 2 * s))(
        np.clip(COLORS / 0.6 - 1 / 3, 0, 1)
    )
    * (G >= 0.5),
    "c > 0.5 ? c.bgr : 1 - c": np.where(COLORS > 0.5, COLORS[..., ::-1], 1 - COLORS),
    "float3(any(c > 0.9), all(c > 0.1), sign(c.r - 0.5))": np.dstack(
        [(COLORS > 0.9).any(-1), (COLORS > 0.1).all(-1), np.sign(R - 0.5)]
    ),
    "float3(atan2(c.r, c.g + 0.1) / 2, cos(c.g * 3), acos(c.b) / 2)": np.dstack(
        [np.arctan2(R, G + 0.1) / 2, np.cos(G * 3), np.arccos(B) / 2]
    ),
    "float3(exp(-c.r), log10(1 + 9 * c.g), ldexp(c.b, -1.0) * rsqrt(c.r + 1))": np.dstack(
        [np.exp(-R), np.log10(1 + 9 * G), B / 2 / np.sqrt(R + 1)]
    ),
    "c[int(position.x) % 3] * 0.5.xxx + 1f / 4": np.take_along_axis(COLORS, X[..., None] % 3, -1) / 2 + 0.25,
    "saturate(sqrt(c - 2))": 0 * COLORS,
    "step(0.5, sqrt(c - 2))": 1 + 0 * COLORS,
    "normalize(c.r - 0.5) / 4 + 0.5": np.sign(R - 0.5) / 4 + 0.5,
}


def test_arithmetic(engine, effects):
    cases = "".join(f"case {i}: return float4((float3)({text}), 1);\n" for i, text in enumerate(ARITHMETIC))
    before = f"uniform int Which; static const float3x3 m = float3x3({', '.join(map(str, MATRIX.flat))});"
    chain = effects(effect(f"float3 c = own.rgb; switch (Which) {{ {cases} }} return 0;", before))
    for which, (text, expected) in enumerate(ARITHMETIC.items()):
        gaps = abs(engine(f"{chain}:Which={which}", PICTURE)[..., :3] - np.clip(expected, 0, 1) * 255)
        assert gaps.max() <= 0.6, text


def test_the_preprocessor(engine, effects):
    before = """
      #define JOIN(a, b) a##b
      #define TEXT(a) #a
      #pragma warning(disable: 1)
      //  A box. \\\\
      #ifndef GAIN
      #define GAIN 0
      #endif
      #if BUFFER_WIDTH > 100 && BUFFER_COLOR_BIT_DEPTH == 8 && __RESHADE__ >= 40000 && !UNDEFINED
      uniform float JOIN(Of, fset) < ui_label = TEXT(it) "!"; > = 4 * BUFFER_RCP_WIDTH;
      #else
      #error it is not
      #endif"""
    source = effect("return float4(BUFFER_HEIGHT / 255.0, Offset, own.b * GAIN, 0);", before)
    result = engine(effects(source, definitions='{"GAIN": 0.5}'), PICTURE)
    assert_shows(result, [HEIGHT / 255, 4 / WIDTH, 0] + B * [0, 0, 0.5])


def test_namespaces_overloads_and_names_that_hlsl_reserves(engine, effects):
    before = """
      static const float Level = 0.1;
      namespace Outer {
        static const float Level = 0.2;
        struct Pair { float line, Level; };
        float pick(float value) { return value * Level; }
        namespace Inner {
          float pick(float2 value, float more = 0.25) { return Outer::pick(value.y) + more + ::Level; }
          void swap(inout Pair pair, out float sample) { sample = pair.line; pair.line = pair.Level; }
        }
        float hidden() { float Level = 0.5; { float Level = 9; } return Level + Outer::Level; }
      }
      float lerp(float a, float b) { return lerp(a, b, 0.5); }"""
    body = """Outer::Pair pair = {own.r, own.g}; float point, length = length(own.bb);
      Outer::Inner::swap(pair, point);
      return float4(Outer::Inner::pick(own.rg), lerp(pair.line, point), Outer::hidden() * length, 1);"""
    expected = np.dstack([0.2 * G + 0.35, (R + G) / 2, 0.7 * 2**0.5 * B])
    assert_shows(engine(effects(effect(body, before)), PICTURE), expected)


def test_loops_and_arrays(engine, effects):
    body = """static const float weights[] = {0.5, 0.25, 0.125};
      float sorted[3] = {own.r, own.g, own.b}, sum = 0, whole;
      [loop] for (int i = 0; i < 3; ++i) {
        for (int j = 2; j > i; --j) {
          if (sorted[j] >= sorted[j - 1]) continue;
          const float kept = sorted[j]; sorted[j] = sorted[j - 1]; sorted[j - 1] = kept;
        }
      }
      int k = 0; float a = 0.25, b = 0.75;
      do { const float t = a; a = b; b = t; sum += weights[k] * sorted[k];
           if (k == position.x - 0.5) break; } while (++k < 3);
      return float4(sum, a, modf(own.g * 2.5, whole) * 0.5 + whole * 0.25, 1);"""
    taken = np.arange(3) <= X[..., None]
    total = (np.sort(COLORS) * [0.5, 0.25, 0.125] * taken).sum(-1)
    part, whole = np.modf(G * 2.5)
    result = engine(effects(effect(body)), PICTURE)
    sure = (abs(part - 0.5) < 0.499)[..., 0]
    expected = np.dstack([total, np.where(X == 1, 0.25, 0.75), part / 2 + whole / 4])
    assert abs(result[..., :3] - expected * 255)[sure].max() <= 0.6


def test_uniforms_are_parameters(engine, effects):
    before = """
      uniform float Gain < ui_type = "slider"; ui_min = 0; ui_max = 1.0 + 1; > = 0.5;
      uniform float3 Tint < ui_type = "color"; > = {0.1, 0.2, 0.3};
      uniform int2 Steps = int2(-1, 2);
      uniform bool Flip = false;
      uniform int type < ui_type = "combo"; ui_items = "none\\0all\\0"; >;
      uniform float Wide < ui_max = BUFFER_WIDTH; > = BUFFER_WIDTH;"""
    body = """const float3 color = Flip ? own.bgr : own.rgb;
      return float4(color * Gain + Tint + (Steps.x * Steps.y + type + Wide) / 255, 1);"""
    chain = effects(effect(body, before))
    assert_shows(engine(chain, PICTURE), COLORS / 2 + [0.1, 0.2, 0.3] + (WIDTH - 2) / 255)
    given = ":Gain=0.25:Tint=0:Steps=-3 -4:Flip=true:uniform_type=1:Wide=7"
    assert_shows(engine(chain + given, PICTURE), COLORS[..., ::-1] / 4 + 20 / 255)
    assert_shows(engine(chain + ":Gain=-1:Tint=1:Wide=2:check_ranges=false", PICTURE), 1 - COLORS)
    assert (engine(chain + ":Wide=3840", PICTURE)[..., :3] == 255).all()


def test_the_timer_the_frame_and_chance(engine, effects):
    before = """uniform float Time < source = "timer"; >; uniform float Delta < source = "frametime"; >;
      uniform int Count < source = "framecount"; >; uniform int Die < source = "random"; min = 1; max = 6; >;
      uniform float2 Ball < source = "pingpong"; min = 10; max = 20; step = 100; >;"""
    body = """return position.x < 1 ? float4(Time / 10, Delta, Count, 1) / 255
                                    : float4(Die, Ball.x, Ball.y + 1, 1) / 255;"""
    result = engine(effects(effect(body, before)), [PICTURE] * 60, seconds_apart=0.03)[:, 0, :2, :3]
    frames = np.arange(60)
    assert (result[1:, 0] == np.column_stack([3 * frames, 30 + 0 * frames, frames])[1:]).all()
    assert set(result[:, 1, 0]) == {1, 2, 3, 4, 5, 6}
    assert result[:7, 1, 1:].tolist() == [[10, 2], [13, 2], [16, 2], [19, 2], [18, 0], [15, 0], [12, 0]]


def test_techniques(engine, effects):
    steps = {"Halve": "own / 2", "Invert": "1 - own", "Unseen": "own.gbra"}
    source = "".join(shader(f"return {text};", name) for name, text in steps.items())
    source += f"technique Unseen < hidden = true; > {{ {one_pass('Unseen')} }}"
    source += "".join(f"technique {name} {{ {one_pass(name)} }}" for name in ("Halve", "Invert"))
    chain = effects(source)
    assert_shows(engine(chain, PICTURE), COLORS / 2)
    assert_shows(engine(chain + ":technique=invert HALVE", PICTURE), (1 - COLORS) / 2)
    always = effects(source.replace("hidden = true;", "hidden = true; enabled = true;"), "always.fx")
    assert_shows(engine(always, PICTURE), COLORS[..., [1, 2, 0]] / 2)


def test_includes_are_found_as_on_windows(engine, effects, tmp_path):
    (tmp_path / "Pack/Shaders/Lib").mkdir(parents=True)
    (tmp_path / "other/deep").mkdir(parents=True)
    (tmp_path / "Pack/Shaders/Lib/One.fxh").write_bytes(
        b'\xef\xbb\xbf#pragma once\r\n#include "FAR.FXH" // caf\xe9\r\nfloat one() { return FAR; }'
    )
    (tmp_path / "other/deep/far.fxh").write_text("#define FAR 0.25", encoding="utf-16")
    source = effect("return one();", '#include "lib\\one.FXH"\n#include "../Lib/One.fxh"')
    assert_shows(
        engine(effects(source, "Pack/Shaders/Mine/test.fx", shaders=tmp_path / "other"), PICTURE), 0.25
    )


@pytest.mark.parametrize("place", ["-2147483647 - 1", "2147483647", "int(0.0 / own.a / 0.0)"])
def test_no_index_and_no_coordinate_leaves_its_array(engine, effects, place):
    body = f"""float numbers[2] = {{0.25, 0.25}}; const int wild = int(own.r > -1) * ({place});
      numbers[wild] = 0.25;
      const float far = tex2D(ReShade::BackBuffer, float2(1e30, -1e38) * wild / (own.a - own.a)).r;
      return numbers[wild] + (far > 1) + tex2Dfetch(ReShade::BackBuffer, int2(wild, -1), wild) +
             (wild / -1 == 7) + (7 / (wild - wild) == 7);"""
    assert_shows(engine(effects(effect(body)), PICTURE), 0.25)


def test_an_endless_loop_leaves_its_pixel_undrawn(engine, effects):
    source = effect("float sum = 0; while (position.x < 1 && sum >= 0) sum += own.r; return sum;")
    assert_shows(engine(effects(source), PICTURE), COLORS * (X == 0)[..., None])


def test_a_static_local_is_an_ordinary_one(engine, effects):
    before = """uniform float Gain = 0.25;
      float scaled(float value) { static const float twice = Gain * 2; const static float all = value * twice;
                                  return all; }"""
    chain = effects(effect("return float4(scaled(own.r), scaled(own.g), scaled(own.b), 1);", before))
    assert_shows(engine(chain, PICTURE), COLORS / 2)
