"""Doing what a sweep's folder still lacks."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pathlib import Path

from agents.progress import progress_bar
from train.runs.signals import deferred_signals
from train.sweeps.folder import unfinished
from train.sweeps.jobs import Games, Job, Outcome, Played
from train.sweeps.plan import Plan

Backend = Callable[[Sequence[Job], Path, int | None], Generator[tuple[Job, Outcome], None, None]]


def fill_in(
    plan: Plan, root: Path, backend: Backend, workers: int | None, progress: bool
) -> dict[str, str]:
    """Gives the failures: for the path of each result that is still missing, the cause."""
    runs = unfinished(root, plan.runs)
    unscored = {one.path: one for one in plan.references if not one.stored(root)}
    parts = {path: reference.jobs() for path, reference in unscored.items()}
    # The short jobs come last, to keep all workers busy to the end.
    jobs: list[Job] = [*runs, *(job for group in parts.values() for job in group)]
    failures = dict(plan.unavailable)
    if not jobs:
        return failures
    plan.inputs.copy_to(root)
    played: dict[Job, Played] = {}
    status = f"to do: {len(runs)} runs and {len(unscored)} reference scores"
    with (
        deferred_signals("the same command goes on from here") as signals,
        progress_bar(status, len(jobs), progress) as advance,
        closing(backend(jobs, root, workers)) as outcomes,
    ):
        signals.stop_deferring()  # The workers do the saving.
        for job, outcome in outcomes:
            if outcome.error:
                failures.setdefault(job.path, outcome.error)
                status = f"failed: {job.path}: {failures[job.path]}"
            elif isinstance(job, Games) and outcome.played:
                played[job] = outcome.played
                if all(part in played for part in parts[job.path]):
                    unscored[job.path].store(root, [played.pop(part) for part in parts[job.path]])
                    status = f"done: {job.path}"
            else:
                status = f"done: {job.path}"
            advance(1, status)
    return failures
