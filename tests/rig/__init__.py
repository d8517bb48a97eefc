"""Runs programs under an installed cupost and reads what they showed. docs/testing.md is the guide."""

from rig.host import PREFIX, shared_file
from rig.pictures import FORMATS, difference, inverted, noise, pack, read_png, unpack, write_png
from rig.process import Process, wait_until
from rig.runner import Rig

__all__ = [
    "FORMATS",
    "PREFIX",
    "Process",
    "Rig",
    "difference",
    "inverted",
    "noise",
    "pack",
    "read_png",
    "shared_file",
    "unpack",
    "wait_until",
    "write_png",
]
