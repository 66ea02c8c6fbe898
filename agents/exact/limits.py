"""Reasons to refuse a computation before it starts. None means that there is none."""

import math
import sys
from time import perf_counter
from typing import Any

import psutil

from zoobreak.agents.exact.consistency import answer_if_consistent, two_answers
from zoobreak.envs.engine.actions import ask
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.cgroups import memory_limits
from zoobreak.envs.engine.game import Array

MAX_HOURS = 4
_PROBE_SECONDS = 0.2
_PROBE_ROWS = (1, 4, 16, 64, 256, 1024)
SAMPLE_SIZE = _PROBE_ROWS[-1]


def size_obstacle(needed: int) -> str | None:
    """Says what stands in the way of a computation that needs this many bytes."""
    usable = usable_memory()
    if needed <= usable:
        return None
    return f"it needs {needed / 1e6:,.0f} MB of memory, and this process has {usable / 1e6:,.0f} MB"


def time_obstacle(
    agent: Any, decisions: int, vectors: Array, masks: Array, limit: float = MAX_HOURS
) -> str | None:
    """Tries the agent on a sample of `SAMPLE_SIZE` decisions, given as observations and masks."""
    seconds, tried = _seconds_per_decision(agent, vectors, masks)
    if answer_if_consistent(agent, tried) is None:
        return two_answers(agent)
    hours = decisions * seconds / 3600
    if hours <= limit:
        return None
    return (
        f"{agent!r} would take some {hours:,.0f} hours for about {decisions:,} decisions, "
        f"and the limit is {limit}"
    )


def _seconds_per_decision(agent: Any, vectors: Array, masks: Array) -> tuple[float, Batch]:
    """Times growing batches, so that a slow agent is judged quickly and a fast one fairly.

    Also gives the last batch.
    """
    best = math.inf
    for rows in (1, *_PROBE_ROWS):  # The first call may compile or load something.
        batch = {"observation": vectors[:rows].copy(), "action_mask": masks[:rows].copy()}
        started = perf_counter()
        ask(agent, batch)
        seconds = perf_counter() - started
        best = min(best, seconds / len(batch["action_mask"]))
        if rows > 1 and seconds > _PROBE_SECONDS:
            break
    return best, {"observation": vectors[:rows], "action_mask": masks[:rows]}


def usable_memory() -> int:
    """Returns the tightest of the machine's, the job's and the process's limits, in bytes."""
    limits = [psutil.virtual_memory().total, *memory_limits()]
    if sys.platform == "linux":
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(address_space - process.memory_info().vms)
    return min(limits)
