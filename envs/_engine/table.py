"""Agents seated at the games of a core."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from envs._engine.choosing import checked_probabilities, decision_uniforms, draw_actions
from envs._engine.contract import Array
from envs._engine.core import NO_SCRIPT, Core
from envs._engine.memory import has_memory, memory_for
from envs._input.errors import InputError, quoted

CALLER = -1  # in a line-up: a seat that the caller plays

#: Called before each step with `(rows, observation, probabilities, actions)`.
Watcher = Callable[[Array, dict[str, Array], Array, Array], None]


def check_agent(agent: object) -> None:
    if isinstance(agent, type) or not (hasattr(agent, "probabilities") or has_memory(agent)):
        raise InputError(
            f"{quoted(agent)} is not an agent: an object with probabilities(), or with "
            "initial_state() and step(). agents.load(name, game) gives one for a name."
        )


class Table:
    """`lineups[row, seat]` is an index into `agents`, or CALLER. A game's key fixes all draws."""

    def __init__(self, core: Core, agents: Sequence[Any]) -> None:
        for agent in agents:
            check_agent(agent)
        self.core, self.agents = core, list(agents)
        self.lineups = np.full((len(core.rows), core.options.num_players), CALLER)
        self._memories = {
            index: memory_for(agent, self.lineups.size)
            for index, agent in enumerate(agents)
            if has_memory(agent)
        }

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """Puts the games and the agents' memories back as they were if the block raises."""
        before = self.lineups.copy(), copy.deepcopy(self._memories)
        try:
            with self.core.all_or_nothing():
                yield
        except BaseException:
            self.lineups, self._memories = before
            raise

    def deal(self, rows: Array, script: Array = NO_SCRIPT) -> None:
        """Starts the next episode of these games, with fresh memories."""
        self.core.deal(rows, script)
        self.forget(rows)

    def forget(self, rows: Array) -> None:
        """Gives every agent with memory a fresh one in these games."""
        for index, memory in self._memories.items():
            slots = self._slots(rows[:, None], np.arange(self.lineups.shape[1])).ravel()
            memory.forget(self.agents[index], slots)

    def play(self, rows: Array, watcher: Watcher | None = None) -> None:
        """Lets the agents move until each of these games is over or waits for the caller."""
        over, seats = self.core.field("over"), self.core.field("seat")
        while True:
            movers = self.lineups[rows, seats[rows]]
            waiting = (movers != CALLER) & ~over[rows]
            rows, movers = rows[waiting], movers[waiting]
            if not len(rows):
                return
            for index in range(len(self.agents)):
                chosen = rows[movers == index]
                if len(chosen):
                    self._move(index, chosen, watcher)

    def _move(self, index: int, rows: Array, watcher: Watcher | None) -> None:
        core, agent = self.core, self.agents[index]
        vectors, masks = core.observe(rows)
        # The agent gets a mask of its own, so it cannot change what it is checked against.
        observation = {"observation": vectors, "action_mask": masks.copy()}
        if index in self._memories:
            slots = self._slots(rows, core.field("seat")[rows])
            probabilities = self._memories[index].step(agent, observation, slots)
        else:
            probabilities = checked_probabilities(agent.probabilities(observation), masks)
        uniforms = decision_uniforms(core.field("key")[rows], core.field("steps")[rows])
        actions = draw_actions(probabilities, uniforms)
        if watcher:
            watcher(rows, observation, probabilities, actions)
        core.step(rows, actions)

    def _slots(self, rows: Array, seats: Array) -> Array:
        return rows * self.lineups.shape[1] + seats  # type: ignore[no-any-return]


def distinct(agents: Sequence[Any]) -> tuple[list[Any], list[int]]:
    """Each object once, so that it is asked once for all its seats, and the seats' indices."""
    unique = list({id(agent): agent for agent in agents}.values())
    ids = [id(agent) for agent in unique]
    return unique, [ids.index(id(agent)) for agent in agents]


def rotated(lineup: Sequence[int], first_seats: Array) -> Array:
    """A line-up for each game, with `lineup[0]` in the given seat and the rest to its left."""
    offsets = (np.arange(len(lineup)) - first_seats[:, None]) % len(lineup)
    return np.asarray(lineup)[offsets]
