"""All that a run needs to go on exactly as if unbroken, in one file that is replaced whole."""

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


class _About(Model):
    iteration: int
    steps: int
    settings: dict[str, Any]
    opponents: list[str | None]  # hashes of their weights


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
        raise InputError(f"an opponent's weights have changed since the run in {folder} began")
    model.restore(tensors, about.iteration, about.steps)
    return tensors[_LOG]
