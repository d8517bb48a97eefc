"""The cupost command. Check, control, import, loading the layer and outputs have test files of their own."""

import json
import os
import pty
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from rig import PREFIX, difference, inverted, noise, read_png, wait_until, write_png
from rig.host import ROOT
from rig.process import TIMEOUT
from rig.scenarios import every_route

COMMANDS = [
    "run",
    "apply",
    "check",
    "list",
    "doctor",
    "status",
    "set",
    "toggle",
    "screenshot",
    "import",
    "bench",
]
PICTURE = noise(33, 17)


@pytest.mark.parametrize(
    "arguments, message",
    [
        ([], "Usage"),
        (["aply"], 'did you mean "apply"?'),
        (["run"], "name the application"),
        (["run", "--headless", "0x9", "--", "true"], "1920x1080"),
        (["run", "--route", "inlne", "--", "true"], 'did you mean "inline"?'),
        (["run", "--save", "a.png", "--", "true"], "--headless"),
        (["apply", "a.png", "b.png"], "name a chain"),
        (["apply", "-f", "cas", "a.png", "b.png", "c.png"], "--output"),
        (["apply", "-f", "cas", "-o", "out", "a/x.png", "b/x.png"], "both become"),
        (["list", "--jsno"], "--jsno"),
    ],
)
def test_wrong_usage(rig, arguments, message):
    result = rig.cupost(*arguments, status=2)
    assert message in result.stderr
    assert result.stdout == ""


def test_help_version_and_manual_page(rig):
    assert re.fullmatch(r"cupost \d+\.\d+\.\d+\n", rig.cupost("--version").stdout)
    overview = rig.cupost("--help").stdout
    page = (PREFIX / "share/man/man1/cupost.1").read_text().replace("\\-", "-")
    for command in COMMANDS[:-1]:
        text = rig.cupost(command, "--help").stdout
        assert f"Examples:\n  cupost {command}" in text
        assert f"\n  {command} " in overview
        assert [flag for flag in re.findall(r"--[a-z-]+", text) if flag not in page + "--help"] == []


@pytest.mark.parametrize(
    "words, expected",
    [
        ("ap", "apply"),
        ("run --hea", "--headless"),
        ("run --route inl", "inline"),
        ("run --route fa", "fastest"),
        ("set grade.expo", "grade.exposure="),
        ("run -f cas,inv", "cas,invert"),
    ],
)
def test_bash_completion(rig, words, expected):
    script = f"""source {PREFIX}/share/bash-completion/completions/cupost.bash
        COMP_WORDS=(cupost {words}) COMP_CWORD={len(words.split())}; _cupost; echo "${{COMPREPLY[@]}}" """
    assert rig.run(["bash", "-c", script], layer=False).stdout.strip() == expected


def test_list(rig):
    listing = json.loads(rig.cupost("list", "--json").stdout)
    cas = next(entry for entry in listing["filters"] if entry["name"] == "cas")
    expected = {"name": "sharpness", "type": "number", "default": 0.4, "minimum": 0, "maximum": 1}
    assert expected.items() <= cas["parameters"][0].items()
    text = rig.cupost("list").stdout
    assert [
        entry for entry in listing["filters"] + listing["presets"] if f"  {entry['name']}" not in text
    ] == []
    assert cas["details"].strip() in rig.cupost("list", "CAS").stdout
    assert 'did you mean "cas"?' in rig.cupost("list", "cass", status=1).stderr


def test_run_hands_over_arguments_and_exit_status(rig):
    words = ["-f", "--", "[a,b]", "", "--help"]
    for separator in (["--"], []):
        result = rig.cupost(
            "run", "-f", "cas", *separator, "sh", "-c", 'printf "%s|" "$@"; exit 7', "sh", *words, status=7
        )
        assert result.stdout == "-f|--|[a,b]||--help|"
    assert "cannot run no-such-program" in rig.cupost("run", "--", "no-such-program", status=1).stderr


