"""From the methods that a user enters to the config of the sweep that runs them."""

from collections.abc import Mapping, Sequence
from typing import Any

from zoobreak.agents.networks.files import DEFAULT, MLP
from zoobreak.agents.registry import BASELINES
from zoobreak.envs.inputs.errors import InputError, quoted, within
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import read_yaml
from zoobreak.envs.inputs.names import normalised
from zoobreak.envs.inputs.validation import is_list
from zoobreak.train.runs.method import METHODS
from zoobreak.train.runs.request import OPPONENTS
from zoobreak.train.runs.settings import TASK, network_name
from zoobreak.train.selfplay.rollouts import PAST, SELF
from zoobreak.train.sweeps.config import function_name
from zoobreak.train.tracks.track import FIRST_TUNING_SEED, FOLDER, Track

_FIXED = ("steps", "eval_games", "curve_points", "curve_games", "gain_points")
_OPPONENTS = (SELF, PAST, *BASELINES)  # whom a built-in method may train against
_REFERENCE_GAMES = 400  # for the sweep's own report; the benchmark shows published ones


def sweep_config(methods: Any, tracks: Sequence[Track], seeds: int) -> dict[str, Any]:
    names = [function_name(one) or "" for one in (methods if is_list(methods) else [methods])]
    if not names:
        raise InputError(f"name at least one method: {METHODS}")
    first = FIRST_TUNING_SEED if tracks[0].is_for_tuning else 0
    return {
        "tasks": [track.sweep_task(task) for track in tracks for task in track.tasks],
        "methods": [_entry(name, tracks) for name in names],
        "seeds": list(range(first, first + seeds)),
        "reference_games": _REFERENCE_GAMES,
    }


def _entry(name: str, tracks: Sequence[Track]) -> dict[str, Any]:
    head, given = split_settings(name)
    settings = {normalised(key): value for key, value in given.items()}
    with within(name):
        _check_fixed(settings, _FIXED if is_factory(head) else _FIXED + TASK)
        tuned = {} if is_factory(head) else _tuned(normalised(head), settings)
    by_task = {
        track.name_of(task): tuned.get(track.title, {}).get(task.name, {})
        for track in tracks
        for task in track.tasks
    }
    return {"name": name, "train": name, "task_settings": by_task}


def _check_fixed(settings: Mapping[str, Any], keys: Sequence[str]) -> None:
    for key in (key for key in keys if normalised(key) in settings):
        advice = "; --steps changes it for all methods" if key == "steps" else ""
        raise InputError(f"each track fixes {key}{advice}")


def _tuned(method: str, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Returns a method's settings by track and task. A user's network gets any of `mlp`."""
    if "init" in settings:
        raise InputError("a method must learn within its budget, so it cannot start from `init`")
    for key in settings.keys() & OPPONENTS:
        if normalised(settings[key]) not in _OPPONENTS:
            raise InputError(
                f"a method may train only against {', '.join(_OPPONENTS)}, "
                f"not {quoted(settings[key])}"
            )
    tuned: dict[str, Any] = read_yaml(FOLDER / "methods.yaml")
    row, plain = method, f"{method},network={MLP}"
    if network_name(settings.get("network", DEFAULT)) != DEFAULT and plain in tuned:
        row = plain
    by_track: dict[str, Any] = tuned.get(row, {})
    for key in settings:  # Some, such as observation=history, have had a tuning of their own.
        by_track = by_track | tuned.get(f"{row},{key}={normalised(settings[key])}", {})
    return by_track
