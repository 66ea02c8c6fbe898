from contextlib import nullcontext

import pytest

from tests.train.conftest import skip_pictures
from tests.train.sweeps import tiny
from zoobreak.envs.inputs.errors import in_words
from zoobreak.envs.inputs.factories import users_code
from zoobreak.train import ppo
from zoobreak.train.runs.perform import perform
from zoobreak.train.sweeps.workers import End


class InThisProcess:
    """A stand-in for the workers, which notes the path of each job in `done`."""

    size = 1

    def __init__(self, done):
        self._done, self._reports = done, []

    def opened(self, jobs):
        return nullcontext()

    def start(self, job, code):
        def tell(report):
            self._reports.append((job, report))

        with job.place.locked():
            self._done.append(job.place.path)
            try:
                with code.importing(job.request.modules):
                    job.settle(code)
                    with users_code("the method failed") if job.request.is_users else nullcontext():
                        perform(job, code, tell=tell)
                tell(End())
            except (Exception, SystemExit) as error:
                tell(End(in_words(error)))

    def news(self):
        reports, self._reports = self._reports, []
        return iter(reports)


@pytest.fixture
def done(monkeypatch):
    """Keeps sweeps in this process, and lists the jobs that they do."""
    paths = []
    monkeypatch.setattr("zoobreak.train.sweeps.work.LocalPool", lambda _: InThisProcess(paths))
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
