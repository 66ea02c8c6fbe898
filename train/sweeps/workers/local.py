"""Doing jobs on this machine."""

import os
import pickle
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from queue import Empty, SimpleQueue
from threading import Thread

import psutil

from zoobreak.envs.engine.threads import usable_cores
from zoobreak.train.runs.code import Code
from zoobreak.train.runs.job import Job
from zoobreak.train.sweeps.workers import POLL_SECONDS, End, Report, server

_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
# Or the C library would give arrays back to the system at each step, and fault them in again.
_ENVIRONMENT |= dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(1 << 25))
_Server = subprocess.Popen[bytes]


class LocalPool:
    """Has a server for each job that is under way. Jobs go to its input, and reports come back."""

    def __init__(self, workers: int | None) -> None:
        self.size, self._reports = workers or 0, SimpleQueue[tuple[Job, Report]]()
        self._servers: list[_Server] = []
        self._busy: dict[Job, _Server] = {}

    @contextmanager
    def opened(self, jobs: Sequence[Job]) -> Iterator[None]:
        self.size = self.size or max(usable_cores() // max(j.request.threads for j in jobs), 1)
        try:
            yield
        finally:
            with ExitStack() as endings, suppress(subprocess.TimeoutExpired):
                for process in self._servers:  # A second Ctrl-C does not wait.
                    endings.callback(_kill, process)
                for process in self._busy.values() if os.name == "posix" else ():
                    process.terminate()
                for process in self._busy.values():
                    process.wait(server.GRACE_SECONDS + 1)

    def start(self, job: Job, code: Code) -> None:
        with job.place.locked():
            pass  # The job's own process takes the lock, and so keeps it if we are killed.
        idle = (one for one in self._servers if one not in self._busy.values())
        if not (process := next((one for one in idle if one.poll() is None), None)):
            self._servers.append(process := _start_server())
        self._busy[job] = process
        Thread(
            target=self._follow, args=(process, job, pickle.dumps((job, code))), daemon=True
        ).start()

    def news(self) -> Iterator[tuple[Job, Report]]:
        with suppress(Empty):
            job, report = self._reports.get(timeout=POLL_SECONDS)
            if isinstance(report, End):
                del self._busy[job]
            yield job, report

    def _follow(self, process: _Server, job: Job, order: bytes) -> None:
        assert process.stdin and process.stdout
        try:
            process.stdin.write(order)
            process.stdin.flush()
            while not isinstance(report := pickle.load(process.stdout), End):
                self._reports.put((job, report))
        except (OSError, ValueError, EOFError, pickle.UnpicklingError):
            _kill(process)
            report = server.death(process.returncode)
        self._reports.put((job, report))


def _start_server() -> _Server:
    search_path = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {server.__name__} import main; main()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ else subprocess.DEVNULL,
        env=os.environ | _ENVIRONMENT | {"PYTHONPATH": search_path},
        start_new_session=True,  # Ctrl-C reaches the sweep alone, which passes it on.
    )


def _kill(process: _Server) -> None:
    """Ends a server with all that it has started, also if it was killed before them."""
    if process.returncode is None:
        with suppress(psutil.Error):
            server.kill_descendants(psutil.Process(process.pid))
        with suppress(OSError):
            process.kill() if sys.platform == "win32" else os.killpg(process.pid, signal.SIGKILL)
        process.wait()
    for pipe in filter(None, (process.stdin, process.stdout)):
        with suppress(OSError):
            pipe.close()
