"""A process that gives each job a new child, and sees to it that nothing outlives the job.

It does the slow imports once, and forks. It runs none of the user's code, so no job inherits from
another, and it can end a child that is stuck. If the sweep ends, however it does, the child has
a while to save.
"""

import ctypes
import gc
import math
import multiprocessing
import os
import pickle
import signal
import sys
import time
from contextlib import nullcontext, suppress
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

import psutil

from zoobreak import agents
from zoobreak.agents import networks
from zoobreak.envs.inputs.errors import in_words
from zoobreak.envs.inputs.factories import users_code
from zoobreak.envs.inputs.folders import InUseError
from zoobreak.envs.inputs.modules import Code
from zoobreak.envs.inputs.streams import unbreakable
from zoobreak.train.console.interrupts import signals_interrupt
from zoobreak.train.console.plots import Panel, panels_picture
from zoobreak.train.runs.job import Job
from zoobreak.train.runs.perform import perform

GRACE_SECONDS = 20.0
_FORKS = sys.platform == "linux"  # Elsewhere a fork is not safe, and each child starts afresh.
_SET_CHILD_SUBREAPER, _STOPS = 36, (signal.SIGINT, signal.SIGTERM)


class End(NamedTuple):
    """How an attempt at a job has ended."""

    error: str | None = None
    died: bool = False  # Its process did, so another might succeed.
    is_taken: bool = False  # Another command is at it.


def attempt(job: Job, code: Code) -> End:
    """Does a job in this process."""
    try:
        with signals_interrupt(), job.place.locked(), code.importing(job.request.modules):
            job.settle(code)
            with users_code("the method failed") if job.request.is_users else nullcontext():
                perform(job, code)
    except InUseError:
        return End(is_taken=True)
    except BaseException as error:  # A user's code can raise anything.
        return End(in_words(error), died=isinstance(error, KeyboardInterrupt))
    return End()


def main() -> None:
    # What a user's code prints or reads must not touch the pipes.
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(2, 1)
    sweep = psutil.Process().parent()
    if _FORKS:  # Orphans become our children, even from a session of their own.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))
        os.register_at_fork(after_in_child=lambda: os.dup2(nowhere, answers.fileno()))

    with suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            job, code = pickle.load(orders)
            if _FORKS:
                _prepare(job.request.game, None if job.request.is_users else job.request.method)
                Code().imported(job.request.editable)  # It notes their hashes before any edit.
            pickle.dump(_supervise(job, code, sweep), answers)
            answers.flush()
    os._exit(0)


def kill_descendants(ancestor: psutil.Process) -> list[psutil.Process]:
    descendants = ancestor.children(recursive=True)
    for process in descendants:
        with suppress(psutil.Error):
            process.kill()
    return descendants


def death(status: int | None) -> End:
    code = status or 0
    how = f"was killed by signal {-code}" if code < 0 else f"left with status {code}"
    return End(f"its worker {how}", died=True)


@cache
def _prepare(game: str, method: str | None) -> None:
    """Loads what each child would: libraries, and the compiled code that plays this game."""
    gc.disable()
    own = [f"zoobreak.train.methods.{method}{'.learner' * (method == 'ppo')}"] if method else []
    for name in ("zoobreak.train.runs.trainer", "torch._dynamo", *own):  # Optimisers load Dynamo.
        import_module(name)
    panels_picture([Panel("", True, [])])
    agent = networks.ModuleAgent(networks.build("default", game))
    agents.evaluate(agent, game, "scripted", games=4, threads=1, num_players=2)
    gc.freeze()
    gc.enable()


def _supervise(job: Job, code: Code, sweep: object) -> End:
    context: Any = multiprocessing.get_context("fork" if _FORKS else "spawn")
    ours, theirs = context.Pipe(duplex=False)
    child = context.Process(target=_work, args=(job, code, theirs))
    child.start()
    stops: list[object] = []
    usual = {number: signal.signal(number, lambda *got: stops.append(got)) for number in _STOPS}
    end, deadline = None, math.inf
    while not end and time.monotonic() < deadline:
        if deadline == math.inf and (stops or psutil.Process().parent() != sweep):
            child.terminate()
            deadline = time.monotonic() + GRACE_SECONDS
        is_alive = child.is_alive()
        end = ours.recv() if ours.poll(0.1) else None if is_alive else death(child.exitcode)
    while descendants := kill_descendants(psutil.Process()):
        child.join()
        psutil.wait_procs(descendants)
    for number, handler in usual.items():
        signal.signal(number, handler)
    if deadline < math.inf or not end:
        os._exit(1)
    return end


def _work(job: Job, code: Code, pipe: Any) -> None:
    sys.stdout = sys.stderr = unbreakable(sys.stderr)
    multiprocessing.set_start_method(None, force=True)  # That is for the user's code to choose.
    end = attempt(job, code)
    sys.stderr.flush()
    pipe.send(end)
    time.sleep(GRACE_SECONDS)  # The server ends this process, with all that it has started.
    os._exit(0)
