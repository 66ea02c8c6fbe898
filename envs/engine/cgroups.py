"""The limits that a container or a batch job sets on Linux, which the usual calls do not show."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

_MOUNT = Path("/sys/fs/cgroup")


def memory_limits() -> Iterator[int]:
    """Yields each limit on this process's memory, in bytes."""
    for (limit,) in _limits("memory", ["memory.max"], ["memory.limit_in_bytes"]):
        yield limit


def cpu_quotas() -> Iterator[float]:
    """Yields each limit on this process's CPU time, in cores."""
    for quota, period in _limits("cpu", ["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
        yield quota / period


def _limits(controller: str, v2_files: list[str], v1_files: list[str]) -> Iterator[list[int]]:
    """Yields the numbers in these files, for this process's group and for each group above it."""
    for name, files in (("", v2_files), (controller, v1_files)):
        own = _own_group(name)
        for group in (own, *own.parents):
            with suppress(OSError, ValueError):  # Where there is no limit, it is "max" or -1.
                texts = [(_MOUNT / name / group / file).read_text() for file in files]
                if min(numbers := [int(word) for word in " ".join(texts).split()]) > 0:
                    yield numbers


def _own_group(controller: str) -> PurePosixPath:
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            if controller in controllers.split(","):
                return PurePosixPath(group.lstrip("/"))
    return PurePosixPath()
