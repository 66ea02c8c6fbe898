"""Reasons to refuse a computation before it starts. None means that there is none."""

import math
from functools import lru_cache
from typing import Any

import numpy as np

from zoobreak.agents.exact.limits import sample_games, size_obstacle, time_obstacle
from zoobreak.agents.registry import Work
from zoobreak.agents.voila_lours.solver.numbering import Numbering, count_geometries, matrix_shapes
from zoobreak.agents.voila_lours.solver.policy import record_shapes
from zoobreak.envs.voila_lours import GAME
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP

MAX_RESPONSE_POSITIONS = 20_000_000  # any game of three keepers, or of four on a small ring
_FLOAT_BYTES = 8
_MOVE_BYTES = 500  # for a geometry, in the tables of two rings


@lru_cache
def solver_obstacle(options: VoilaOptions) -> str | None:
    """Judges once whether the table fits, as the table itself uses up memory afterwards."""
    if not options.cooperative:
        return "only the cooperative mode is solved, as a rival's best move depends on the others"
    table = _FLOAT_BYTES * sum(_sizes(options, by_seat=False))
    return size_obstacle(table + _pass_bytes(options, by_seat=False))


def obstacle(work: Work, options: VoilaOptions, agents: list[Any], hours: float) -> str | None:
    needed = _pass_bytes(options, by_seat=work != "values" or not options.cooperative)
    if work == "values":
        needed += _FLOAT_BYTES * int(record_shapes(options).prod(axis=-1).sum())
    if work == "response":
        positions = sum(_sizes(options, by_seat=True))
        if positions > MAX_RESPONSE_POSITIONS:
            return f"it has {positions:,} positions, and the limit is {MAX_RESPONSE_POSITIONS:,}"
        needed, agents = needed + positions, agents[: options.num_players - 1]
    too_slow = (_time_obstacle(options, agent, hours) for agent in agents)
    return size_obstacle(needed) or next(filter(None, too_slow), None)


def response_size(options: VoilaOptions) -> float:
    """Estimates the questions of all seats' responses. A position stands for a turn of flips."""
    if sum(_sizes(options, by_seat=True)) > MAX_RESPONSE_POSITIONS:
        return math.inf
    return sum(_sizes(options, by_seat=False)) * options.tokens * options.num_players


def _sizes(options: VoilaOptions, by_seat: bool) -> list[int]:
    return [math.prod(shape) for shape in matrix_shapes(options, Numbering.of(options, by_seat))]


def _pass_bytes(options: VoilaOptions, by_seat: bool) -> int:
    geometries = count_geometries(Numbering.of(options, by_seat), sum(options.tiles))
    return 3 * _FLOAT_BYTES * max(_sizes(options, by_seat)) + _MOVE_BYTES * geometries


def _time_obstacle(options: VoilaOptions, agent: Any, hours: float) -> str | None:
    games = sample_games(GAME, options)
    games.step(games.rows, np.full(len(games.rows), FLIP))  # The first flip is forced.
    sample = games.observe(np.flatnonzero(~games.field("over")))
    # The ring's size nearly fixes who moves, so the positions of one seat are about all.
    return time_obstacle(agent, sum(_sizes(options, by_seat=False)), *sample, hours)
