"""Running compiled code or torch on several cores. Both release Python's lock while they work.

These are plain threads, which sleep while they wait. OpenMP's spin, and so stall beside another
busy process, and do not survive a fork.
"""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

MAX_THREADS = 256
T = TypeVar("T")


def in_parallel(calls: Sequence[Callable[[], T]]) -> list[T]:
    """The results, in order. The first call runs on this thread. All end before any error rises."""
    others = [_pool(os.getpid()).submit(call) for call in calls[1:]]
    try:
        return [calls[0](), *(other.result() for other in others)]
    except BaseException:
        wait(others)
        raise


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "zoobreak")
