"""What `load` returns: any agent, with checked input and output, and with `act`."""

import warnings
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, TypeGuard, overload

import numpy as np

from zoobreak.envs.engine.actions import checked_probabilities, count_unforced, draw_actions
from zoobreak.envs.engine.agent import Batch, CheckedAgent, Observation, has_memory
from zoobreak.envs.engine.counting import Tally, attributed_to
from zoobreak.envs.engine.game import Array, Game, Options, wants_history
from zoobreak.envs.engine.memory import checked_step
from zoobreak.envs.engine.observations import as_batch, checked_positions, other_rules
from zoobreak.envs.engine.rng import checked_seed
from zoobreak.envs.engine.wording import listed
from zoobreak.envs.inputs.errors import InputError, printable

_NOT_GIVEN = object()  # None may be a state.


class Provenance(TypedDict):
    """All that it takes to load an agent again. Results store it."""

    name: str
    settings: dict[str, Any]
    sha256: NotRequired[str]  # of its weights
    files: NotRequired[dict[str, str]]  # the hash of each file that a factory's settings name


class LoadedAgent(CheckedAgent):
    """An agent that `agents.load` has loaded for one game.

    `probabilities(observation)` gives the distribution over actions, for one observation or a
    batch. An agent with memory has `initial_state(n)` and `step(observation, state)` instead. Any
    other attribute is that of `unwrapped`, such as `action_values` of `optimal`.

    A built-in agent needs the observation as the environment gives it, in any float type. It
    rebuilds the position, and raises `ValueError` if the observation was scaled, cast to integers
    or edited so that its cards or tiles do not add up, or if the mask does not belong to it. That
    does not prove that some play leads there. For an agent of your own, only the shape and the
    bounds are checked. Every agent refuses a mask that is all zero. Evaluation skips these checks.

    A policy warns when it is loaded, seated or asked under other rules than it was trained for.
    When it is asked, it can notice every option but `tiles`.

    Attributes:
        provenance: The name, settings and hash of weights that results store.
        unwrapped: The agent's own object, without any checks.
    """

    # The unwrapped agent may declare `provenance`, with the `settings` and `sha256` that it knows
    # best, and `trained_rules`, a tuple of the `Options` for which it was trained. A built-in one
    # declares `has_fixed_rules` if it plays only those for which it was built.
    provenance: Provenance

    def __init__(
        self,
        agent: Any,
        game: Game,
        options: Options,
        provenance: Provenance,
        seed: int | None,
        is_built_in: bool,
    ) -> None:
        self.unwrapped, self.provenance = agent, provenance
        self._game, self._options = game, options
        self._generator = np.random.default_rng(checked_seed(seed))
        self._is_built_in = is_built_in
        trained = getattr(agent, "trained_rules", None)
        self._trained: tuple[Options, ...] = trained if _is_rule_sets(trained) else ()
        self._effort, self._asked = Tally(), 0
        self._warned_of: set[str] = set()
        self.warn_of_other_rules(game, options)

    def __repr__(self) -> str:
        return f"<agent {name_of(self)!r} for {_title(self._game)}>"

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
        """Draws an action with the agent's own generator.

        Args:
            observation: The `observation` and `action_mask` of one seat, or of a batch.
            state: Only for an agent with memory: its state, at first `initial_state(1)`.

        Returns:
            An action, or an array of them for a batch. With `state`, that and the next state.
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

    @property
    def plays_any_rules(self) -> bool:
        return self._is_built_in and not getattr(self.unwrapped, "has_fixed_rules", False)

    def warn_of_other_rules(self, game: Game, *played: Options) -> None:
        if game is not self._game:
            raise InputError(f"{self!r} cannot play {_title(game)}")
        warn_if_untrained(name_of(self), self._trained, *played)

    def _deciding(self, masks: Array) -> AbstractContextManager[None]:
        decisions = count_unforced(masks)
        self._asked += decisions
        return attributed_to(self._effort)

    def _checked(self, observation: Observation) -> tuple[Batch, bool]:
        """A user's own agent may make sense of observations that no position gives."""
        game = self._game
        batch, single = as_batch(observation, game, wants_history(self.unwrapped))
        if self._is_built_in:
            batch = checked_positions(batch, game)
        other = other_rules(batch["observation"], game, *self._trained) if self._trained else []
        if not self._warned_of.issuperset(other):
            self._warned_of.update(other)
            _warn(name_of(self), f"the observation shows another value of {listed(other)}")
        return batch, single

    def _draw(self, probabilities: Array) -> Any:
        rows = np.atleast_2d(probabilities)
        actions = draw_actions(rows, self._generator.random(len(rows)))
        return actions if probabilities.ndim == 2 else int(actions[0])


class LoadedWithoutMemory(LoadedAgent):
    def probabilities(self, observation: Observation) -> Array:
        """Returns a distribution over actions, 0 where masked, for one observation or a batch."""
        batch, single = self._checked(observation)
        masks = batch["action_mask"].copy()
        with self._deciding(masks):
            probabilities = checked_probabilities(self.unwrapped.probabilities(batch), masks)
        return probabilities[0] if single else probabilities


class LoadedWithMemory(LoadedAgent):
    def initial_state(self, n: int) -> Any:
        return self.unwrapped.initial_state(n)

    def step(self, observation: Observation, state: Any) -> tuple[Array, Any]:
        """Returns the distribution and the next state.

        One observation goes with `initial_state(1)`.
        """
        batch, single = self._checked(observation)
        with self._deciding(batch["action_mask"]):
            probabilities, state = checked_step(self.unwrapped, batch, state)
        return probabilities[0] if single else probabilities, state


def name_of(agent: LoadedAgent) -> str:
    return agent.provenance["name"]


def effort_of(agent: LoadedAgent) -> tuple[Tally, int]:
    """Returns what has happened in the agent's own calls, and its unforced decisions so far."""
    return replace(agent._effort, touched=set(agent._effort.touched)), agent._asked


def warn_if_untrained(name: str, trained: tuple[Options, ...], *played: Options) -> None:
    new = next((options for options in played if options not in trained), None)
    if trained and new:
        nearest = min((_differences(then, new) for then in trained), key=len)
        start = "its nearest variant has" if len(trained) > 1 else "it was trained with"
        _warn(name, f"{start} {'; '.join(nearest)}")


def _warn(name: str, difference: str) -> None:
    message = f"{printable(name)} was not trained for these rules, so it may play badly"
    warnings.warn(f"{message}: {difference}", stacklevel=1)  # One place, so Python shows it once.


def _title(game: Game) -> str:
    return f"{game.name}_v{game.version}" if game.version else game.name


def _is_rule_sets(value: object) -> TypeGuard[tuple[Options, ...]]:
    """A user's agent may keep something else by the same name."""
    return isinstance(value, tuple) and all(isinstance(one, Options) for one in value)


def _differences(trained: Options, played: Options) -> list[str]:
    then, now = trained.plain(), played.plain()
    return [f"{key}={then[key]}, not {now[key]}" for key in now if now[key] != then[key]]
