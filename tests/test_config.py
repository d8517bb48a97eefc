"""Configs and the short form: what is accepted, what each mistake is told as, and the limits."""

import json
import os
import re

import numpy as np
import pytest

from rig import PREFIX, difference, inverted, noise, read_png, sanitizers, write_png

PICTURE = noise(24, 16)

CLEAN = """{
  "version": 1,
  "filters": [
    { "type": "vignette", "strength": 0.75, "radius": 1.5e-07, "softness": 1.19 },
    { "type": "invert" }
  ]
}
"""
SHORT = "vignette:strength=0.75:radius=1.5e-07:softness=1.19,invert"
IDENTITY_CUBE = "LUT_1D_SIZE 2\n0 0 0\n1 1 1\n"
INVERTING_CUBE = "LUT_1D_SIZE 2\n1 1 1\n0 0 0\n"


def applied(rig, *chain, **options):
    write_png(rig.folder / "in.png", PICTURE)
    rig.cupost("apply", "--route", "cpu", *chain, "in.png", "out.png", **options)
    return read_png(rig.folder / "out.png")


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def complaint(rig, content):
    return rig.cupost("check", save(rig.folder / "bad.json", content), status=1).stderr


SAVED_FORMS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR with comments": CLEAN.replace("\n", " // note\r"),
    "tabs": CLEAN.replace(" ", "\t"),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "blank lines": "  \n\n   " + CLEAN.replace("\n", "\n \n\n"),
    "no final newline": CLEAN.rstrip() + " // the end",
    "comments": CLEAN.replace("[\n", '[ /* "a",\n ] */\n# it\'s { \n'),
    "Latin-1 comment": b"// caf\xe9\n" + CLEAN.encode(),
    "trailing commas": CLEAN.replace('"invert" }', '"invert", }, // last').replace("]", "],"),
    "bare point": CLEAN.replace("0.75", ".75"),
    "plus sign": CLEAN.replace("1.19", "+1.19"),
    "UTF-16 LE": ("\ufeff// \U0001f3ae\n" + CLEAN).encode("utf-16-le"),
    "UTF-16 BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "UTF-16 without a mark": ("// \u00e9\u6620\n" + CLEAN).encode("utf-16-le"),
    "letter case": CLEAN.replace("vignette", "Vignette").replace("invert", "INVERT"),
    "no version": CLEAN.replace('"version": 1,', '"$schema": "https://example.org/a//b",'),
    "disabled filter": CLEAN.replace("[\n", '[{"type": "grayscale", "enabled": false},\n'),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_saved_form_gives_the_clean_result(rig, form):
    expected = applied(rig, "-f", SHORT)
    assert difference(expected, applied(rig, "-f", "vignette,invert")) > 10
    config = save(rig.folder / "mes réglages/CONFIG.JSON", SAVED_FORMS[form])
    assert difference(applied(rig, "-c", config), expected) == 0


def cas(members):
    return '{\n"filters": [\n{"type": "cas",\n' + members + "}\n]}"


