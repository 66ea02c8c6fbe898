"""Reasons to refuse a computation before it starts. None means that there is none."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from zoobreak.agents.exact.limits import MAX_HOURS, SAMPLE_SIZE, size_obstacle, time_obstacle
from zoobreak.agents.voila_lours.solver.numbering import Numbering, count_geometries, matrix_shapes
from zoobreak.agents.voila_lours.solver.policy import record_shapes
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import distinct
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP

MAX_RESPONSE_POSITIONS = 20_000_000  # any game of three keepers, or of four on a small ring
_FLOAT_BYTES = 8
_MOVE_BYTES = 500  # for a geometry, in the tables of two rings


def solver_obstacle(options: VoilaOptions) -> str | None:
    if not options.cooperative:
        return "only the cooperative mode is solved, as a rival's best move depends on the others"
    return _table_obstacle(options.model_dump_json())


def shares_obstacle(options: VoilaOptions, agents: Sequence[Any]) -> str | None:
    return size_obstacle(_pass_bytes(options, by_seat=True)) or _time_obstacle(options, agents)


def response_obstacle(options: VoilaOptions, agent: Any, hours: float) -> str | None:
    positions = sum(_sizes(options, by_seat=True))
    if positions > MAX_RESPONSE_POSITIONS:
        return f"it has {positions:,} positions, and the limit is {MAX_RESPONSE_POSITIONS:,}"
    others = [agent] * (options.num_players - 1)
    needed = _pass_bytes(options, by_seat=True) + positions
    return size_obstacle(needed) or _time_obstacle(options, others, hours)


def values_obstacle(options: VoilaOptions, agent: Any) -> str | None:
    records = _FLOAT_BYTES * int(record_shapes(options).prod(axis=-1).sum())
    needed = records + _pass_bytes(options, by_seat=not options.cooperative)
    return size_obstacle(needed) or _time_obstacle(options, [agent])


def response_size(options: VoilaOptions) -> float:
    """Estimates the questions of all seats' responses. A position stands for a turn of flips."""
    if sum(_sizes(options, by_seat=True)) > MAX_RESPONSE_POSITIONS:
        return math.inf
    return sum(_sizes(options, by_seat=False)) * options.tokens * options.num_players


@lru_cache
def _table_obstacle(options_json: str) -> str | None:
    """Judges once whether the table fits, as the table itself uses up memory afterwards."""
    options = VoilaOptions.model_validate_json(options_json)
    table = _FLOAT_BYTES * sum(_sizes(options, by_seat=False))
    return size_obstacle(table + _pass_bytes(options, by_seat=False))


def _sizes(options: VoilaOptions, by_seat: bool) -> list[int]:
    return [math.prod(shape) for shape in matrix_shapes(options, Numbering.of(options, by_seat))]


def _pass_bytes(options: VoilaOptions, by_seat: bool) -> int:
    geometries = count_geometries(Numbering.of(options, by_seat), sum(options.tiles))
    return 3 * _FLOAT_BYTES * max(_sizes(options, by_seat)) + _MOVE_BYTES * geometries


def _time_obstacle(
    options: VoilaOptions, agents: Sequence[Any], hours: float = MAX_HOURS
) -> str | None:
    # The ring's size nearly fixes who moves, so the positions of one seat are about all.
    decisions = sum(_sizes(options, by_seat=False))
    sample = _sample_decisions(options)
    obstacles = (time_obstacle(agent, decisions, *sample, hours) for agent in distinct(agents)[0])
    return next(filter(None, obstacles), None)


def _sample_decisions(options: VoilaOptions) -> tuple[Array, Array]:
    """Returns the decision after the first flip, in many games."""
    games = GameBatch(GAME, options, SAMPLE_SIZE)
    games.seed(0)
    games.deal(games.rows)
    games.step(games.rows, np.full(len(games.rows), FLIP))
    return games.observe(np.flatnonzero(~games.field("over")))
