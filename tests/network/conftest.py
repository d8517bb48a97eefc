"""The engine on each route. One process serves all of a route's tests, as starting CUDA is slow."""

import pytest

from rig.engine import Engine


@pytest.fixture(scope="session", params=["cpu", pytest.param("interop", marks=pytest.mark.gpu)])
def engine(request, tmp_path_factory):
    engine = Engine(request.param, tmp_path_factory.mktemp(request.param))
    yield engine
    engine.close()
