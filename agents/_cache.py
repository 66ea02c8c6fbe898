"""Arrays that are costly to compute, kept on disk. Whatever fails, they are computed afresh.

A file is a line that names the format, a SHA-256 checksum of key and content, and the raw array.
"""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path

import platformdirs

from envs._engine.contract import Array
from envs._input.files import write_whole

MAX_CACHE_BYTES = 1 << 30
_HEADER = b"zoobreak table, format 1\n"
_FILES = "zoobreak-" + "[0-9a-f]" * 32 + ".table"  # The folder may hold other people's files.
_ABANDONED_SECONDS = 3600  # A draft this old was left by a killed process.


def fill(array: Array, key: str, compute: Callable[[], None]) -> None:
    """Fills a contiguous array from the cache, or else by `compute`, and then stores it."""
    key = f"{key} {array.dtype.str} {array.shape}"
    with contextlib.suppress(OSError, RuntimeError):  # The latter: there is no home folder.
        if _read(array, key):
            return
    array[:] = 0
    compute()
    with contextlib.suppress(OSError, RuntimeError):
        _write(array, key)


def _path(key: str) -> Path:
    folder = os.environ.get("ZOOBREAK_CACHE_DIR") or platformdirs.user_cache_dir("zoobreak")
    name = hashlib.sha256(key.encode()).hexdigest()[:32]
    return Path(folder).expanduser() / f"zoobreak-{name}.table"


def _preamble(array: Array, key: str) -> bytes:
    checksum = hashlib.sha256(key.encode())
    checksum.update(array.data)
    return _HEADER + checksum.digest()


def _read(array: Array, key: str) -> bool:
    path = _path(key)
    with path.open("rb") as file:
        preamble = file.read(len(_HEADER) + hashlib.sha256().digest_size)
        size = file.readinto(array.data.cast("B"))
    with contextlib.suppress(OSError):
        os.utime(path)  # Marks it as recently used.
    return size == array.nbytes and preamble == _preamble(array, key)


def _write(array: Array, key: str) -> None:
    path = _path(key)
    path.parent.mkdir(parents=True, exist_ok=True)
    _make_room(path.parent, MAX_CACHE_BYTES - array.nbytes)
    write_whole(path, _preamble(array, key) + array.data.cast("B"))


def _make_room(folder: Path, allowed: int) -> None:
    """Keeps the most recently used files. Another process may be removing them too."""
    statuses = {}
    for path in [*folder.glob(_FILES), *folder.glob(f".{_FILES}.*.part")]:
        with contextlib.suppress(FileNotFoundError):
            statuses[path] = path.stat()
    for path, status in sorted(statuses.items(), key=lambda item: -item[1].st_mtime):
        if path.suffix == ".part":
            expired = time.time() - status.st_mtime > _ABANDONED_SECONDS
        else:
            allowed -= status.st_size
            expired = allowed < 0
        if expired:
            path.unlink(missing_ok=True)
