"""What an agent is. It lies below `agents`, since views seat agents too."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol, TypeGuard, runtime_checkable

from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.inputs.errors import InputError, quoted

#: What a user passes: `observation` and `action_mask`, of one seat or with a leading batch axis.
Observation = Mapping[str, Any]
#: What an agent gets: float32 `observation` and int8 `action_mask`, with a leading batch axis.
Batch = dict[str, Array]


@runtime_checkable
class Agent(Protocol):
    """An agent whose play depends on the observation alone. You need not inherit from this."""

    def probabilities(self, observation: Batch, /) -> Any:
        """Returns a distribution over actions for each row, which is 0 where the mask is.

        Args:
            observation: The arrays `observation` and `action_mask`, with a leading batch axis.
        """


@runtime_checkable
class AgentWithMemory(Protocol):
    """An agent with a state, which its caller keeps for each game and seat."""

    def initial_state(self, n: int, /) -> Any:
        """Returns the state of games that have just begun.

        Args:
            n: The number of games.
        """

    def step(self, observation: Batch, state: Any, /) -> tuple[Any, Any]:
        """Returns the probabilities, as `Agent` gives them, and the next state.

        Args:
            observation: The arrays `observation` and `action_mask`, with a leading batch axis.
            state: What `initial_state` or the last step gave for these games and seats.
        """


class CheckedAgent(ABC):
    """A wrapper that checks what users hand to an agent, as `agents.load` returns one."""

    unwrapped: Any

    @abstractmethod
    def _deciding(self, masks: Array) -> AbstractContextManager[None]:
        """Counts the decisions with these masks, and what the agent does to make them."""

    @property
    @abstractmethod
    def plays_any_rules(self) -> bool:
        """Whether it reads the rules from its observations, and so can play every variant."""

    @abstractmethod
    def warn_of_other_rules(self, game: Game, *played: Options) -> None:
        """Warns if it was not trained for all of these rules, and refuses another game."""


def unchecked(agent: Any) -> Any:
    """Returns the agent without those checks, for observations that the engine has written."""
    return unchecked(agent.unwrapped) if isinstance(agent, CheckedAgent) else agent


def deciding(agent: Any, masks: Array) -> AbstractContextManager[None]:
    """Goes around each call of `unchecked(agent)`, so that a wrapper still counts its effort."""
    return agent._deciding(masks) if isinstance(agent, CheckedAgent) else nullcontext()


def has_memory(agent: object) -> TypeGuard[AgentWithMemory]:
    return hasattr(agent, "initial_state") and hasattr(agent, "step")


def check_agent(agent: object) -> None:
    if isinstance(agent, type) or not (hasattr(agent, "probabilities") or has_memory(agent)):
        raise InputError(
            f"{quoted(agent)} is not an agent: an object with probabilities(), or with "
            "initial_state() and step(). agents.load(name, game) gives one for a name."
        )
