"""A sweep's folder: the names within it, its lock, and which runs it still lacks."""

import hashlib
import re
import time
import unicodedata
from collections.abc import Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.train.console.outputs import locked
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.run import Run

#: How long a worker may take to save and leave, once its sweep has ended.
GRACE_SECONDS = 20.0
_POLL_SECONDS = 0.1
_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\.|$)")  # Windows keeps these names.
_LONGEST_FOLDER, _HASH_DIGITS = 60, 8


def claimed(root: Path) -> AbstractContextManager[None]:
    run = RunFolder(root)
    if any(file.exists() for file in (run.progress, run.checkpoint, run.policy)):
        raise InputError(f"{printable(root)} holds a single run; choose another --out")
    return locked(root, "sweep")


def unfinished(root: Path, runs: Iterable[Run]) -> list[Run]:
    """Lists the runs that are still to do. Refuses a folder that holds another than its own."""
    left, deadline = [], time.monotonic() + GRACE_SECONDS
    for run in runs:
        if conflict := run.conflict(root):
            raise InputError(
                f"{printable(root / run.path)} holds another run than the config asks for: "
                f"{printable(conflict)}. Choose another --out, or move that folder away"
            )
        if (root / run.path).is_dir() and not run.is_finished(root):
            # The workers of a killed sweep may still be saving.
            while _is_in_use(run, root) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        if not run.is_finished(root):
            left.append(run)
    return left


def _is_in_use(run: Run, root: Path) -> bool:
    try:
        with run.locked(root):
            return False
    except InputError:
        return True


def folder_name(name: str) -> str:
    """Returns a name that is the same for any case or spacing, and safe on any file system."""
    letters = unicodedata.normalize("NFKD", name).casefold()
    letters = "".join(c for c in letters if not unicodedata.combining(c))
    words = "-".join(re.findall(r"[^\W_]+(?:[._=][^\W_]+)*", letters))
    if 0 < len(words) <= _LONGEST_FOLDER and words.isascii() and not _DEVICE.match(words):
        return words
    digest = hashlib.sha256(ascii(words or name).encode()).hexdigest()[:_HASH_DIGITS]
    start = words.encode("ascii", "ignore").decode()[:_LONGEST_FOLDER].lstrip("-._=")
    return f"{start.replace('.', '-') if _DEVICE.match(start) else start}-{digest}".lstrip("-")


def check_distinct(kind: str, names: Iterable[str]) -> None:
    """Refuses names that would share a folder."""
    seen: dict[str, str] = {}
    for name in names:
        folder = folder_name(name)
        if folder in seen:
            other = "" if seen[folder] == name else f" (also as {quoted(seen[folder])})"
            raise InputError(f"the {kind} {quoted(name)} is given twice{other}")
        seen[folder] = name
