"""How much memory a computation may count on."""

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
_UNKNOWN = (OSError, ValueError, AttributeError, ImportError)  # Each system tells only some.


def usable_memory() -> float:
    """In bytes: the tightest of the machine's, the container's and the process's limits."""
    return min(_limits(), default=math.inf)


def _limits() -> Iterator[int]:
    with contextlib.suppress(*_UNKNOWN):
        yield os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for file in _CONTAINER_LIMITS:
        with contextlib.suppress(*_UNKNOWN):
            yield int(Path(file).read_text())
    with contextlib.suppress(*_UNKNOWN):
        import resource

        address_space = resource.getrlimit(resource.RLIMIT_AS)[0]
        if address_space != resource.RLIM_INFINITY:
            pages_in_use = int(Path("/proc/self/statm").read_text().split()[0])
            yield address_space - pages_in_use * resource.getpagesize()
