"""Doing what a sweep's folder still lacks, and showing how far it has come."""

import sys
from collections import Counter, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress

from zoobreak.agents.progress import progress_bar
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import write_json
from zoobreak.envs.inputs.folders import InUseError
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.train.runs.inputs import store_copies
from zoobreak.train.runs.job import SUPERSEDED, Job
from zoobreak.train.runs.record import CHECKPOINT, POLICY, RECORD, Record
from zoobreak.train.sweeps.folder import OUTLINE
from zoobreak.train.sweeps.plan import Plan
from zoobreak.train.sweeps.workers import End, Pool
from zoobreak.train.sweeps.workers.cluster import ClusterPool, joined
from zoobreak.train.sweeps.workers.local import LocalPool

_MAX_WORKERS = 4096
_SCORING = 0.1  # the share of a run that a finished agent's score counts for in the progress bar


@contextmanager
def pool_of(workers: object, ray: str | None) -> Iterator[Pool]:
    """Gives the workers of this machine, or those of the Ray cluster at this address."""
    count = None if workers is None else whole_number("workers", workers, 1, _MAX_WORKERS)
    with nullcontext() if ray is None else joined(ray):
        yield LocalPool(count) if ray is None else ClusterPool(count)


def carry_out(
    plan: Plan, chosen: Collection[str], pool: Pool, progress: bool, known: Iterable[Record] = ()
) -> dict[str, str | None]:
    """Does the chosen jobs that are not done. `known` are scores that need not be measured again.

    Returns the path of each result that the report must leave out. If it was chosen, with the cause.
    """
    root, code = plan.root, plan.code
    if any((root / name).exists() for name in (RECORD, CHECKPOINT, POLICY)):
        raise InputError(f"{printable(root)} holds a single run; choose another --out")
    _settle(plan)
    root.mkdir(parents=True, exist_ok=True)
    write_json(root / OUTLINE, plan.outline)
    jobs = [job for job in plan.jobs if job.place.path in chosen and not job.is_done(code)]
    for job, record in ((job, record) for record in known for job in jobs if job.request.agent):
        if not record.request.changes(job.request):
            job.place.folder.mkdir(parents=True, exist_ok=True)
            job.place.write(record)
    jobs = [job for job in jobs if not (job.request.agent and job.is_done(code))]
    for job in jobs:
        store_copies(job.request.inputs, root)
    failures = plan.unavailable | _do(jobs, plan, pool, progress) if jobs else plan.unavailable
    for job in plan.jobs:
        if changes := job.changes(code):
            failures.setdefault(job.place.path, f"while the sweep ran, {changes}")
    return {path: cause if path in chosen else None for path, cause in failures.items()}


def _settle(plan: Plan) -> None:
    """Moves away all that is not today's, and brings back what is. It tells of each change once."""
    moved = Counter[str]()
    for job in plan.jobs:
        changes = job.changes(plan.code)
        if changes or (changes is None and job.place.superseded()[1:]):
            with suppress(InUseError), job.place.locked():  # Its worker will see to it.
                moved[job.settle(plan.code)] += 1
    for changes, count in ((changes, count) for changes, count in moved.items() if changes):
        results = "1 result moves" if count == 1 else f"{count:,} results move"
        print(printable(f"{results} to {plan.root / SUPERSEDED}: {changes}"), file=sys.stderr)


def _do(jobs: Sequence[Job], plan: Plan, pool: Pool, progress: bool) -> dict[str, str]:
    weights = {job: _SCORING if job.request.agent else 1.0 for job in jobs}
    waiting, shares = deque(sorted(jobs, key=weights.__getitem__)), dict.fromkeys(jobs, 0.0)
    runs, running, failures = sum(job.place.is_run for job in jobs), 0, {}
    status = f"to do: {runs:,} runs and {len(jobs) - runs:,} evaluations"
    try:
        with progress_bar(status, sum(weights.values()), progress) as advance, pool.opened(jobs):
            while waiting or running:
                for _ in range(len(waiting)):
                    if running < pool.size:
                        try:
                            pool.start(waiting[0], plan.code)
                            running, _ = running + 1, waiting.popleft()
                        except InUseError:  # Another job of an array is at it, so wait for that.
                            waiting.rotate(-1)
                for job, report in pool.news():
                    share = 1.0 if isinstance(report, End) else max(report, shares[job])
                    gain, shares[job] = (share - shares[job]) * weights[job], share
                    if not isinstance(report, End):
                        advance(gain, _standing(job))
                        continue
                    running -= 1
                    if report.again:
                        waiting.append(job)
                    elif report.error:
                        failures[job.place.path] = report.error
                        advance(gain, f"failed: {job.place.path}: {report.error}", is_news=True)
                    else:
                        job.changes(plan.code)  # From now on, all runs get the code that it had.
                        advance(gain, f"done: {_standing(job)}", is_news=job.place.is_run)
    except KeyboardInterrupt:
        raise KeyboardInterrupt("stopped; the same command goes on from here") from None
    return failures


def _standing(job: Job) -> str:
    with suppress(InputError, OSError):
        if record := job.place.read():
            return ", ".join([job.place.path, *record.standing()])
    return job.place.path
