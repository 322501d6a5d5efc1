import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real samples, which is not part of the project."""
    if not os.environ.get("SLRKIT_TEST_DATA"):
        pytest.skip("needs real samples: set SLRKIT_TEST_DATA")
    return Path(os.environ["SLRKIT_TEST_DATA"]).resolve()


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLRKIT_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
