"""Agents from compiled heuristics, for any game."""

from collections.abc import Callable
from functools import cache

import numpy as np

from zoobreak.agents.registry import Factory
from zoobreak.envs.engine import rng
from zoobreak.envs.engine.actions import forced_actions, one_hot
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import Array, Game, State
from zoobreak.envs.engine.registry import read_keywords

#: A jitable choice for `s.seat` that reads only what this seat knows.
Heuristic = Callable[[State], int]


class HeuristicAgent:
    """Plays what a heuristic chooses in the state that it reads from the observation."""

    answers_in_parts = True

    def __init__(self, game: Game, heuristic: Heuristic) -> None:
        self._game, self._heuristic = game, heuristic

    def probabilities(self, observation: dict[str, Array]) -> Array:
        masks = observation["action_mask"]
        # Some views offer action 0 to a seat that only waits, where a heuristic would go wrong.
        actions, free = forced_actions(masks)
        _choices(self._game, self._heuristic)(observation["observation"], free, actions)
        return one_hot(actions, masks)


def heuristic_factory(heuristic: Heuristic) -> Factory:
    return lambda game, rules: HeuristicAgent(read_keywords(game, rules)[0], heuristic)


@cache
def random_heuristic(game: Game) -> Heuristic:
    """Chooses evenly among legal actions, as the state's key and its count of steps fix it."""
    rules = game.rules

    @jitable
    def choose(s: State) -> int:
        key = rng.branch(rng.branch(s.key, rng.Purpose.ACTIONS.value), s.steps)
        chosen, legal = 0, 0
        for action in range(rules.NUM_ACTIONS):
            if rules.is_legal(s, int(s.seat), action):
                legal += 1
                if rng.below(key, action, legal) == 0:  # reservoir sampling
                    chosen = action
        return chosen

    return choose


@cache
def _choices(game: Game, heuristic: Heuristic) -> Callable[[Array, Array, Array], None]:
    encoding, state_type = game.encoding, game.rules.STATE
    observation_type, state_size = encoding.OBSERVATION.dtype, state_type.itemsize

    @compiled
    def choose_all(vectors: Array, rows: Array, actions: Array) -> None:
        observations = vectors.view(observation_type)
        scratch = np.empty(state_size, np.uint8)
        s = scratch.view(state_type)[0]
        for row in rows:
            for byte in range(state_size):
                scratch[byte] = 0
            encoding.decode_observation(observations[row, 0], s)
            actions[row] = heuristic(s)

    return choose_all
