"""What agents do in numbered positions."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from zoobreak.agents.voila_lours.solver.numbering import Numbering, place
from zoobreak.agents.voila_lours.solver.ring import Ring
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import distinct
from zoobreak.envs.voila_lours import rules
from zoobreak.envs.voila_lours.observation import OBSERVATION, observe
from zoobreak.envs.voila_lours.options import NUM_BACKS
from zoobreak.envs.voila_lours.rules import NUM_ACTIONS, STATE, Phase

_SEEN, _FLOATS = OBSERVATION.dtype, OBSERVATION.size


def ask(
    lineup: Sequence[Any], ring: Ring, phase: Phase, shoes: int, geometries: Array, columns: Array
) -> Array:
    """Returns the movers' probabilities, as (N, A). No agent is asked about a forced decision."""
    states = states_at(ring, phase, shoes, geometries, columns)
    masks = masks_of(states)
    probabilities = masks.astype(np.float64)
    is_choice, seats = _totals(probabilities) > 1, states.view(STATE)["seat"][:, 0]
    for agent in distinct(lineup)[0]:
        plays = np.array([other is agent for other in lineup])
        rows = np.flatnonzero(is_choice & plays[seats])
        if len(rows):
            batch = {"observation": vectors_of(states[rows]), "action_mask": masks[rows]}
            probabilities[rows] = agent.probabilities(batch)
    probabilities /= _totals(probabilities)[:, None]  # as sampling does, after rounding
    return probabilities


def states_at(ring: Ring, phase: Phase, shoes: int, geometries: Array, columns: Array) -> Array:
    states = np.empty((len(geometries), STATE.itemsize), np.uint8)
    backs = ring.backs[columns]
    _set_up(ring.blank, ring.numbering, ring.size, phase.value, shoes, geometries, backs, states)
    return states


@compiled
def masks_of(states: Array) -> Array:
    games, masks = states.view(STATE), np.zeros((len(states), NUM_ACTIONS), np.int8)
    for row in range(len(states)):
        rules.write_mask(games[row, 0], games[row, 0].seat, masks[row])
    return masks


@compiled
def vectors_of(states: Array) -> Array:
    vectors = np.zeros((len(states), _FLOATS), np.float32)
    games, observations = states.view(STATE), vectors.view(_SEEN)
    for row in range(len(states)):
        observe(games[row, 0], games[row, 0].seat, observations[row, 0])
    return vectors


def _totals(probabilities: Array) -> Array:
    return np.einsum("ij->i", probabilities)  # type: ignore[no-any-return]  # `sum` is slower.


@compiled
def _set_up(
    blank: Array,
    numbering: Numbering,
    ring: int,
    phase: int,
    shoes: int,
    geometries: Array,
    backs: Array,
    states: Array,
) -> None:
    template, games = blank.view(STATE), states.view(STATE)
    for row in range(len(states)):
        games[row, 0] = template[0]
        s = games[row, 0]
        place(numbering, ring, geometries[row], s)
        s.phase, s.shoes = phase, shoes
        for back in range(NUM_BACKS):
            s.backs[back] = backs[row, back]
