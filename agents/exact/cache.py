"""Arrays that are costly to compute, kept on disk. Whatever fails, they are computed afresh.

A file is a line that names the format, a SHA-256 checksum of key and content, and the raw floats.
"""

import contextlib
import hashlib
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import cast

import numpy as np
import platformdirs

from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.files import write_atomically

MAX_CACHE_BYTES = 1 << 30
_FLOAT = np.dtype("<f8")
_HEADER = b"zoobreak table, format 1".ljust(31) + b"\n"  # padded, so that the floats are aligned
_PREAMBLE_BYTES = len(_HEADER) + hashlib.sha256().digest_size
_NAME_DIGITS = 32
_FILES = f"zoobreak-{'[0-9a-f]' * _NAME_DIGITS}.table"  # The folder may hold other files too.
_ABANDONED_SECONDS = 3600  # A draft this old was left by a killed process.


def cached_floats(key: str, size: int, compute: Callable[[Array], None]) -> Array:
    """Returns the floats stored under this key, or else those that `compute` writes into zeros."""
    content = np.zeros(_PREAMBLE_BYTES + size * _FLOAT.itemsize, np.uint8)  # never copied
    preamble, floats = content[:_PREAMBLE_BYTES], content[_PREAMBLE_BYTES:].view(_FLOAT)
    with contextlib.suppress(OSError, RuntimeError):  # The latter: there is no home folder.
        with _path(key).open("rb") as file:
            file.readinto(content.data)
        with contextlib.suppress(OSError):
            os.utime(file.name)  # Marks it as recently used.
        if np.array_equal(preamble, _preamble(key, floats)):
            return floats
    content[:] = 0
    compute(floats)
    preamble[:] = _preamble(key, floats)
    with contextlib.suppress(OSError, RuntimeError):
        (path := _path(key)).parent.mkdir(parents=True, exist_ok=True)
        _make_room(path.parent, MAX_CACHE_BYTES - content.nbytes)
        write_atomically(path, cast(bytes, content.data))
    return floats


def _path(key: str) -> Path:
    folder = os.environ.get("ZOOBREAK_CACHE_DIR") or platformdirs.user_cache_dir("zoobreak")
    name = hashlib.sha256(key.encode()).hexdigest()[:_NAME_DIGITS]
    return Path(folder).expanduser() / f"zoobreak-{name}.table"


def _preamble(key: str, floats: Array) -> Array:
    checksum = hashlib.sha256(key.encode())
    checksum.update(floats.data)
    return np.frombuffer(_HEADER + checksum.digest(), np.uint8)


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
