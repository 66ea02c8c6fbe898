"""From an agent's name, file or factory to an agent."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from zoobreak.agents.loaded import LoadedAgent, LoadedWithMemory, LoadedWithoutMemory, Provenance
from zoobreak.agents.networks import pretrained
from zoobreak.agents.networks.files import Header, read_header, split_path
from zoobreak.agents.registry import AGENTS, BASELINES, Factory, agents_of
from zoobreak.agents.search.monte_carlo import search_factory
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.agent import Agent, AgentWithMemory, check_agent, has_memory
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.registry import as_keywords, find_game, read_keywords
from zoobreak.envs.engine.seating import for_variants
from zoobreak.envs.engine.variants import RuleSets
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.factories import import_factory, is_factory, users_code
from zoobreak.envs.inputs.files import PathLike, file_hash
from zoobreak.envs.inputs.names import choose, normalised
from zoobreak.envs.inputs.parameters import Parameters

#: Whatever stands for an agent: a name, a path or the object itself.
AgentLike = PathLike | Agent | AgentWithMemory


class Source(NamedTuple):
    """Where an agent comes from."""

    name: str  # a built-in agent's, a path, or a user's package.module:function
    settings: dict[str, Any]
    factory: Factory | None = None  # A user's is imported only when the agent is built.

    @property
    def is_users(self) -> bool:
        return self.factory is None


def load(name: PathLike, game: str, seed: int | None = None, **rules: Any) -> LoadedAgent:
    """Loads an agent by its name, policy file, run folder or `package.module:build`.

    Args:
        name: Which agent. Settings follow after commas, as in `search,simulations=1000`. Your
            own is called as `build(game, rules, **settings)`, and an evaluation records the hash
            of any file that a setting names.
        game: The game's name.
        seed: It fixes the draws of `act`, and nothing else.
        **rules: The game's options. A policy file gives the defaults that it was trained with.
    """
    return as_agent(name, *read_task(game, rules, [name]), seed)


def read_task(game: str, rules: Mapping[str, Any], names: Iterable[Any]) -> tuple[Game, Options]:
    """Returns the game and its options, with the defaults of the first policy file named."""
    found, given, trained = read_rules(game, rules, names)
    if trained and rules.keys() <= {"version"} and trained.shared not in trained.each():
        return found, trained.each()[0]  # It has never played the shared rules by themselves.
    return found, found.options.read(given, found.name)


def read_rules(
    game: str, rules: Mapping[str, Any], names: Iterable[Any]
) -> tuple[Game, dict[str, Any], RuleSets | None]:
    """Returns the game, the options on top of the first policy file's if it fits, and its own."""
    given = dict(rules)
    header = next(filter(None, map(policy_header, names)), None)
    usual = header.version if header and header.game == find_game(game).name else 0
    found = find_game(game, given.pop("version", usual))
    trained = header.rule_sets() if header and not header.other_game(found) else None
    defaults = trained.shared.plain() if trained else {}
    return found, defaults | found.options.with_known_keywords(given), trained


def as_opponent(agent: AgentLike, game: Game, variants: Sequence[Options]) -> Any:
    """Loads an agent for games of all these rules: once for each, if its agent needs that."""
    is_name = isinstance(agent, str | os.PathLike)
    return for_variants(partial(as_agent, agent, game), variants if is_name else variants[:1])


def as_agent(
    agent: AgentLike, game: Game, options: Options, seed: int | None = None
) -> LoadedAgent:
    """Returns a loaded agent for a name or for any agent object."""
    if isinstance(agent, LoadedAgent):
        if (agent._game, agent._options) != (game, options):  # Loading has warned of its own.
            agent.warn_of_other_rules(game, options)
        return agent
    provenance, is_built_in = Provenance(name=type(agent).__name__, settings={}), False
    if isinstance(agent, str | os.PathLike):
        name = as_name(agent)
        source = find_source(name, game)
        agent, settings = _build(source, game, options)
        provenance = Provenance(name=name, settings=settings)
        is_built_in = not source.is_users
        files = [v for v in settings.values() if isinstance(v, str) and os.path.isfile(v)]  # noqa: PTH113
        if source.is_users and files:  # They are likely its weights.
            provenance["files"] = {file: file_hash(file) for file in files}
    check_agent(agent)
    if isinstance(declared := getattr(agent, "provenance", None), Mapping):
        if "settings" in declared and not isinstance(agent, LoadedAgent):
            provenance["settings"] = declared["settings"]
        if "sha256" in declared:
            provenance["sha256"] = declared["sha256"]
    wrapper = LoadedWithMemory if has_memory(agent) else LoadedWithoutMemory
    return wrapper(agent, game, options, provenance, seed, is_built_in)


