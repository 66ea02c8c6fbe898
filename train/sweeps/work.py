"""Doing what a sweep's folder still lacks, and showing how far it has come."""

import sys
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress
from itertools import product
from pathlib import Path

from zoobreak.agents.progress import progress_bar
from zoobreak.envs.engine.threads import usable_cores
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import write_json
from zoobreak.envs.inputs.folders import InUseError
from zoobreak.envs.inputs.modules import Code
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.console.outputs import check_outputs
from zoobreak.train.runs.inputs import store_copies
from zoobreak.train.runs.job import SUPERSEDED, Job, Place
from zoobreak.train.runs.record import CHECKPOINT, POLICY, RECORD, Record
from zoobreak.train.sweeps.plan import OUTLINE, Plan
from zoobreak.train.sweeps.workers.cluster import RayWorkers
from zoobreak.train.sweeps.workers.local import LocalWorkers
from zoobreak.train.sweeps.workers.server import End

_MAX_WORKERS, _ON_A_CLUSTER = 4096, 512  # Tasks that wait make an autoscaling cluster grow.
_SCORING = 0.1  # the share of a run that a finished agent's score counts for in the progress bar


def carry_out(
    plan: Plan,
    chosen: Collection[str],
    reports: Sequence[Path],
    workers: int | None,
    ray: str | None,
    progress: bool,
    known: Iterable[Record] = (),
) -> dict[str, str | None]:
    """Does the chosen jobs that are not done, once it is clear that the reports can be written.

    `known` are scores that need not be measured again. It returns the path of each result that the
    report must leave out, with the cause if it was chosen.
    """
    root, code, failures = plan.root, plan.code, dict(plan.unavailable)
    workers = None if workers is None else whole_number("workers", workers, 1, _MAX_WORKERS)
    if any((root / name).exists() for name in (RECORD, CHECKPOINT, POLICY)):
        raise InputError(f"{printable(root)} holds a single run; choose another --out")
    with ExitStack() as stack:
        pool = stack.enter_context(closing(LocalWorkers() if ray is None else RayWorkers(ray)))
        check_outputs([root / OUTLINE, *reports])
        for job in plan.jobs:  # first, as an input may be among what moves away
            store_copies(job.request.inputs, root)
        _settle(plan)
        write_json(root / OUTLINE, plan.outline)
        jobs = [job for job in plan.jobs if job.place.path in chosen and not job.is_done(code)]
        for record, job in product(known, [job for job in jobs if job.request.agent]):
            if job in jobs and not record.request.changes(job.request):
                job.place.write(record)
                jobs.remove(job)
        fitting = usable_cores() // max((job.request.threads for job in jobs), default=1) or 1
        threads = ThreadPoolExecutor(workers or (fitting if ray is None else _ON_A_CLUSTER))
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        try:
            failures |= _failures(jobs, code, pool.attempt, threads, progress and bool(jobs))
        except KeyboardInterrupt:
            raise KeyboardInterrupt("stopped; the same command goes on from here") from None
    for job in plan.jobs:
        if changes := job.changes(code):
            failures.setdefault(job.place.path, f"while the sweep ran, {changes}")
    return {path: cause if path in chosen else None for path, cause in failures.items()}


def _settle(plan: Plan) -> None:
    """Moves away all that is not today's, and brings back what is. It tells of each change once."""
    moved = Counter[str]()
    for place in (Place(plan.root, path) for path in plan.unavailable):
        with suppress(FileNotFoundError):  # Another job of an array has just moved it.
            place.move_to(place.superseded()[-1])
    for job in plan.jobs:
        changes = job.changes(plan.code)
        if changes or (changes is None and job.place.superseded()[1:]):
            with suppress(InUseError), job.place.locked():  # Its worker will see to it.
                moved[job.settle(plan.code)] += 1
    for changes, count in ((changes, count) for changes, count in moved.items() if changes):
        results = "1 result moves" if count == 1 else f"{count:,} results move"
        print(printable(f"{results} to {plan.root / SUPERSEDED}: {changes}"), file=sys.stderr)


def _failures(
    jobs: Sequence[Job],
    code: Code,
    attempt: Callable[[Job, Code], End],
    threads: ThreadPoolExecutor,
    progress: bool,
) -> Iterator[tuple[str, str]]:
    """Attempts the jobs, and yields the path and the error of each that fails."""
    left = {job: _SCORING if job.request.agent else 1.0 for job in jobs}  # of the progress bar
    quickest_first = sorted(jobs, key=left.__getitem__)
    futures = {threads.submit(attempt, job, code): job for job in quickest_first}
    runs = sum(job.place.is_run for job in jobs)
    status = f"to do: {runs:,} runs and {len(jobs) - runs:,} evaluations"
    with progress_bar(status, sum(left.values()), progress) as advance:
        while futures:
            for future in sorted(wait(futures, 1, FIRST_COMPLETED).done, key=[*futures].index):
                job, end = futures.pop(future), future.result()
                if end.is_taken:  # by another job of an array, so look again in the end
                    futures[threads.submit(attempt, job, code)] = job
                    time.sleep(0.2)
                elif end.error:
                    yield job.place.path, end.error
                    advance(left[job], f"failed: {job.place.path}: {end.error}", is_news=True)
                else:
                    job.changes(code)  # From now on, all runs get the modules that it has imported.
                    advance(left[job], f"done: {_standing(job)[1]}", is_news=job.place.is_run)
            for job in (job for one, job in futures.items() if one.running() and job.place.is_run):
                share, status = _standing(job)
                advance(left[job] - (1 - share), status if share else None)
                left[job] = 1 - share


def _standing(job: Job) -> tuple[float, str]:
    """Returns the share of its budget that the record shows, and the latest figures in words."""
    with suppress(InputError, OSError):
        if record := job.place.read():
            share = record.curve[-1][0] / record.budget if record.curve else 0
            return min(share, 1), ", ".join([job.place.path, *record.standing()])
    return 0, job.place.path
