"""The native Gymnasium vector view of one seat in many games."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.batch import ALL
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.views.base import UNKNOWN_SEED, ManyGamesView, Setup
from zoobreak.envs.views.checks import one_action, one_integer_each, reset_rows, reset_script
from zoobreak.envs.views.one_seat import OneSeatView, Others, Timestep

_MODES = [mode.value for mode in AutoresetMode]
_NO_LIMIT = np.iinfo(np.int64).max


class VectorView(OneSeatView, ManyGamesView, VectorEnv[Array, Array, Array]):  # type: ignore[misc]
    """The games of `make_vector`, which are also a `gymnasium.vector.VectorEnv`."""

    def __init__(
        self, setup: Setup, others: Others, seat: int | None, mode: object, limit: object
    ) -> None:
        super().__init__(setup, others, seat)
        mode = getattr(mode, "value", mode)
        self.metadata["autoreset_mode"] = AutoresetMode(choose(mode, _MODES, "autoreset_mode"))
        limit = _NO_LIMIT if limit in (None, -1) else limit
        self._max_steps = whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._ended = np.zeros(self.num_envs, bool)  # and not yet dealt anew
        self._steps = np.zeros(self.num_envs, np.int64)  # the caller's, in each episode

    @property
    def autoreset_mode(self) -> AutoresetMode:
        return AutoresetMode(self.metadata["autoreset_mode"])

    def reset(
        self, *, seed: int | Sequence[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Deals new games. With a list of seeds, each plays as `make_single` does with its seed."""
        script = reset_script(options, self.games)
        rows = reset_rows(options, self.games, self._dealt)
        timestep = self._reset(seed, rows, script)
        self._ended[rows], self._steps[rows] = False, 0
        self._show_if_human()
        return timestep.observations, _vector_infos(timestep.infos, np.isin(self.games.rows, rows))

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self._require_reset("step")
        actions = one_integer_each("actions", actions, self.num_envs, "game")
        rows, playing = self.games.rows, ~self._ended
        for extreme in (actions.min(), actions.max()):  # Ignored actions must be actions too.
            one_action(extreme, self.games)
        if self.autoreset_mode is AutoresetMode.DISABLED and self._ended.any():
            raise RuntimeError(
                f"game {self._ended.argmax()} is over, and autoreset is disabled: call "
                "reset(options={'reset_mask': terminated | truncated}) before the next step()"
            )
        steps = (self._steps + 1) * playing
        truncated = steps >= self._max_steps
        with self._seated.transaction():
            self._step(rows[playing], actions[playing])
            self._deal(rows[self._ended])
            timestep = self._play_on(playing)
            ended = timestep.terminated | truncated
            if self.autoreset_mode is AutoresetMode.SAME_STEP and ended.any():
                observations, infos = self._deal_anew(timestep, ended)
                steps[ended] = 0
            else:
                observations = timestep.observations
                infos = _vector_infos(timestep.infos, np.ones(self.num_envs, bool))
                self._ended = ended
        self._steps = steps
        self._show_if_human()
        return observations, timestep.rewards, timestep.terminated, truncated, infos

    def render(self) -> Any:
        """Returns a frame for each game. A window shows the first game alone."""
        if self.render_mode in (None, "human"):
            return super().render()
        return tuple(self.render_game(row) for row in range(self.num_envs))

    def close(self, **_: Any) -> None:
        super().close()
        self.closed = True

    def _seed_games(self, seed: object, rows: Array | slice = ALL) -> int | None:
        seeds = seed.tolist() if isinstance(seed, np.ndarray) else seed  # or a number, if 0-d
        if not isinstance(seeds, Sequence):
            return super()._seed_games(seeds, rows)
        if len(seeds) != self.num_envs:
            raise InputError(f"seed must be one number or {self.num_envs}, not {len(seeds)}")
        noted = super()._seed_games(None, rows)
        for row in self.games.rows[rows].tolist():
            if seeds[row] is not None:
                self.games.streams[row] = rng.streams(seeds[row], 0)[0]
                self.games.episodes[row], noted = 0, UNKNOWN_SEED
        return noted

    def _deal_anew(self, final: Timestep, ended: Array) -> tuple[Array, dict[str, Any]]:
        everywhere = np.ones(self.num_envs, bool)
        self._deal(self.games.rows[ended])
        fresh = self._play_on(~everywhere)
        last_seen = np.full(self.num_envs, None, object)
        for row in np.flatnonzero(ended):
            last_seen[row] = final.observations[row].copy()
        for rows in final.infos.values():
            rows[~ended] = 0
        finals = {"final_obs": last_seen, "final_info": _vector_infos(final.infos, ended)}
        infos = _vector_infos(fresh.infos, everywhere) | _vector_infos(finals, ended)
        return fresh.observations, infos


def _vector_infos(infos: dict[str, Any], present: Array) -> dict[str, Any]:
    """Pairs each key with one that says which games have it, as Gymnasium does."""
    return infos | {f"_{key}": present.copy() for key in infos}
