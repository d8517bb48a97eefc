"""The code in the manual, for tests to run."""

import os
import re
import shlex
import shutil

from rig.host import PREFIX, ROOT

EXAMPLES = PREFIX / "share/cupost/examples"


def write_files_of(page, folder):
    """Saves each block that follows a line such as "`name.cu`:", and returns the names."""
    text = (ROOT / "docs" / page).read_text()
    blocks = dict(re.findall(r"^`([\w.]+)`[^\n]*:\n\n```\w+\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    for name, code in blocks.items():
        (folder / name).write_text(code)
    return list(blocks)


def command_of(page, start):
    """The line of a shell block that starts so."""
    [line] = [line for line in (ROOT / "docs" / page).read_text().splitlines() if line.startswith(start)]
    return line


def building_environment(folder):
    """For building against the installed headers, as a user outside the tree does."""
    variables = {
        "PKG_CONFIG_PATH": f"{PREFIX}/share/pkgconfig",
        "PATH": f"{os.environ['PATH']}:/usr/local/cuda/bin:{folder}",
        "LIBRARY_PATH": os.environ.get("LIBRARY_PATH"),
        "LD_PRELOAD": None,
    }
    if not shutil.which("pkg-config"):
        stand_in = folder / "pkg-config"
        stand_in.write_text(f"#!/bin/sh\necho -I{shlex.quote(str(PREFIX))}/include\n")
        stand_in.chmod(0o755)
    return variables
