from importlib.util import find_spec

import pytest


@pytest.fixture(params=["pyav", pytest.param("decord", marks=pytest.mark.extras)])
def reader(request):
    # Not importorskip: a plain import of decord breaks the libraries that later tests load.
    if request.param == "decord" and not find_spec("decord"):
        pytest.skip("needs the decord extra")
    return request.param
