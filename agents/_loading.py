"""From an agent's name, file or factory to an agent."""

import contextlib
import inspect
import os
import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from agents._agent import Agent, AgentWithMemory, Loaded
from agents._catalog import FACTORIES, NAMES
from envs._engine.contract import Game, Options
from envs._engine.memory import has_memory
from envs._engine.table import check_agent
from envs._games import find_game
from envs._input.errors import InputError, printable, quoted
from envs._input.names import choose, folded

_POLICY_FACTORY = "agents._neural.policy:build"
_FACTORY_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")
_NEXT_SETTING = re.compile(r",(?=\s*[^\W\d][\w -]*=)")
_WORDS = {"true": True, "false": False}


class Source(NamedTuple):
    """Where an agent comes from."""

    factory: str  # package.module:function
    settings: dict[str, Any]
    is_users: bool = False


def load(name: str | os.PathLike[str], game: str, seed: int | None = None, **rules: Any) -> Any:
    """An agent, by name, policy file, run folder or `package.module:factory`.

    Settings follow after commas, as in `search,simulations=1000`. `seed` is for `act` alone.
    """
    found = find_game(game, rules.pop("version", 0))
    remembered = remembered_task(name)
    defaults = remembered[1] if remembered and remembered[0] == found.name else {}
    options = found.options.read(defaults | found.options.with_known_keys(rules), found.name)
    return as_agent(os.fspath(name), found, options, seed)


def as_agent(agent: Any, game: Game, options: Options, seed: int | None = None) -> Any:
    """A loaded agent for a name or for any agent object."""
    if isinstance(agent, Loaded):
        if agent._game is not game:
            raise InputError(f"{agent!r} cannot play {game.name}")
        return agent
    if isinstance(agent, str | os.PathLike):
        name = os.fspath(agent)
        source = find_source(name, game)
        agent = _build(source, game, options)
        description = {"name": name, "settings": source.settings}
    else:
        description = {"name": type(agent).__name__, "settings": {}}
    check_agent(agent)
    description |= getattr(agent, "_provenance", {})
    return (AgentWithMemory if has_memory(agent) else Agent)(agent, game, description, seed)


def remembered_task(name: str | os.PathLike[str]) -> tuple[str, dict[str, Any]] | None:
    """The game and options of a policy file or run folder; None for any other agent."""
    head = _split(name)[0]
    if not _is_path(head):
        return None
    from agents._neural.files import read_header

    header = read_header(Path(head))
    return header.game, header.options


def find_source(name: str, game: Game) -> Source:
    head, settings = _split(name)
    if _is_path(head):
        return Source(_POLICY_FACTORY, settings | {"path": head})
    if _FACTORY_NAME.fullmatch(head.strip()):
        return Source(head.strip(), settings, is_users=True)
    try:
        known = choose(head, NAMES, "agent")
    except InputError as error:
        raise InputError(f"{error}, a policy file, a run folder or module:factory") from None
    if known not in FACTORIES[game.name]:
        raise InputError(f"{game.name} is not solved, so it has no {known!r} agent; use 'search'")
    return Source(FACTORIES[game.name][known], settings)


def _is_path(head: str) -> bool:
    """A built-in name wins over a file of that name, which `./name` reaches."""
    if "/" in head or os.sep in head or head.endswith(".safetensors"):
        return True
    return folded(head) not in NAMES and bool(head) and os.path.exists(head)  # noqa: PTH110


def _split(name: object) -> tuple[str, dict[str, Any]]:
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {quoted(name)}")
    text = os.fspath(name)
    head, *pairs = [text] if os.path.exists(text) else _NEXT_SETTING.split(text)  # noqa: PTH110
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if folded(key) in map(folded, settings):
            raise InputError(f"the setting {quoted(key)} is given twice in {quoted(text)}")
        settings[key] = _typed(value)
    return head, settings


def _typed(value: str) -> object:
    if any(map(str.isdigit, value)):
        for kind in (int, float):
            with contextlib.suppress(ValueError):
                return kind(value)
    return _WORDS.get(value.lower(), value)


def _build(source: Source, game: Game, options: Options) -> Any:
    factory = _import_factory(source.factory)
    signature, settings = inspect.signature(factory), source.settings
    if not source.is_users:
        known = list(signature.parameters)[2:]
        settings = {choose(key, known, "setting"): value for key, value in settings.items()}
    arguments = (game.name, options.model_dump())
    try:
        signature.bind(*arguments, **settings)
    except TypeError as error:
        raise InputError(
            f"{source.factory} is called as factory(game, rules, **settings), but {error}"
        ) from None
    return factory(*arguments, **settings)


def _import_factory(name: str) -> Callable[..., Any]:
    module, _, function = name.partition(":")
    try:
        factory = getattr(import_module(module), function, None)
    except ImportError as error:
        raise InputError(f"cannot import the agent {name}: {printable(error)}") from None
    if not callable(factory):
        raise InputError(f"cannot load the agent {name}: {module} has no function {function!r}")
    return factory  # type: ignore[no-any-return]
