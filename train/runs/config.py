"""From presets, a config file and overrides to the settings of a run."""

import os
import warnings
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from zoobreak import configs
from zoobreak.agents.loading import find_source
from zoobreak.agents.networks.files import BUILT_IN, DEFAULT, Header, read_header
from zoobreak.agents.networks.pretrained import pretrained_file
from zoobreak.envs.engine.game import Game
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import RuleSets, read_rule_sets
from zoobreak.envs.inputs.errors import InputError, printable, quoted
from zoobreak.envs.inputs.factories import import_factory, split_settings
from zoobreak.envs.inputs.files import PathLike, read_yaml
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.parameters import Parameters
from zoobreak.envs.inputs.validation import Schema, check_format, is_list
from zoobreak.train.console.arguments import DEFAULT_GAME
from zoobreak.train.runs.scaling import scaled
from zoobreak.train.runs.settings import FORMAT, PAST, SELF, Settings, network_name

PRESETS = Path(configs.__file__).parent
_SIZES = ("width", "depth")


class _VariantsFile(Schema):
    format: int = FORMAT
    variants: Any


def find_config(name: PathLike, folders: tuple[str, ...] = ("", "pretrained")) -> Path:
    """Finds a file, or the preset in these folders of configs/ that has this name in the first."""
    path = Path(name)
    if path.is_file():
        return path
    presets = {
        preset.relative_to(PRESETS / folders[0]).with_suffix("").as_posix(): preset
        for folder in folders
        for preset in sorted((PRESETS / folder).glob("*.yaml"))
    }
    try:
        return presets[choose(os.fspath(name).removesuffix(".yaml"), presets, "preset")]
    except InputError as error:
        raise InputError(f"no file {printable(path)}, and {error}") from None


def read_config(path: Path) -> dict[str, Any]:
    """Returns the file's settings under their own names, with values not yet validated."""
    stored = read_yaml(path)
    if not isinstance(stored, dict):
        raise InputError(
            f"{printable(path)}: a config is lines of `key: value`, not {quoted(stored)}"
        )
    check_format(stored, FORMAT, path)
    try:
        return Settings.with_known_keys(stored)
    except InputError as error:
        raise InputError(f"{printable(path)}: {error}") from None


def read_variants(given: Any) -> Any:
    """Returns the list in a file or a preset.

    Anything else is left for `read_rule_sets` to check.
    """
    if not isinstance(given, str | os.PathLike):
        return given
    path = find_config(given, ("variants",))
    stored = read_yaml(path)
    if isinstance(stored, dict):
        check_format(stored, FORMAT, path)
        stored = _VariantsFile.read(stored, path).variants
    if not is_list(stored) or not stored:
        raise InputError(
            f"{printable(path)}: it must list variants, as in `- {{paws: 2}}`, not {quoted(stored)}"
        )
    return stored


def resolve(config: PathLike | None, overrides: Mapping[str, Any]) -> Settings:
    """Lays the overrides over the config, and that over a preset which is fitted to the budget."""
    overrides = Settings.with_known_keywords(overrides)
    if config is None:
        return _layered({}, overrides)
    path = find_config(config)
    stored = read_config(path)
    if _is_preset(path) and overrides.get("init"):  # Its size is that of the policy.
        stored = {key: value for key, value in stored.items() if key not in _SIZES}
    try:
        return _layered(stored, overrides, _is_preset(path))
    except InputError as error:
        with_flags = " with the given flags" if overrides else ""
        raise InputError(f"{printable(path)}{with_flags}: {error}") from None


def repeated_config(config: PathLike, stored: Settings) -> dict[str, Any]:
    """Reads a config that is named again to resume a run. A preset may have changed since."""
    path = find_config(config)
    given = read_config(path)
    if not _is_preset(path):
        return given
    task = {key: given.pop(key) for key in given.keys() & {"game", "rules", "network"}}
    if changed := stored.differences(Settings.read(stored.plain() | given)):
        warnings.warn(f"the run keeps its own settings, not the preset's: {changed}", stacklevel=1)
    return task


def resumed(stored: Settings, layers: list[dict[str, Any]]) -> Settings:
    """Lays what is given again over a run's own settings. It needs no preset and no `init` file."""
    given = {name: value for layer in layers for name, value in with_network_apart(layer).items()}
    if given.get("network") == split_settings(stored.network)[0]:  # The run knows its settings.
        given["network"] = stored.network
    if find_game(given.get("game", stored.game)).name != stored.game:
        raise InputError(f"a resumed run keeps its settings: its game is {stored.game}")
    each_rules = [stored.rules, *(one.get("rules") for one in layers)]
    sets = _rule_sets(stored.found_game, each_rules, given.get("variants", stored.variants))
    rules, given["variants"] = sets.shared.plain(), sets.variants
    if _is_pretrained(given.get("init")):
        given["init"] = pretrained_file(stored.found_game, sets.shared)
    settings = Settings.read(stored.plain() | given | {"game": stored.game, "rules": rules})
    settings = _without_idle_settings(settings, given)
    if _real(settings.init) == _real(stored.init):
        settings = settings.model_copy(update={"init": stored.init})
    if changed := stored.differences(settings):
        raise InputError(f"a resumed run keeps its settings: {changed}")
    return anchored(settings) if "opponents" in given else settings


def anchored(settings: Settings) -> Settings:
    """Makes the paths of policy files absolute, so that the run resumes from any folder."""

    def whole(name: str) -> str:
        source = None if name in (SELF, PAST) else find_source(name, settings.found_game)
        if source is None or source.is_users or "path" not in source.settings:
            return name
        return str(Path(name).absolute())

    init = settings.init and str(Path(settings.init).absolute())
    opponents = tuple(map(whole, settings.opponents))
    return settings.model_copy(update={"init": init, "opponents": opponents})


