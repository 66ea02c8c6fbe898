"""A sweep's folder: its lock, and what it already holds."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from envs._input.errors import InputError, printable
from train._ppo.config import read_config
from train._ppo.folder import RunFolder
from train._ppo.settings import Settings
from train._sweep.jobs import Run

#: How long a worker may take to save and leave, once its sweep has ended.
GRACE_SECONDS = 20.0
_POLL_SECONDS = 0.1


@contextmanager
def locked(root: Path) -> Iterator[None]:
    if RunFolder(root).checkpoint.exists() or RunFolder(root).policy.exists():
        raise InputError(f"{printable(root)} holds a single run; choose another --out")
    lock = FileLock(root / ".lock")
    try:
        root.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another sweep is using {printable(root)} right now") from None
    except OSError as error:
        raise InputError(f"cannot use {printable(root)} for a sweep: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def unfinished(root: Path, runs: Iterable[Run]) -> list[Run]:
    """Refuses a folder that holds another run than the one that belongs there."""
    left, deadline = [], time.monotonic() + GRACE_SECONDS
    for run in runs:
        folder = RunFolder(root / run.path)
        if folder.path.is_dir() and not folder.evaluation.exists():
            _wait_until_free(folder, deadline)
        if conflict := _conflict(folder, run.settings):
            raise InputError(
                f"{folder} holds another run than the config asks for: {printable(conflict)}. "
                "Choose another --out, or move that folder away"
            )
        if not folder.evaluation.exists():
            left.append(run)
    return left


def _conflict(folder: RunFolder, wanted: Settings) -> str:
    if not folder.config.exists():
        files = (folder.checkpoint, folder.policy, folder.evaluation)
        return f"it has no {folder.config.name}" if any(map(Path.exists, files)) else ""
    stored = Settings.read(read_config(folder.config), folder.config)
    if stored.eval_games != wanted.eval_games:
        return f"eval_games is {stored.eval_games}, not {wanted.eval_games}"
    return stored.differences(wanted)


def _wait_until_free(folder: RunFolder, deadline: float) -> None:
    """The workers of a killed sweep may still be saving."""
    while time.monotonic() < deadline:
        with suppress(InputError), folder.locked():
            return
        time.sleep(_POLL_SECONDS)
