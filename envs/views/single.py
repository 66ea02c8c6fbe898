"""The Gymnasium view of one seat."""

from typing import Any, Self

import gymnasium
import numpy as np

from envs.engine import rng
from envs.engine.batch import GameBatch
from envs.engine.game import Array
from envs.views.base import RENDER_FPS, RENDER_MODES, OneGameView, game_over
from envs.views.checks import one_action, reset_script
from envs.views.one_seat import OneSeat, Timestep


class SingleView(OneGameView, gymnasium.Env[Array, Any]):
    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self, games: GameBatch, render_mode: str | None, others: Any, seat: int | None
    ) -> None:
        super().__init__(games, render_mode)
        self.observation_space = games.game.encoding.OBSERVATION.space()
        self.action_space = gymnasium.spaces.Discrete(games.game.rules.NUM_ACTIONS)
        self._one_seat = OneSeat(games, others, seat)
        self._ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        script = reset_script(options, self._games)
        with self._one_seat.seated.transaction():
            if seed is not None:
                seed = rng.checked_seed(seed)
                self._games.seed(seed)
            self._one_seat.deal(self._games.rows, script)
        super().reset(seed=seed)
        self._dealt = True
        timestep = self._look(stepped=False)
        return timestep.observations[0], _info(timestep)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        self._require_reset("step")
        if self._ended:
            raise game_over()
        with self._one_seat.seated.transaction():
            self._one_seat.step(self._games.rows, np.array([one_action(action, self._games)]))
        timestep = self._look(stepped=True)
        return (
            timestep.observations[0],
            float(timestep.rewards[0]),
            self._ended,
            False,
            _info(timestep),
        )

    def action_masks(self) -> Array:
        """The legal actions as booleans, as sb3-contrib asks for them."""
        self._require_reset("action_masks")
        return self._one_seat.masks()[0]  # type: ignore[no-any-return]

    def resample(self, seat: int, seed: int | None = None) -> Self:
        """A copy that looks the same to `seat`. Agents with memory begin afresh in it."""
        twin = super().resample(seat, seed)
        twin._one_seat.seated.forget(twin._games.rows)
        return twin

    def _look(self, stepped: bool) -> Timestep:
        timestep = self._one_seat.look(np.array([stepped]))
        self._ended = bool(timestep.terminated[0])
        self._show_if_human()
        return timestep


def _info(timestep: Timestep) -> dict[str, Any]:
    return {key: rows[0] if rows.ndim > 1 else rows.item() for key, rows in timestep.infos.items()}
