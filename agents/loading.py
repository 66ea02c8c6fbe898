"""From an agent's name, file or factory to an agent."""

import contextlib
import hashlib
import inspect
import math
import os
import re
import traceback
from collections.abc import Callable, Iterable, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

from agents.heuristic import build_random
from agents.loaded import Agent, AgentWithMemory, LoadedAgent
from agents.networks import pretrained
from agents.networks.files import read_header
from agents.registry import AGENTS, BASELINES, NAMES, Factory
from envs.engine.game import Game, Options
from envs.engine.memory import has_memory
from envs.engine.registry import find_game
from envs.engine.seating import check_agent
from envs.inputs.errors import InputError, printable, quoted
from envs.inputs.names import choose, normalised

_EVERY_GAME: dict[str, Factory] = {"random": build_random, "pretrained": pretrained.build}
_FACTORY_NAME = re.compile(r"[^\W\d][\w.]*:[^\W\d]\w*")
_NEXT_SETTING = re.compile(r",(?=\s*[^\W\d][\w -]*=)")
_WORDS = {"true": True, "false": False}


class Source(NamedTuple):
    """Where an agent comes from."""

    name: str  # a built-in agent's, a path, or a user's package.module:function
    settings: dict[str, Any]
    factory: Factory | None = None  # A user's is imported only when the agent is built.

    @property
    def is_users(self) -> bool:
        return self.factory is None


def load(name: str | os.PathLike[str], game: str, seed: int | None = None, **rules: Any) -> Any:
    """An agent, by name, policy file, run folder or `package.module:factory`.

    Settings follow after commas, as in `search,simulations=1000`. `seed` is for `act` alone.
    """
    return as_agent(name, *read_task(game, rules, [name]), seed)


def read_task(game: str, rules: Mapping[str, Any], names: Iterable[Any]) -> tuple[Game, Options]:
    """The game and its options. The first policy file among the names gives the defaults."""
    given = dict(rules)
    found = find_game(game, given.pop("version", 0))
    remembered = next(filter(None, map(remembered_task, names)), None)
    defaults = remembered[1] if remembered and remembered[0] == found.name else {}
    return found, found.options.read(defaults | found.options.with_known_keys(given), found.name)


def as_agent(agent: Any, game: Game, options: Options, seed: int | None = None) -> Any:
    """A loaded agent for a name or for any agent object."""
    if isinstance(agent, LoadedAgent):
        if agent._game is not game:
            raise InputError(f"{agent!r} cannot play {game.name}")
        if options != agent._options and hasattr(agent._inner, "_warn_of_other_rules"):
            agent._inner._warn_of_other_rules(agent._description["name"], options.model_dump())
        return agent
    if isinstance(agent, str | os.PathLike):
        name = as_name(agent)
        source = find_source(name, game)
        agent = (_build_users if source.is_users else _build)(source, game, options)
        description: dict[str, Any] = {"name": name, "settings": source.settings}
        if source.is_users and (hashes := _file_hashes(source.settings)):
            description["files"] = hashes
        if isinstance(agent, LoadedAgent) and "sha256" in agent._description:
            description["sha256"] = agent._description["sha256"]
    else:
        description = {"name": type(agent).__name__, "settings": {}}
    check_agent(agent)
    description |= getattr(agent, "_provenance", {})
    wrapper = AgentWithMemory if has_memory(agent) else Agent
    return wrapper(agent, game, options, description, seed)


def weights_hash(agent: LoadedAgent) -> str | None:
    """Of its policy file, or else of the files that its factory's settings name."""
    description = agent._description
    hashes = [description["sha256"]] if "sha256" in description else []
    hashes = hashes or list(description.get("files", {}).values())
    if len(hashes) > 1:
        return hashlib.sha256(" ".join(hashes).encode()).hexdigest()
    return next(iter(hashes), None)