def test_run_takes_every_size_that_the_display_takes(rig):
    result = rig.cupost("run", "--headless", "64X48", "--", "printenv", "CUPOST_DISPLAY_SIZE", x11=True)
    assert result.stdout == "64X48\n"


def test_run_from_a_moved_copy_with_no_display(rig):
    if not shutil.which("Xvfb") or not shutil.which("vkcube"):
        pytest.skip("needs Xvfb and vkcube")
    moved = rig.folder / "moved copy"
    shutil.copytree(PREFIX, moved, ignore=shutil.ignore_patterns("tests"), symlinks=True)
    (rig.folder / "flip.cube").write_text("LUT_1D_SIZE 2\n1 1 1\n0 0 0\n")

    def frame(chain):
        launcher = ["sh", "-c", "cd / && echo $XAUTHORITY && exec vkcube --c 3"]
        options = ["--headless", "96x64", "--save", "out.png", "--frame", 2, "-f", chain]
        result = rig.run(
            [moved / "bin/cupost", "run", *options, "--", *launcher], layer=False, env={"XDG_DATA_DIRS": None}
        )
        wait_until(lambda: not Path(result.stdout.strip()).exists(), "Xvfb to end")
        return read_png(rig.folder / "out.png")

    plain = frame("none")
    assert plain.shape == (64, 96, 3)
    assert plain.std() > 5
    assert difference(frame("lut:file=flip.cube"), 255 - plain) == 0


def test_run_on_each_route(rig, route):
    def frame(*chain):
        options = ["--headless", "160x90", "--save", "out.png", "--stats", "stats.json", "--route", route]
        rig.cupost("run", *options, *chain, "--", "vkcube", "--c", 2, x11=True)
        return read_png(rig.folder / "out.png")

    plain = frame("-f", "none")
    assert difference(frame("-f", "invert"), 255 - plain) == 0
    assert json.loads((rig.folder / "stats.json").read_text())["route"] == route


@pytest.mark.parametrize("format", ["R8G8B8A8_UNORM", "R16G16B16A16_UNORM"])
@every_route
def test_apply_keeps_depth_and_alpha(rig, route, format):
    picture = noise(33, 17, format)
    write_png(rig.folder / "in.png", picture)
    result = rig.cupost("apply", "--route", rig.route, "-f", "invert", "in.png", "out.png")
    assert difference(read_png(rig.folder / "out.png"), inverted(picture, format)) == 0
    assert f"route {rig.route}" in result.stderr


@pytest.mark.parametrize("route_name", ["interop", "inline"])
def test_apply_never_turns_a_named_route_into_another(rig, route_name):
    if not rig.on_lavapipe:
        pytest.skip("needs a driver on which the GPU routes cannot run")
    write_png(rig.folder / "in.png", PICTURE)
    arguments = ["apply", "--route", route_name, "-f", "invert", "in.png", "out.png"]
    assert (
        f"the {route_name} route" in rig.cupost(*arguments, status=1, env={"CUDA_VISIBLE_DEVICES": ""}).stderr
    )
    assert not (rig.folder / "out.png").exists()


def test_apply_jpeg_keeps_its_orientation(rig):
    pillow = pytest.importorskip("PIL.Image")
    ramp = np.dstack([*np.meshgrid(np.arange(64) * 3, np.arange(48) * 4), np.full((48, 64), 90)]).astype(
        np.uint8
    )
    exif = pillow.Exif()
    exif[0x112] = 6
    pillow.fromarray(ramp).save(rig.folder / "in.JPG", quality=95, exif=exif)
    expected = 255 - np.array(pillow.open(rig.folder / "in.JPG"))
    for name, tolerance in (("out.png", 0), ("out.jpeg", 4)):
        rig.cupost("apply", "-f", "invert", "in.JPG", name)
        assert difference(np.array(pillow.open(rig.folder / name)), expected) <= tolerance
    assert pillow.open(rig.folder / "out.jpeg").getexif()[0x112] == 6


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P"])
def test_apply_reads_every_kind_of_png(rig, mode):
    pillow = pytest.importorskip("PIL.Image")
    picture = pillow.fromarray(PICTURE).convert(mode)
    picture.save(rig.folder / "in.png")
    rig.cupost("apply", "-f", "invert", "in.png", "out.png")
    result = np.array(pillow.open(rig.folder / "out.png").convert("RGBA"))
    assert difference(result, inverted(np.array(picture.convert("RGBA")))) == 0


