"""The native Gymnasium vector view of one seat in many games."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.views.base import UNKNOWN_SEED, ManyGamesView
from zoobreak.envs.views.checks import many_actions, one_action, reset_rows, reset_script
from zoobreak.envs.views.one_seat import OneSeatView, Others, Timestep

_MODES = [mode.value for mode in AutoresetMode]
_NO_LIMIT = np.iinfo(np.int64).max


class VectorView(OneSeatView, ManyGamesView, VectorEnv[Array, Array, Array]):
    """The games of `make_vector`, which are also a `gymnasium.vector.VectorEnv`."""

    def __init__(
        self,
        games: GameBatch,
        render_mode: str | None,
        history: bool,
        others: Others,
        seat: int | None,
        autoreset_mode: AutoresetMode | str,
        max_episode_steps: int | None,
    ) -> None:
        super().__init__(games, render_mode, history, others, seat)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self.metadata["autoreset_mode"] = AutoresetMode(choose(mode, _MODES, "autoreset_mode"))
        limit = _NO_LIMIT if max_episode_steps in (None, -1) else max_episode_steps
        self._max_steps = whole_number("max_episode_steps", limit, 1, _NO_LIMIT)
        self.num_envs = len(games.rows)
        self.single_observation_space = games.game.layout(history).space()
        self.single_action_space = Discrete(games.game.rules.NUM_ACTIONS)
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
        if isinstance(seed, np.ndarray):
            seed = seed.tolist()  # One without axes gives a number.
        with self._seated.transaction():
            seed_games = self._seed_each if isinstance(seed, Sequence) else self._seed_games
            seed = seed_games(seed, rows)
            self._deal(rows, script)
            timestep = self._play_on(stepped=np.zeros(self.num_envs, bool))
        self._note_seed(seed)
        self._dealt, self._ended[rows], self._steps[rows] = True, False, 0
        self._show_if_human()
        return timestep.observations, _vector_infos(timestep.infos, np.isin(self.games.rows, rows))

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        self._require_reset("step")
        actions, rows, playing = many_actions(actions, self.games), self.games.rows, ~self._ended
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

    def action_masks(self) -> Array:
        """Returns the legal actions of all games as booleans."""
        return self._masks()

    def render(self) -> Any:
        """Returns a frame for each game. A window shows the first game alone."""
        if self.render_mode in (None, "human"):
            return super().render()
        return tuple(self.render_game(row) for row in range(self.num_envs))

    def close(self, **_: Any) -> None:
        super().close()
        self.closed = True

    def _seed_each(self, seeds: Any, rows: Array) -> int | None:
        if len(seeds) != self.num_envs:
            raise InputError(f"seed must be one number or {self.num_envs}, not {len(seeds)}")
        noted = self._seed_games(None, rows)
        for row in rows.tolist():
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
