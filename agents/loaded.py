"""What `load` returns: any agent, with checked input and with `act`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from envs.engine.actions import checked_probabilities, draw_actions
from envs.engine.compiler import compiled
from envs.engine.game import Array, Game, Options
from envs.engine.memory import checked_step
from envs.engine.rng import checked_seed
from envs.inputs.errors import InputError

Observation = Mapping[str, Any]
_NOT_GIVEN = object()  # None may be a state.


class LoadedAgent:
    """`inner` is the agent itself; `description` is all that loading it again takes."""

    def __init__(
        self,
        inner: Any,
        game: Game,
        options: Options,
        description: dict[str, Any],
        seed: int | None,
    ) -> None:
        self._inner, self._game, self._description = inner, game, description
        self._options = options
        self._generator = np.random.default_rng(checked_seed(seed))

    def __repr__(self) -> str:
        return f"<agent {self._description['name']!r} for {self._game.name}>"

    def __getattr__(self, name: str) -> Any:
        """An agent's own public extras, such as `action_values` of `optimal`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._inner, name)

    def _draw(self, probabilities: Array, observation: Observation) -> Any:
        rows = np.atleast_2d(probabilities)
        actions = draw_actions(rows, self._generator.random(len(rows)))
        return actions if np.ndim(observation["action_mask"]) == 2 else int(actions[0])


class Agent(LoadedAgent):
    def probabilities(self, observation: Observation) -> Array:
        """A distribution over actions, 0 where masked, for one observation or a batch."""
        batch, single = as_batch(observation, self._game)
        masks = batch["action_mask"].copy()
        probabilities = checked_probabilities(self._inner.probabilities(batch), masks)
        return probabilities[0] if single else probabilities

    def act(self, observation: Observation) -> Any:
        """Draws an action with the agent's own generator: an int, or an array for a batch."""
        return self._draw(self.probabilities(observation), observation)


class AgentWithMemory(LoadedAgent):
    def initial_state(self, n: int) -> Any:
        return self._inner.initial_state(n)

    def step(self, observation: Observation, state: Any) -> tuple[Array, Any]:
        """The distribution and the next state. One observation goes with `initial_state(1)`."""
        batch, single = as_batch(observation, self._game)
        probabilities, state = checked_step(self._inner, batch, state)
        return probabilities[0] if single else probabilities, state

    def act(self, observation: Observation, state: Any = _NOT_GIVEN) -> tuple[Any, Any]:
        """The action and the next state, which the caller keeps for each game and seat."""
        if state is _NOT_GIVEN:
            raise InputError(
                "this agent has memory: call `action, state = agent.act(observation, state)`, "
                "beginning each game and seat with `agent.initial_state(1)`"
            )
        probabilities, state = self.step(observation, state)
        return self._draw(probabilities, observation), state


def as_batch(observation: Observation, game: Game) -> tuple[dict[str, Array], bool]:
    """Contiguous arrays with a batch axis, and whether that axis had to be added."""
    if not isinstance(observation, Mapping) or {"observation", "action_mask"} - set(observation):
        raise InputError("an observation is a dict with the keys 'observation' and 'action_mask'")
    vectors = np.require(observation["observation"], np.float32, ["C", "W"])
    masks = np.require(observation["action_mask"], np.int8, ["C", "W"])
    single = vectors.ndim == 1
    if single:
        vectors, masks = vectors[None], masks[None]
    size, actions = game.encoding.OBSERVATION.size, game.rules.NUM_ACTIONS
    if vectors.shape[1:] != (size,) or masks.shape != (len(vectors), actions):
        raise InputError(
            f"{game.name} has observations of shape (N, {size}) and masks of shape (N, {actions}), "
            f"not {np.shape(observation['observation'])} and {np.shape(observation['action_mask'])}"
        )
    if not masks.any(axis=1).all():
        raise InputError("the action mask is all zero: this seat is not to move")
    if not _within(vectors, game.encoding.OBSERVATION.high):
        raise InputError(f"the observation lies outside {game.name}'s observation space")
    return {"observation": vectors, "action_mask": masks}, single


@compiled
def _within(vectors: Array, high: Array) -> bool:
    """Compiled agents index by what they read, and check no bounds."""
    within = True
    for row in range(len(vectors)):
        for column in range(len(high)):
            within &= (vectors[row, column] >= 0) & (vectors[row, column] <= high[column])
    return within
