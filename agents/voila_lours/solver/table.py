"""The values of best cooperative play, solved or read once in a process."""

import inspect
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from zoobreak.agents.exact.cache import cached_floats
from zoobreak.agents.voila_lours.solver.backward import sweep_back, take_best
from zoobreak.agents.voila_lours.solver.numbering import (
    SMALLEST_RING,
    Numbering,
    columns_by_backs,
    matrix_shapes,
    row_of,
)
from zoobreak.agents.voila_lours.solver.ring import opening_row
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.counting import SOLVER, touch
from zoobreak.envs.engine.fingerprint import fingerprint
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.voila_lours import rules
from zoobreak.envs.voila_lours.options import VoilaOptions

_TABLES_IN_MEMORY = 2


class ValueTable(NamedTuple):
    numbering: Numbering
    values: Array  # all rings' matrices, end to end
    offsets: Array  # by ring
    widths: Array  # by ring
    columns: Array  # by the counts of backs


@jitable
def value_of(table: ValueTable, s: State) -> float:
    """Returns the chance to win at an end, at the start of a turn or at the choice of a tile."""
    column = table.columns[s.backs[0], s.backs[1], s.backs[2], s.backs[3]]
    row = row_of(table.numbering, s)
    return float(table.values[table.offsets[s.ring] + row * table.widths[s.ring] + column])


def best_play(options: VoilaOptions) -> float:
    table = table_for(options)
    row = opening_row(options, table.numbering)
    return float(table.values[table.offsets[sum(options.tiles)] + row])


def table_for(options: VoilaOptions) -> ValueTable:
    touch(SOLVER)
    return _table(options.num_players, options.tokens, options.paws, options.tiles)


@lru_cache(_TABLES_IN_MEMORY)
def _table(num_players: int, tokens: int, paws: int, tiles: tuple[int, ...]) -> ValueTable:
    options = VoilaOptions(num_players=num_players, tokens=tokens, paws=paws, tiles=tiles)
    numbering = Numbering.of(options, by_seat=False)
    heights, widths = np.array(matrix_shapes(options, numbering)).T.copy()
    offsets = np.append(0, np.cumsum(heights * widths))

    def solve(values: Array) -> None:
        for size, matrix in enumerate(sweep_back(options, numbering, 0, take_best), SMALLEST_RING):
            values[offsets[size] : offsets[size + 1]] = matrix.ravel()

    values = cached_floats(f"{options.model_dump_json()} {_solver_version()}", offsets[-1], solve)
    return ValueTable(numbering, values, offsets, widths, columns_by_backs(options))


def _solver_version() -> str:
    """Hashes the source of the rules and of the solver, whatever name they are imported by."""
    solver = sorted(Path(__file__).parent.glob("*.py"))
    game = [Path(inspect.getfile(rules)), Path(inspect.getfile(VoilaOptions))]
    return fingerprint([path.read_bytes() for path in (*game, *solver)])
