"""From presets, a config file and flags to the settings of a run."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from zoobreak.agents.networks.files import BUILT_IN, DEFAULT, Header, read_header
from zoobreak.agents.networks.pretrained import find_policy
from zoobreak.envs.engine.game import Game
from zoobreak.envs.engine.registry import as_keywords, find_game
from zoobreak.envs.engine.variants import RuleSets, read_rule_sets
from zoobreak.envs.inputs.errors import InputError, printable, quoted, within
from zoobreak.envs.inputs.factories import import_factory, split_settings
from zoobreak.envs.inputs.files import PathLike, read_yaml
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.parameters import Parameters
from zoobreak.envs.inputs.validation import check_format
from zoobreak.train.console.arguments import DEFAULT_GAME
from zoobreak.train.console.presets import PRESETS, find_config, is_preset, read_variants
from zoobreak.train.runs.inputs import located
from zoobreak.train.runs.method import Method
from zoobreak.train.runs.settings import FORMAT, TASK, NetworkSettings, network_name
from zoobreak.train.selfplay.datasets import origin_of

_SIZES = ("width", "depth")


def read_config(path: Path, method: Method) -> dict[str, Any]:
    """Returns the file's settings under their own names, with values not yet validated."""
    stored = read_yaml(path)
    if not isinstance(stored, dict):
        raise InputError(
            f"{printable(path)}: a config is lines of `key: value`, not {quoted(stored)}"
        )
    check_format(stored, FORMAT, path)
    with within(path):
        if (own := stored.pop("method", method.name)) != method.name:
            raise InputError(f"it is for `zoobreak train {printable(own)}`, not {method.name}")
        return method.named(located(stored, path.parent).items(), TASK)


def read_settings(
    method: Method, overrides: Mapping[str, Any], config: PathLike | None = None
) -> dict[str, Any]:
    """Returns the task and the method's settings: the overrides, then the config, then a preset."""
    path = None if config is None else find_config(config)
    stored = read_config(path, method) if path else {}
    if (is_named := bool(path and is_preset(path))) and overrides.get("init"):
        stored = {key: value for key, value in stored.items() if key not in _SIZES}
    with within(path and f"{path}{' with the given flags' * bool(overrides)}"):
        given = merged([stored, overrides], method)
        if not method.schema:
            steps = default_preset(given).get("steps", 1_000_000)
            return {"steps": steps, "threads": 1} | given  # More of torch's threads often stall.
        data = {"data": given.pop("data")} if "data" in given else {}
        preset, stated = (stored, overrides) if is_named else ({}, given)
        return dict(method.schema.completed(given, preset, stated).plain() | data)


def merged(layers: list[Mapping[str, Any]], method: Method | None = None) -> dict[str, Any]:
    """Lays settings over each other. Those of `data` and of `init` lie beneath them all."""
    is_ours = bool(method and not method.is_users)
    given = {k: v for one in layers for k, v in (network_apart(one) if is_ours else one).items()}
    rules = [layer.get("rules") for layer in layers]
    if origin := origin_of(given.get("data")):
        given = origin.model_dump(include={"game", "version", "variants"}) | given
        if _game(given).name != origin.game:
            raise InputError(f"data holds games of {origin.game}, not of {_game(given).name}")
        rules.insert(0, origin.rules)
    if start := _starting_policy(given, rules, is_ours):
        own_rules = {} if any(rules) else {"variants": start.variants}
        given = {"game": start.game, "version": start.version} | own_rules | given
        if other := start.other_game(_game(given)):
            raise InputError(f"init is a policy for {other}")
        rules.insert(0, start.options)
    game = _game(given)
    sets = _rule_sets(game, rules, given.get("variants"))
    if origin and sets.each() != origin.rule_sets().each():
        raise InputError(f"data holds games of other rules than the task's: {origin.rules}")
    if method and is_ours:
        given |= _network(given, start, method)
    return given | {"game": game.name, "rules": sets.shared.plain(), "variants": sets.variants}


def network_apart(given: Mapping[str, Any]) -> dict[str, Any]:
    """Reads `mlp,width=128`, and `runs/x,network=mine:build` as `init`, into separate settings."""
    given = dict(given)
    if isinstance(init := given.get("init"), str) and not Path(init).exists():
        given["init"], settings = split_settings(init)
        named = {choose(key, ["network"], "setting of init"): v for key, v in settings.items()}
        given = named | given
    if "network" in given:
        given["network"] = network_name(given["network"])
        name, settings = split_settings(given["network"])
        if name in BUILT_IN:
            sizes = {choose(key, _SIZES, f"setting of {name}"): v for key, v in settings.items()}
            for key in filter(given.__contains__, sizes):
                raise InputError(f"{key} is given twice: by itself, and after the network's name")
            given |= sizes | {"network": name}
        elif settings:
            usage = f"{name} is called as build(game, rules, **settings)"
            spelt = Parameters(import_factory(name, "network")).spelt(settings, usage)
            given["network"] = ",".join([name, *map("=".join, spelt.items())])
    return given


def default_preset(task: Mapping[str, Any], network: str = DEFAULT) -> dict[str, Any]:
    """Returns the preset that states most rules, of those that fit. Any other network is `mlp`."""
    fitting = (
        preset
        for preset in _presets()
        if preset["game"] == task["game"]
        and (preset.get("network", DEFAULT) == DEFAULT) == (network == DEFAULT)
        and all(str(task["rules"][k]) == v for k, v in preset.get("rules", {}).items())
    )
    return max(fitting, key=lambda preset: len(preset.get("rules", {})), default={})


@cache
def _presets() -> list[dict[str, Any]]:
    return [read_yaml(path) for path in sorted(PRESETS.glob("*.yaml"))]


def _starting_policy(given: dict[str, Any], rules: list[Any], is_ours: bool) -> Header | None:
    """Reads the header of `init`. A user's method may mean anything else by that name."""
    if not (init := given.get("init")):
        return None
    if not is_ours:
        is_policy = (
            str(init).endswith(".safetensors") or Path(f"{init}/policy.safetensors").exists()
        )
        return read_header(Path(init)) if is_policy else None
    if normalised(init) == "pretrained":
        options = _rule_sets(_game(given), rules, given.get("variants")).shared
        given["init"] = find_policy(init, _game(given).name, as_keywords(_game(given), options))[0]
    return read_header(Path(str(given["init"])))


def _network(given: dict[str, Any], start: Header | None, method: Method) -> dict[str, Any]:
    """Returns the settings of a built-in method's network that are given, or that `init` has."""
    stated = {key: given[key] for key in NetworkSettings.model_fields if key in given}
    if start:
        if start.lookahead and method.name != "fvi":
            raise InputError(
                "init is a policy that plans by its values, and has no logits to train"
            )
        with within("init"):
            stated["network"] = start.trusted(given.get("network"), "add --network ")
        stated = start.model_dump(include={*_SIZES, "observation"} & {*method.keys}) | stated
    checked = NetworkSettings.read(stated).model_dump(include={*stated})
    if start:
        start.check_start(checked)
    return checked


def _game(given: Mapping[str, Any]) -> Game:
    return find_game(given.get("game", DEFAULT_GAME), given.get("version", 0))


def _rule_sets(game: Game, layers: list[Any], variants: object) -> RuleSets:
    rules: dict[str, Any] = {}
    for layer in filter(None, layers):
        if not isinstance(layer, Mapping):
            raise InputError(f"rules must be lines of `option: value`, not {quoted(layer)}")
        rules |= game.options.with_known_keys(layer)
    return read_rule_sets(game, rules, read_variants(variants))
