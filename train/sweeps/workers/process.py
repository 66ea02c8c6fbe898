"""A process that does one job at a time, and the handle by which the sweep holds it.

In the standard process pool one killed worker fails every job, and a killed parent leaves its
workers running. Here each worker stands alone. Jobs come on its input and reports leave on its
output. Its input closes however the sweep ends, even by SIGKILL, and it then saves and leaves.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO

from zoobreak.envs.inputs.streams import unbreakable
from zoobreak.train.sweeps.folder import GRACE_SECONDS
from zoobreak.train.sweeps.jobs import Job, Outcome, Report, attempt

Reports = SimpleQueue[tuple[Job, Report]]

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Worker:
    """Its process starts with the first job, and starts again if a job has killed it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None

    def begin(self, job: Job, root: Path, reports: Reports) -> None:
        """Returns at once. The job's reports arrive in the queue, and its outcome last."""
        if not self._process or self._process.poll() is not None:
            self.dismiss()
            self.wait()
            self._process = _start()
        order = self._process, job, root.absolute(), reports
        Thread(target=_follow, args=order, daemon=True).start()

    def dismiss(self) -> None:
        if self._process and self._process.stdin:
            with suppress(OSError):
                self._process.stdin.close()

    def wait(self) -> None:
        if not self._process or not self._process.stdout:
            return
        try:
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(GRACE_SECONDS)
        finally:  # A second Ctrl-C does not wait.
            self._process.kill()
            self._process.wait()
            self._process.stdout.close()


def _start() -> "subprocess.Popen[bytes]":
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ else subprocess.DEVNULL,
        env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONPATH": search_path},
        start_new_session=True,  # Ctrl-C reaches the sweep alone, which passes it on.
    )


def _follow(process: "subprocess.Popen[bytes]", job: Job, root: Path, reports: Reports) -> None:
    assert process.stdin and process.stdout
    try:
        _send((job, root), process.stdin)
        while not isinstance(report := pickle.load(process.stdout), Outcome):
            reports.put((job, report))
    except (OSError, ValueError, EOFError, pickle.UnpicklingError):
        status = process.wait()
        how = f"was killed by signal {-status}" if status < 0 else f"left with status {status}"
        report = Outcome(f"its worker {how}", died=True)
    reports.put((job, report))


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def main() -> None:
    """What the worker's process runs."""
    # What a user's code prints or reads must not touch the pipes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = unbreakable(sys.stderr)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    jobs: SimpleQueue[tuple[Job, Path]] = SimpleQueue()
    Thread(target=_listen, args=(orders, jobs), daemon=True).start()

    def report(message: Report) -> None:
        with suppress(BrokenPipeError):  # The sweep is gone, but a run has yet to save.
            _send(message, answers)

    with suppress(KeyboardInterrupt):
        while True:
            report(attempt(*jobs.get(), report))
    os._exit(1)


def _listen(orders: IO[bytes], jobs: SimpleQueue[tuple[Job, Path]]) -> None:
    try:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                jobs.put(pickle.load(orders))
    finally:
        signal.raise_signal(signal.SIGTERM)  # PPO saves first; all else ends at once.
        time.sleep(GRACE_SECONDS)
        os._exit(1)
