"""All that a run needs to go on exactly as if unbroken, in one file that is replaced whole."""

import time
import warnings
from typing import Any

from agents.networks.files import read_tensors, write_tensors
from envs.engine.game import Array
from envs.inputs.errors import InputError, printable
from envs.inputs.validation import Schema
from train.runs.folder import RunFolder
from train.runs.settings import Settings

MAX_CHECKPOINT_BYTES = 1 << 33
_LOG = "log"
_LONGEST_GAP = 60.0  # seconds between checkpoints


class _About(Schema):
    iteration: int
    steps: int
    settings: dict[str, Any]
    opponents: list[str | None]  # hashes of their weights

    def met_others(self, hashes: list[str | None]) -> bool:
        """A hash that was not stored says nothing."""
        pairs = zip(self.opponents, hashes, strict=False)
        return any(stored not in (None, now) for stored, now in pairs)


class Pace:
    """Says when a checkpoint is due, and warns once if a slow update holds it up."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._warned = seconds, False
        self._saved = self._asked = time.monotonic()

    def is_due(self) -> bool:
        """Ask after each update, and save if so."""
        self.warn_if_late()
        now = time.monotonic()
        waited, update = now - self._saved, now - self._asked
        self._asked = now
        if waited < self._seconds and waited + update < _LONGEST_GAP:
            return False
        self._saved = now
        return True

    def warn_if_late(self) -> None:
        if not self._warned and time.monotonic() - self._saved > _LONGEST_GAP:
            self._warned = True
            warnings.warn(
                "no checkpoint for over a minute, as one can only follow a whole rollout and its "
                "update. With a slow opponent or a large network, a lower num_envs brings them "
                "sooner",
                stacklevel=1,
            )


def save_checkpoint(folder: RunFolder, model: Any, log: Array) -> None:
    about = _About(
        iteration=model.iteration,
        steps=model.num_timesteps,
        settings=model.settings.plain(),
        opponents=model.opponent_hashes,
    )
    write_tensors(folder.checkpoint, "checkpoint", about.plain(), model.tensors() | {_LOG: log})


def load_checkpoint(folder: RunFolder, model: Any) -> Array:
    """Restores the model, and gives the rows of its log."""
    about, tensors = _read(folder)
    changed = Settings.read(about.settings, folder.checkpoint).differences(model.settings)
    if changed:
        raise InputError(f"{printable(folder.config)} was changed since the checkpoint: {changed}")
    if about.met_others(model.opponent_hashes):
        raise InputError(
            f"an opponent's weights have changed since the run in {folder} began; put them back"
        )
    model.restore(tensors, about.iteration, about.steps)
    return tensors[_LOG]


def met_other_opponents(folder: RunFolder, hashes: list[str | None]) -> bool:
    """Whether the checkpoint, if it can be read, was trained against other weights than these."""
    try:
        return any(hashes) and _read(folder)[0].met_others(hashes)
    except InputError:
        return False


def _read(folder: RunFolder) -> tuple[_About, dict[str, Array]]:
    try:
        stored, tensors, _ = read_tensors(folder.checkpoint, "checkpoint", MAX_CHECKPOINT_BYTES)
    except InputError as error:
        raise InputError(f"{error}. Without that file, the run begins anew") from None
    return _About.read(stored, folder.checkpoint), tensors
