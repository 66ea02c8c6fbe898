"""What a strong agent would do."""

import contextlib
import warnings
from functools import cached_property
from typing import Any

import numpy as np

from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.inputs.errors import InputError

_MOVES_SHOWN = 3
_WORTH_SHOWING = 0.005


class Adviser:
    """Gives hints from the observation of the seat to move alone, so they give nothing away."""

    def __init__(self, games: GameBatch) -> None:
        self._games = games

    def hint(self) -> list[str]:
        games = self._games
        vectors, masks = games.observe(games.rows, history=True)
        observation = {"observation": vectors, "action_mask": masks}
        if solving.is_solved(games.game, games.options):
            heading = "optimal would {}. The chances to win, with best play from there on:"
            figures = solving.action_values(games.game, games.options, observation)[0]
            worth_showing = masks[0] > 0
        else:
            name, agent = self._strongest
            heading = name + " would {}. Its probabilities:"
            figures = agent.probabilities(observation)[0]
            worth_showing = figures >= _WORTH_SHOWING
        best = sorted(np.flatnonzero(worth_showing), key=lambda a: -figures[a])[:_MOVES_SHOWN]
        names = [games.game.action_name(games.position(), int(action)) for action in best]
        lines = [f"  {figures[a]:7.2%}  {name}" for a, name in zip(best, names, strict=True)]
        return ["Hint: " + heading.format(names[0]), *lines]

    @cached_property
    def _strongest(self) -> tuple[str, Any]:
        game, options = self._games.game, self._games.options
        for name in ("expert", "pretrained"):
            # A policy warns of rules that it was not trained for.
            with contextlib.suppress(InputError, UserWarning), warnings.catch_warnings():
                warnings.simplefilter("error", UserWarning)
                return name, as_agent(name, game, options)
        return "search", as_agent("search", game, options)
