import os
import signal
import sys

import pytest

import tests.pig  # noqa: F401  # It registers a third game, for the tests of every game.


@pytest.fixture(scope="session", autouse=True)
def _own_cache(tmp_path_factory):
    """Solver tables are large, and a test must not rest on one that a user's run left."""
    os.environ["ZOOBREAK_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session", autouse=True)
def _ctrl_c_as_in_a_terminal():
    """A shell starts background jobs with SIGINT ignored, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def _own_modules(tmp_path_factory):
    """Forgets the modules that a test wrote, as an edited one has later runs import theirs anew."""
    before = set(sys.modules)
    yield
    for name in sys.modules.keys() - before:
        file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if str(file).startswith(str(tmp_path_factory.getbasetemp())):
            del sys.modules[name]
