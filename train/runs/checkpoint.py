"""All that a run needs to go on exactly as if unbroken, in one file that is replaced whole."""

import time
import warnings
from collections.abc import Callable
from typing import Any, Protocol

from numba.core import event

from zoobreak.agents.networks.files import read_tensors, write_tensors
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, printable
from zoobreak.envs.inputs.validation import Schema
from zoobreak.train.runs.checks import opponent_hashes
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.settings import Settings

MAX_CHECKPOINT_BYTES = 1 << 33
_LOG = "log"
LONGEST_GAP = 60.0  # seconds between checkpoints


class _About(Schema):
    iteration: int
    steps: int
    settings: dict[str, Any]
    opponents: list[str | None]  # hashes of their weights


class Learner(Protocol):
    """What a method hands over to be checkpointed."""

    settings: Settings
    iteration: int
    num_timesteps: int

    def tensors(self) -> dict[str, Array]: ...

    def restore(self, tensors: dict[str, Array], iteration: int, steps: int) -> None: ...


class Checkpoints:
    """A learner's checkpoint, and the config.yaml that goes with it."""

    def __init__(self, folder: RunFolder, learner: Learner) -> None:
        self._folder, self._settings, self._learner = folder, learner.settings, learner
        self._opponents = opponent_hashes(self._settings)
        self.compiling = event.TimingListener()
        self.schedule = Schedule(self._settings.checkpoint_seconds, self._time_without_compiling)

    def save(self, log: Array) -> None:
        about = _About(
            iteration=self._learner.iteration,
            steps=self._learner.num_timesteps,
            settings=self._settings.plain(),
            opponents=self._opponents,
        )
        tensors = self._learner.tensors() | {_LOG: log}
        write_tensors(self._folder.checkpoint, "checkpoint", about.plain(), tensors)

    def load(self) -> list[list[float]] | None:
        """Restores the learner if there is a checkpoint, and returns the rows of its log."""
        folder = self._folder
        rows = self._restore().tolist() if folder.checkpoint.exists() else None
        if not folder.config.exists() or folder.settings() != self._settings:
            folder.write_settings(self._settings)  # Only now is a change known to be harmless.
        return rows

    def _restore(self) -> Array:
        folder = self._folder
        about, tensors = _read(folder)
        if changed := Settings.read(about.settings, folder.checkpoint).differences(self._settings):
            raise InputError(
                f"{printable(folder.config)} was changed since the checkpoint: {changed}"
            )
        if have_changed(about.opponents, self._opponents):
            raise InputError(
                f"an opponent's weights have changed since the run in {folder} began; put them back"
            )
        self._learner.restore(tensors, about.iteration, about.steps)
        return tensors[_LOG]

    def _time_without_compiling(self) -> float:
        """Fewer games would not shorten that wait, so it brings no such advice."""
        return time.monotonic() - (self.compiling.duration if self.compiling.done else 0)


class Schedule:
    """Says when a checkpoint is due, and warns once if a slow update holds it up."""

    def __init__(self, seconds: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._seconds, self._clock, self._warned = seconds, clock, False
        self._saved = self._asked = clock()

    def is_due(self) -> bool:
        """Says whether to save now. Ask it after each update."""
        self.warn_if_late()
        now = self._clock()
        waited, update = now - self._saved, now - self._asked
        self._asked = now
        if waited < self._seconds and waited + update < LONGEST_GAP:
            return False
        self._saved = now
        return True

    def warn_if_late(self) -> None:
        if not self._warned and self._clock() - self._saved > LONGEST_GAP:
            self._warned = True
            warnings.warn(
                "no checkpoint for over a minute, as one can only follow a whole rollout and its "
                "update. With a slow opponent or a large network, a lower num_envs brings them "
                "sooner",
                stacklevel=1,
            )


def opponents_in(folder: RunFolder) -> list[str | None]:
    """Returns the hashes of the opponents that its checkpoint met, if that can be read."""
    try:
        return _read(folder)[0].opponents
    except InputError:
        return []


def have_changed(stored: list[str | None], hashes: list[str | None]) -> bool:
    """Says whether any hash differs. One that was not stored says nothing."""
    return any(then not in (None, now) for then, now in zip(stored, hashes, strict=False))


def _read(folder: RunFolder) -> tuple[_About, dict[str, Array]]:
    try:
        stored, tensors, _ = read_tensors(folder.checkpoint, "checkpoint", MAX_CHECKPOINT_BYTES)
    except InputError as error:
        raise InputError(f"{error}. Without that file, the run begins anew") from None
    return _About.read(stored, folder.checkpoint), tensors
