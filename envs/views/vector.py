"""The native Gymnasium vector view of one seat in many games."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from envs.engine import rng
from envs.engine.batch import GameBatch
from envs.engine.game import Array
from envs.inputs.errors import InputError
from envs.inputs.names import choose
from envs.views.base import ManyGamesView
from envs.views.checks import many_actions, one_action, reset_script
from envs.views.one_seat import OneSeat, Timestep

_MODES = [AutoresetMode.NEXT_STEP.value, AutoresetMode.SAME_STEP.value]


class VectorView(ManyGamesView, VectorEnv[Array, Array, Array]):
    def __init__(
        self,
        games: GameBatch,
        render_mode: str | None,
        others: Any,
        seat: int | None,
        autoreset_mode: AutoresetMode | str,
    ) -> None:
        super().__init__(games, render_mode)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.metadata["autoreset_mode"] = AutoresetMode(choose(mode, _MODES, "autoreset_mode"))
        self.num_envs = len(games.rows)
        self.single_observation_space = games.game.encoding.OBSERVATION.space()
        self.single_action_space = Discrete(games.game.rules.NUM_ACTIONS)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._one_seat = OneSeat(games, others, seat)
        self._ended = np.zeros(self.num_envs, bool)

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """With a list of seeds, each game plays as `make_single` does with its seed."""
        script = reset_script(options, self._games)
        with self._one_seat.seated.transaction():
            if isinstance(seed, np.ndarray):
                seed = seed.tolist()  # One without axes gives a number.
            if isinstance(seed, Sequence):
                self._seed_each(seed)
            elif seed is not None:
                self._games.seed(seed)
                super().reset(seed=rng.checked_seed(seed))
            self._one_seat.deal(self._games.rows, script)
        self._dealt = True
        self._ended = np.zeros(self.num_envs, bool)
        self._show_if_human()
        timestep = self._one_seat.look(self._ended)
        return timestep.observations, _vector_infos(timestep.infos, ~self._ended)

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self._require_reset("step")
        actions, rows, playing = many_actions(actions, self._games), self._games.rows, ~self._ended
        for extreme in (actions.min(), actions.max()):  # Ignored actions must be actions too.
            one_action(extreme, self._games)
        with self._one_seat.seated.transaction():
            self._one_seat.step(rows[playing], actions[playing])
            self._one_seat.deal(rows[self._ended])
            timestep = self._one_seat.look(playing)
            if self.metadata["autoreset_mode"] is AutoresetMode.SAME_STEP:
                observations, infos = self._deal_anew(timestep)
            else:
                observations, infos = (
                    timestep.observations,
                    _vector_infos(timestep.infos, rows >= 0),
                )
                self._ended = timestep.terminated.copy()
        self._show_if_human()
        return observations, timestep.rewards, timestep.terminated, np.zeros_like(playing), infos

    def action_masks(self) -> Array:
        """The legal actions of all games as booleans."""
        self._require_reset("action_masks")
        return self._one_seat.masks()

    def render(self) -> Any:
        """A frame for each game. A window shows the first game alone."""
        if self.render_mode in (None, "human"):
            return super().render()
        return tuple(self._render(row) for row in range(self.num_envs))

    def close(self, **_: Any) -> None:
        super().close()
        self.closed = True

    def _seed_each(self, seeds: Any) -> None:
        if len(seeds) != self.num_envs:
            raise InputError(f"seed must be one number or {self.num_envs}, not {len(seeds)}")
        for row, seed in enumerate(seeds):
            if seed is not None:
                self._games.streams[row] = rng.streams(seed, 0)[0]
                self._games.episodes[row] = 0

    def _deal_anew(self, final: Timestep) -> tuple[Array, dict[str, Any]]:
        ended, everywhere = final.terminated, np.ones(self.num_envs, bool)
        if not ended.any():
            return final.observations, _vector_infos(final.infos, everywhere)
        self._one_seat.deal(self._games.rows[ended])
        fresh = self._one_seat.look(~everywhere)
        last_seen = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(ended):
            last_seen[row] = final.observations[row].copy()
        for rows in final.infos.values():
            rows[~ended] = 0
        finals = {"final_obs": last_seen, "final_info": _vector_infos(final.infos, ended)}
        infos = _vector_infos(fresh.infos, everywhere) | _vector_infos(finals, ended)
        return fresh.observations, infos


def _vector_infos(infos: dict[str, Any], present: Array) -> dict[str, Any]:
    """Gymnasium pairs each key with one that says which games have it."""
    return infos | {f"_{key}": present.copy() for key in infos}