MISTAKES = {
    cas('"sharpnes": 0.5'): ':4: filters[0].sharpnes: unknown key; did you mean "sharpness"?',
    cas('"sharpness": 1.5'): ":4: filters[0].sharpness: 1.5 is out of range: it must be from 0 to 1",
    cas('"sharpness": -0.02'): ":4: filters[0].sharpness: -0.02 is out of range",
    cas('"sharpness": "0.5"'): ':4: filters[0].sharpness: must be a number, not the text "0.5"',
    cas('"sharpness": 0,5'): ':4: "sharpness" has a decimal comma',
    cas('"sharpness": 0,25 '): ':4: "sharpness" has a decimal comma',
    cas('"sharpness": "0,5"'): ":4: filters[0].sharpness: 0,5 has a decimal comma",
    cas('"sharpness": 1e999'): ":4: the number is too large",
    cas('"sharpness": 0,\n"sharpness": 1'): ":5: filters[0].sharpness: is given twice",
    cas('"enabled": 1'): ":4: filters[0].enabled: must be true or false, not 1",
    cas('"enabled": True'): ":4: not valid JSON at True: expected",
    cas('"enabled": true "sharpness": 1'): ":4: a comma or a closing bracket is missing",
    cas('"enabled: true'): ":4: the closing quote is missing",
    '{"filters": [{"type": "vignete"}]}': (
        ':1: filters[0].type: unknown filter "vignete"; did you mean "vignette"?'
    ),
    '{"filters": [{}]}': ':1: filters[0]: needs "type"',
    '{"filters": ["cas"]}': ':1: filters[0]: must be an object, such as {"type": "cas"}',
    '{"filters": {}}': ":1: filters: must be a list",
    '{"filters": [,]}': ":1: not valid JSON",
    '{"filter": []}': ':1: filter: unknown key; did you mean "filters"?',
    '{"route": "inlin"}': ':1: route: unknown value "inlin"; did you mean "inline"?',
    '{"version": 2, "new": 1}': ":1: version: 2 is newer than this cupost",
    '{"deadline_ms": 1.5}': ":1: deadline_ms: must be a whole number",
    '{"toggle_key": "Ctrl+Hom"}': ':1: toggle_key: unknown key "Hom"; did you mean "Home"?',
    '{"toggle_key": "Crtl+F1"}': ':1: toggle_key: unknown modifier "Crtl"; did you mean "Ctrl"?',
    '{"offscreen": [{"filters": []}]}': ':1: offscreen[0]: needs "match"',
    '{"offscreen": [{"match": {"width": 16385}}]}': ":1: offscreen[0].match.width: 16385 is out of range",
    '{"offscreen": [{"match": {"format": "R8G8B8A8_UNROM"}}]}': (
        ':1: offscreen[0].match.format: unknown format "R8G8B8A8_UNROM"; did you mean "R8G8B8A8_UNORM"?'
    ),
    '{"profiles": [{"match": {"exe": "a"}}]}': (
        ':1: profiles[0].match.exe: unknown key; did you mean "executable"?'
    ),
    '{"profiles": [{"match": {"executable": "/bin/a"}}]}': (
        ":1: profiles[0].match.executable: must be the program's"
    ),
    '{"4,4\n": 1}': ":1: the closing quote is missing",
    "[]": ":1: must be an object",
    "": ": is empty",
    " // nothing\n": ": is empty",
    "{}\n/* note": ":2: is cut off",
    "{}\n\0\0": ":2: holds a zero byte",
}


@pytest.mark.parametrize("text", MISTAKES, ids=range(len(MISTAKES)))
def test_mistake_is_told_with_its_place_and_cause(rig, text):
    message, summary = complaint(rig, text).splitlines()
    assert message.startswith(f"{rig.folder}/bad.json{MISTAKES[text]}")
    assert "1 error in" in summary


def test_a_file_cut_anywhere_is_told_as_cut_off(rig):
    text = CLEAN.replace('"invert"', '"invert", "enabled": true').rstrip()
    files = [save(rig.folder / f"{length}.json", text[:length]) for length in range(1, len(text))]
    messages = rig.cupost("check", *files, status=1).stderr.splitlines()[::2]
    assert len(messages) == len(files)
    assert [message for message in messages if "is cut off" not in message] == []


def test_every_error_is_told_at_once(rig):
    text = """{ "rout": "cpu",
      "filters": [{"type": "cass"},
                  {"type": "cas", "sharpness": 2},
                  {"type": "lut", "file": "gone.cube", "enabled": false}],
      "profiles": [{"match": {"executable": "other"}, "filters": [{"type": "lut", "file": "lost.cube"}]}]}"""
    lines = re.findall(r"bad\.json:(\d+):", complaint(rig, text))
    assert sorted(lines) == ["1", "2", "3", "4", "5"]


@pytest.mark.parametrize(
    "chain",
    [
        " Vignette : strength = .75 : radius=1.5e-07:softness='1.19' , invert , ",
        "vignette:strength=0.75,radius=1.5e-07,softness=1.19,grayscale:enabled=off,invert",
    ],
)
def test_short_form_as_typed(rig, chain):
    assert difference(applied(rig, "-f", chain), applied(rig, "-c", save(rig.folder / "c.json", CLEAN))) == 0


