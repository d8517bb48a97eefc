"""The fixtures `route` and `rig`."""

import functools
import os

import pytest

pytest.register_assert_rewrite("rig")

from rig import Rig, host, quick, sanitizers  # noqa: E402
from rig.xserver import XServer  # noqa: E402

# Python cannot load a library that was built with a sanitizer, so it takes the plain build's.
os.environ["CUPOST_PREFIX"] = str(host.ROOT / "build/prefix" if sanitizers.RUNTIME else host.PREFIX)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the GPU tests that tests/quick.txt lists")
    parser.addoption("--turn", choices=["together", "alone"], help="only the tests of that turn on a GPU")


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        items[:] = quick.select(items)
    if turn := config.getoption("turn"):
        items[:] = [item for item in items if bool(item.get_closest_marker("alone")) == (turn == "alone")]


def pytest_sessionstart(session):
    if session.config.option.markexpr == "gpu" and not host.nvidia():
        pytest.exit("the GPU suite needs an NVIDIA GPU, with its Vulkan driver and CUDA", 1)
    if not host.PROGRAMS.is_dir():
        pytest.exit(f"no test programs in {host.PREFIX}: run tools/test, or set CUPOST_TEST_PREFIX", 1)


def pytest_generate_tests(metafunc):
    if "route" in metafunc.fixturenames:
        marker = metafunc.definition.get_closest_marker("routes")
        routes = marker.args if marker else host.ROUTES
        cases = [
            pytest.param(name, marks=[] if name in host.ROUTES_WITHOUT_GPU else pytest.mark.gpu)
            for name in routes
        ]
        metafunc.parametrize("route", cases)


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not host.nvidia():
        pytest.skip("the GPU suite needs an NVIDIA GPU")


@pytest.fixture(scope="session")
def x_server(tmp_path_factory):
    """A function that starts the X server when it is first wanted."""
    server = functools.cache(lambda: XServer(tmp_path_factory.mktemp("x")))
    yield server
    if server.cache_info().currsize:
        server().stop()


@pytest.fixture
def rig(request, tmp_path, x_server):
    """Takes the test's `route` if it has one; else interop in a GPU test, and cpu in any other."""
    if "route" in request.fixturenames:
        route = request.getfixturevalue("route")
    else:
        route = "interop" if request.node.get_closest_marker("gpu") else "cpu"
    rig = Rig(tmp_path, route, x_server)
    yield rig
    rig.close()
