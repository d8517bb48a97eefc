"""What is wrong or not supported is refused with its file, its line and its name."""

import re

import pytest
from effects import effect, one_pass, shader, target

from rig import sanitizers

PLAIN = "return own;"
DOUBLING = "".join(f"#define M{i + 1} M{i} M{i}\n" for i in range(40))
CALLS = "".join(f"float f{i + 1}(float x) {{ return f{i}(x) + f{i}(-x); }} " for i in range(40))

#: What `effect` takes as `before` is in line 2, the body in 4 and the pass in 5.
CASES = {
    "typo": (effect("return onw;"), ":4: 'onw' : unknown variable"),
    "namespace": (effect("return A::missing;", "namespace A {}"), ":4: 'A::missing'"),
    "bracket": (effect("return (own;"), r":4: expected \), not"),
    "include": ('#include "Gone.fxh"', ":2: Gone.fxh was not found"),
    "folder": ('#include "."', r":2: \. was not found"),
    "device": ('#include "/dev/null"', ":2: /dev/null was not found"),
    "no name": ('#include ""', ":2: "),
    "itself": ('#include "test.fx"', "nested too deep"),
    "error": ("#error wrong size", ":2: .*wrong size"),
    "no technique": ("", "test.fx: has no technique"),
    "compute": (effect(PLAIN, state="ComputeShader = Shade<8, 8>;"), ":5: compute shaders are not supported"),
    "points": (
        effect(PLAIN, state="PrimitiveTopology = POINTLIST;"),
        ":5: PrimitiveTopology = POINTLIST is not",
    ),
    "vertices": (effect(PLAIN, state="VertexCount = 6;"), ":5: a VertexCount other than 3"),
    "state": (effect(PLAIN, state="CullMode = CW;"), ":5: CullMode is not supported"),
    "volume": (effect(PLAIN, "sampler3D S { };"), ":2: sampler3D is not supported"),
    "integers": (
        effect("return tex2D(S, uv);", target("S", "Format = R32I;").strip()),
        ":2: Format = R32I is not",
    ),
    "size": (
        effect("return tex2D(S, uv);", target("S", "Width = 99999;").strip()),
        ":2: Width is 99999, outside",
    ),
    "picture": (
        effect("return tex2D(S, uv);", 'texture T < source = "no.png"; >; sampler S { Texture = T; };'),
        ":2: the picture no.png was not found",
    ),
    "feedback": (
        effect("return tex2D(S, uv);", target("S").strip(), "RenderTarget = STexture;"),
        ":5: the pass reads STexture while it draws into it",
    ),
    "recursion": (effect("return f(1);", "float f(float x) { return f(x); }"), "(?i)recursion"),
    "long": ("#define M0 x\n" + DOUBLING + "M40", "limit of 4 MiB"),
    "inlined": (effect("return f40(own.r);", "float f0(float x) { return x; } " + CALLS), "limit of 400000"),
    "passes": (shader(PLAIN) + f"technique T {{ {one_pass() * 65} }}", "limit of 64 passes"),
    "textures": (
        effect(
            "return " + " + ".join(f"tex2D(S{i}, uv)" for i in range(65)) + ";",
            "".join(target(f"S{i}") for i in range(65)),
        ),
        "limit of 64 textures",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_an_effect_is_refused(rig, effects, name):
    if name == "long" and sanitizers.RUNTIME:
        pytest.skip("under a sanitizer the limit on time comes first")
    source, message = CASES[name]
    said = rig.cupost("check", "-f", effects(source), status=1).stderr
    assert "test.fx" in said
    assert re.search(message, said), said


@pytest.mark.parametrize(
    "value, message",
    [
        ("Gain=3", "Gain: 3 is out of range: it must be from 0 to 2"),
        ("gain=1", 'did you mean "Gain"'),
        ("Pair=1 2 3", "a list of 2"),
        ("technique=Tset", 'has no technique Tset; did you mean "Test"'),
    ],
)
def test_a_value_is_refused(rig, effects, value, message):
    chain = effects(effect(PLAIN, "uniform float Gain < ui_min = 0; ui_max = 2; >; uniform float2 Pair;"))
    assert message in rig.cupost("check", "-f", f"{chain}:{value}", status=1).stderr


def test_input_that_effects_do_not_get_is_told(rig, effects):
    chain = effects(effect(PLAIN, 'uniform float2 Mouse < source = "mousepoint"; >;'), Mouse="3 4")
    assert "test.fx:2: effects get no keys and no mouse, so Mouse" in rig.cupost("check", "-f", chain).stderr