def _is_preset(path: Path) -> bool:
    return path.resolve().parent == PRESETS.resolve()


def _is_pretrained(init: object) -> bool:
    """Says whether it names the shipped policy.

    That wins over a file, which `./pretrained` reaches.
    """
    return isinstance(init, str) and init.strip().lower() == "pretrained"


def _real(path: str | None) -> str | None:
    return path and os.path.realpath(path)


def _layered(
    stored: dict[str, Any], overrides: dict[str, Any], is_preset: bool = False
) -> Settings:
    given = with_network_apart(stored) | with_network_apart(overrides)
    layers = [stored.get("rules"), overrides.get("rules")]
    variants = given.get("variants")
    if _is_pretrained(given.get("init")):
        game = find_game(given.get("game", DEFAULT_GAME), given.get("version", 0))
        given["init"] = pretrained_file(game, _rule_sets(game, layers, variants).shared)
    start = read_header(Path(str(given["init"]))) if given.get("init") else None
    if start and start.version:
        given.setdefault("version", start.version)
    name = given.get("game", start.game if start else DEFAULT_GAME)
    game = find_game(name, given.get("version", 0))
    if start and (other := start.other_game(game)):
        raise InputError(f"init is a policy for {other}")
    if start and start.lookahead:
        raise InputError("init is a policy that plans by its values, and has no logits to train on")
    if start and "variants" not in given and not any(layers):
        variants = start.variants
    sets = _rule_sets(game, [start and start.options, *layers], variants)
    options = sets.shared.plain()
    given |= {"game": game.name, "rules": options, "variants": sets.variants}
    if start:
        given = {
            "width": start.width,
            "depth": start.depth,
            "observation": start.observation,
        } | given
        try:
            given["network"] = start.trusted(given.get("network"), "add --network ")
        except InputError as error:
            raise InputError(f"init: {error}") from None
    network = given.get("network", DEFAULT)
    preset = _default_preset(game.name, options, network) | (stored if is_preset else {})
    settings = Settings.read(preset | given)
    whole = Settings.read(preset | {"game": game.name, "rules": options, "variants": sets.variants})
    changes = scaled(whole, settings.steps, overrides if is_preset else given)
    settings = settings.model_copy(update=changes)
    if start:
        _check_start(settings, start)
    return _without_idle_settings(settings, given)


def with_network_apart(given: dict[str, Any]) -> dict[str, Any]:
    """Reads `mlp,width=128`, and `runs/x,network=mine:build` as `init`, into separate settings."""
    given = dict(given)
    if isinstance(init := given.get("init"), str) and not Path(init).exists():
        given["init"], settings = split_settings(init)
        given = {
            choose(key, ["network"], "setting of init"): v for key, v in settings.items()
        } | given
    if "network" in given:
        given["network"] = network_name(given["network"])
        name, settings = split_settings(given["network"])
        if name in BUILT_IN:
            sizes = {choose(key, _SIZES, f"setting of {name}"): v for key, v in settings.items()}
            for key in filter(given.__contains__, sizes):
                raise InputError(f"{key} is given twice: by itself, and after the network's name")
            given |= sizes | {"network": name}
        elif settings:
            usage = f"{name} is called as factory(game, rules, **settings)"
            spelt = Parameters(import_factory(name, "network")).spelt(settings, usage)
            given["network"] = ",".join([name, *map("=".join, spelt.items())])
    return given


def _check_start(settings: Settings, start: Header) -> None:
    if start.is_built_in and (settings.width, settings.depth) != (start.width, start.depth):
        raise InputError(f"init needs width {start.width} and depth {start.depth}, as it has")
    can_gain_history = start.is_built_in and settings.observation == "history"
    if settings.observation != start.observation and not can_gain_history:
        raise InputError(f"init needs the observation {start.observation!r}, as it has")


def _without_idle_settings(settings: Settings, given: Mapping[str, Any]) -> Settings:
    """Some settings are for built-in networks alone. A warning says so if they were given."""
    idle: dict[str, object] = {} if settings.network == DEFAULT else {"secret_critic": False}
    if settings.network not in BUILT_IN:
        idle |= {name: Settings.model_fields[name].default for name in _SIZES}
    for name, value in idle.items():
        if name in given and getattr(settings, name) != value:
            warnings.warn(
                f"{name} has no effect on the network {printable(settings.network)}. A factory "
                "takes its settings after commas, as in mine:build,width=128",
                stacklevel=1,
            )
    return settings.model_copy(update=idle)


def _rule_sets(game: Game, layers: list[Any], variants: object) -> RuleSets:
    rules: dict[str, Any] = {}
    for layer in filter(None, layers):
        if not isinstance(layer, Mapping):
            raise InputError(f"rules must be lines of `option: value`, not {quoted(layer)}")
        rules |= game.options.with_known_keys(layer)
    return read_rule_sets(game, rules, read_variants(variants))


@cache
def _default_presets() -> list[dict[str, Any]]:
    return [read_config(path) for path in sorted(PRESETS.glob("*.yaml"))]


def _default_preset(game: str, options: dict[str, Any], network: str) -> dict[str, Any]:
    """Returns the preset that states most, of those whose rules all hold.

    A user's network takes those of the plain one.
    """

    def fits(preset: dict[str, Any]) -> bool:
        if preset["game"] != game or (preset.get("network", DEFAULT) == DEFAULT) != (
            network == DEFAULT
        ):
            return False
        return all(str(options[k]) == v for k, v in preset.get("rules", {}).items())

    presets = filter(fits, _default_presets())
    return max(presets, key=lambda preset: len(preset.get("rules", {})), default={})