@pytest.mark.parametrize(
    "chain, message",
    [
        ("cas:sharpness=0,6", "cas.sharpness: 0,6 has a decimal comma"),
        ("cas:sharpness=nan", 'cas.sharpness: must be a number, not "nan"'),
        ("cas:sharpness=", 'cas.sharpness: must be a number, not ""'),
        ("cas:sharp=1", 'cas.sharp: unknown key; did you mean "sharpness"?'),
        ("cas:0.6", 'at character 5: expected key=value, not "0.6"'),
        ("cas=0.6", "at character 1: expected filter:key=value"),
        ("invrt", 'unknown filter "invrt"; did you mean "invert"?'),
        ("lut", 'lut: lut needs "file"'),
        ("lut:file='a", "at character 10: the quote is never closed"),
        (",".join(["invert"] * 65), "has 65 filters, more than the limit of 64"),
    ],
)
def test_short_form_mistake(rig, chain, message):
    assert rig.cupost("check", "-f", chain, status=1).stderr.startswith(f"--filters: {message}")


def test_paths_start_at_the_config_or_where_the_short_form_was_typed(rig):
    save(rig.folder / "été, 2:1.CUBE", IDENTITY_CUBE)
    save(rig.folder / "home/été, 2:1.CUBE", INVERTING_CUBE)
    config = save(rig.folder / "home/c.json", {"filters": [{"type": "lut", "file": "été, 2:1.CUBE"}]})
    assert difference(applied(rig, "-c", config), inverted(PICTURE)) == 0
    assert difference(applied(rig, "-f", 'lut:file="été, 2:1.CUBE"'), PICTURE) == 0
    assert difference(applied(rig, "-f", 'lut:file="~/été, 2:1.CUBE"'), inverted(PICTURE)) == 0


def test_where_the_config_is_looked_for(rig):
    def chain(**variables):
        return rig.cupost("check", env=variables).stdout.split("chain: ")[1].strip()

    for folder in (".", "cupost"):
        save(rig.folder / folder / "config.json", {})
    ignored = rig.cupost("check", env={"XDG_CONFIG_HOME": ".", "XDG_CONFIG_DIRS": ":."}, status=1)
    assert "nothing to check" in ignored.stderr
    save(rig.folder / "home/system/cupost/config.json", {"filters": [{"type": "cas"}]})
    assert chain() == "cas"
    save(rig.folder / "home/.config/cupost/config.json", {"filters": [{"type": "invert"}]})
    assert chain() == "invert"
    assert chain(XDG_CONFIG_HOME=rig.folder) == "empty"
    assert chain(CUPOST_CONFIG=save(rig.folder / "c.json", CLEAN)) == "vignette, invert"
    assert chain(CUPOST_FILTERS="grayscale") == "grayscale"


def preset(rig, name, *filters):
    return save(rig.folder / f"home/.config/cupost/presets/{name}.json", {"filters": list(filters)})


def test_presets_nest_and_find_their_own_files(rig):
    save(preset(rig, "Inner", {"type": "lut", "file": "x.cube"}).parent / "x.cube", INVERTING_CUBE)
    preset(rig, "outer", {"type": "preset", "name": "inner"})
    for chain in ("outer", "preset:name=OUTER", "outer,inner:enabled=false"):
        assert difference(applied(rig, "-f", chain), inverted(PICTURE)) == 0
    assert 'unknown preset "outr"; did you mean "outer"?' in complaint(
        rig, {"filters": [{"type": "preset", "name": "outr"}]}
    )


def test_presets_that_loop_or_multiply_are_refused(rig):
    preset(rig, "loop", {"type": "preset", "name": "loop"})
    assert "includes itself" in rig.cupost("check", "-f", "loop", status=1).stderr
    preset(rig, "many", *[{"type": "invert"}] * 33)
    assert "limit of 64" in rig.cupost("check", "-f", "many,many", status=1).stderr
    preset(rig, "p0")
    for level in range(1, 8):
        preset(rig, f"p{level}", *[{"type": "preset", "name": f"p{level - 1}"}] * 64)
    assert "limit of 8192" in rig.cupost("check", "-f", "p7", status=1).stderr


def test_the_limits_themselves_are_allowed(rig):
    text = json.dumps({"filters": [{"type": "invert"}] * 64}).ljust(1 << 20)
    assert difference(applied(rig, "-c", save(rig.folder / "c.json", text)), PICTURE) == 0
    assert "levels" not in complaint(rig, "[" * 32 + "]" * 32)


