"""From the names and objects that a user gives to line-ups of loaded agents."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from zoobreak.agents.loaded import LoadedAgent, name_of
from zoobreak.agents.loading import AgentLike, as_agent, as_name, is_baseline, read_rules, read_task
from zoobreak.agents.registry import baselines
from zoobreak.envs.engine.game import Game, Options
from zoobreak.envs.engine.variants import Variants, read_rule_sets
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.names import normalised
from zoobreak.envs.inputs.validation import is_list

SELF = "self"


@dataclass(frozen=True, eq=False)
class Match:
    """`lineup` is the agent that is scored, then the others from its left neighbour on."""

    game: Game
    options: Options
    lineup: list[LoadedAgent]
    against: str | list[str]

    @property
    def name(self) -> str:
        return name_of(self.lineup[0])

    @cached_property
    def rotations(self) -> int:
        """How many different games a deal gives. One agent in all seats gives only one."""
        ids = [id(agent) for agent in self.lineup]
        return next(shift for shift in range(1, len(ids) + 1) if ids[shift:] + ids[:shift] == ids)

    def deals_for(self, games: int, parts: int = 1) -> int:
        """Returns the fewest whole deals that hold one of so many parts of these games."""
        return -(-games // (self.rotations * parts))


class Roster:
    """Loads each agent once, so that a match can tell which seats hold the same one.

    The first policy file among `entrants` gives the default rules.
    """

    def __init__(self, game: str, rules: Mapping[str, Any], entrants: Iterable[Any]) -> None:
        self.game, self.options = read_task(game, rules, _names(entrants))
        self._loaded: dict[object, LoadedAgent] = {}

    @classmethod
    def of(cls, game: Game, options: Options) -> Self:
        return cls(game.name, options.plain() | {"version": game.version}, [])

    def load(self, agent: AgentLike) -> LoadedAgent:
        key = as_name(agent) if _is_name(agent) else id(agent)
        if key not in self._loaded:
            loaded = as_agent(agent, self.game, self.options)
            # A baseline is the same player however it was loaded or named.
            if is_baseline(name_of(loaded)) and (_is_name(agent) or isinstance(agent, LoadedAgent)):
                loaded = self._loaded.setdefault((normalised(name_of(loaded)),), loaded)
            self._loaded[key] = loaded
        return self._loaded[key]

    def match(self, agent: AgentLike, against: Any = None) -> Match:
        first, seats = self.load(agent), self.options.num_players - 1
        if against is None:
            against = default_opponent(self.game, self.options)
        if is_list(against) and seats and len(against) != seats:
            raise InputError(
                f"against needs one agent, or a list of {seats} (one for each other seat), "
                f"not of {len(against)}"
            )
        given = list(against) if is_list(against) else [against]
        others = [first if _is_self(other) else self.load(other) for other in given]
        names = [SELF if _is_self(g) else name_of(o) for g, o in zip(given, others, strict=True)]
        lineup = [first, *(others * seats)[:seats]]
        return Match(self.game, self.options, lineup, names if is_list(against) else names[0])


def varied_rosters(
    game: str, rules: Mapping[str, Any], entrants: Iterable[Any], variants: Variants
) -> list[Roster]:
    """Returns a roster for each variant, or none if there are no variants."""
    if variants is None:
        return []
    found, given, _ = read_rules(game, rules, _names(entrants))
    sets = read_rule_sets(found, given, variants, found.name)
    return [Roster.of(found, options) for options in sets.each() if sets.variants]


def default_opponent(game: Game, options: Options) -> str:
    return SELF if options.cooperative else baselines(game)[-1]


def label(names: str | list[str]) -> str:
    """Returns one agent's name, or a line-up's."""
    return names if isinstance(names, str) else " + ".join(names)


def flattened(entrants: Iterable[Any]) -> list[Any]:
    groups = (entry if is_list(entry) else [entry] for entry in entrants)
    return [agent for group in groups for agent in group]


def _names(entrants: Iterable[Any]) -> list[Any]:
    return [name for name in flattened(entrants) if _is_name(name) and not _is_self(name)]


def _is_name(agent: object) -> bool:
    return isinstance(agent, str | os.PathLike)


def _is_self(agent: object) -> bool:
    return isinstance(agent, str) and agent.strip().casefold() == SELF
