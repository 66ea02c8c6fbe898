"""Agents from compiled rules of thumb, for any game."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from envs._engine.choosing import EvenPlay
from envs._engine.compiler import compiled
from envs._engine.contract import Array, Game, Record
from envs._games import find_game

#: A jitable choice for `s.seat` that reads only what this seat knows.
Rule = Callable[[Record], int]


class RuleAgent:
    """Plays what a rule chooses in the state that it reads from the observation."""

    def __init__(self, game: str, rule: Rule) -> None:
        self._game, self._rule = find_game(game), rule

    def probabilities(self, observation: dict[str, Array]) -> Array:
        probabilities, open_rows = forced_choices(observation["action_mask"])
        _choices(self._game, self._rule)(observation["observation"], open_rows, probabilities)
        return probabilities


def build_random(game: str, rules: dict[str, Any]) -> EvenPlay:
    return EvenPlay()


@compiled
def forced_choices(masks: Array) -> tuple[Array, Array]:
    """Probabilities for the rows with one legal action, and the other rows, which are left 0.

    Some views offer action 0 to a seat with nothing to decide, where a rule would choose wrongly.
    """
    probabilities, rows, count = np.zeros(masks.shape), np.empty(len(masks), np.int64), 0
    for row in range(len(masks)):
        legal = 0
        for action in range(masks.shape[1]):
            legal += masks[row, action]
        if legal == 1:
            for action in range(masks.shape[1]):
                probabilities[row, action] = masks[row, action]
        else:
            rows[count] = row
            count += 1
    return probabilities, rows[:count]


@cache
def _choices(game: Game, rule: Rule) -> Callable[[Array, Array, Array], None]:
    encoding, state_type = game.encoding, game.rules.STATE
    observation_type, state_size = encoding.OBSERVATION.dtype, state_type.itemsize

    @compiled
    def choose_all(vectors: Array, rows: Array, probabilities: Array) -> None:
        observations = vectors.view(observation_type)
        scratch = np.empty(state_size, np.uint8)
        s = scratch.view(state_type)[0]
        for row in rows:
            for byte in range(state_size):
                scratch[byte] = 0
            encoding.read_observation(observations[row, 0], s)
            probabilities[row, rule(s)] = 1

    return choose_all
