import pytest

from tests.train.sweeps import tiny
from zoobreak.train import ppo


@pytest.fixture
def done(monkeypatch):
    """Keeps sweeps in this process, and lists the jobs that they do."""
    paths = []
    monkeypatch.setattr("zoobreak.train.sweep.do_locally", tiny.in_this_process(paths))
    monkeypatch.setattr("zoobreak.train.sweeps.report.plot.curves_picture", lambda document: b"")
    monkeypatch.setattr("zoobreak.train.runs.log.Log.plot", lambda log, against: None)
    return paths


@pytest.fixture(scope="session")
def policies(tmp_path_factory):
    """Two different policy files for the task `DUEL`."""
    task = {"game": tiny.DUEL["game"], "rules": tiny.DUEL["rules"], **tiny.SETTINGS}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("zoobreak.train.runs.log.Log.plot", lambda log, against: None)
        folders = [
            ppo.run(out=tmp_path_factory.mktemp("policy"), seed=seed, threads=1, **task)
            for seed in (100, 101)
        ]
    return [folder / "policy.safetensors" for folder in folders]
