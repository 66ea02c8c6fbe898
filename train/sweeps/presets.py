"""Keeping a sweep's settings as they were when a preset has changed since it began."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.runs.folder import RunFolder
from zoobreak.train.runs.measurements import read_measurements
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.run import has_begun
from zoobreak.train.runs.settings import COMMON, Settings

#: These are the config's or the defaults, and never a preset's, or they may change.
_NOT_KEPT = (
    *("format", "game", "version", "rules", "seed", "init", "opponents", "network", "observation"),
    *("variants", "gain_points", "threads", "device", "checkpoint_seconds"),
)
_MOST_NAMED = 4


@dataclass
class Recipe:
    """How one row of a task is trained, for any seed."""

    folder: str
    method: Method
    stated: dict[str, Any]  # by the config
    settings: Settings  # with today's preset for the rest

    def left_open(self) -> list[str]:
        keys = self.method.config_keys
        return [key for key in keys if key not in self.stated and key not in _NOT_KEPT]

    def shares_preset(self, other: "Recipe", key: str) -> bool:
        """Says whether a preset decides this setting for both, and in the same way."""
        ours, theirs = self.settings, other.settings
        alike = key in COMMON or ours.network == theirs.network
        return alike and key in other.left_open() and getattr(ours, key) == getattr(theirs, key)


def as_begun(recipes: Sequence[Recipe], root: Path) -> list[Settings]:
    """Returns the settings of one task's rows.

    What the config leaves open comes from the runs that are there: a row's own, or else another
    row's, so that a new row can be compared with the old.
    """
    begun = [(recipe, stored) for recipe in recipes if (stored := _stored(recipe, root))]
    settings = []
    kept: dict[str, Any] = {}
    for recipe in recipes:
        today, earlier = recipe.settings.plain(), {}
        sources = [pair for pair in begun if pair[0] is recipe] or begun
        for key in recipe.left_open():
            values = (
                s[key] for other, s in sources if key in s and recipe.shares_preset(other, key)
            )
            if (value := next(values, today[key])) != today[key]:
                earlier[key] = value
        settings.append(Settings.read(today | earlier) if earlier else recipe.settings)
        kept |= earlier
    if kept:
        named = ", ".join(f"{key}={value}" for key, value in list(kept.items())[:_MOST_NAMED])
        more = " and more" if len(kept) > _MOST_NAMED else ""
        warnings.warn(
            f"{Path(recipes[0].folder).parent} keeps {named}{more} from its earlier runs, as the "
            "config does not state them. A new --out would use today's presets",
            stacklevel=1,
        )
    return settings


def begun_request(row: Path) -> dict[str, Any]:
    """Returns what was asked of the runs in a row's folder. It is empty if there are none."""
    for folder in map(RunFolder, sorted(row.glob("seed-*/"))):
        with suppress(InputError):  # `Run.conflict` will tell of it.
            if (stored := read_measurements(folder)) and has_begun(folder, stored):
                return stored.request
    return {}


def _stored(recipe: Recipe, root: Path) -> dict[str, Any]:
    request = begun_request(root / recipe.folder)
    stored = request.get("settings", {}) | request
    return {key: stored[key] for key in recipe.method.config_keys if key in stored}