def built_in_agents(game: Game) -> dict[str, Factory]:
    """Returns the game's named agents: those that it registers, and those that every game has."""
    factories = {"random": lambda game, rules: UniformPolicy(), **agents_of(game).factories}
    factories.setdefault("search", search_factory())
    factories.setdefault("pretrained", pretrained.build)
    return factories


def agent_names() -> list[str]:
    """Lists the names of the built-in agents of all games."""
    return list(dict.fromkeys(name for game in AGENTS for name in built_in_agents(game)))


def weights_hash(agent: LoadedAgent) -> str | None:
    """Returns the hash of its policy file, or of the files that its factory's settings name."""
    provenance = agent.provenance
    hashes = [provenance["sha256"]] if "sha256" in provenance else []
    hashes = hashes or list(provenance.get("files", {}).values())
    if len(hashes) > 1:
        return hashlib.sha256(" ".join(hashes).encode()).hexdigest()
    return next(iter(hashes), None)


def as_name(name: object) -> str:
    """Returns the agent's name. A path object stays a path, even if it has a built-in name."""
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {quoted(name)}")
    text: str = os.fspath(name)
    return text if isinstance(name, str) or _is_path(text) else f"./{text}"


def spelt(name: Any) -> Any:
    """Returns a built-in agent's name, or that of a seat such as `self`, as we spell it."""
    is_plain = isinstance(name, str) and "/" not in name and not name.startswith(".")
    is_ours = is_plain and normalised(name) in ("self", "past", *agent_names())
    return normalised(name) if is_ours else name


def is_baseline(name: str) -> bool:
    return normalised(name) in BASELINES and not _is_path(name)


def policy_header(name: PathLike) -> Header | None:
    """Returns the header of a policy file or run folder, and None for any other agent."""
    head = split_path(as_name(name))[0]
    return read_header(Path(head)) if _is_path(head) else None


def find_source(name: str, game: Game) -> Source:
    head, settings = split_path(as_name(name))
    if _is_path(head):
        return Source(head, settings | {"path": head}, _build_policy)
    if is_factory(head):
        return Source(head.strip(), settings)
    factories = built_in_agents(game)
    if normalised(head) in set(agent_names()) - set(factories):
        why = "is not solved, so it has" if normalised(head) == "optimal" else "has"
        raise InputError(
            f"{game.name} {why} no {normalised(head)!r} agent. "
            f"Valid choices: {', '.join(factories)}"
        )
    known = choose(head, factories, "agent", "a policy file, a run folder or module:function")
    return Source(known, settings, factories[known])


def _is_path(head: str) -> bool:
    """Says whether it names a file. A built-in name wins over a file, which `./name` reaches."""
    if "/" in head or "\\" in head or head.endswith(".safetensors"):
        return True
    return normalised(head) not in agent_names() and os.path.exists(head)  # noqa: PTH110


def _build_policy(
    game: str,
    rules: dict[str, Any],
    path: str,
    greedy: bool | None = None,
    network: str | None = None,
) -> object:
    from zoobreak.agents.networks.lookahead import LookaheadPolicy
    from zoobreak.agents.networks.policy import load_policy  # Only a neural agent loads torch.

    policy = load_policy(read_keywords(game, rules)[0], path, greedy, network)
    return LookaheadPolicy(policy) if policy.file.header.lookahead else policy


def _build(source: Source, game: Game, options: Options) -> tuple[Any, dict[str, Any]]:
    """Returns the agent, and its settings as they were read."""
    factory = source.factory or import_factory(source.name, "agent")
    usage = f"{source.name} is called as factory(game, rules, **settings)"
    parameters, usage = Parameters(factory), usage if source.is_users else source.name
    keywords = parameters.read(source.settings, usage)
    with users_code(f"cannot load the agent {source.name}") if source.is_users else nullcontext():
        agent = factory(game.name, as_keywords(game, options), **keywords)
    return agent, parameters.stored(source.settings, usage)
