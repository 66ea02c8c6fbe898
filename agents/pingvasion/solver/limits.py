"""Reasons to refuse a computation before it starts. None means that there is none."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from zoobreak.agents.exact.limits import MAX_HOURS, SAMPLE_SIZE, size_obstacle, time_obstacle
from zoobreak.agents.pingvasion.solver.hands import hands_of, pairs_beside, plan_shape
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import wants_history
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.options import PingvasionOptions
from zoobreak.envs.pingvasion.rules import Stage

MAX_ZONES = 3  # A fourth takes six times as long, and 9 GB for a plan.
_MAX_ZONES_OF_VALUES, _PLANS_OF_VALUES = 2, 4  # A third zone would take 5 GB.
_FLOAT_BYTES = 8
_WORKING_PARTS = 100  # Asking about one gift takes as much memory as this many parts of a plan.


def shares_obstacle(options: PingvasionOptions, agents: Sequence[Any]) -> str | None:
    if agents[0] is agents[-1]:  # Nothing is summed, and so no plan is held.
        return response_obstacle(options, agents[0], MAX_HOURS)
    return rules_obstacle(options, MAX_ZONES) or _cost_obstacle(options, agents, 1, MAX_HOURS)


def response_obstacle(options: PingvasionOptions, agent: Any, hours: float) -> str | None:
    return rules_obstacle(options, MAX_ZONES) or _cost_obstacle(options, [agent], 0, hours)


def values_obstacle(options: PingvasionOptions, agent: Any) -> str | None:
    too_large = rules_obstacle(options, _MAX_ZONES_OF_VALUES)
    return too_large or _cost_obstacle(options, [agent], _PLANS_OF_VALUES, MAX_HOURS)


def response_size(options: PingvasionOptions) -> float:
    return math.inf if rules_obstacle(options, MAX_ZONES) else _count_plays(options, history=True)


def rules_obstacle(options: PingvasionOptions, max_zones: int) -> str | None:
    if options.num_players == 2 and options.rounds == 1 and options.zones <= max_zones:
        return None
    return (
        "pingvasion has too many positions to fit in memory unless "
        f"num_players=2, rounds=1 and zones is at most {max_zones}"
    )


def memory_obstacle(options: PingvasionOptions, plans: int) -> str | None:
    """Says what stands in the way of a computation that holds this many whole plans."""
    gifts, *part = plan_shape(options.zones)
    return size_obstacle((plans * gifts + _WORKING_PARTS) * math.prod(part) * _FLOAT_BYTES)


def _cost_obstacle(
    options: PingvasionOptions, agents: Sequence[Any], plans: int, hours: float
) -> str | None:
    obstacles = (_time_obstacle(options, agent, hours) for agent in agents)
    return memory_obstacle(options, plans) or next(filter(None, obstacles), None)


def _time_obstacle(options: PingvasionOptions, agent: Any, hours: float) -> str | None:
    games = GameBatch(GAME, options, SAMPLE_SIZE)
    games.seed(0)
    games.deal(games.rows)
    while games.position().stage < Stage.PLAY:
        games.step(games.rows, games.observe(games.rows)[1].argmax(axis=1))
    history = wants_history(agent)
    sample = games.observe(games.rows, history=history)
    return time_obstacle(agent, _count_plays(options, history), *sample, hours)


def _count_plays(options: PingvasionOptions, history: bool) -> int:
    """Counts the different observations in which a card is played, which are nearly all."""
    hands = hands_of(options.zones)
    low, high = hands.pairs.T
    passes = pairs_beside(hands, np.arange(len(hands.cards))) @ np.where(low == high, 1, 2)
    return int(passes[hands.hand_of].sum() if history else passes.sum())
