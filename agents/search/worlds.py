"""Batches of sampled worlds: copying them, and asking an agent about many that look alike."""

from typing import Any

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.actions import ask
from zoobreak.envs.engine.agent import Agent, Batch
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.counting import count_decisions
from zoobreak.envs.engine.game import Array, wants_history

# A round number's fraction is all zeros, so its exponent is folded onto that before it is hashed.
_FRACTION_BITS = np.uint64(23)


class Worlds(GameBatch):
    """Games that a search imagines. The moves of all their seats count as its own."""

    def step(self, *arguments: Any, **keywords: Any) -> int:
        moves = super().step(*arguments, **keywords)
        count_decisions(moves)
        return moves


class AskedOnce:
    """The same agent, asked only once about observations that are equal."""

    def __init__(self, agent: Agent) -> None:
        self._agent = agent
        self.observation = "history" if wants_history(agent) else "current"

    def probabilities(self, observation: Batch) -> Array:
        first, groups = grouped(hashes(observation["observation"]))
        distinct = {key: rows[first] for key, rows in observation.items()}
        return ask(self._agent, distinct)[groups]


def copies(worlds: GameBatch, rows: Array) -> GameBatch:
    """Returns a new batch of these worlds. A row may be named several times."""
    batch = Worlds(worlds.game, worlds.options, len(rows))
    batch.states, batch.actions = worlds.states[rows], worlds.actions[rows]
    return batch


def shown_to(agent: Agent, worlds: GameBatch, rows: Array) -> Batch:
    """Returns what the agent would be shown as the seat to move."""
    vectors, masks = worlds.observe(rows, history=wants_history(agent))
    return {"observation": vectors, "action_mask": masks}


def grouped(labels: Array) -> tuple[Array, Array]:
    """Returns the first row of each group of equal labels, and each row's group."""
    _, first, groups = np.unique(labels, return_index=True, return_inverse=True)
    return first, groups


@compiled
def hashes(vectors: Array) -> Array:
    """Returns a uint64 for each row of float32: a weighted sum, far faster than a chain."""
    words = vectors.view(np.uint32)
    factors = np.empty(words.shape[1], np.uint64)
    for column in range(len(factors)):
        factors[column] = rng.branch(np.uint64(0), column)
    sums = np.zeros(len(words), np.uint64)
    for row in range(len(words)):
        total = np.uint64(0)
        for column in range(len(factors)):
            word = np.uint64(words[row, column])
            total += factors[column] * (word ^ (word >> _FRACTION_BITS))
        sums[row] = total
    return sums
