"""The Python package as people use it: installed with pip, with NumPy, PyTorch and CuPy."""

import ctypes
import itertools
import shutil
import subprocess
import sys

import numpy as np
import pytest

from rig import noise
from rig.host import ROOT
from rig.manual import write_files_of
from rig.taps import FOR_EVER, PICTURES, attach, start_python, start_showing, tap, tap_routes
from rig.vkcube import start_vkcube

IS_COPIED = 2


def run_the_manuals(rig, script, count):
    every = tap(mode="every")
    write_files_of("python.md", rig.folder)
    path = rig.folder / script
    path.write_text(path.read_text().replace('"front"', repr(every["name"])))
    reader = start_python(rig, path)
    application = start_showing(rig, PICTURES, count, filters=[every])
    assert (reader.wait().returncode, reader.stderr) == (0, ""), repr(application)
    assert application.wait().returncode == 0
    return reader


def test_the_manuals_numpy_reader(rig):
    run_the_manuals(rig, "save.py", 30)
    assert np.array_equal(np.load(rig.folder / "frame.npy"), PICTURES[0])


@pytest.mark.parametrize("copy", [True, False, None])
def test_a_copy_is_a_copy_and_says_so(rig, copy):
    every = tap(mode="every")
    start_showing(rig, PICTURES, 1, filters=[every])
    frame = next(attach(every))
    capsule = frame.__dlpack__(max_version=(1, 0), copy=copy)
    contents = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    get_pointer = contents(("PyCapsule_GetPointer", ctypes.pythonapi))
    # Only a DLManagedTensorVersioned has flags, and older NumPy cannot make one.
    if np.lib.NumpyVersion(np.__version__) >= "2.1.0":
        *_, flags, data = (ctypes.c_uint64 * 5).from_address(get_pointer(capsule, b"dltensor_versioned"))
        assert flags == (IS_COPIED if copy else 0)
    else:
        data = ctypes.c_uint64.from_address(get_pointer(capsule, b"dltensor")).value
    assert (data != np.asarray(frame).ctypes.data) == bool(copy)
    assert ctypes.string_at(data, PICTURES[0].size) == PICTURES[0].tobytes()


@tap_routes
def test_the_manuals_pytorch_reader(rig, route):
    pytest.importorskip("torch")
    printed = np.loadtxt(run_the_manuals(rig, "brightness.py", 13).stdout.splitlines())
    assert np.allclose(
        printed, [(number, picture[..., :3].mean()) for number, picture in enumerate(PICTURES)]
    )


@pytest.mark.gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_a_thousand_full_hd_frames(rig, name):
    library = pytest.importorskip(name)
    pictures = [noise(1920, 1080, seed=seed) for seed in range(7)]
    expected = [
        library.asarray(picture, **({"device": "cuda"} if name == "torch" else {})) for picture in pictures
    ]
    every = tap(mode="every", buffers=5)
    application = start_showing(rig, pictures, 1000, filters=[every])
    # The comparisons are only queued here, and read at the end.
    verdicts = {
        frame.number: (library.from_dlpack(frame) == expected[frame.number % 7]).all()
        for frame in attach(every)
    }
    assert list(verdicts) == list(range(1000)), repr(application)
    assert [number for number, verdict in verdicts.items() if not verdict] == []
    assert (application.wait().returncode, application.complaints) == (0, [])


@pytest.mark.gpu
def test_vkcubes_frames_reach_pytorch(rig):
    torch = pytest.importorskip("torch")
    every = tap(mode="every")
    saved = [0, 1, 500, 999]
    application = start_vkcube(rig, 1000, (1920, 1080), saved, filters=[every])
    numbers, kept = [], []
    for frame in attach(every):
        numbers.append(frame.number)
        if frame.number in saved:
            kept.append(torch.from_dlpack(frame)[..., :3].cpu().numpy())
    assert numbers == list(range(1000)), repr(application)
    assert np.array_equal(kept, application.wait().frames)


@pytest.mark.gpu
@pytest.mark.parametrize("mode", ["latest", "every"])
def test_a_frame_outlasts_the_kernels_that_are_queued_on_it(rig, mode):
    torch = pytest.importorskip("torch")
    filter = tap(mode=mode, buffers=3)
    start_showing(rig, PICTURES, FOR_EVER, filters=[filter])
    side = torch.cuda.Stream()
    copies = []
    for frame in itertools.islice(attach(filter), 20):
        tensor = torch.from_dlpack(frame)
        with torch.cuda.stream(side):
            torch.cuda._sleep(40_000_000)
            copies.append((frame.number, tensor.clone()))
    side.synchronize()
    assert [number for number, copy in copies if not np.array_equal(copy.cpu(), PICTURES[number % 13])] == []


def test_the_package_installs_from_a_wheel_and_from_git(tmp_path):
    pytest.importorskip("setuptools")
    pytest.importorskip("wheel")
    if not shutil.which("git"):
        pytest.skip("git is not installed")

    def run(*command, cwd=tmp_path):
        result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    checkout = tmp_path / "checkout"
    shutil.copytree(ROOT / "tools/python", checkout / "tools/python")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in [["init"], ["add", "."], ["commit", "-m", "All"]]:
        run(*git, *step, cwd=checkout)
    pip = [sys.executable, "-m", "pip"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
    run(*pip, "wheel", *offline, checkout / "tools/python")
    [wheel] = tmp_path.glob("cupost-*.whl")
    for number, source in enumerate([wheel, f"git+file://{checkout}#subdirectory=tools/python"]):
        target = tmp_path / str(number)
        run(*pip, "install", *offline, "--target", target, source)
        assert (target / "cupost/py.typed").exists()
        found = run(
            sys.executable, "-c", "import cupost; print(cupost.attach.__code__.co_filename)", cwd=target
        )
        assert found.startswith(str(target))
