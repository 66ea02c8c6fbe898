"""A sweep's folder: its lock, and what it already holds."""

import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from envs.inputs.errors import InputError, printable
from train.console.outputs import locked
from train.runs.checkpoint import met_other_opponents
from train.runs.folder import RunFolder
from train.sweeps.jobs import Run

#: How long a worker may take to save and leave, once its sweep has ended.
GRACE_SECONDS = 20.0
_POLL_SECONDS = 0.1


def claimed(root: Path) -> AbstractContextManager[None]:
    run = RunFolder(root)
    if any(file.exists() for file in (run.progress, run.checkpoint, run.policy)):
        raise InputError(f"{printable(root)} holds a single run; choose another --out")
    return locked(root, "sweep")


def unfinished(root: Path, runs: Iterable[Run]) -> list[Run]:
    """Refuses a folder that holds another run than the one that belongs there."""
    left, deadline = [], time.monotonic() + GRACE_SECONDS
    for run in runs:
        folder = RunFolder(root / run.path)
        if folder.path.is_dir() and not folder.evaluation.exists():
            _wait_until_free(folder, deadline)
        if conflict := _conflict(folder, run):
            raise InputError(
                f"{folder} holds another run than the config asks for: {printable(conflict)}. "
                "Choose another --out, or move that folder away"
            )
        if not folder.evaluation.exists():
            left.append(run)
    return left


def _conflict(folder: RunFolder, run: Run) -> str:
    if not folder.config.exists():
        files = (folder.checkpoint, folder.policy, folder.evaluation)
        return f"it has no {folder.config.name}" if any(map(Path.exists, files)) else ""
    try:
        stored, wanted = folder.settings(), run.settings
    except InputError as error:
        return str(error)
    if stored.eval_games != wanted.eval_games:
        return f"eval_games is {stored.eval_games}, not {wanted.eval_games}"
    differences = stored.differences(wanted)
    if not differences and met_other_opponents(folder, run.opponent_hashes):
        return "an opponent had other weights"
    return differences


def _wait_until_free(folder: RunFolder, deadline: float) -> None:
    """The workers of a killed sweep may still be saving."""
    while time.monotonic() < deadline:
        with suppress(InputError), folder.locked():
            return
        time.sleep(_POLL_SECONDS)
