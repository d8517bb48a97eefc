"""Unmodified vkcube on the virtual display."""

from rig.process import TIMEOUT


def start_vkcube(rig, frames, size=(161, 120), save="all", **options):
    """Its window gets the display's size, or it would make a second swapchain and count from 0 again."""
    command = ["vkcube", "--c", frames, "--width", size[0], "--height", size[1]]
    return rig.start(command, x11=True, headless=size, save=save, **options)


def run_vkcube(rig, frames, timeout=TIMEOUT, **options):
    process = start_vkcube(rig, frames, **options)
    assert process.wait(timeout).returncode == 0, repr(process)
    return process