PAST_THE_LIMITS = {
    "limit of 1 MiB": "{}".ljust((1 << 20) + 1),
    "limit of 32 levels": "[" * 33 + "]" * 33,
    "deeper than": "[" * (1 << 20),
    "limit of 64": json.dumps({"filters": [{"type": "invert"}] * 65}),
    "has 520000 filters": '{"filters":[' + "0," * 520000 + "]}",
    "limit of 1024": json.dumps({"profiles": [{}] * 1025}),
    "stopped after 100 errors": "{" + "".join(f'"k{index}":0,' for index in range(90000)) + "}",
}


@pytest.mark.parametrize("message", PAST_THE_LIMITS)
def test_past_a_limit_is_refused_by_name_in_little_memory(rig, message):
    config = save(rig.folder / "big.json", PAST_THE_LIMITS[message])
    limit = "true" if sanitizers.RUNTIME else "ulimit -v 262144"  # sanitizers map far more
    result = rig.run(["sh", "-c", f'{limit} && exec cupost check "$0"', config], layer=False, status=1)
    assert message in result.stderr


def test_pipes_devices_and_folders_block_nothing(rig):
    os.mkfifo(rig.folder / "pipe.cube")
    for path, cause in (
        ("pipe.cube", "pipe"),
        ("/dev/zero", "device"),
        ("home", "folder"),
        ("no", "No such"),
    ):
        for arguments in (["check", path], ["check", "-f", f"lut:file={path}"], ["import", path]):
            assert cause in rig.cupost(*arguments, status=1).stderr


def test_a_link_to_redirected_standard_output_is_written_through(rig):
    link = rig.folder / "stdout"
    link.symlink_to("/proc/self/fd/1")  # as /dev/stdout is
    save(rig.folder / "vkBasalt.conf", "effects = cas\n")
    script = "echo first > output; cupost import vkBasalt.conf --force -o stdout >> output"
    rig.run(["sh", "-c", script], layer=False)
    assert link.is_symlink()
    assert (rig.folder / "output").read_text() == "first\n" + rig.cupost("import", "vkBasalt.conf").stdout


def test_schema_agrees_with_the_reader(rig):
    jsonschema = pytest.importorskip("jsonschema")
    schema = json.loads((PREFIX / "share/cupost/config.schema.json").read_text())
    jsonschema.Draft7Validator.check_schema(schema)
    validator = jsonschema.Draft7Validator(schema)
    rule = {"match": {"width": 8, "format": "R8G8B8A8_UNORM", "usage": ["sampled"]}, "when": "submit"}
    profile = {"match": {"engine": ["a*", "b"]}, "compare": True, "offscreen": [rule], "filters": []}
    good = [json.loads(CLEAN), {"profiles": [profile], "toggle_key": "F1", "deadline_ms": 9, "fuse": False}]
    good += [json.loads(path.read_text()) for path in PREFIX.glob("share/cupost/presets/*.json")]
    for config in good:
        validator.validate(config)
        rig.cupost("check", save(rig.folder / "good.json", config))
    for text, message in MISTAKES.items():
        if re.search("unknown (key;|filter|value|format)|out of range|must be (a|true)|needs|newer", message):
            assert not validator.is_valid(json.loads(text)), text


def shown(rig, program="present_frames", **options):
    """What a program of that name shows of PICTURE."""
    path = save(rig.folder / program, (PREFIX / "libexec/cupost/tests/present_frames").read_bytes())
    path.chmod(0o755)
    source = save(rig.folder / "in.raw", PICTURE.tobytes())
    command = [path, source, "24x16", "R8G8B8A8_UNORM", "srgb", 1]
    process = rig.run(command, headless=True, save=0, raw=True, **options)
    return np.frombuffer(process.saved()[0].read_bytes(), np.uint8).reshape(PICTURE.shape), process.log


INVERT = [{"type": "invert"}]


