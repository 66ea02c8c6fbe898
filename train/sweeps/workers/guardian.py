"""A small process that runs a worker, and sees to it that nothing outlives the worker or its sweep.

A worker cannot do that itself: it may be killed, or stuck in a call that holds the GIL. This file
runs as a script, `guardian.py GRACE_SECONDS COMMAND...`, and imports only the standard library.
It passes its input on to the worker. When that input closes, the worker has the grace to leave.
"""

import ctypes
import math
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

#: As in a shell, an exit status above this tells by which signal the worker was killed.
KILLED_BY = 128
_POLL_SECONDS = 0.05

if sys.platform == "win32":
    #: The keywords of `Popen` with which Ctrl-C reaches the sweep alone, which passes it on.
    APART: dict[str, Any] = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    END_AT_ONCE = signal.SIGTERM

    def _tie_descendants_to_this_process() -> object:
        """Windows ends all processes of a job when the last handle of the job closes."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = kernel.GetCurrentProcess.restype = ctypes.c_void_p
        job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
        extended_limits, limit_flags, kill_on_close = 9, 4, 0x2000
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, with 64 bits
        limits[limit_flags] = kill_on_close
        kernel.SetInformationJobObject(job, extended_limits, limits, ctypes.sizeof(limits))
        kernel.AssignProcessToJobObject(job, ctypes.c_void_p(kernel.GetCurrentProcess()))
        return job

else:
    APART: dict[str, Any] = {"start_new_session": True}
    END_AT_ONCE = signal.SIGUSR1

    def _tie_descendants_to_this_process() -> object:
        """Starts a shell that kills the process group once its input closes, however we end."""
        if sys.platform == "linux":  # Orphans that have left the group become our children.
            set_child_subreaper = 36
            ctypes.CDLL(None).prctl(set_child_subreaper, ctypes.c_ulong(1))
        script = "trap '' INT TERM HUP; read line; kill -s KILL 0"
        return subprocess.Popen(
            script, shell=True, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL
        )


class _Guardian:
    def __init__(self, grace: float, command: list[str]) -> None:
        self._grace, self._deadline, self._sweep = grace, math.inf, os.getppid()
        self._tie = _tie_descendants_to_this_process()
        self._worker = subprocess.Popen(command, stdin=subprocess.PIPE)

    def watch(self) -> int:
        """Returns the worker's exit status, once it and all that it started have ended."""
        for number in signal.Signals:
            if number.name in ("SIGINT", "SIGTERM", "SIGHUP"):
                signal.signal(number, self._dismiss)
        signal.signal(END_AT_ONCE, lambda *_: self._worker.kill())
        Thread(target=self._pass_orders_on, daemon=True).start()
        while self._worker.poll() is None and time.monotonic() < self._deadline:
            if os.getppid() != self._sweep:  # A fork of the sweep may keep our input open.
                self._dismiss()
            time.sleep(_POLL_SECONDS)
        self._worker.kill()
        status = self._worker.wait()
        if sys.platform == "linux":
            while children := _children():  # Each that ends leaves its own children to us.
                for child in children:
                    os.kill(child, signal.SIGKILL)
                    os.waitpid(child, 0)
        return KILLED_BY - status if status < 0 else status

    def _pass_orders_on(self) -> None:
        assert self._worker.stdin
        with suppress(OSError):
            while order := os.read(0, 1 << 16):
                self._worker.stdin.write(order)
                self._worker.stdin.flush()
        self._dismiss()

    def _dismiss(self, *_: object) -> None:
        assert self._worker.stdin
        if self._deadline == math.inf:
            self._deadline = time.monotonic() + self._grace
            if sys.platform == "win32":  # It has no signal that lets a process save first.
                self._worker.stdin.close()
            else:
                self._worker.terminate()


def _children() -> list[int]:
    children = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # It has just ended.
            _, parent, *_ = (process / "stat").read_bytes().rpartition(b")")[2].split()
            children += [int(process.name)] if int(parent) == os.getpid() else []
    return children


if __name__ == "__main__":
    guardian = _Guardian(float(sys.argv[1]), sys.argv[2:])
    os._exit(guardian.watch())
