"""A run: one method trained on one task with one seed."""

import hashlib
import json
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from zoobreak.envs.engine.game import Options
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.files import read_results
from zoobreak.train.console.outputs import locked
from zoobreak.train.runs.checkpoint import have_changed
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.inputs import PinnedAgent
from zoobreak.train.runs.measurements import Measurements, read_measurements, request_for
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.settings import Settings

_HELD_OUT = "_held_out"
_USERS_LOCK = ".sweep"  # A user's method may lock the run's folder itself.
_MAY_CHANGE = ("device", "checkpoint_seconds", "format")


@dataclass(frozen=True, eq=False)
class Run:
    """Its `path` lies under a root, which is a sweep's folder or a stand-in for it."""

    path: str
    method: Method
    settings: Settings  # Only the task, the seed and the method's `config_keys` count.
    arguments: dict[str, Any]
    against: PinnedAgent | None = None  # None for the game's usual opponent
    held_out: tuple[Options, ...] = ()
    inputs: tuple[str, ...] = ()  # the policy files that it needs under the root
    opponent_hashes: list[str | None] = field(default_factory=list)

    def folder(self, root: Path) -> RunFolder:
        return RunFolder(root / self.path)

    def held_out_file(self, root: Path) -> Path:
        """Returns where its held-out curves lie until it ends, as the method must not see them."""
        return root / _HELD_OUT / f"{self.path}.json"

    def files(self, root: Path) -> list[Path]:
        """Lists its files but for hidden ones. The one that can call it finished comes last."""
        folder = self.folder(root)
        paths = {self.held_out_file(root)} | {
            path
            for path in folder.path.rglob("*")
            if not any(part.startswith(".") for part in path.relative_to(folder.path).parts)
        }
        return sorted(filter(Path.is_file, paths), key=lambda path: path == folder.measurements)

    def locked(self, root: Path) -> AbstractContextManager[None]:
        return locked(root / self.path / (_USERS_LOCK if self.method.is_users else ""), "run")

    def is_finished(self, root: Path) -> bool:
        stored = self.measured(root)
        return bool(stored and stored.result)

    def measured(self, root: Path) -> Measurements | None:
        stored, hidden = read_measurements(self.folder(root)), self.held_out_file(root)
        if stored and not stored.result and self.held_out and hidden.exists():
            return stored.with_curves(Measurements.read(read_results(hidden), hidden).curves)
        return stored

    def request(self) -> dict[str, Any]:
        """Returns all that bears on the result. The method can read it."""
        held_out = json.dumps([options.plain() for options in self.held_out]).encode()
        return request_for(self.method.name, self.settings) | {
            "against": self.against and self.against.name,
            "against_sha256": self.against and self.against.sha256,
            "held_out_sha256": hashlib.sha256(held_out).hexdigest() if self.held_out else None,
            "opponents_sha256": self.opponent_hashes,
            "settings": self.arguments,
        }

    def conflict(self, root: Path) -> str:
        """Says how the run in its folder differs from this one. Empty if it does not."""
        try:
            stored = self.measured(root)
        except InputError as error:
            return str(error)
        if not (stored and has_begun(self.folder(root), stored)):
            return ""
        theirs, ours = dict(stored.request), self.request()
        met_others = have_changed(theirs.pop("opponents_sha256", []), ours.pop("opponents_sha256"))
        of_method = _differences(theirs.pop("settings", {}), ours.pop("settings"))
        differences = _differences(theirs, ours)
        if differences:
            return differences
        if of_method:
            return f"one of its settings is not the same: {of_method}"
        has_trained = stored.result or self.folder(root).checkpoint.exists()
        return "an opponent had other weights" if met_others and has_trained else ""


def has_begun(folder: RunFolder, stored: Measurements) -> bool:
    """Says whether a run has finished, or its method has left something to resume from."""
    ours = (folder.measurements.name, folder.traceback.name, _USERS_LOCK, ".lock", *stored.saved)
    return bool(stored.result) or any(path.name not in ours for path in folder.path.iterdir())


def _is_same(stored: object, wanted: object) -> bool:
    """Compares two settings. Release 0.2 stored a path as it was spelt."""
    return stored == wanted or (isinstance(stored, str) and str(Path(stored)) == wanted)


def _differences(stored: dict[str, Any], wanted: dict[str, Any]) -> str:
    keys = (key for key in wanted | stored if key not in _MAY_CHANGE)
    other = (key for key in keys if not _is_same(stored.get(key), wanted.get(key)))
    return "; ".join(f"{key} is {stored.get(key)}, not {wanted.get(key)}" for key in other)