@pytest.mark.parametrize(
    "program, config, is_filtered",
    [
        ("Game.x86_64", {"profiles": [{"match": {"executable": "game.*"}, "filters": INVERT}]}, True),
        ("Game.exe", {"profiles": [{"match": {"executable": ["a", "GAME.EXE"]}, "filters": INVERT}]}, True),
        ("other", {"profiles": [{"match": {"executable": "game.*"}, "filters": INVERT}]}, False),
        (
            "game",
            {"filters": INVERT, "profiles": [{"match": {"executable": "game"}, "enabled": False}]},
            False,
        ),
        ("gamescope", {"filters": INVERT}, False),
        ("gamescope", {"profiles": [{"match": {"executable": "*"}, "filters": INVERT}]}, False),
        ("gamescope", {"filters": INVERT, "profiles": [{"match": {"executable": "gamescope"}}]}, True),
    ],
)
def test_profiles_and_compositors(rig, program, config, is_filtered):
    frame, _ = shown(rig, program, config=config)
    assert difference(frame, inverted(PICTURE) if is_filtered else PICTURE) == 0


def test_wine_is_known_by_its_exe(rig):
    (rig.folder / "wine64-preloader").write_bytes(
        (PREFIX / "libexec/cupost/tests/present_frames").read_bytes()
    )
    (rig.folder / "wine64-preloader").chmod(0o755)
    save(rig.folder / "in.raw", PICTURE.tobytes())
    as_wine_does = r"exec -a 'C:\Games\My Game.exe' ./wine64-preloader in.raw 24x16 R8G8B8A8_UNORM srgb 1"
    config = {"profiles": [{"match": {"executable": "my game.exe"}, "filters": INVERT}]}
    frame = rig.run(["bash", "-c", as_wine_does], config=config, headless=True, save=0).frame
    assert difference(frame, inverted(PICTURE)[..., :3]) == 0


def test_the_first_profile_that_fits_vkcube_wins(rig):
    profiles = [
        {"match": {"executable": "vkcube", "engine": "unreal"}, "filters": [{"type": "lut", "file": "gone"}]},
        {"match": {"application": "vk?ube", "engine": "vk*"}, "filters": INVERT},
        {"match": {"executable": "vkcube"}, "filters": [{"type": "grayscale"}]},
    ]
    options = {"x11": True, "headless": (64, 64), "save": 0}
    plain = rig.run(["vkcube", "--c", 1], layer=False, **options).frame
    config = {"filters": [{"type": "vignette"}], "profiles": profiles}
    assert difference(rig.run(["vkcube", "--c", 1], config=config, **options).frame, 255 - plain) == 0


def test_the_short_form_replaces_the_files_filters_and_says_so(rig):
    frame, log = shown(rig, config={"filters": [{"type": "grayscale"}]}, filters="invert")
    assert difference(frame, inverted(PICTURE)) == 0
    assert "replaced by CUPOST_FILTERS" in log


def test_a_bad_config_leaves_the_application_unfiltered(rig):
    frame, log = shown(rig, config='{"filters": [{"type": "invert"},\n{"type": "cass"}]}')
    assert difference(frame, PICTURE) == 0
    assert 'config.json:2: filters[1].type: unknown filter "cass"; did you mean "cas"?' in log


def test_utf_16_keeps_every_character_and_half_of_one_is_named(rig):
    name = "\u00e9\u6620\U0001f3ae.cube"
    (rig.folder / name).write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
    text = '{"filters":\n[{"type": "lut", "file": "%s"}]}'
    (rig.folder / "c.json").write_text(text % name, "utf-16")
    assert "chain: lut" in rig.cupost("check", "c.json").stdout
    (rig.folder / "c.json").write_text(text % "\ud83c", "utf-16", "surrogatepass")
    assert "c.json:2: holds half of a UTF-16 character" in rig.cupost("check", "c.json", status=1).stderr


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("vibrance", '"grade"? It has the parameter "vibrance"'),
        ("Vibrancy", '"grade"'),
        ("saturation", '"grade"'),
        ("LiftGammaGain", '"lift_gamma_gain"'),
        ("LumaSharpen", '"unsharp"'),
        ("SSAO", '"ambient_occlusion"'),
        ("blurr", '"gaussian"'),
        ("gradd", '"grade"'),
    ],
)
def test_an_unknown_filter_leads_to_the_one_that_does_that(rig, typed, meant):
    for command in ["check", "-f"], ["list"]:
        assert f"did you mean {meant}" in rig.cupost(*command, typed, status=1).stderr