def as_name(name: object) -> str:
    """A path object stays a path, even if it is called as a built-in agent is."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {quoted(name)}")
    text: str = os.fspath(name)
    return text if isinstance(name, str) or _is_path(text) else f"./{text}"


def is_baseline(name: str) -> bool:
    return normalised(name) in BASELINES and not _is_path(name)


def remembered_task(name: str | os.PathLike[str]) -> tuple[str, dict[str, Any]] | None:
    """The game and options of a policy file or run folder; None for any other agent."""
    head = _split(name)[0]
    if not _is_path(head):
        return None
    header = read_header(Path(head))
    return header.game, header.options


def find_source(name: str, game: Game) -> Source:
    head, settings = _split(name)
    if _is_path(head):
        return Source(head, settings | {"path": head}, _build_policy)
    if _FACTORY_NAME.fullmatch(head.strip()):
        return Source(head.strip(), settings)
    try:
        known = choose(head, NAMES, "agent")
    except InputError as error:
        raise InputError(f"{error}, a policy file, a run folder or module:factory") from None
    factories = _EVERY_GAME | dict(AGENTS[game.name].factories)
    if known not in factories:
        raise InputError(f"{game.name} is not solved, so it has no {known!r} agent; use 'search'")
    return Source(known, settings, factories[known])


def _is_path(head: str) -> bool:
    """A built-in name wins over a file of that name, which `./name` reaches."""
    if "/" in head or os.sep in head or head.endswith(".safetensors"):
        return True
    return normalised(head) not in NAMES and bool(head) and os.path.exists(head)  # noqa: PTH110


def _split(name: object) -> tuple[str, dict[str, Any]]:
    text = as_name(name)
    head, *pairs = [text] if os.path.exists(text) else _NEXT_SETTING.split(text)  # noqa: PTH110
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, _, value = (part.strip() for part in pair.partition("="))
        if normalised(key) in map(normalised, settings):
            raise InputError(f"the setting {quoted(key)} is given twice in {quoted(text)}")
        settings[key] = _typed(value)
    return head, settings


def _typed(value: str) -> object:
    with contextlib.suppress(ValueError):
        return int(value)
    with contextlib.suppress(ValueError):
        if math.isfinite(float(value)):  # JSON could not store another.
            return float(value)
    return _WORDS.get(value.lower(), value)


def _file_hashes(settings: Mapping[str, Any]) -> dict[str, str]:
    """Of the files that a factory's settings name, which are likely its weights."""
    hashes = {}
    for value in settings.values():
        if isinstance(value, str) and os.path.isfile(value):  # noqa: PTH113
            with contextlib.suppress(OSError), Path(value).open("rb") as file:
                hashes[value] = hashlib.file_digest(file, "sha256").hexdigest()
    return hashes


def _build_policy(game: str, rules: dict[str, Any], path: str, greedy: object = None) -> object:
    from agents.networks import policy  # Only a neural agent loads torch.

    return policy.build(game, rules, path, greedy)


def _build_users(source: Source, game: Game, options: Options) -> Any:
    """What a user's module or factory raises is bad input, such as a path to no weights."""
    try:
        return _build(source, game, options)
    except InputError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = (
            "" if isinstance(error, SyntaxError) else f" ({frame.filename}, line {frame.lineno})"
        )
        cause = f"{type(error).__name__}: {error}{where}"
        raise InputError(printable(f"cannot load the agent {source.name}: {cause}")) from error


def _build(source: Source, game: Game, options: Options) -> Any:
    factory = source.factory or _import_factory(source.name)
    signature, settings = inspect.signature(factory), source.settings
    if not source.is_users:
        known = list(signature.parameters)[2:]
        settings = {choose(key, known, "setting"): value for key, value in settings.items()}
    arguments = (game.name, options.model_dump())
    try:
        signature.bind(*arguments, **settings)
    except TypeError as error:
        raise InputError(
            f"{source.name} is called as factory(game, rules, **settings), but {error}"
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
