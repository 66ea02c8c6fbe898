"""Many games at once, each seen by its seat to move."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from envs.engine.batch import GameBatch
from envs.engine.game import NOBODY, Array
from envs.views.base import ManyGamesView
from envs.views.checks import many_actions, reset_rows, reset_script


@dataclass(frozen=True)
class BatchStep:
    """The first three are for the seat to move; the rest tell of the step just taken."""

    observation: Array  # (N, D) float32
    action_mask: Array  # (N, A) int8
    seat: Array  # (N,)
    terminated: Array  # (N,) bool; such a game has already been dealt anew
    illegal_action: Array  # (N,) bool
    rewards: Array  # (N, P) by absolute seat, as are the next two
    win_shares: Array
    scores: Array


class BatchView(ManyGamesView):
    def __init__(
        self, games: GameBatch, render_mode: str | None, history: bool, seed: int | None
    ) -> None:
        super().__init__(games, render_mode, history)
        if seed is not None:
            self._note_seed(self._seed_games(seed))
        self.num_envs, self.num_players = len(games.rows), games.options.num_players
        self.single_observation_space = games.game.layout(history).space()
        self.single_action_space = Discrete(games.game.rules.NUM_ACTIONS)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> BatchStep:
        """Deals every game's next episode, or with a seed its first."""
        script = reset_script(options, self.games)
        rows = reset_rows(options, self.games, self._dealt)
        self._note_seed(self._seed_games(seed, rows))
        self.games.deal(rows, script)
        self._dealt = True
        return self._report()

    def step(self, actions: Any) -> BatchStep:
        self._require_reset("step")
        self.games.step(self.games.rows, many_actions(actions, self.games))
        return self._report()

    def _report(self) -> BatchStep:
        games = self.games
        terminated = games.field("over").copy()
        illegal = games.field("offender") != NOBODY
        results = games.results(games.rows)
        games.deal(terminated.nonzero()[0])
        self._show_if_human()
        seats = games.field("seat").astype(np.int64)
        seen = games.observe(games.rows, history=self._history)
        return BatchStep(*seen, seats, terminated, illegal, *results)
