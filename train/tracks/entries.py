"""From the methods that a user enters to the config of the sweep that runs them."""

from collections.abc import Mapping, Sequence
from typing import Any

from zoobreak.agents.networks.files import DEFAULT, MLP
from zoobreak.agents.registry import BASELINES
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.factories import is_factory, split_settings
from zoobreak.envs.inputs.files import read_yaml
from zoobreak.envs.inputs.names import normalised
from zoobreak.train.runs.settings import PAST, SELF, Settings, network_name
from zoobreak.train.sweeps.config import function_name
from zoobreak.train.sweeps.methods import PPO
from zoobreak.train.tracks.track import FOLDER, Track

_FIXED = ("steps", "eval_games", "curve_points", "curve_games", "gain_points")
_TASK = ("game", "version", "rules", "variants", "seed")  # ppo has them as settings
_OPPONENTS = (SELF, PAST, *BASELINES)  # whom a built-in method may train against
_REFERENCE_GAMES = 400  # for the sweep's own report; the benchmark shows published ones


def method_names(methods: object) -> list[str]:
    given = methods if isinstance(methods, list | tuple) else [methods]
    names = []
    for name in map(function_name, given):
        if not isinstance(name, str):
            raise InputError(f"a method is ppo, mmd, sb3 or module:function, not {quoted(name)}")
        names.append(" ".join(name.split()))  # as the sweep spells it
    if not names:
        raise InputError("name at least one method: ppo, mmd, sb3 or module:function")
    return names


def sweep_config(
    methods: Sequence[str], tracks: Sequence[Track], seeds: int, steps: int | None = None
) -> dict[str, Any]:
    return {
        "tasks": [track.sweep_task(task, steps) for track in tracks for task in track.tasks],
        "methods": [_entry(name, tracks, steps) for name in methods],
        "seeds": seeds,
        "reference_games": _REFERENCE_GAMES,
    }


def _entry(name: str, tracks: Sequence[Track], steps: int | None) -> dict[str, Any]:
    head, given = split_settings(name)
    settings = {normalised(key): value for key, value in given.items()}
    try:
        _check_fixed(settings, _FIXED if is_factory(head) else _FIXED + _TASK)
        tuned = {} if is_factory(head) else _tuned(normalised(head), settings)
    except InputError as error:
        raise InputError(f"{printable(name)}: {error}") from None
    by_task = {
        track.name_of(task, steps): tuned[track.title][task.name]
        for track in tracks
        for task in track.tasks
        if track.title in tuned
    }
    own = _with_network_settings(given) if normalised(head) == PPO else None
    call = {"train": head, "settings": own} if own else {"train": name}
    return {"name": name, **call, "task_settings": by_task}


def _with_network_settings(given: dict[str, Any]) -> dict[str, Any] | None:
    """Reads `network=mine:build,heads=4`: what ppo has no use for goes to the user's factory."""
    if not is_factory(network := str(given.get("network"))):
        return None
    ours = {normalised(key) for key in Settings.model_fields.keys() - {"width", "depth"}}
    theirs = [f"{key}={value}" for key, value in given.items() if normalised(key) not in ours]
    settings = {key: value for key, value in given.items() if normalised(key) in ours}
    return settings | {"network": ",".join([network, *theirs])}


def _check_fixed(settings: Mapping[str, Any], keys: Sequence[str]) -> None:
    for key in (key for key in keys if normalised(key) in settings):
        advice = "; --steps changes it for all methods" if key == "steps" else ""
        raise InputError(f"each track fixes {key}{advice}")


def _tuned(method: str, settings: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """A built-in method's settings by track and task. A user's network gets those of `mlp`."""
    if "init" in settings:
        raise InputError("a method must learn within its budget, so it cannot start from `init`")
    for key in settings.keys() & {"opponents", "others"}:
        if normalised(settings[key]) not in _OPPONENTS:
            raise InputError(
                f"a method may train only against {', '.join(_OPPONENTS)}, "
                f"not {quoted(settings[key])}"
            )
    if method == PPO and network_name(settings.get("network", DEFAULT)) != DEFAULT:
        method = f"{PPO},network={MLP}"
    tuned: dict[str, dict[str, Any]] = read_yaml(FOLDER / "methods.yaml").get(method, {})
    return tuned