def test_apply_several_files_goes_on_past_bad_ones_and_shows_progress(rig):
    for name in "ac":
        write_png(rig.folder / f"{name}.png", PICTURE)
    (rig.folder / "b.png").write_bytes((rig.folder / "a.png").read_bytes()[:-200])
    write_png(rig.folder / "d.png", np.zeros((1, 16385), np.uint8))
    ours, theirs = pty.openpty()
    command = [PREFIX / "bin/cupost", "apply", "-f", "invert", "-o", "new/out"]
    command += ["a.png", "b.png", "c.png", "d.png"]
    result = subprocess.run(
        command,
        cwd=rig.folder,
        env=rig.environment(),
        stdin=subprocess.DEVNULL,
        stderr=theirs,
        timeout=TIMEOUT,
    )
    os.close(theirs)
    shown = ""
    while "wrote" not in shown:
        shown += os.read(ours, 4096).decode()
    os.close(ours)
    assert result.returncode == 1
    for text in ("b.png: the PNG is cut off", "limit of 16384", "] 2/4 c.png", "wrote 2 of 4 files"):
        assert text in shown
    assert sorted(path.name for path in (rig.folder / "new/out").iterdir()) == ["a.png", "c.png"]
    assert difference(read_png(rig.folder / "new/out/c.png"), inverted(PICTURE)) == 0
    assert "its own result" in rig.cupost("apply", "-f", "invert", "-o", ".", "a.png", status=2).stderr


def test_apply_takes_a_last_folder_for_the_output(rig):
    write_png(rig.folder / "a.png", PICTURE)
    (rig.folder / "old").mkdir()
    for folder in ("new/", "old"):
        rig.cupost("apply", "-f", "invert", "a.png", folder)
        assert difference(read_png(rig.folder / folder / "a.png"), inverted(PICTURE)) == 0


def test_apply_leaves_the_old_output_when_writing_fails(rig):
    write_png(rig.folder / "in.png", noise(128, 128))
    (rig.folder / "out.png").write_text("old")
    result = rig.run(
        ["sh", "-c", "ulimit -f 16; exec cupost apply -f invert in.png out.png"], layer=False, status=1
    )
    assert "out.png: cannot write" in result.stderr
    assert [path.read_text() for path in rig.folder.glob("out.png*")] == ["old"]


def verdicts(result):
    """The doctor's verdict on each subject, from its first two columns."""
    return {line[9:24].strip(): line[:9].strip() for line in result.stdout.splitlines() if line[:9].strip()}


def test_doctor_sends_a_frame_through_the_route(rig, route):
    found = verdicts(rig.cupost("doctor", "--route", route, "-f", "cas"))
    subjects = ["loader", "manifests", "config", f"route {route}"]
    subjects += [] if route == "cpu" else ["driver", "CUDA", "device match"]
    assert {subject: found[subject] for subject in subjects} == dict.fromkeys(subjects, "ok")


@pytest.mark.parametrize(
    "subject, arguments, variables, advice",
    [
        ("driver", [], {"VK_DRIVER_FILES": "/nowhere.json"}, "mesa-vulkan-drivers"),
        ("config", ["-f", "cass"], {}, 'did you mean "cas"?'),
        ("route interop", ["--route", "interop"], {"CUDA_VISIBLE_DEVICES": ""}, "did not filter the frame"),
    ],
)
def test_doctor_says_what_to_do(rig, subject, arguments, variables, advice):
    result = rig.cupost("doctor", *arguments, env=variables, status=1)
    assert verdicts(result)[subject] == "FAILED"
    assert advice in result.stdout


