"""The files and folders that a command writes: checked before any work, and locked during it."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from agents.networks.files import POLICY_NAME
from envs.inputs.errors import InputError, printable
from envs.inputs.files import PathLike


def check_outputs(paths: Sequence[PathLike | None], inputs: Iterable[object] = ()) -> None:
    """Makes sure that these files have a place of their own before any work is spent on them.

    `inputs` are files and agents that the command reads, and that no output may replace.
    """
    names = [os.fspath(one) for one in inputs if isinstance(one, str | os.PathLike)]
    used = {os.path.realpath(file) for name in names for file in _files_behind(name)}
    outputs = [Path(path) for path in paths if path is not None]
    for path in outputs:
        if os.path.realpath(path) in used:
            raise InputError(f"{printable(path)} is named twice; give each output its own file")
        used.add(os.path.realpath(path))
        if path.exists() and not path.is_file():
            kind = "a folder" if path.is_dir() else "a device or a pipe"
            raise InputError(f"cannot write {printable(path)}: it is {kind}; name a file")
    for path in outputs:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=path.parent).close()
        except OSError as error:
            raise InputError(f"cannot write {printable(path)}: {error.strerror}") from None


def _files_behind(name: str) -> Iterator[str]:
    """A file or a run folder's policy, also where it has settings after it or is one itself."""
    head, *settings = name.split(",")
    for text in (name, head, *(setting.partition("=")[2].strip() for setting in settings)):
        yield from filter(os.path.isfile, (text, str(Path(text, POLICY_NAME))))


@contextmanager
def locked(folder: Path, user: str) -> Iterator[None]:
    """Makes the folder, for one run or sweep. The system frees the lock however that ends."""
    lock = FileLock(folder / ".lock")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another {user} is using {printable(folder)} right now") from None
    except OSError as error:
        raise InputError(f"cannot use {printable(folder)} for a {user}: {error.strerror}") from None
    try:
        for draft in folder.glob(".*.????????.part"):  # left by a killed `write_atomically`
            draft.unlink()
        yield
    finally:
        lock.release()
