import os

import pytest

import tests.pig  # noqa: F401  # It registers a third game, for the tests of every game.


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Solver tables are large, and a test must not rest on one that a user's run left."""
    os.environ["ZOOBREAK_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
