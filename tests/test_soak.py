"""A long life with resizes, reloads and toggles. tools/soak runs it at full length."""

import json
import os
import random

import pytest

from rig.scenarios import Driven, assert_level, every_route, growth, outcomes

ROUNDS = int(os.environ.get("CUPOST_SOAK_ROUNDS", "15"))
FRAMES_A_ROUND = int(os.environ.get("CUPOST_SOAK_FRAMES", "600")) // ROUNDS

#: Each with what it does to a picture: F inverts it, and u leaves it as it is.
CHAINS = [(["invert"], "F"), (["invert"] * 2, "u"), (["invert"] * 3, "F"), ([], "u")]


@every_route
@pytest.mark.alone
def test_soak(rig, route):
    choose = random.Random(0)
    warm_up = max(len(CHAINS), ROUNDS // 20)
    rounds = range(warm_up + ROUNDS)
    application = Driven(
        rig,
        *([] if route == "cpu" else ["cuda"]),
        filters=[{"type": "invert"}],
        save=[(number + 1) * FRAMES_A_ROUND - 1 for number in rounds],
    )
    process = application.process
    saving = process.folder / "saving.json"
    largest = 160 if rig.on_lavapipe else 1280
    enabled, chain, expected = True, 0, ""
    application.do("resize 64x64")

    for number in rounds:
        measured = number + 1 in (warm_up, len(rounds))
        width, height = (largest, largest) if measured else (choose.randint(1, largest) for _ in "xy")
        chain = 0 if measured else choose.choice([other for other in (1, 2, 3) if other != chain])
        if number < len(CHAINS) - 1:
            chain = number + 1  # The driver compiles a shader when it is first used.
        names, outcome = CHAINS[chain]

        # The reload and the toggle arrive while the application resizes and presents.
        lines = len(process.log.splitlines())
        application.send(f"resize {width}x{height}")
        application.send(f"repeat {FRAMES_A_ROUND - 1}")
        saving.write_text(json.dumps({"route": rig.route, "filters": [{"type": name} for name in names]}))
        saving.rename(process.folder / "config.json")
        process.wait_until(
            lambda lines=lines: "reloaded" in "".join(process.log.splitlines()[lines:]), "the reload"
        )
        if enabled != (measured or number < warm_up or choose.random() < 0.7):
            rig.cupost("toggle", process.pid)
            enabled = not enabled
        application.do("show 1", *(["resources"] if measured else []))
        expected += outcome if enabled else "u"

    application.finish()
    for number, path in enumerate(process.saved()):
        path.rename(path.with_stem(str(number)))
    assert outcomes(process) == expected
    assert process.complaints == []
    assert process.stats["frames_filtered"] + process.stats["frames_passed"] == len(rounds) * FRAMES_A_ROUND
    print(f"{route}: {process.stats}, growth after warm-up: {growth(process)}")
    assert_level(process)
