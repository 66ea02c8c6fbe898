"""Many games at once, each seen by its seat to move."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete

from envs._engine.contract import NOBODY, Array
from envs._engine.core import Core
from envs.views.base import ManyGamesView
from envs.views.checks import many_actions, reset_script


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
    def __init__(self, core: Core, render_mode: str | None, seed: int | None) -> None:
        super().__init__(core, render_mode)
        core.seed(seed)
        self.num_envs, self.num_players = len(core.rows), core.options.num_players
        self.single_observation_space = core.game.encoding.OBSERVATION.space()
        self.single_action_space = Discrete(core.game.rules.NUM_ACTIONS)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> BatchStep:
        """Deals every game's next episode, or with a seed its first."""
        script = reset_script(options, self._core)
        if seed is not None:
            self._core.seed(seed)
        self._core.deal(self._core.rows, script)
        self._dealt = True
        return self._report()

    def step(self, actions: Any) -> BatchStep:
        self._require_reset("step")
        self._core.step(self._core.rows, many_actions(actions, self._core))
        return self._report()

    def _report(self) -> BatchStep:
        core = self._core
        terminated = core.field("over").copy()
        illegal = core.field("offender") != NOBODY
        results = core.results(core.rows)
        core.deal(terminated.nonzero()[0])
        self._show_if_human()
        seats = core.field("seat").astype(np.int64)
        return BatchStep(*core.observe(core.rows), seats, terminated, illegal, *results)
