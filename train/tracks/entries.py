"""From the methods that a user enters to the config of the sweep that runs them."""

import warnings
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import Any

from zoobreak.agents.networks.files import DEFAULT, MLP
from zoobreak.agents.registry import BASELINES
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import read_yaml
from zoobreak.envs.inputs.names import normalised
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.train.runs.method import BUILT_IN, Method
from zoobreak.train.runs.settings import PAST, SELF, network_name
from zoobreak.train.sweeps.config import function_name
from zoobreak.train.sweeps.plan import row_folder, task_folder
from zoobreak.train.sweeps.presets import begun_request
from zoobreak.train.tracks.track import FIRST_TUNING_SEED, FOLDER, Track

METHODS = f"{', '.join(BUILT_IN)} or module:function"
_FIXED = ("steps", "eval_games", "curve_points", "curve_games", "gain_points")
_TASK = ("game", "version", "rules", "variants", "seed")  # A config has them as keys.
_OPPONENTS = (SELF, PAST, *BASELINES)  # whom a built-in method may train against
_REFERENCE_GAMES = 400  # for the sweep's own report; the benchmark shows published ones


def method_names(methods: object) -> list[str]:
    given = methods if isinstance(methods, list | tuple) else [methods]
    names = []
    for name in map(function_name, given):
        if not isinstance(name, str):
            raise InputError(f"a method is {METHODS}, not {quoted(name)}")
        names.append(" ".join(name.split()))  # as the sweep spells it
    if not names:
        raise InputError(f"name at least one method: {METHODS}")
    return names


def sweep_config(
    methods: Sequence[str],
    tracks: Sequence[Track],
    seeds: int,
    steps: int | None = None,
    root: Path | None = None,
) -> dict[str, Any]:
    """`root` is the sweep's folder, whose runs may have begun with settings of an older tuning."""
    first = FIRST_TUNING_SEED if tracks[0].is_for_tuning else 0
    return {
        "tasks": [track.sweep_task(task, steps) for track in tracks for task in track.tasks],
        "methods": [_entry(name, tracks, steps, root) for name in methods],
        "seeds": list(range(first, first + seeds)),
        "reference_games": _REFERENCE_GAMES,
    }


def _entry(
    name: str, tracks: Sequence[Track], steps: int | None, root: Path | None
) -> dict[str, Any]:
    head, given = split_settings(name)
    settings = {normalised(key): value for key, value in given.items()}
    try:
        method = Method(head)
        _check_fixed(settings, _FIXED if method.is_users else _FIXED + _TASK)
        if method.is_users:
            return {"name": name, "train": name}
        tuned = _tuned(method.name, settings)
    except InputError as error:
        raise InputError(f"{printable(name)}: {error}") from None
    by_task = {
        track.name_of(task, steps): tuned.get(track.title, {}).get(task.name, {})
        for track in tracks
        for task in track.tasks
    }
    if root:
        by_task = _as_begun(name, by_task, settings, root)
    own = _with_network_settings(method, given)
    return {"name": name, "train": head, "settings": own, "task_settings": by_task}


def _as_begun(
    name: str, by_task: dict[str, dict[str, Any]], given: Container[str], root: Path
) -> dict[str, dict[str, Any]]:
    """Returns the tuned settings, but where runs have begun with others, those."""
    kept = {}
    for task, tuned in by_task.items():
        request = begun_request(root / task_folder(task) / row_folder(name))
        begun, today = request.get("settings", {}), guessed(tuned)
        if request and any(begun.get(k) != today[k] for k in today if normalised(k) not in given):
            kept[task] = {k: v for k, v in begun.items() if k not in (*_FIXED, *_TASK, "format")}
    if kept:
        warnings.warn(
            f"{name} keeps the settings of its earlier runs in {', '.join(map(repr, kept))}. "
            "A new --out would use today's tuned ones",
            stacklevel=1,
        )
    return by_task | kept


def _with_network_settings(method: Method, given: dict[str, str]) -> dict[str, str]:
    """Reads `network=mine:build,heads=4`: what the method has no use for goes to the factory."""
    if not is_factory(network := given.get("network", "")):
        return given
    keys = {*method.parameters.names, *method.config_keys} - {"width", "depth"}
    ours = {key: value for key, value in given.items() if normalised(key) in map(normalised, keys)}
    theirs = [f"{key}={value}" for key, value in given.items() if key not in ours]
    return ours | {"network": ",".join([network, *theirs])}


def _check_fixed(settings: Mapping[str, Any], keys: Sequence[str]) -> None:
    for key in (key for key in keys if normalised(key) in settings):
        advice = "; --steps changes it for all methods" if key == "steps" else ""
        raise InputError(f"each track fixes {key}{advice}")


def _tuned(method: str, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Returns a method's settings by track and task. A user's network gets any of `mlp`."""
    if "init" in settings:
        raise InputError("a method must learn within its budget, so it cannot start from `init`")
    for key in settings.keys() & {"opponents", "others"}:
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
    observation = normalised(settings.get("observation", ""))
    return by_track | dict(tuned.get(f"{row},observation={observation}", {}))
