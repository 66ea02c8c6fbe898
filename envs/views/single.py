"""The Gymnasium view of one seat."""

from typing import Any, Self

import gymnasium
import numpy as np

from envs._engine import luck
from envs._engine.contract import Array
from envs._engine.core import Core
from envs.views.base import RENDER_FPS, RENDER_MODES, OneGameView, game_over
from envs.views.checks import one_action, reset_script
from envs.views.learner import Learner, Sight


class SingleView(OneGameView, gymnasium.Env[Array, Any]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, core: Core, render_mode: str | None, others: Any, seat: int | None) -> None:
        super().__init__(core, render_mode)
        self.observation_space = core.game.encoding.OBSERVATION.space()
        self.action_space = gymnasium.spaces.Discrete(core.game.rules.NUM_ACTIONS)
        self._learner = Learner(core, others, seat)
        self._ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        script = reset_script(options, self._core)
        with self._learner.table.all_or_nothing():
            if seed is not None:
                seed = luck.checked_seed(seed)
                self._core.seed(seed)
            self._learner.deal(self._core.rows, script)
        super().reset(seed=seed)
        self._dealt = True
        sight = self._look(stepped=False)
        return sight.observations[0], _info(sight)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._require_reset("step")
        if self._ended:
            raise game_over()
        with self._learner.table.all_or_nothing():
            self._learner.step(self._core.rows, np.array([one_action(action, self._core)]))
        sight = self._look(stepped=True)
        return sight.observations[0], float(sight.rewards[0]), self._ended, False, _info(sight)

    def action_masks(self) -> Array:
        """The legal actions as booleans, as sb3-contrib asks for them."""
        self._require_reset("action_masks")
        return self._learner.masks()[0]  # type: ignore[no-any-return]

    def resample(self, seat: int, seed: int | None = None) -> Self:
        """A copy that looks the same to `seat`. Agents with memory begin afresh in it."""
        twin = super().resample(seat, seed)
        twin._learner.table.forget(twin._core.rows)
        return twin

    def _look(self, stepped: bool) -> Sight:
        sight = self._learner.look(np.array([stepped]))
        self._ended = bool(sight.terminated[0])
        self._show_if_human()
        return sight


def _info(sight: Sight) -> dict[str, Any]:
    return {key: rows[0] if rows.ndim > 1 else rows.item() for key, rows in sight.infos.items()}
