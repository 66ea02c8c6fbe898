"""Fitting a preset to a smaller budget than its own. A short run would make too few updates."""

from collections.abc import Container
from typing import Any

from zoobreak.train.runs.settings import Settings

_BATCH_EXPONENT, _EPOCHS_EXPONENT = 0.75, -0.25
_SMALLEST_BATCH, _MOST_EPOCHS = 64, 4


def scaled(preset: Settings, steps: int, given: Container[str]) -> dict[str, Any]:
    """Returns the settings that change for a run of so many steps, of those that are not `given`.

    The run makes as many rollouts as the preset does, so its last passes the budget by as small a
    share. Smaller batches are noisier and take smaller steps, and scarce decisions are used again.
    """
    share = steps / preset.steps
    if share >= 1:
        return {}
    changes: dict[str, Any] = {"num_envs": max(round(preset.num_envs * share), 1)}
    if "batch_size" not in given:
        size = max(round(preset.batch_size * share**_BATCH_EXPONENT), _SMALLEST_BATCH)
        rate = preset.learning_rate * (size / preset.batch_size) ** 0.5
        epochs = min(round(preset.epochs * share**_EPOCHS_EXPONENT), _MOST_EPOCHS)
        changes |= {"batch_size": size, "learning_rate": float(f"{rate:.2g}"), "epochs": epochs}
    return {name: value for name, value in changes.items() if name not in given}
