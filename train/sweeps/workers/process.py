"""A process that does one job at a time, and the handle by which the sweep holds it.

In the standard process pool one killed worker fails every job, and a killed parent leaves its
workers running. Here each worker stands alone. Jobs come on its input and reports leave on its
output. Its input closes however the sweep ends, even by SIGKILL. Its guardian then lets it save,
and ends it with all that it started.
"""

import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from threading import Thread
from typing import IO

from zoobreak.envs.inputs.streams import unbreakable
from zoobreak.train.sweeps.folder import GRACE_SECONDS
from zoobreak.train.sweeps.jobs import Job, JobEnd, Report, attempt
from zoobreak.train.sweeps.workers import guardian

Reports = SimpleQueue[tuple[Job, Report]]

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Worker:
    """A worker's process starts with the first job, and starts again if a job has killed it."""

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
            self._process.send_signal(guardian.END_AT_ONCE)
            self._process.wait()
            self._process.stdout.close()


def _start() -> "subprocess.Popen[bytes]":
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))
    guard = [sys.executable, "-I", "-S", guardian.__file__, str(GRACE_SECONDS)]
    return subprocess.Popen(
        [*guard, sys.executable, "-P", "-c", f"from {__name__} import main; main()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ else subprocess.DEVNULL,
        env=os.environ | dict.fromkeys(_THREAD_LIMITS, "1") | {"PYTHONPATH": search_path},
        **guardian.APART,
    )


def _follow(process: "subprocess.Popen[bytes]", job: Job, root: Path, reports: Reports) -> None:
    assert process.stdin and process.stdout
    try:
        _send((job, root), process.stdin)
        while not isinstance(report := pickle.load(process.stdout), JobEnd):
            reports.put((job, report))
    except (OSError, ValueError, EOFError, pickle.UnpicklingError):
        status = process.wait()
        number = -status if status < 0 else status - guardian.KILLED_BY
        was_killed = 0 < number < signal.NSIG
        how = f"was killed by signal {number}" if was_killed else f"left with status {status}"
        report = JobEnd(f"its worker {how}", died=True)
    reports.put((job, report))


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe)
    pipe.flush()


def main() -> None:
    """Does the jobs that arrive on this process's input, until it is told to stop."""
    # What a user's code prints or reads must not touch the pipes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    if sys.platform != "win32":  # The sweep learns of our end when this pipe closes.
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, answers.fileno()))
    os.dup2(2, 1)
    sys.stdout = sys.stderr = unbreakable(sys.stderr)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    jobs: SimpleQueue[tuple[Job, Path]] = SimpleQueue()
    Thread(target=_listen, args=(orders, jobs), daemon=True).start()

    def report(message: Report) -> None:
        with suppress(OSError):  # The sweep is gone, but a run has yet to save.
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
        signal.raise_signal(signal.SIGTERM)  # On Windows, this is how a worker is dismissed.
