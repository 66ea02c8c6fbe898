"""Doing what a sweep's folder still lacks, and showing how far it has come."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

from agents.progress import Advance, progress_bar
from train.runs.signals import deferred_signals
from train.sweeps.evaluations import Part, Played
from train.sweeps.folder import unfinished
from train.sweeps.jobs import Job, Outcome, Report, in_words
from train.sweeps.plan import Plan
from train.sweeps.runs import Run

Backend = Callable[[Sequence[Job], Path, int | None], Generator[tuple[Job, Report], None, None]]

# Work is counted in decisions of training. A game of evaluation takes about as long as this many.
_GAME = 10
_STATUS_LINES = 50  # at most, for the decisions alone: a log file gets a line for each


def fill_in(
    plan: Plan, root: Path, backend: Backend, workers: int | None, progress: bool
) -> dict[str, str]:
    """Gives the failures: for the path of each result that is still missing, the cause."""
    runs = unfinished(root, plan.runs)
    parts = {one.path: one.parts() for one in plan.evaluations if not one.stored(root)}
    # The short jobs come last, to keep all workers busy to the end.
    jobs: list[Job] = [*runs, *(part for group in parts.values() for part in group)]
    failures = dict(plan.unavailable)
    if not jobs:
        return failures
    plan.inputs.copy_to(root)
    played: dict[Job, Played] = {}
    status = f"to do: {len(runs)} runs and {len(parts)} evaluations"
    with (
        deferred_signals("the same command goes on from here") as signals,
        progress_bar(status, sum(map(_size, jobs)), progress) as advance,
        closing(backend(jobs, root, workers)) as reports,
    ):
        signals.stop_deferring()  # The workers do the saving.
        bar = _Progress(runs, advance)
        for job, report in reports:
            if not isinstance(report, Outcome):
                bar.update(job, report)
                continue
            error, is_whole = report.error, isinstance(job, Run)
            if isinstance(job, Part) and report.played:
                played[job] = report.played
                if is_whole := all(part in played for part in parts[job.path]):
                    error = _store(job, root, [played.pop(part) for part in parts[job.path]])
            if error:
                bar.end(job, f"failed: {job.path}: {failures.setdefault(job.path, error)}")
            else:
                bar.end(job, f"done: {job.path}" if is_whole else None)
    return failures


def _store(last: Part, root: Path, played: list[Played]) -> str | None:
    """Gives the cause if it fails, which must not cost the other results."""
    try:
        last.whole.store(root, played)
    except OSError as error:
        return in_words(error)
    return None


class _Progress:
    """Follows the decisions within each run, and the games within each evaluation."""

    def __init__(self, runs: Sequence[Run], advance: Advance) -> None:
        self._advance, self._budget = advance, sum(run.settings.steps for run in runs)
        self._done: dict[Job, float] = {}
        self._decisions, self._lines = 0.0, 0

    def update(self, job: Job, share: float) -> None:
        done = share * (job.settings.steps if isinstance(job, Run) else _size(job))
        gain, status = max(done - self._done.get(job, 0), 0), None  # A job may begin again.
        self._done[job] = self._done.get(job, 0) + gain
        if isinstance(job, Run):
            self._decisions += gain
            if (lines := int(_STATUS_LINES * self._decisions / self._budget)) > self._lines:
                self._lines = lines
                status = f"{self._decisions:,.0f} of {self._budget:,} decisions"
        self._advance(gain, status)

    def end(self, job: Job, status: str | None) -> None:
        self._advance(_size(job) - self._done.pop(job, 0), status)


def _size(job: Job) -> int:
    if isinstance(job, Run):
        return job.settings.steps + _GAME * job.settings.eval_games
    return _GAME * job.games
