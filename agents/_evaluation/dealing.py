"""Playing deals, each with the agent in every seat."""

from collections.abc import Iterator

import numpy as np

from agents._evaluation.seating import Match
from envs._engine import luck
from envs._engine.contract import Array
from envs._engine.core import Core
from envs._engine.table import Table, Watcher, distinct, rotated

MAX_GAMES = 10**12
FIRST_CHUNK, LARGEST_CHUNK = 8, 1024  # deals


def chunks(first: int, count: int) -> Iterator[Array]:
    """Deal numbers. The first chunks are small, so that slow agents show progress early."""
    start, end, size = first, first + count, FIRST_CHUNK
    while start < end:
        yield np.arange(start, min(start + size, end))
        start, size = start + size, min(2 * size, LARGEST_CHUNK)


class Deals:
    """Some deals of a match. A row of the core is one rotation of one deal."""

    def __init__(self, match: Match, seed: int, numbers: Array) -> None:
        self.match, self.numbers = match, numbers
        self.core = Core(match.game, match.options, len(numbers) * match.rotations)
        #: For each row: its deal, and the agent's seat.
        self.deal_of = np.repeat(numbers, match.rotations)
        self.seat_of = self.core.rows % match.rotations
        self.core.streams[:] = luck.branches(
            luck.branches(seed, luck.Purpose.EVALUATION), self.deal_of
        )

    def play(self, watcher: Watcher | None = None) -> Array:
        """Plays every game to its end, and gives the shares as `by_place` arranges them."""
        agents, lineup = distinct(self.match.lineup)
        table = Table(self.core, agents)
        table.lineups[:] = rotated(lineup, self.seat_of)
        table.deal(self.core.rows)
        table.play(self.core.rows, watcher)
        return self.by_place(self.core.results(self.core.rows).shares)

    def by_place(self, values: Array) -> Array:
        """From `[row, seat, ...]` to `[deal, the agent's seat, place in the line-up, ...]`."""
        rotations, seats = self.match.rotations, np.arange(len(self.match.lineup))
        by_deal = values.reshape(len(self.numbers), rotations, *values.shape[1:])
        return by_deal[:, seats[:, None] % rotations, (seats[:, None] + seats) % len(seats)]
