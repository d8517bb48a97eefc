"""Names and paths reach a terminal as text, whatever bytes they hold."""

import json
import re

import pytest

from rig import noise, write_png
from rig.scenarios import Driven, outcomes

#: An escape code, a newline, a C1 escape code, a change of direction, bytes that are not UTF-8, and accents.
NASTY = "a\x1b[31m\nb\x9b\u202e\udcff\udcc0\udc80\x7fé猫"
SHOWN = r"a\u001b[31m\nb\u009b\u202e\xff\xc0\x80\u007fé猫"


def assert_is_text(*texts):
    """The rig reads a byte that is not UTF-8 as U+FFFD."""
    for text in texts:
        assert not re.search("[\0-\t\v-\x1f\x7f-\x9f\u202e\ufffd]", text), text


def test_the_log_and_status(rig):
    config = rig.folder / NASTY / "c.json"
    config.parent.mkdir()
    config.write_text(json.dumps({"route": "cpu", "filters": [{"type": "invert"}]}))
    application = Driven(rig, filters=None, config=config)
    application.do("resize 8x8", "show 1")
    status = rig.cupost("status", application.process.pid).stdout
    as_json = rig.cupost("status", "--json", application.process.pid).stdout
    result = application.finish()
    assert outcomes(result) == "F"
    (line,) = result.log.splitlines()
    assert SHOWN in line
    # The status travels as JSON, which has U+FFFD for a byte that is not UTF-8.
    assert re.sub(r"\\x..", "\ufffd", SHOWN) + "/c.json\n" in status
    assert_is_text(line, (status + as_json).replace("\ufffd", ""))
    assert "a\x1b[31m\nb\x9b\u202e" in json.loads(as_json)["processes"][0]["config"]


@pytest.mark.parametrize(
    "arguments",
    [
        ["check", NASTY],
        ["apply", "-f", "none", "in.png", f"{NASTY}.png"],
        ["apply", "-f", "none", NASTY, "out.png"],
        ["import", NASTY],
        ["doctor", "--route", "inline", "-c", NASTY],
        ["run", "--", NASTY],
        [NASTY],
    ],
    ids=range(7),
)
def test_the_commands_output(rig, arguments):
    write_png(rig.folder / "in.png", noise(4, 4))
    result = rig.cupost(*arguments, status=None)
    assert SHOWN in result.stdout + result.stderr
    assert_is_text(result.stdout, result.stderr)


@pytest.mark.parametrize("other", ["other", 'e\udcfd\x1b\x9b"\\*é'], ids=["distinct", "alike"])
def test_a_suggested_rule_is_text_and_takes_only_its_image(rig, other):
    def play(expected, **options):
        script = f"""buffer B 256; image A 8x8; name A e\udcfe\x1b\x9b"\\*é; image D 8x8; name D {other}
            begin X; clear A 1; clear D 2; submit X; begin R; download A B; submit R; wait
            expect B 1 {expected}
            begin S; download D B; submit S; wait; expect B 2"""
        (rig.folder / "script").write_text(script.replace(";", "\n"), errors="surrogateescape")
        return rig.run(["play_script", "script"], **options)

    listing = play("", env={"CUPOST_LIST_IMAGES": 1}).stderr
    assert_is_text(listing)
    rules = [json.loads(line.rstrip(",")) for line in listing.splitlines() if line.startswith('{"match"')]
    assert len(rules) == 2
    assert play("inverted", config={"offscreen": rules[:1]}).stats["frames_filtered"] == 1
