"""Folders that only one process may write at a time."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from zoobreak.envs.inputs.errors import InputError, printable

_NO_FLOCK = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)  # on network drives


class InUseError(InputError):
    """Another process holds the lock."""


@contextmanager
def holding_lock(file: Path, user: str, wait: bool = False) -> Iterator[None]:
    """Makes the lock file's folder, for one `user` (a run, say) at a time. Others may `wait`."""
    folder = printable(file.parent)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        lock = _acquired(file, wait)
    except Timeout as error:
        raise InUseError(
            f"another {user} is using {folder} right now. If none is, a killed one left its lock, "
            f"which happens on a file system without flock: delete {printable(error.lock_file)}"
        ) from None
    except OSError as error:
        cause = error.strerror
        raise InputError(f"cannot use the folder {folder} for this {user}: {cause}") from None
    try:
        yield
    finally:
        lock.release()


def _acquired(file: Path, wait: bool) -> BaseFileLock:
    try:
        (lock := FileLock(file, fallback_to_soft=False)).acquire(blocking=wait)
    except OSError as error:
        if error.errno not in _NO_FLOCK:
            raise
        # This lock is a file's existence. The wait lets it clear that of a dead process.
        (soft := SoftFileLock(f"{file}.held")).acquire(timeout=60 if wait else 0.3)
        return soft
    return lock


@contextmanager
def results_folder(folder: Path, user: str, results: list[str]) -> Iterator[None]:
    """Claims a folder for files that match the patterns `results`, unless it has some."""
    lock = folder / f".{user}.lock"
    if folder.is_dir() and not os.access(folder, os.W_OK):
        raise InputError(f"cannot write in the folder {printable(folder)}; name another")
    with holding_lock(lock, user):
        try:
            for taken in (path for pattern in results for path in sorted(folder.glob(pattern))):
                raise InputError(
                    f"{printable(folder)} already holds results ({printable(taken.name)}); "
                    "name another folder, or move them away"
                )
            yield
        finally:
            if os.name == "posix":  # Windows cannot while it is held, and filelock does it there.
                lock.unlink(missing_ok=True)
