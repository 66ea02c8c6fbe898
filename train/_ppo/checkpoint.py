"""All that a run needs to go on exactly as if unbroken, in one file that is replaced whole."""

import time
import warnings
from typing import Any

from agents._neural.files import read_tensors, write_tensors
from envs._engine.contract import Array
from envs._input.errors import InputError, printable
from envs._input.limits import MAX_CHECKPOINT_BYTES
from envs._input.models import Model
from train._ppo.folder import RunFolder
from train._ppo.selfplay import SelfPlayPPO
from train._ppo.settings import Settings

_LOG = "log"
_LONGEST_GAP = 60.0  # seconds between checkpoints


class _About(Model):
    iteration: int
    steps: int
    settings: dict[str, Any]
    opponents: list[str | None]  # hashes of their weights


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


def save_checkpoint(folder: RunFolder, model: SelfPlayPPO, log: Array) -> None:
    about = _About(
        iteration=model.iteration,
        steps=model.num_timesteps,
        settings=model.settings.plain(),
        opponents=model.opponent_hashes,
    )
    write_tensors(folder.checkpoint, "checkpoint", about.plain(), model.tensors() | {_LOG: log})


def load_checkpoint(folder: RunFolder, model: SelfPlayPPO) -> Array:
    """Restores the model, and gives the rows of its log."""
    stored, tensors, _ = read_tensors(folder.checkpoint, "checkpoint", MAX_CHECKPOINT_BYTES)
    about = _About.read(stored, folder.checkpoint)
    changed = Settings.read(about.settings, folder.checkpoint).differences(model.settings)
    if changed:
        raise InputError(f"{printable(folder.config)} was changed since the checkpoint: {changed}")
    if about.opponents != model.opponent_hashes:
        raise InputError(
            f"an opponent's weights have changed since the run in {folder} began; put them back"
        )
    model.restore(tensors, about.iteration, about.steps)
    return tensors[_LOG]