def test_doctor_finds_a_missing_library_and_a_prefix_that_the_loader_does_not_search(rig):
    copy = rig.folder / "copy"
    shutil.copytree(PREFIX, copy, ignore=shutil.ignore_patterns("tests"), symlinks=True)
    command = [copy / "bin/cupost", "doctor", "--route", "cpu"]
    options = {"layer": False, "env": {"XDG_DATA_DIRS": "/nowhere"}}
    assert f"export XDG_DATA_DIRS={copy}/share:" in rig.run(command, status=None, **options).stdout
    next(copy.rglob("libVkLayer_cupost.so")).unlink()
    found = verdicts(rig.run(command, status=1, **options))
    assert (found["manifests"], found["route cpu"]) == ("FAILED", "FAILED")


def test_the_documented_removal_leaves_no_file(rig):
    copy = rig.folder / "copy"
    shutil.copytree(PREFIX, copy, copy_function=lambda _, target: Path(target).touch())
    script = re.search(r"```sh\n(rm -rf .*?)```", (ROOT / "docs/installing.md").read_text(), re.S)[1]
    subprocess.run(["bash", "-c", script], cwd=copy, check=True)
    assert [path for path in copy.rglob("*") if path.is_file()] == []


def test_check_names_what_cannot_run_inline(rig):
    rig.cupost("check", "-f", "cas,tap:name=front")
    result = rig.cupost("check", "--route", "inline", "-f", "cas,tap:name=front", status=1)
    assert re.search("tap .*front.* cannot run on the inline route", result.stderr)


def test_check_names_a_profile_that_cannot_run_inline(rig):
    profile = {"match": {"executable": "game"}, "route": "inline"}
    config = {"filters": [{"type": "tap", "name": "front"}], "profiles": [profile]}
    (rig.folder / "c.json").write_text(json.dumps(config))
    assert re.search("profile at line 1: tap .* inline", rig.cupost("check", "c.json", status=1).stderr)
    rig.cupost("check", "--route", "interop", "c.json")


def test_check_refuses_a_rule_on_the_inline_route_only_for_its_tap(rig):
    rule = {"match": {"width": 8}, "filters": [{"type": "invert"}]}
    tapped = rule | {"filters": [{"type": "tap", "name": "front"}]}
    (rig.folder / "c.json").write_text(json.dumps({"route": "inline", "offscreen": [rule, tapped]}))
    refusal, count = rig.cupost("check", "c.json", status=1).stderr.splitlines()
    assert "offscreen[1]: tap front cannot run on the inline route" in refusal
    assert "1 error" in count
    assert "ok; route fastest" in rig.cupost("check", "--route", "fastest", "c.json").stdout


def test_check_takes_a_kernel_file_on_the_inline_route(rig):
    chain = f"kernel:file='{PREFIX}/share/cupost/examples/kernels/trails.cu'"
    assert "ok; route inline" in rig.cupost("check", "--route", "inline", "-f", chain).stdout


def test_apply_and_doctor_take_the_fastest_route(rig):
    picture = noise(9, 5)
    write_png(rig.folder / "in.png", picture)
    rig.cupost("apply", "--route", "fastest", "-f", "invert", "in.png", "out.png")
    assert difference(read_png(rig.folder / "out.png"), inverted(picture)) == 0
    assert verdicts(rig.cupost("doctor", "--route", "fastest", status=None))["route cpu"] == "ok"


@pytest.mark.routes("simulated", "interop")
def test_doctor_explains_the_power_state(rig, route):
    result = rig.cupost("doctor", "--route", "cpu", status=None)
    assert verdicts(result)["power state"] == "note"
    assert "CudaNoStablePerfLimit" in result.stdout
