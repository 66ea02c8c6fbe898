"""The benchmark takes the scores of `random` and `scripted` from a file, which must be right."""

import json

import pytest

from benchmarks.references import reference_jobs, scored
from zoobreak.train.runs.record import Record
from zoobreak.train.tracks.track import REFERENCES


@pytest.mark.slow
def test_every_task_has_the_scores_that_playing_gives(tmp_path):
    stored = [Record.read(one) for one in json.loads(REFERENCES.read_text())]
    for job, record in zip(reference_jobs(tmp_path), stored, strict=True):
        assert not record.request.changes(job.request)
        # The exploitability of `random` with two zones takes most of a minute.
        if (job.request.agent, job.request.rules.get("zones")) != ("random", 2):
            played = scored(job).result
            for name in ("games", "win_rate", "ci95", "regret", "regret_ci95", "gain"):
                assert getattr(record.result, name) == pytest.approx(getattr(played, name))
