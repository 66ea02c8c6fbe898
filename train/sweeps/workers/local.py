"""Doing jobs on this machine."""

import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import ExitStack, suppress

import psutil

from zoobreak.envs.inputs.modules import Code
from zoobreak.train.runs.job import Job
from zoobreak.train.sweeps.workers import server

_ENVIRONMENT = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
# Or the C library would give arrays back to the system at each step, and fault them in again.
_ENVIRONMENT |= dict.fromkeys(("MALLOC_MMAP_THRESHOLD_", "MALLOC_TRIM_THRESHOLD_"), str(1 << 25))
_ENVIRONMENT["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # Looking for a GPU then leaves forks usable.


class LocalWorkers:
    """Has a server for each calling thread. A job goes to its input, and its end comes back."""

    def __init__(self) -> None:
        self._servers: dict[int, subprocess.Popen[bytes]] = {}
        self._is_closed = False

    def attempt(self, job: Job, code: Code) -> server.End:
        process = self._servers.get(threading.get_ident())
        if not process or process.poll() is not None:
            process = self._servers[threading.get_ident()] = _start_server()
        assert process.stdin and process.stdout
        with suppress(OSError, ValueError, EOFError, pickle.UnpicklingError):
            if not self._is_closed:
                process.stdin.write(pickle.dumps((job, code)))
                process.stdin.flush()
                return pickle.load(process.stdout)  # type: ignore[no-any-return]
        _kill(process)
        return server.death(process.returncode)

    def close(self) -> None:
        """Gives the jobs a while to save, unless a second Ctrl-C comes, and ends all processes."""
        self._is_closed, processes = True, list(self._servers.values())
        with ExitStack() as endings, suppress(subprocess.TimeoutExpired):
            for process in processes:
                endings.callback(_kill, process)
            if os.name == "posix":  # Windows has no signal that lets a process save first.
                for process in processes:
                    process.terminate()
                for process in processes:
                    process.wait(server.GRACE_SECONDS + 1)


def _start_server() -> subprocess.Popen[bytes]:
    path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    return subprocess.Popen(
        [sys.executable, "-P", "-c", f"from {server.__name__} import main; main()"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=None if sys.__stderr__ else subprocess.DEVNULL,
        env=os.environ | _ENVIRONMENT | path,
        start_new_session=True,  # Ctrl-C reaches the sweep alone, which passes it on.
    )


def _kill(process: subprocess.Popen[bytes]) -> None:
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
