"""Doing jobs on this machine."""

import os
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import ExitStack
from pathlib import Path
from queue import Empty

from zoobreak.train.sweeps.jobs import Job, JobEnd, Report, threads_for
from zoobreak.train.sweeps.workers.process import Reports, Worker


def do_locally(
    jobs: Sequence[Job], root: Path, workers: int | None
) -> Generator[tuple[Job, Report], None, None]:
    """Gives the jobs' reports as they come. Closing the generator ends the workers."""
    count = workers or max(_cores() // threads_for(jobs), 1)
    waiting, idle = deque(jobs), [Worker() for _ in range(min(count, len(jobs)))]
    busy: dict[Job, Worker] = {}
    reports = Reports()
    with ExitStack() as endings:
        for ending in (Worker.wait, Worker.dismiss):  # All are dismissed before any is awaited.
            for worker in idle:
                endings.callback(ending, worker)
        while waiting or busy:
            while waiting and idle:
                job = waiting.popleft()
                busy[job] = idle.pop()
                busy[job].begin(job, root, reports)
            try:
                job, report = reports.get(timeout=1)
            except Empty:  # On Windows, Ctrl-C does not interrupt the wait.
                continue
            if isinstance(report, JobEnd):
                idle.append(busy.pop(job))
            yield job, report


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
