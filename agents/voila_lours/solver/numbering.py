"""A number for every position, so that values and chances fit in plain matrices.

Each size of the ring has a matrix. Its column says which backs are left. Its row is an end of the
game, or a *geometry* (who moves, all gaps, and the lone turns) at the start of a turn or at the
choice of a tile.
"""

from typing import NamedTuple, Self

import numpy as np

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import NOBODY, Array, State
from zoobreak.envs.voila_lours.options import MAX_KEEPERS, VoilaOptions
from zoobreak.envs.voila_lours.rules import CAUGHT, Phase

LOST = 0  # the row after it is a catch by seat 0, and so on
ENDS = 1 + MAX_KEEPERS
SMALLEST_RING = 2  # the bear and one keeper


class Numbering(NamedTuple):
    keepers: int
    movers: int  # seats that are told apart: 1 where all play alike
    lowest_gap: int
    lone_turns: int

    @classmethod
    def of(cls, options: VoilaOptions, by_seat: bool) -> Self:
        movers = options.num_players if by_seat else 1
        if options.cooperative:
            return cls(options.num_players, movers, CAUGHT + 1, 0)
        return cls(options.num_players, movers, CAUGHT, options.last_chance_turns)


def backs_by_ring(options: VoilaOptions) -> list[Array]:
    """Lists, for each size of the ring, the counts of backs that its columns stand for."""
    counts = np.argwhere(np.ones(np.add(options.tiles, 1)))
    return [counts[counts.sum(axis=1) == ring] for ring in range(sum(options.tiles) + 1)]


def columns_by_backs(options: VoilaOptions) -> Array:
    """Returns the columns, indexed by the four counts of backs."""
    columns = np.zeros(np.add(options.tiles, 1), np.int64)
    for backs in backs_by_ring(options):
        columns[tuple(backs.T)] = np.arange(len(backs))
    return columns


def matrix_shapes(options: VoilaOptions, numbering: Numbering) -> list[tuple[int, int]]:
    return [
        (ENDS + 2 * count_geometries(numbering, ring), len(backs))
        for ring, backs in enumerate(backs_by_ring(options))
    ]


def count_positions(options: VoilaOptions, numbering: Numbering) -> int:
    return sum(rows * columns for rows, columns in matrix_shapes(options, numbering))


@jitable
def count_geometries(numbering: Numbering, ring: int) -> int:
    company = _placements(numbering, ring) + numbering.lone_turns
    return company * max(ring - 1, 0) * numbering.movers


@jitable
def geometry_of(numbering: Numbering, s: State) -> int:
    company = 0  # where the other keepers stand, or else for how long they have been gone
    if s.lone_turns:
        company = _placements(numbering, s.ring) + s.lone_turns - 1
    else:
        for offset in range(numbering.keepers - 1, 0, -1):
            gap = s.gaps[_seat_after(numbering, s.seat, offset)]
            company = company * (s.ring - numbering.lowest_gap) + gap - numbering.lowest_gap
    mover = s.seat if numbering.movers > 1 else 0
    return int((company * (s.ring - 1) + s.gaps[s.seat] - 1) * numbering.movers + mover)


@jitable
def place(numbering: Numbering, ring: int, geometry: int, s: State) -> None:
    """Undoes `geometry_of`, into a state that holds only its options."""
    s.ring, s.catcher = ring, NOBODY
    rest, s.seat = divmod(geometry, numbering.movers)
    company, gap = divmod(rest, ring - 1)
    s.gaps[s.seat] = gap + 1
    if company >= _placements(numbering, ring):
        s.lone_turns = company - _placements(numbering, ring) + 1
    else:
        for offset in range(1, numbering.keepers):
            company, gap = divmod(company, ring - numbering.lowest_gap)
            s.gaps[_seat_after(numbering, s.seat, offset)] = gap + numbering.lowest_gap


@jitable
def row_of(numbering: Numbering, s: State) -> int:
    """Returns its row. One that awaits a back has its own matrix, with a turn's first rows."""
    if s.over:
        return LOST if s.catcher == NOBODY else LOST + 1 + int(s.catcher)
    earlier = count_geometries(numbering, s.ring) if s.phase == Phase.TILE else 0
    return ENDS + earlier + geometry_of(numbering, s)


@jitable
def _placements(numbering: Numbering, ring: int) -> int:
    count = 1
    for _ in range(numbering.keepers - 1):
        count *= ring - numbering.lowest_gap
    return count


@jitable
def _seat_after(numbering: Numbering, seat: int, offset: int) -> int:
    return seat + offset - (numbering.keepers if seat + offset >= numbering.keepers else 0)
