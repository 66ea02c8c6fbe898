import threading

import pytest

from tests.train.conftest import skip_pictures
from tests.train.sweeps import tiny
from zoobreak.train import ppo
from zoobreak.train.sweeps.workers import server


class InThisProcess:
    """A stand-in for the workers, which notes the path of each job in `done`."""

    def __init__(self, done):
        self._done, self._turn = done, threading.Lock()

    def attempt(self, job, code):
        with self._turn:
            self._done.append(job.place.path)
            return server.attempt(job, code)

    def close(self):
        pass


@pytest.fixture
def done(monkeypatch):
    """Keeps sweeps in this process, and lists the jobs that they do."""
    paths = []
    monkeypatch.setattr("zoobreak.train.sweeps.work.LocalWorkers", lambda: InThisProcess(paths))
    monkeypatch.setattr("zoobreak.train.sweeps.work.usable_cores", lambda: 1)
    skip_pictures(monkeypatch)
    return paths


@pytest.fixture(scope="session")
def policies(tmp_path_factory):
    """Two different policy files for the task `DUEL`."""
    task = {"game": tiny.DUEL["game"], "rules": tiny.DUEL["rules"], **tiny.SETTINGS}
    with pytest.MonkeyPatch.context() as patch:
        skip_pictures(patch)
        folders = [
            ppo.run(out=tmp_path_factory.mktemp("policy"), seed=seed, threads=1, **task)
            for seed in (100, 101)
        ]
    return [folder / "policy.safetensors" for folder in folders]
