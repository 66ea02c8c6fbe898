"""A sweep's folder: the names within it, its lock, and which runs it still lacks."""

import hashlib
import inspect
import re
import time
import unicodedata
import warnings
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.factories import is_factory
from zoobreak.train.console.outputs import locked
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.sweeps.methods import find_method
from zoobreak.train.sweeps.runs import Run

#: How long a worker may take to save and leave, once its sweep has ended.
GRACE_SECONDS = 20.0
_POLL_SECONDS = 0.1
_LONGEST_FOLDER, _HASH_DIGITS = 60, 8


def claimed(root: Path) -> AbstractContextManager[None]:
    run = RunFolder(root)
    if any(file.exists() for file in (run.progress, run.checkpoint, run.policy)):
        raise InputError(f"{printable(root)} holds a single run; choose another --out")
    return locked(root, "sweep")


def unfinished(root: Path, runs: Iterable[Run]) -> list[Run]:
    """Refuses a folder that holds another run than the one that belongs there."""
    left, deadline = [], time.monotonic() + GRACE_SECONDS
    for run in runs:
        if conflict := run.conflict(root):
            raise InputError(
                f"{printable(root / run.path)} holds another run than the config asks for: "
                f"{printable(conflict)}. Choose another --out, or move that folder away"
            )
        if (root / run.path).is_dir() and not run.is_finished(root):
            # The workers of a killed sweep may still be saving.
            while run.is_in_use(root) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        if not run.is_finished(root):
            left.append(run)
    return left


def warn_of_newer_code(root: Path, finished: Iterable[Run]) -> None:
    """Only the method's own file is looked at, and not what it imports."""
    results: dict[str, list[float]] = {}
    for run in (run for run in finished if is_factory(run.method)):
        results.setdefault(run.method, []).append(run.result_file(root).stat().st_mtime)
    for method, times in results.items():
        file = getattr(inspect.getmodule(find_method(method)), "__file__", None)
        if older := sum(written < Path(file).stat().st_mtime for written in times if file):
            warnings.warn(
                f"the file of {method} has changed since {older} of its runs, which are not done "
                "again. If they are out of date, choose another --out",
                stacklevel=1,
            )


def folder_name(name: str) -> str:
    """The same for any case or spacing, and safe on any file system."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    letters = "".join(c for c in letters if not unicodedata.combining(c))
    words = "-".join(re.findall(r"[^\W_]+(?:[._=][^\W_]+)*", letters))
    if 0 < len(words) <= _LONGEST_FOLDER and words.isascii():
        return words
    digest = hashlib.sha256(ascii(words or name).encode()).hexdigest()[:_HASH_DIGITS]
    return f"{words.encode('ascii', 'ignore').decode()[:_LONGEST_FOLDER]}-{digest}".lstrip("-._=")


def check_distinct(kind: str, names: Iterable[str]) -> None:
    """Refuses names that would share a folder."""
    seen: dict[str, str] = {}
    for name in names:
        folder = folder_name(name)
        if folder in seen:
            other = "" if seen[folder] == name else f" (also as {quoted(seen[folder])})"
            raise InputError(f"the {kind} {quoted(name)} is given twice{other}")
        seen[folder] = name
