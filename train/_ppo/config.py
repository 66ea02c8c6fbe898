"""From presets, a config file and overrides to the settings of a run."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import configs
from agents._neural.files import read_header
from envs._games import find_game
from envs._input.errors import InputError, printable, quoted
from envs._input.files import PathLike, read_yaml
from envs._input.models import check_format
from envs._input.names import choose, folded
from train._cli.shell import DEFAULT_GAME
from train._ppo.settings import FORMAT, PAST, SELF, Settings

PRESETS = Path(configs.__file__).parent


def find_config(name: PathLike, folders: tuple[str, ...] = ("", "pretrained")) -> Path:
    """A file, or the preset of this name in these folders of configs/."""
    path = Path(name)
    if path.is_file():
        return path
    presets = {
        preset.relative_to(PRESETS).with_suffix("").as_posix(): preset
        for folder in folders
        for preset in sorted((PRESETS / folder).glob("*.yaml"))
    }
    try:
        return presets[choose(os.fspath(name).removesuffix(".yaml"), presets, "preset")]
    except InputError as error:
        raise InputError(f"no file {printable(path)}, and {error}") from None


def read_config(path: Path) -> dict[str, Any]:
    """The file's settings under their own names, with values not yet validated."""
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


def resolve(config: PathLike | None, overrides: Mapping[str, Any]) -> Settings:
    """The task's default preset, under the config, under the overrides."""
    overrides = Settings.with_known_keys(overrides)
    if config is None:
        return _layered({}, overrides)
    path = find_config(config)
    stored = read_config(path)
    try:
        return _layered(stored, overrides)
    except InputError as error:
        with_flags = " with the given flags" if overrides else ""
        raise InputError(f"{printable(path)}{with_flags}: {error}") from None


def _layered(stored: dict[str, Any], overrides: dict[str, Any]) -> Settings:
    given = stored | overrides
    start = read_header(Path(str(given["init"]))) if given.get("init") else None
    game = find_game(given.get("game", start.game if start else DEFAULT_GAME))
    if start and start.game != game.name:
        raise InputError(f"init is a policy for another game: {start.game}, not {game.name}")
    rules = dict(start.options) if start else {}
    for layer in (stored.get("rules") or {}, overrides.get("rules") or {}):
        if not isinstance(layer, Mapping):
            raise InputError(f"rules must be lines of `option: value`, not {quoted(layer)}")
        rules |= game.options.with_known_keys(layer)
    options = game.options.read(rules).plain()
    given |= {"game": game.name, "rules": options}
    if start:
        given = {"width": start.width, "depth": start.depth} | given
    settings = Settings.read(_default_preset(game.name, options) | given)
    if start and (settings.width, settings.depth) != (start.width, start.depth):
        raise InputError(f"init needs width {start.width} and depth {start.depth}, as it has")
    own = [folded(name) if folded(name) in (SELF, PAST) else name for name in settings.opponents]
    return settings.model_copy(update={"opponents": tuple(own)})


def _default_preset(game: str, options: dict[str, Any]) -> dict[str, Any]:
    """Of the game's presets whose rules all hold, the one that states most."""

    def fits(preset: dict[str, Any]) -> bool:
        rules = preset.get("rules", {})
        return preset["game"] == game and all(str(options[k]) == v for k, v in rules.items())

    presets = filter(fits, map(read_config, sorted(PRESETS.glob("*.yaml"))))
    return max(presets, key=lambda preset: len(preset.get("rules", {})), default={})
