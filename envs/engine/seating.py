"""Agents seated at the games of a `GameBatch`."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np

from zoobreak.envs.engine.actions import ask, decision_uniforms, draw_actions
from zoobreak.envs.engine.agent import CheckedAgent, check_agent, deciding, has_memory, unchecked
from zoobreak.envs.engine.batch import NO_SCRIPT, GameBatch
from zoobreak.envs.engine.game import Array, Options, wants_history
from zoobreak.envs.engine.memory import BatchedMemory, SeparateMemory, memory_for
from zoobreak.envs.engine.threads import SMALLEST_PART

CALLER = -1  # in a line-up: a seat that the caller plays

#: Called before each step with `(rows, observation, probabilities, actions)`.
Watcher = Callable[[Array, dict[str, Array], Array, Array], None]


class ByVariant(tuple[Any, ...]):
    """In place of an agent that knows only the rules it was built for: one for each variant."""


def for_variants(load: Callable[[Options], CheckedAgent], variants: Sequence[Options]) -> Any:
    """Returns what can be seated at games of all these rules."""
    first = load(variants[0])
    if len(variants) == 1 or first.plays_any_rules:
        return first
    return ByVariant([first, *map(load, variants[1:])])


class SeatedAgents:
    """`lineups[row, seat]` is an index into `agents`, or CALLER. A game's key fixes all draws.

    With `warn`, an agent that was trained for other rules says so as it is seated.
    """

    def __init__(self, games: GameBatch, agents: Sequence[Any], warn: bool = True) -> None:
        self.games, self._warn = games, warn
        self.lineups = np.full((len(games.rows), games.options.num_players), CALLER)
        self.agents: list[Any] = []
        self._memories: dict[int, BatchedMemory | SeparateMemory] = {}
        self.set_agents(agents)

    def set_agents(self, agents: Sequence[Any]) -> None:
        """Seats agents, of which those that stay keep their memories. Renumber `lineups` after."""
        for agent in (agent for agent in agents if not isinstance(agent, ByVariant)):
            check_agent(agent)
            if self._warn and isinstance(agent, CheckedAgent):
                agent.warn_of_other_rules(self.games.game, *self.games.variants)
        kept = {id(self.agents[index]): memory for index, memory in self._memories.items()}
        self._memories = {
            index: memory
            for index, agent in enumerate(agents)
            if (memory := kept.get(id(agent)) or self._new_memory(agent))
        }
        self.agents = list(agents)
        # Such agents may be asked from several threads, and answer a row alike in any batch.
        self._share_threads = all(getattr(a, "answers_in_parts", False) is True for a in agents)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Puts the games and the agents' memories back as they were if the block raises."""
        before = self.lineups.copy(), copy.deepcopy(self._memories)
        try:
            with self.games.transaction():
                yield
        except BaseException:
            self.lineups, self._memories = before
            raise

    def deal(self, rows: Array, script: Array = NO_SCRIPT) -> None:
        """Starts the next episode of these games, with fresh memories."""
        self.games.deal(rows, script)
        self.forget(rows)

    def forget(self, rows: Array) -> None:
        """Gives every agent with memory a fresh one in these games."""
        for index, memory in self._memories.items():
            slots = self._slots(rows[:, None], np.arange(self.lineups.shape[1])).ravel()
            memory.forget(self.agents[index], slots)

    def play(self, rows: Array, watcher: Watcher | None = None) -> None:
        """Lets the agents move until each of these games is over or waits for the caller."""
        if watcher is None and self._share_threads and self.games.threads > 1:
            # Threads would only wait for each other over the last few games.
            work = partial(self._play, leaving=SMALLEST_PART // 2)
            rows = np.concatenate(self.games.in_parts(len(rows), lambda part: work(rows[part])))
        self._play(rows, watcher)

    def _play(self, rows: Array, watcher: Watcher | None = None, leaving: int = 0) -> Array:
        """Stops once at most `leaving` games wait for an agent, and gives those."""
        over, seats = self.games.field("over"), self.games.field("seat")
        while True:
            movers = self.lineups[rows, seats[rows]]
            waiting = (movers != CALLER) & ~over[rows]
            rows, movers = rows[waiting], movers[waiting]
            if len(rows) <= leaving:
                return np.asarray(rows)
            for index, agent in enumerate(self.agents):
                chosen = rows[movers == index]
                if isinstance(agent, ByVariant):
                    variants = self.games.variant(chosen)
                    for variant in np.unique(variants):
                        self._move(index, agent[variant], chosen[variants == variant], watcher)
                elif len(chosen):
                    self._move(index, agent, chosen, watcher)

    def _move(self, index: int, agent: Any, rows: Array, watcher: Watcher | None) -> None:
        games, bare = self.games, unchecked(agent)
        vectors, masks = games.observe(rows, history=wants_history(bare))
        observation = {"observation": vectors, "action_mask": masks}
        if index in self._memories and has_memory(bare):
            slots = self._slots(rows, games.field("seat")[rows])
            with deciding(agent, masks):
                probabilities = self._memories[index].step(bare, observation, slots)
        else:
            probabilities = ask(agent, observation)
        uniforms = decision_uniforms(games.field("key")[rows], games.field("steps")[rows])
        actions = draw_actions(probabilities, uniforms)
        if watcher:
            watcher(rows, observation, probabilities, actions)
        games.step(rows, actions)

    def _new_memory(self, agent: Any) -> BatchedMemory | SeparateMemory | None:
        if isinstance(agent, ByVariant):  # Their states need not have one shape.
            return SeparateMemory() if any(map(has_memory, agent)) else None
        return memory_for(agent, self.lineups.size) if has_memory(agent) else None

    def _slots(self, rows: Array, seats: Array) -> Array:
        return rows * self.lineups.shape[1] + seats  # type: ignore[no-any-return]


def distinct(agents: Sequence[Any]) -> tuple[list[Any], list[int]]:
    """Lists each object once, so that it is asked once for all its seats, and each seat's index."""
    unique = list({id(agent): agent for agent in agents}.values())
    ids = [id(agent) for agent in unique]
    return unique, [ids.index(id(agent)) for agent in agents]


def rotated(lineup: Sequence[int], first_seats: Array) -> Array:
    """Returns a line-up for each game, with `lineup[0]` in this seat and the rest to its left."""
    offsets = (np.arange(len(lineup)) - first_seats[:, None]) % len(lineup)
    return np.asarray(lineup)[offsets]
