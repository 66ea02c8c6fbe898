"""Reasons to refuse a computation before it starts. None means that there is none."""

import math
from typing import Any

import numpy as np

from zoobreak.agents.exact.limits import sample_games, size_obstacle, time_obstacle
from zoobreak.agents.pingvasion.solver.hands import hands_of, pairs_beside, plan_shape
from zoobreak.agents.registry import Work
from zoobreak.envs.engine.game import wants_history
from zoobreak.envs.pingvasion import GAME
from zoobreak.envs.pingvasion.options import PingvasionOptions
from zoobreak.envs.pingvasion.rules import Stage

MAX_ZONES = 3  # A fourth takes six times as long, and 9 GB for a plan.
_LIMITS_OF_VALUES = 2, 4  # zones, and plans held. A third zone would take 5 GB.
_FLOAT_BYTES = 8
_WORKING_PARTS = 100  # Asking about one gift takes as much memory as this many parts of a plan.


def obstacle(work: Work, options: PingvasionOptions, agents: list[Any], hours: float) -> str | None:
    # Only a match of two different agents holds a whole plan, that of the first.
    zones, plans = _LIMITS_OF_VALUES if work == "values" else (MAX_ZONES, len(agents) - 1)
    too_large = rules_obstacle(options, zones) or memory_obstacle(options, plans)
    too_slow = (_time_obstacle(options, agent, hours) for agent in agents)
    return too_large or next(filter(None, too_slow), None)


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


def _time_obstacle(options: PingvasionOptions, agent: Any, hours: float) -> str | None:
    games = sample_games(GAME, options)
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
