"""Doing jobs in local processes.

In the standard process pool one killed worker fails every job, and a killed parent leaves its
workers running. Here each worker stands alone.
"""

import os
import pickle
import subprocess
import sys
from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, cast

from train.sweeps.folder import GRACE_SECONDS
from train.sweeps.jobs import Job, Outcome, threads_for

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


def do_locally(
    jobs: Sequence[Job], root: Path, workers: int | None
) -> Generator[tuple[Job, Outcome], None, None]:
    """Gives each job as it ends. Closing the generator ends the workers."""
    count = workers or max(_cores() // threads_for(jobs), 1)
    waiting, pool = deque(jobs), [_Worker(root) for _ in range(min(count, len(jobs)))]
    running: dict[Future[Outcome], tuple[_Worker, Job]] = {}
    with ThreadPoolExecutor(count) as threads, ExitStack() as endings:
        for ending in (_Worker.wait, _Worker.dismiss):  # All are dismissed before any is awaited.
            for worker in pool:
                endings.callback(ending, worker)
        idle = list(pool)
        while waiting or running:
            while waiting and idle:
                worker, job = idle.pop(), waiting.popleft()
                worker.revive()
                running[threads.submit(worker.do, job)] = worker, job
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                worker, job = running.pop(future)
                idle.append(worker)
                yield job, future.result()


class _Worker:
    def __init__(self, root: Path) -> None:
        self._root = root.absolute()
        self._process: subprocess.Popen[bytes] | None = None

    def revive(self) -> None:
        if self._process and self._process.poll() is None:
            return
        self.dismiss()
        self.wait()
        search_path = os.pathsep.join(map(os.path.abspath, sys.path))
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker", self._root],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONPATH": search_path},
            start_new_session=True,  # Ctrl-C reaches the sweep alone, which passes it on.
        )
        self._orders = cast(IO[bytes], self._process.stdin)
        self._answers = cast(IO[bytes], self._process.stdout)

    def do(self, job: Job) -> Outcome:
        assert self._process
        try:
            pickle.dump(job, self._orders)
            self._orders.flush()
            return cast(Outcome, pickle.load(self._answers))
        except (OSError, EOFError, pickle.UnpicklingError):
            status = self._process.wait()
            how = f"was killed by signal {-status}" if status < 0 else f"left with status {status}"
            return Outcome(f"its worker {how}")

    def dismiss(self) -> None:
        if self._process:
            with suppress(OSError):
                self._orders.close()

    def wait(self) -> None:
        if not self._process:
            return
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_SECONDS)
        finally:  # A second Ctrl-C does not wait.
            self._process.kill()
            self._process.wait()
            self._answers.close()


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
