"""Doing what a sweep's folder still lacks."""

import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from train._ppo.bar import training_bar
from train._sweep.folder import unfinished
from train._sweep.jobs import Games, Job, Outcome, Played
from train._sweep.plan import Plan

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
    with (
        _stopped_by_sigterm(),
        training_bar(len(jobs), progress) as show,
        closing(backend(jobs, root, workers)) as outcomes,
    ):
        status = f"to do: {len(runs)} runs and {len(unscored)} reference scores"
        show(0, status)
        for done, (job, outcome) in enumerate(outcomes, 1):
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
            show(done, status)
    return failures


@contextmanager
def _stopped_by_sigterm() -> Iterator[None]:
    """SIGTERM does as Ctrl-C does."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler) if in_main_thread else None
    try:
        yield
    except KeyboardInterrupt:
        raise KeyboardInterrupt("stopped; the same command goes on from here") from None
    finally:
        if previous is not None:
            signal.signal(signal.SIGTERM, previous)
