"""`envs.make_vector` behind Stable-Baselines3's own vector interface."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from zoobreak import envs
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.rng import MAX_SEED, checked_seed
from zoobreak.envs.engine.variants import Variants
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.validation import is_list, whole_number
from zoobreak.envs.views.checks import reset_script
from zoobreak.envs.views.one_seat import Others

Info = dict[str, Any]

#: What a game of `make_single` has, and its name in the vector view, where all games share it.
_SHARED = {
    "observation_space": "single_observation_space",
    "action_space": "single_action_space",
    "state_space": "state_space",
    "render_mode": "render_mode",
    "metadata": "metadata",
    "spec": "spec",
}
_METHODS = ("action_masks", "state", "record", "render", "get_wrapper_attr")
_FIXED = (
    *("game", "illegal_action", "max_episode_steps", "np_random"),
    *("observation", "variants", "version"),
)


class SeatVecEnv(VecEnv):
    """One seat in each of `num_envs` games: a `DummyVecEnv` over `envs.make_single`, but fast.

    It gives the same observations, rewards and infos, works under `VecMonitor`, `VecNormalize`,
    `MaskableEvalCallback` and `evaluate_policy`, and can be copied or pickled at any step. A
    finished game is dealt anew in the same step, whose info is the finished game's and has
    `terminal_observation`. The new game's info is in `reset_infos`.

    Args:
        game: The game's name.
        num_envs: How many games are played at once.
        others: An agent or its name, or a list of these from the left neighbour on. By default
            the other seats play at random.
        seat: The learner's seat. By default it is drawn for each game.
        variants: Sets of rules on top of `**rules`. Each game draws one evenly.
        max_episode_steps: The learner's steps after which a game is truncated.
        render_mode: How games are shown, as for `envs.make`.
        illegal_action: What an illegal action leads to, as for `envs.make`.
        observation: What the learner sees: "current", or "history" for perfect recall.
        version: The game's version.
        **rules: The game's options.
    """

    def __init__(
        self,
        game: str,
        num_envs: int,
        others: Others = None,
        seat: int | None = None,
        *,
        variants: Variants = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        illegal_action: str = "lose",
        observation: str = "current",
        version: int = 0,
        **rules: Any,
    ) -> None:
        self._view = view = envs.make_vector(
            game,
            num_envs,
            others,
            seat,
            autoreset_mode=AutoresetMode.SAME_STEP,
            variants=variants,
            max_episode_steps=max_episode_steps,
            render_mode=render_mode,
            illegal_action=illegal_action,
            observation=observation,
            version=version,
            **rules,
        )
        self._actions: Array | None = None
        self._attributes: list[Info] = [
            {"others": others, "seat": seat} for _ in range(view.num_envs)
        ]
        super().__init__(view.num_envs, view.single_observation_space, view.single_action_space)
        self.metadata = view.metadata

    def seed(self, seed: int | None = None) -> Sequence[int | None]:
        """Seeds the games from the next reset on.

        Args:
            seed: Game `i` plays as `make_single` does with `seed + i`. So two seeds that are less
                than `num_envs` apart share some games.
        """
        highest = MAX_SEED - self.num_envs + 1
        if seed is None:  # The base class would draw from NumPy's global generator.
            seed = checked_seed(None) % highest
        return super().seed(whole_number("seed", seed, 0, highest))

    def set_options(self, options: list[Info] | Info | None = None) -> None:
        """Sets options for the next reset alone.

        Args:
            options: One dict, or one for each game. All must have the same scripted `chance`.
        """
        each: Any = options if is_list(options) else [options] * self.num_envs
        if len(each) != self.num_envs:
            raise InputError(f"options must be one dict or {self.num_envs}, not {len(each)}")
        if any("reset_mask" in one for one in each if isinstance(one, Mapping)):
            raise InputError("a SeatVecEnv resets all its games, so it takes no reset_mask")
        scripts = {reset_script(one, self._view.games).tobytes() for one in each}
        if len(scripts) > 1:
            raise InputError(
                "all games of a SeatVecEnv share their scripted chance. "
                "To script each apart, use a DummyVecEnv over envs.make_single."
            )
        super().set_options([dict(one or {}) for one in each])

    def reset(self) -> Array:
        seeds: Any = self._seeds  # None for a game that keeps its stream
        observations, infos = self._view.reset(seed=seeds, options=self._options[0])
        self._reset_seeds()
        self._reset_options()
        self._actions = None
        self.reset_infos = _by_game(infos, slice(None))
        return observations

    def step_async(self, actions: Array) -> None:
        self._actions = np.array(actions)

    def step_wait(self) -> tuple[Array, Array, Array, list[Info]]:
        actions, self._actions = self._actions, None
        if actions is None:
            raise RuntimeError("call step_async() before step_wait()")
        observations, rewards, terminated, truncated, columns = self._view.step(actions)
        ended = terminated | truncated
        infos = _by_game(columns, slice(None))
        if ended.any():
            # A finished game reports its last step, and its new deal goes to `reset_infos`.
            rows = np.flatnonzero(ended)
            for row, final in zip(rows, _by_game(columns["final_info"], rows), strict=True):
                self.reset_infos[row] = infos[row]
                infos[row] = final | {"terminal_observation": columns["final_obs"][row]}
        for info, cut_short in zip(infos, (truncated & ~terminated).tolist(), strict=True):
            info["TimeLimit.truncated"] = cut_short
        return observations, rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Array:
        """Gives the legal actions of all games as booleans."""
        return self._view.action_masks()

    def get_images(self) -> Sequence[Array | None]:
        """Returns a picture of each game. It needs `render_mode="rgb_array"`."""
        if self.render_mode != "rgb_array":
            warnings.warn("get_images() needs render_mode='rgb_array'", stacklevel=2)
            return [None] * self.num_envs
        return list(self._view.render())

    def close(self) -> None:
        self._view.close()

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        """Returns an attribute of each game.

        Args:
            attr_name: `observation_space`, `action_space`, `state_space`, `render_mode`,
                `metadata`, `spec`, `others`, `seat`, or what `set_attr` has stored.
            indices: The games to ask. The default is all.
        """
        return [self._attribute(row, attr_name) for row in self._rows(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        """Changes the opponents or the seat, or stores a value of your own.

        Args:
            attr_name: "others" takes effect at once, and "seat" from the next game on. The rules
                and the other settings are fixed.
            value: The new value.
            indices: The games to change. The default is all.
        """
        rows = self._rows(indices)
        if attr_name == "others":
            self._view.set_others(value, np.array(rows, int))
        elif attr_name == "seat":
            self._view.set_seat(value, np.array(rows, int))
        elif attr_name in (*_SHARED, *_METHODS, *_FIXED, *self._view.games.options.plain()):
            raise AttributeError(f"{quoted(attr_name)} is fixed when a SeatVecEnv is made")
        for row in rows:
            self._attributes[row][attr_name] = value

    def env_method(
        self,
        method_name: str,
        *method_args: Any,
        indices: VecEnvIndices = None,
        **method_kwargs: Any,
    ) -> list[Any]:
        """Calls a method of each game. One game cannot be reset or stepped alone.

        Args:
            method_name: `action_masks`, `state`, `record`, `render` or `get_wrapper_attr`.
            *method_args: Its arguments.
            indices: The games to call. The default is all.
            **method_kwargs: Its keywords.
        """
        if method_name in ("action_masks", "state"):  # One compiled call serves all games.
            answers = getattr(self._view, method_name)(*method_args, **method_kwargs)
            return list(answers if indices is None else answers[self._rows(indices)])
        methods = self.get_attr(method_name, indices)
        return [method(*method_args, **method_kwargs) for method in methods]

    def env_is_wrapped(
        self, wrapper_class: type[gymnasium.Wrapper[Any, Any, Any, Any]], indices: Any = None
    ) -> list[bool]:
        return [False for _ in self._rows(indices)]

    def _rows(self, indices: Any) -> list[int]:
        rows = range(len(self._attributes))
        if indices is None:
            return list(rows)
        return [rows[index] for index in (indices if np.iterable(indices) else [indices])]

    def _attribute(self, row: int, name: str) -> Any:
        if name in _SHARED:
            return getattr(self._view, _SHARED[name])
        if name in _METHODS:
            return self._methods(row)[name]
        if name in self._attributes[row]:
            return self._attributes[row][name]
        valid = ", ".join([*_SHARED, *_METHODS, *self._attributes[row]])
        raise AttributeError(f"a game of a SeatVecEnv has no {quoted(name)}. It has: {valid}")

    def _methods(self, row: int) -> dict[str, Callable[..., Any]]:
        view, is_unseen = self._view, row and self.render_mode == "human"  # A window shows game 0.
        return {
            "action_masks": lambda: view.action_masks()[row],
            "state": lambda: view.state()[row],
            "record": lambda: view.record_game(row),
            "render": lambda: None if is_unseen else view.render_game(row),
            "get_wrapper_attr": partial(self._attribute, row),
        }


def _by_game(columns: dict[str, Array], rows: Array | slice) -> list[Info]:
    """Turns Gymnasium's dict of arrays into a dict for each game, as `make_single` gives it."""
    kept = {
        key: list(column[rows]) if column.ndim > 1 else column[rows].tolist()
        for key, column in columns.items()
        if not key.startswith(("_", "final_"))
    }
    return [dict(zip(kept, values, strict=True)) for values in zip(*kept.values(), strict=True)]
