from tests.train.sweeps.conftest import done  # noqa: F401
