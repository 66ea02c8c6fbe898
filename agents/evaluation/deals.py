"""Playing deals, each with the agent in every seat. A policy's kernel plays for it, for speed."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from zoobreak.agents.evaluation.matches import Match
from zoobreak.agents.loaded import LoadedAgent
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.agent import CheckedAgent, deciding, unchecked
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.engine.seating import SeatedAgents, Watcher, distinct, rotated
from zoobreak.envs.engine.threads import in_parallel

MAX_GAMES = 10**12
FIRST_CHUNK, LARGEST_CHUNK = 8, 1024  # deals
THREADS = 2  # by default
_SMALLEST_PART = 256  # games for a thread; with fewer it would mostly wait for Python's lock
T = TypeVar("T")


class Players:
    """Holds each agent once. A kernel keeps the weights that its policy has now."""

    def __init__(self, match: Match) -> None:
        agents, self.lineup = distinct(match.lineup)
        self.agents = [_StandIn(agent) if _has_kernel(agent) else agent for agent in agents]


def is_compiled(match: Match) -> bool:
    """Says whether all agents are quick, safe for threads, and draw from no global generator."""
    return all(
        getattr(unchecked(agent), "answers_in_parts", False) is True or _has_kernel(agent)
        for agent in distinct(match.lineup)[0]
    )


def _has_kernel(agent: LoadedAgent) -> bool:
    if "zoobreak.agents.networks.policy" not in sys.modules:  # It is no policy, so spare torch.
        return False
    from zoobreak.agents.networks.kernel_agent import has_kernel

    return has_kernel(agent)


class _StandIn(CheckedAgent):
    """Answers by a kernel for a loaded agent, which still counts each decision."""

    def __init__(self, agent: LoadedAgent) -> None:
        from zoobreak.agents.networks.kernel_agent import KernelAgent

        self._agent, self.unwrapped = agent, KernelAgent(unchecked(agent))
        self.probabilities = self.unwrapped.probabilities

    def _deciding(self, masks: Array) -> AbstractContextManager[None]:
        return deciding(self._agent, masks)

    @property
    def plays_any_rules(self) -> bool:
        return self._agent.plays_any_rules

    def warn_of_other_rules(self, game: Game, *played: Options) -> None:
        self._agent.warn_of_other_rules(game, *played)


def chunks(first: int, count: int, *matches: Match, gradually: bool = True) -> Iterator[Array]:
    """Yields deal numbers. The first chunks are small, so that slow agents show progress early.

    They are all large without `gradually`, if the agents of these matches are quick, or if one
    takes as long for a few games as for many.
    """
    start, end, size, largest = first, first + count, FIRST_CHUNK, LARGEST_CHUNK
    if matches and all(map(is_compiled, matches)):  # as many games as a chunk with four seats
        size = largest = LARGEST_CHUNK * max(4 // max(one.rotations for one in matches), 1)
    size = size if gradually else largest
    agents = [agent for match in matches for agent in match.lineup]
    while start < end:
        if any(getattr(agent, "prefers_large_batches", False) for agent in agents):
            size = largest
        yield np.arange(start, min(start + size, end))
        start, size = start + size, min(2 * size, largest)


class DealResults(NamedTuple):
    """The shares and regrets that some deals gave."""

    shares: Array  # the agent's, by deal and seat
    regrets: Array | None = None  # the team's, by deal
    own_regrets: Array | None = None  # what the agent's own choices lost, by game


class Deals:
    """Some deals of a match. A row of the batch is one rotation of one deal."""

    def __init__(
        self, match: Match, seed: int, numbers: Array, players: Players | None = None
    ) -> None:
        self.match, self.numbers, self._players = match, numbers, players or Players(match)
        self.games = GameBatch(match.game, match.options, len(numbers) * match.rotations)
        #: For each row: its deal, and the agent's seat.
        self.deal_of = np.repeat(numbers, match.rotations)
        self.seat_of = self.games.rows % match.rotations
        self.games.streams[:] = rng.branches(
            rng.branches(seed, rng.Purpose.EVALUATION), self.deal_of
        )

    def play(self, watcher: Watcher | None = None) -> Array:
        """Plays every game to its end, and gives the shares as `by_place` arranges them."""
        seated = SeatedAgents(self.games, self._players.agents, warn=False)  # Loading has warned.
        seated.lineups[:] = rotated(self._players.lineup, self.seat_of)
        seated.deal(self.games.rows)
        seated.play(self.games.rows, watcher)
        return self.by_place(self.games.results(self.games.rows).shares)

    def by_place(self, values: Array) -> Array:
        """Turns `[row, seat, ...]` into `[deal, the agent's seat, place in the line-up, ...]`."""
        rotations, seats = self.match.rotations, np.arange(len(self.match.lineup))
        by_deal = values.reshape(len(self.numbers), rotations, *values.shape[1:])
        return by_deal[:, seats[:, None] % rotations, (seats[:, None] + seats) % len(seats)]


class Dealer:
    """Shares a match's deals among threads if its agents allow that, and else seeds their noise."""

    def __init__(self, match: Match, seed: int, threads: int = THREADS) -> None:
        self._match, self._seed, self._players = match, seed, Players(match)
        self._is_compiled = is_compiled(match)
        self._threads = threads if self._is_compiled else 1

    def play(self, numbers: Array, play: Callable[[Deals], T]) -> list[T]:
        """Calls `play` with each part of these deals, and gives its results in their order."""
        count = max(min(self._threads, len(numbers) * self._match.rotations // _SMALLEST_PART), 1)
        parts = np.array_split(numbers, count)
        deals = [Deals(self._match, self._seed, some, self._players) for some in parts]
        with nullcontext() if self._is_compiled else seeded_noise(self._seed, int(numbers[0])):
            return in_parallel([partial(play, one) for one in deals])
