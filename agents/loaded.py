"""What `load` returns: any agent, with checked input and output, and with `act`."""

import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, overload

import numpy as np

from envs.engine.actions import checked_probabilities, draw_actions
from envs.engine.agent import Observation, has_memory
from envs.engine.compiler import compiled
from envs.engine.game import Array, Game, Options, wants_history
from envs.engine.memory import checked_step
from envs.engine.rng import checked_seed
from envs.inputs.errors import InputError, printable

_NOT_GIVEN = object()  # None may be a state.


class Provenance(TypedDict):
    """All that it takes to load an agent again. Results store it."""

    name: str
    settings: dict[str, Any]
    sha256: NotRequired[str]  # of its weights
    files: NotRequired[dict[str, str]]  # the hash of each file that a factory's settings name


class LoadedAgent:
    """An agent for one game. Other attributes than these are those of `unwrapped`.

    The unwrapped agent may declare `provenance`, with the `settings` and `sha256` that it knows
    best, and `trained_rules`, the `Options` for which it was trained.
    """

    unwrapped: Any
    provenance: Provenance

    def __init__(
        self, agent: Any, game: Game, options: Options, provenance: Provenance, seed: int | None
    ) -> None:
        self.unwrapped, self.provenance = agent, provenance
        self._game, self._options = game, options
        self._generator = np.random.default_rng(checked_seed(seed))
        self._warn_unless_trained_for(options)

    def __repr__(self) -> str:
        return f"<agent {name_of(self)!r} for {self._game.name}>"

    if TYPE_CHECKING:  # Which of these an agent has is known only once it is loaded.

        def probabilities(self, observation: Observation) -> Array: ...

        def initial_state(self, n: int) -> Any: ...

        def step(self, observation: Observation, state: Any) -> tuple[Array, Any]: ...

        def action_values(self, observation: Observation) -> Array: ...

    else:

        def __getattr__(self, name):
            if name.startswith("_") or name == "unwrapped":
                raise AttributeError(name)
            return getattr(self.unwrapped, name)

    @overload
    def act(self, observation: Observation) -> Any: ...

    @overload
    def act(self, observation: Observation, state: Any) -> tuple[Any, Any]: ...

    def act(self, observation: Observation, state: Any = _NOT_GIVEN) -> Any:
        """Draws an action with the agent's own generator: an int, or an array for a batch.

        An agent with memory also takes its state, and returns the action and the next state.
        """
        if not has_memory(self.unwrapped):
            if state is not _NOT_GIVEN:
                raise TypeError("this agent has no memory: call `agent.act(observation)`")
            return self._draw(self.probabilities(observation))
        if state is _NOT_GIVEN:
            raise InputError(
                "this agent has memory: call `action, state = agent.act(observation, state)`, "
                "beginning each game and seat with `agent.initial_state(1)`"
            )
        probabilities, state = self.step(observation, state)
        return self._draw(probabilities), state

    def warn_of_other_rules(self, game: Game, options: Options) -> None:
        """Called by whatever seats this agent. Refuses another game."""
        if game is not self._game:
            raise InputError(f"{self!r} cannot play {game.name}")
        if options != self._options:  # Loading has warned of those.
            self._warn_unless_trained_for(options)

    def _warn_unless_trained_for(self, options: Options) -> None:
        trained = getattr(self.unwrapped, "trained_rules", None)
        if isinstance(trained, Options) and trained != options:
            then, now = trained.plain(), options.plain()
            other = [f"{key}={then[key]}, not {now[key]}" for key in now if now[key] != then[key]]
            warnings.warn(
                f"{printable(name_of(self))} was not trained for these rules, so it may play "
                f"badly: it was trained with {'; '.join(other)}",
                stacklevel=1,  # From one place, so that Python shows it once.
            )

    def _draw(self, probabilities: Array) -> Any:
        rows = np.atleast_2d(probabilities)
        actions = draw_actions(rows, self._generator.random(len(rows)))
        return actions if probabilities.ndim == 2 else int(actions[0])


class LoadedWithoutMemory(LoadedAgent):
    def probabilities(self, observation: Observation) -> Array:
        """A distribution over actions, 0 where masked, for one observation or a batch."""
        batch, single = as_batch(observation, self._game, wants_history(self.unwrapped))
        masks = batch["action_mask"].copy()
        probabilities = checked_probabilities(self.unwrapped.probabilities(batch), masks)
        return probabilities[0] if single else probabilities


class LoadedWithMemory(LoadedAgent):
    def initial_state(self, n: int) -> Any:
        return self.unwrapped.initial_state(n)

    def step(self, observation: Observation, state: Any) -> tuple[Array, Any]:
        """The distribution and the next state. One observation goes with `initial_state(1)`."""
        batch, single = as_batch(observation, self._game, wants_history(self.unwrapped))
        probabilities, state = checked_step(self.unwrapped, batch, state)
        return probabilities[0] if single else probabilities, state


def name_of(agent: LoadedAgent) -> str:
    return agent.provenance["name"]


def as_batch(
    observation: Observation, game: Game, history: bool = False
) -> tuple[dict[str, Array], bool]:
    """Contiguous arrays of one form with a batch axis, and whether that axis had to be added."""
    if not isinstance(observation, Mapping) or {"observation", "action_mask"} - set(observation):
        raise InputError("an observation is a dict with the keys 'observation' and 'action_mask'")
    vectors = np.require(observation["observation"], np.float32, ["C", "W"])
    masks = np.require(observation["action_mask"], np.int8, ["C", "W"])
    single = vectors.ndim == 1
    if single:
        vectors, masks = vectors[None], masks[None]
    layout, actions = game.layout(history), game.rules.NUM_ACTIONS
    size = layout.size
    if vectors.shape[1:] == (game.layout(True).size,):
        vectors = np.ascontiguousarray(vectors[:, :size])
    elif vectors.shape[1:] == (game.layout(False).size,) and history:
        raise InputError(
            "this agent needs perfect recall: make the view with observation='history'"
        )
    if vectors.shape[1:] != (size,) or masks.shape != (len(vectors), actions):
        raise InputError(
            f"{game.name} has observations of shape (N, {size}) and masks of shape (N, {actions}), "
            f"not {np.shape(observation['observation'])} and {np.shape(observation['action_mask'])}"
        )
    if not masks.any(axis=1).all():
        raise InputError("the action mask is all zero: this seat is not to move")
    if not _within(vectors, layout.high):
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
