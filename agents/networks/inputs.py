"""A network's inputs: compiled features of observations, and of whole states for its critic."""

from collections.abc import Callable
from functools import cache

import numpy as np

from envs.engine.compiler import compiled
from envs.engine.game import Array, Game, State
from envs.engine.layout import Layout

#: A jitable function that fills a zeroed record with features for `s.seat`.
Writer = Callable[[State, State], None]


@cache
def from_observations(game: Game, layout: Layout, write: Writer) -> Callable[[Array], Array]:
    """The writer gets only what an observation holds, so a policy cannot cheat."""
    encoding, state_type, feature_type = game.encoding, game.rules.STATE, layout.dtype
    observation_type, state_size, size = (
        encoding.OBSERVATION.dtype,
        state_type.itemsize,
        layout.size,
    )

    @compiled
    def features(vectors: Array) -> Array:
        rows, scratch = np.zeros((len(vectors), size), np.float32), np.empty(state_size, np.uint8)
        observations, out = vectors.view(observation_type), rows.view(feature_type)
        s = scratch.view(state_type)[0]
        for row in range(len(vectors)):
            scratch.fill(0)
            encoding.decode_observation(observations[row, 0], s)
            write(s, out[row, 0])
        return rows

    return features


@cache
def from_states(game: Game, layout: Layout, write: Writer) -> Callable[[Array], Array]:
    state_type, feature_type, size = game.rules.STATE, layout.dtype, layout.size

    @compiled
    def secrets(states: Array) -> Array:
        rows = np.zeros((len(states), size), np.float32)
        games, out = states.view(state_type), rows.view(feature_type)
        for row in range(len(states)):
            write(games[row, 0], out[row, 0])
        return rows

    return secrets
