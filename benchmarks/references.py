"""Scores `random` and `scripted` in every task of the tracks: python -m benchmarks.references

The tasks and these agents are frozen, so the benchmark takes their scores from the file that this
writes. Run it when a track is added.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from zoobreak.envs.inputs.files import write_atomically
from zoobreak.train.runs.job import Job
from zoobreak.train.runs.record import Record
from zoobreak.train.runs.scorer import Scorer
from zoobreak.train.sweeps.config import read_sweep
from zoobreak.train.sweeps.plan import Plan
from zoobreak.train.tracks.track import NEWEST, REFERENCES, find_tracks, sweep_config


def reference_jobs(root: Path) -> Iterator[Job]:
    """Yields each different job, with those of tuning."""
    tracks, seen = find_tracks(NEWEST), []
    for some in (tracks, [track.for_tuning() for track in tracks]):
        for job in Plan(read_sweep(sweep_config("dqn", some, 1), ""), root).jobs:
            if job.request.agent and job.request not in seen:
                seen.append(job.request)
                yield job


def scored(job: Job) -> Record:
    result = Scorer(job.request, job.place.folder).finished_agent()
    return Record(zoobreak=None, request=job.request, result=result)


def main() -> None:
    with tempfile.TemporaryDirectory() as root:
        records = [scored(job) for job in reference_jobs(Path(root))]
    lines = (json.dumps(one.model_dump(mode="json", exclude_defaults=True)) for one in records)
    write_atomically(REFERENCES, "[\n" + ",\n".join(lines) + "\n]\n")


if __name__ == "__main__":
    main()
