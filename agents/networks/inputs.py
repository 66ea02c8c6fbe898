"""A network's inputs: compiled features of observations, and of whole states for its critic."""

from collections.abc import Callable
from functools import cache

import numpy as np

from zoobreak.envs.engine.compiler import compiled, jitable, keep_alive
from zoobreak.envs.engine.game import Array, Game, State
from zoobreak.envs.engine.layout import Layout

#: A jitable function that fills its fields of a zeroed record, for the seat to move.
Writer = Callable[[State, State], None]


@jitable
def no_secrets(s: State, out: State) -> None:
    """Writes nothing, for a game in which nothing is hidden."""


@cache
def encoder(
    game: Game, layout: Layout, write_features: Writer, write_secrets: Writer = no_secrets
) -> Callable[[Array, Array, Array], None]:
    """Compiles `encode(observations, states, out)`. With no states, the secrets are zeros.

    The features come from a state that holds only what was observed, so a policy cannot cheat.
    """
    encoding, state_type, input_type = game.encoding, game.rules.STATE, layout.dtype
    observation_type, state_size = encoding.OBSERVATION.dtype, state_type.itemsize

    @compiled
    def encode(vectors: Array, states: Array, out: Array) -> None:
        observations, inputs = vectors.view(observation_type), out.view(input_type)
        games, scratch = states.view(state_type), np.empty(state_size, np.uint8)
        seen = scratch.view(state_type)[0]
        for row in range(len(vectors)):
            for column in range(out.shape[1]):
                out[row, column] = 0
            scratch.fill(0)
            encoding.decode_observation(observations[row, 0], seen)
            write_features(seen, inputs[row, 0])
            if len(games):
                write_secrets(games[row, 0], inputs[row, 0])
        keep_alive(scratch)

    return encode
