"""The engine on each route, and the pictures that filters are judged on."""

import pytest
from chains import write_luts

from rig import host, noise, read_png
from rig.engine import Engine


@pytest.fixture(scope="session")
def cpu(tmp_path_factory):
    engine = Engine("cpu", tmp_path_factory.mktemp("cpu"))
    yield engine
    engine.close()


@pytest.fixture(scope="session")
def gpu(tmp_path_factory):
    engine = Engine("interop", tmp_path_factory.mktemp("gpu"))
    yield engine
    engine.close()


@pytest.fixture(params=["cpu", pytest.param("gpu", marks=pytest.mark.gpu)])
def engine(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def photograph():
    return read_png(host.ROOT / "docs/filters/coffee.png")


@pytest.fixture(params=["photograph", "noise"])
def picture(request, photograph):
    """RGB bytes. The noise is larger than any thread block, and a multiple of none."""
    return photograph if request.param == "photograph" else noise(263, 139)[..., :3].copy()


@pytest.fixture(scope="session")
def luts(tmp_path_factory):
    return write_luts(tmp_path_factory.mktemp("luts"))
