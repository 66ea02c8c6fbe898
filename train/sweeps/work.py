"""Doing what a sweep's folder still lacks, and showing how far it has come."""

from collections.abc import Callable, Generator, Sequence, Sized
from contextlib import closing, suppress
from pathlib import Path

from zoobreak.agents.progress import Advance, progress_bar
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.runs.measurements import losses_in_words
from zoobreak.train.runs.run import Run
from zoobreak.train.runs.signals import deferred_signals
from zoobreak.train.sweeps.folder import unfinished
from zoobreak.train.sweeps.jobs import Job, JobEnd, Report, in_words
from zoobreak.train.sweeps.plan import Plan
from zoobreak.train.sweeps.scorings import Part, PartResult

Backend = Callable[[Sequence[Job], Path, int | None], Generator[tuple[Job, Report], None, None]]

_EVALUATING = 0.1  # of the progress bar, where there is training to do as well
_STATUS_LINES = 20  # at most, for the decisions alone: a log file gets a line for each


def fill_in(
    plan: Plan, root: Path, backend: Backend, workers: int | None, progress: bool
) -> dict[str, str]:
    """Does the jobs. Returns the path of each result that is still missing, with the cause."""
    runs = unfinished(root, plan.runs)
    parts = {one.path: one.parts() for one in plan.evaluations if not one.stored(root)}
    # The short jobs come last, to keep all workers busy to the end.
    jobs: list[Job] = [*runs, *(part for group in parts.values() for part in group)]
    failures = dict(plan.unavailable)
    if not jobs:
        return failures
    plan.inputs.copy_to(root)
    played: dict[Job, PartResult] = {}
    status = f"to do: {len(runs)} runs and {len(parts)} evaluations"
    with (
        deferred_signals("the same command goes on from here") as signals,
        progress_bar(status, 1, progress) as advance,
        closing(backend(jobs, root, workers)) as reports,
    ):
        signals.stop_deferring()  # The workers do the saving.
        bar = _Progress(jobs, advance, root)
        for job, report in reports:
            if not isinstance(report, JobEnd):
                bar.update(job, report)
                continue
            error, is_whole = report.error, isinstance(job, Run)
            if isinstance(job, Part) and report.played:
                played[job] = report.played
                if is_whole := all(part in played for part in parts[job.path]):
                    error = _store(job, root, [played.pop(part) for part in parts[job.path]])
            if error:
                bar.update(job, 1.0, f"failed: {job.path}: {failures.setdefault(job.path, error)}")
            else:
                figures = _standing(job, root) if isinstance(job, Run) else []
                bar.update(
                    job, 1.0, ", ".join([f"done: {job.path}", *figures]) if is_whole else None
                )
    return failures


def exit_if_failed(failures: Sized) -> None:
    """Ends a command once it has shown its results."""
    if len(failures):
        raise SystemExit(f"error: {len(failures)} failed; the same command tries them again")


def _store(last: Part, root: Path, played: list[PartResult]) -> str | None:
    """Stores a score. Returns the cause if it fails, which must not cost the other results."""
    try:
        last.whole.store(root, played)
    except OSError as error:
        return in_words(error)
    return None


def _standing(run: Run, root: Path) -> list[str]:
    with suppress(InputError, OSError):
        if stored := run.measured(root):
            return losses_in_words(stored.losses)
    return []


class _Progress:
    """Follows the decisions within each run, and the games within each evaluation."""

    def __init__(self, jobs: Sequence[Job], advance: Advance, root: Path) -> None:
        self._advance, self._root = advance, root
        self._budget = sum(job.settings.steps for job in jobs if isinstance(job, Run))
        self._games = sum(job.games for job in jobs if isinstance(job, Part))
        self._done: dict[Job, float] = {}
        self._decisions, self._lines = 0.0, 0

    def update(self, job: Job, share: float, status: str | None = None) -> None:
        gain = max(share - self._done.get(job, 0.0), 0.0)  # A job may begin again.
        self._done[job] = self._done.get(job, 0.0) + gain
        if isinstance(job, Part):
            weight = _EVALUATING if self._budget else 1
            self._advance(weight * gain * job.games / self._games, status)
            return
        self._decisions += gain * job.settings.steps
        if (lines := int(_STATUS_LINES * self._decisions / self._budget)) > self._lines:
            self._lines = lines
            figures = [f"{loss} in {job.path}" for loss in _standing(job, self._root)]
            count = f"{self._decisions:,.0f} of {self._budget:,} decisions"
            status = status or ", ".join([count, *figures])
        weight = 1 - _EVALUATING if self._games else 1
        self._advance(weight * gain * job.settings.steps / self._budget, status)
