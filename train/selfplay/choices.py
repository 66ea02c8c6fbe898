"""Choices in a rollout: which games have one, and how an agent explores in making it."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from zoobreak.agents.loaded import LoadedAgent
from zoobreak.agents.loading import AgentLike, as_opponent
from zoobreak.envs.engine.actions import ask, decision_uniform
from zoobreak.envs.engine.agent import Batch, deciding, has_memory, unchecked
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, Game, Options, wants_history
from zoobreak.envs.engine.memory import checked_step
from zoobreak.envs.engine.seating import ByVariant


class Choices(NamedTuple):
    playing: Array  # the games that go on
    actions: Array  # for each of them: its only legal action, or else left to fill in
    places: Array  # of those left to fill in
    rows: Array  # their games
    seats: Array
    uniforms: Array  # the numbers that settle them


def find_choices(games: GameBatch, rows: Array) -> Choices:
    """Finds them in one compiled pass, since the last games of a rollout make many small steps."""
    numbers, uniforms = np.empty((5, len(rows)), np.int64), np.empty(len(rows))
    playing, free = _finder(games.game)(games.states, rows, numbers, uniforms)
    going_on, actions = numbers[:2, :playing]
    places, choosing, seats = numbers[2:, :free]
    return Choices(going_on, actions, places, choosing, seats, uniforms[:free])


@cache
def _finder(game: Game) -> Callable[[Array, Array, Array, Array], tuple[int, int]]:
    rules, state_type = game.rules, game.rules.STATE

    @compiled
    def find(states: Array, rows: Array, numbers: Array, uniforms: Array) -> tuple[int, int]:
        games, mask = states.view(state_type), np.empty(rules.NUM_ACTIONS, np.int8)
        going_on, actions, places, choosing, seats = numbers
        playing = free = 0
        for row in rows:
            s = games[row, 0]
            if s.over:
                continue
            mask.fill(0)
            rules.write_mask(s, int(s.seat), mask)
            legal = action_sum = 0
            for action in range(rules.NUM_ACTIONS):
                legal += mask[action]
                action_sum += action * mask[action]
            going_on[playing], actions[playing] = row, action_sum
            places[free], choosing[free], seats[free] = playing, row, s.seat
            uniforms[free] = decision_uniform(s.key, s.steps)
            playing += 1
            free += legal != 1
        return playing, free

    return find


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
