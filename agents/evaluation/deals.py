"""Playing deals, each with the agent in every seat."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from zoobreak.agents.evaluation.matches import Match
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import SeatedAgents, Watcher, distinct, rotated

MAX_GAMES = 10**12
FIRST_CHUNK, LARGEST_CHUNK = 8, 1024  # deals


def chunks(first: int, count: int, *matches: Match) -> Iterator[Array]:
    """Yields deal numbers. The first chunks are small, so that slow agents show progress early.

    They are all large if an agent of these matches takes as long for a few games as for many.
    """
    start, end, size = first, first + count, FIRST_CHUNK
    agents = [agent for match in matches for agent in match.lineup]
    while start < end:
        if any(getattr(agent, "prefers_large_batches", False) for agent in agents):
            size = LARGEST_CHUNK
        yield np.arange(start, min(start + size, end))
        start, size = start + size, min(2 * size, LARGEST_CHUNK)


class Played(NamedTuple):
    """What some deals gave."""

    shares: Array  # the agent's, by deal and seat
    regrets: Array | None = None  # the team's, by deal
    own_regrets: Array | None = None  # what the agent's own choices lost, by game


class Deals:
    """Some deals of a match. A row of the batch is one rotation of one deal."""

    def __init__(self, match: Match, seed: int, numbers: Array) -> None:
        self.match, self.numbers = match, numbers
        self.games = GameBatch(match.game, match.options, len(numbers) * match.rotations)
        #: For each row: its deal, and the agent's seat.
        self.deal_of = np.repeat(numbers, match.rotations)
        self.seat_of = self.games.rows % match.rotations
        self.games.streams[:] = rng.branches(
            rng.branches(seed, rng.Purpose.EVALUATION), self.deal_of
        )

    def play(self, watcher: Watcher | None = None) -> Array:
        """Plays every game to its end, and gives the shares as `by_place` arranges them."""
        agents, lineup = distinct(self.match.lineup)
        seated = SeatedAgents(self.games, agents, warn=False)  # Loading them has warned.
        seated.lineups[:] = rotated(lineup, self.seat_of)
        seated.deal(self.games.rows)
        seated.play(self.games.rows, watcher)
        return self.by_place(self.games.results(self.games.rows).shares)

    def by_place(self, values: Array) -> Array:
        """From `[row, seat, ...]` to `[deal, the agent's seat, place in the line-up, ...]`."""
        rotations, seats = self.match.rotations, np.arange(len(self.match.lineup))
        by_deal = values.reshape(len(self.numbers), rotations, *values.shape[1:])
        return by_deal[:, seats[:, None] % rotations, (seats[:, None] + seats) % len(seats)]
