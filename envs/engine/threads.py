"""Running compiled code or torch on several cores. Both release Python's lock while they work.

These are plain threads, which sleep while they wait. OpenMP's spin, and so stall beside another
busy process, and do not survive a fork.
"""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache, partial
from itertools import pairwise
from typing import TypeVar

from zoobreak.envs.engine.cgroups import cpu_quotas

MAX_THREADS = 256
SMALLEST_PART = 1024  # games for a thread; fewer take less time than waking it
T = TypeVar("T")


def usable_cores() -> int:
    """Returns how many cores this process can keep busy, given its affinity and any CPU quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min([cores or 1, *cpu_quotas()]))


def in_parts(count: int, threads: int, work: Callable[[slice], T]) -> list[T]:
    """Shares `count` games out among the threads, and calls `work` with each one's slice."""
    parts = min(threads, count // SMALLEST_PART)
    if parts < 2:
        return [work(slice(0, count))]
    ends = pairwise(count * part // parts for part in range(parts + 1))
    return in_parallel([partial(work, slice(*part)) for part in ends])


def in_parallel(calls: Sequence[Callable[[], T]]) -> list[T]:
    """Returns the results, in order.

    The first call runs on this thread. All end before any error rises.
    """
    others = [_pool(os.getpid()).submit(call) for call in calls[1:]]
    try:
        return [calls[0](), *(other.result() for other in others)]
    except BaseException:
        wait(others)
        raise


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Returns this process's pool, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "zoobreak")
