"""Runs a cupost.Chain on the host or, through CuPy, on the GPU."""

import pytest

devices = pytest.mark.parametrize("device", ["host", pytest.param("cuda", marks=pytest.mark.gpu)])


def on_device(device, chain, array, *arguments, **options):
    """From NumPy to NumPy."""
    if device == "host":
        return chain(array, *arguments, **options)
    return chain(pytest.importorskip("cupy").asarray(array), *arguments, **options).get()
