"""The files and folders that a command writes: checked before any work, and locked during it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any, TypeVar

from zoobreak.agents.networks.files import POLICY_NAME
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.files import (
    NotSaved,
    PathLike,
    Saves,
    check_writable,
    write_atomically,
    write_json,
)
from zoobreak.envs.inputs.folders import holding_lock

T = TypeVar("T")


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
    for path in outputs:
        check_writable(path)


def _files_behind(name: str) -> Iterator[str]:
    """Yields a file or a run folder's policy, also if settings follow it or it is one itself."""
    head, *settings = name.split(",")
    for text in (name, head, *(setting.partition("=")[2].strip() for setting in settings)):
        yield from filter(os.path.isfile, (text, str(Path(text, POLICY_NAME))))


@contextmanager
def locked(folder: Path, user: str) -> Iterator[None]:
    """Makes the folder, for one run or sweep at a time."""
    with holding_lock(folder / ".lock", user):
        for draft in folder.glob(".*.????????.part"):  # left by a killed `write_atomically`
            draft.unlink()
        yield


def save_report(result: object, folders: Iterable[Path], files: Mapping[str, Any]) -> None:
    """Writes these files in each folder. Data is written as JSON. No failure stops the rest.

    A function gives its content only once the files before it are safe, as drawing may fail.
    """
    saves = Saves()
    for (name, given), folder in product(files.items(), folders):
        with saves.attempt():
            content = given() if callable(given) else given
            write = write_atomically if isinstance(content, str | bytes) else write_json
            write(folder / name, content)
    saves.finish(result)


def report(work: Callable[[], T], show: Callable[[T], None], json: PathLike | None = None) -> T:
    """Does the work, saves its result as `json`, and shows it even if some saving failed."""
    saves = Saves()
    try:
        result = work()
    except NotSaved as error:
        result, saves.failures = error.result, error.failures
    if json is not None:
        with saves.attempt():
            write_json(json, result)
    show(result)
    saves.finish(result)
    return result


def exit_if_failed(failures: Sized) -> None:
    """Ends a command once it has shown its results."""
    if len(failures):
        raise SystemExit(f"error: {len(failures)} failed; mend the cause, and run the same command")
