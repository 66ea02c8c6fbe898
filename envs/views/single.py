"""The Gymnasium view of one seat."""

from typing import Any, Self

import gymnasium
import numpy as np

from zoobreak.envs.engine.game import Array
from zoobreak.envs.views.base import RENDER_FPS, RENDER_MODES, OneGameView, Setup
from zoobreak.envs.views.checks import one_action, reset_script
from zoobreak.envs.views.one_seat import OneSeatView, Others, Timestep


class SingleView(OneSeatView, OneGameView, gymnasium.Env[Array, Any]):
    """The game of `make_single`, which is also a `gymnasium.Env`."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, setup: Setup, others: Others, seat: int | None) -> None:
        super().__init__(setup, others, seat)
        self.observation_space = self.games.game.layout(self._history).space()
        self.action_space = gymnasium.spaces.Discrete(self.games.game.rules.NUM_ACTIONS)
        self._ended = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        timestep = self._reset(seed, self.games.rows, reset_script(options, self.games))
        self._np_random = self.np_random  # Gymnasium's checker expects it to be built.
        observation, _, info = self._report(timestep)
        return observation, info

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        if self._ended or not self._dealt:
            raise self._no_game("step")
        with self._seated.transaction():
            self._step(self.games.rows, np.array([one_action(action, self.games)]))
            timestep = self._play_on(stepped=np.array([True]))
        observation, reward, info = self._report(timestep)
        return observation, reward, self._ended, False, info

    def action_masks(self) -> Array:
        """Returns the legal actions as booleans, as sb3-contrib asks for them."""
        return super().action_masks()[0]  # type: ignore[no-any-return]

    def resample(self, seat: int | str, seed: int | None = None) -> Self:
        """Returns a copy that looks the same to a seat. Agents with memory begin afresh in it.

        Args:
            seat: The seat's number.
            seed: Fixes what is drawn.
        """
        twin = super().resample(seat, seed)
        twin._seated.forget(twin.games.rows)
        return twin

    def _report(self, timestep: Timestep) -> tuple[Array, float, dict[str, Any]]:
        observations, rewards, terminated, infos = timestep
        self._ended = bool(terminated[0])
        self._show_if_human()
        info = {key: rows[0] if rows.ndim > 1 else rows.item() for key, rows in infos.items()}
        return observations[0], float(rewards[0]), info
