"""Perfect cooperative play, from the solver's table."""

from typing import Any

import numpy as np

from zoobreak.agents.exact import solving
from zoobreak.envs.engine.actions import one_hot
from zoobreak.envs.engine.agent import Batch, Observation
from zoobreak.envs.engine.counting import touch
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.engine.observations import as_batch, checked_positions
from zoobreak.envs.engine.registry import read_keywords


class Optimal:
    """The agent `optimal`. A process finds its table at first use, and shares it among agents."""

    has_fixed_rules = True

    def __init__(self, game: Game, options: Options) -> None:
        solving.check_solved(game, options)
        self._game, self._options = game, options
        touch("optimal")

    def action_values(self, observation: Observation) -> Array:
        """Returns the chance to win after each action if play is then perfect; NaN where masked.

        Takes one observation or a batch.
        """
        touch("optimal")
        batch, single = as_batch(observation, self._game)
        values = solving.action_values(
            self._game, self._options, checked_positions(batch, self._game)
        )
        return values[0] if single else values

    def probabilities(self, observation: Batch) -> Array:
        """Plays the first of the best actions."""
        touch("optimal")
        masks = observation["action_mask"]
        actions = masks.argmax(axis=1)
        choices = masks.sum(axis=1) > 1  # Some views offer one action to a seat that only waits.
        free = {key: rows[choices] for key, rows in observation.items()}
        values = solving.action_values(self._game, self._options, free)
        actions[choices] = np.nanargmax(values, axis=1)
        return one_hot(actions, masks)


def build(game: str, rules: dict[str, Any]) -> Optimal:
    return Optimal(*read_keywords(game, rules))
