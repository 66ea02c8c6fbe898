"""An agent that spreads a share of its probability evenly over the legal actions."""

from collections.abc import Sequence
from typing import Any

from zoobreak.agents.loaded import LoadedAgent
from zoobreak.agents.loading import AgentLike, as_opponent
from zoobreak.envs.engine.actions import ask
from zoobreak.envs.engine.agent import Batch, deciding, has_memory, unchecked
from zoobreak.envs.engine.game import Array, Game, Options, wants_history
from zoobreak.envs.engine.memory import checked_step
from zoobreak.envs.engine.seating import ByVariant


def exploring(agent: AgentLike, epsilon: float, game: Game, variants: Sequence[Options]) -> Any:
    """Loads the agent for games of all these rules, and gives its mixture with uniform play."""

    def mixture(one: LoadedAgent) -> _Mixture:
        return (_WithMemory if has_memory(one) else _WithoutMemory)(one, epsilon)

    loaded = as_opponent(agent, game, variants)
    if isinstance(loaded, ByVariant):
        return ByVariant(map(mixture, loaded))
    loaded.warn_of_other_rules(game, *variants)
    return mixture(loaded)


class _Mixture:
    def __init__(self, agent: LoadedAgent, epsilon: float) -> None:
        self._agent, self._epsilon = agent, epsilon
        self.observation = "history" if wants_history(unchecked(agent)) else "current"

    def _even_share(self, masks: Array) -> Array:
        return masks * (self._epsilon / masks.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


class _WithoutMemory(_Mixture):
    def probabilities(self, observation: Batch) -> Array:
        even = self._even_share(observation["action_mask"])  # before the agent can write into it
        return even + (1 - self._epsilon) * ask(self._agent, observation)


class _WithMemory(_Mixture):
    def initial_state(self, n: int) -> Any:
        return self._agent.initial_state(n)

    def step(self, observation: Batch, state: Any) -> tuple[Array, Any]:
        even = self._even_share(observation["action_mask"])
        with deciding(self._agent, observation["action_mask"]):
            probabilities, state = checked_step(unchecked(self._agent), observation, state)
        return even + (1 - self._epsilon) * probabilities, state
