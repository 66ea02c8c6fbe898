"""The value of every position, in one pass from the smallest ring to the whole one."""

from collections.abc import Callable, Iterator

import numpy as np

from zoobreak.agents.voila_lours.solver.numbering import ENDS, LOST, SMALLEST_RING, Numbering
from zoobreak.agents.voila_lours.solver.ring import Ring, shares_at_ends
from zoobreak.envs.engine.game import Array
from zoobreak.envs.voila_lours.options import NUM_BACKS, VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP, STOP, Phase

#: `(ring, phase, shoes, geometries, values)`: from the values of the first few actions, as
#: (actions, geometries, columns), to those of the decisions. An illegal action has the value 0.
Decide = Callable[[Ring, Phase, int, Array, Array], Array]


def take_best(ring: Ring, phase: Phase, shoes: int, geometries: Array, values: Array) -> Array:
    return values.max(axis=0)  # type: ignore[no-any-return]


def sweep_back(
    options: VoilaOptions, numbering: Numbering, seat: int, decide: Decide
) -> Iterator[Array]:
    """Returns a matrix for each ring, with this seat's mean share from each position on."""
    ends = shares_at_ends(options)[:, seat, None]
    smaller = np.zeros((ENDS, NUM_BACKS))  # No move leads below the smallest ring.
    for size in range(SMALLEST_RING, sum(options.tiles) + 1):
        ring = Ring(options, numbering, size)
        values = np.zeros(ring.shape)
        values[:ENDS] = ends
        removed = _value_backs(ring, smaller)
        for geometries in ring.batches(np.arange(ring.geometries)):
            tiles = removed[ring.after_tile[:, geometries]]
            values[ring.first_tile_row + geometries] = decide(
                ring, Phase.TILE, 0, geometries, tiles
            )
        for wave in ring.waves():
            for geometries in ring.batches(wave):
                values[ENDS + geometries] = _value_turns(ring, geometries, values, decide)
        yield values
        smaller = values


def _value_backs(ring: Ring, smaller: Array) -> Array:
    removed = np.zeros((ENDS + ring.after_back.shape[1], len(ring.backs)))
    for geometries in ring.batches(np.arange(ring.after_back.shape[1])):
        removed[ENDS + geometries] = sum(
            chances * smaller[rows[geometries]].take(columns, axis=1)
            for rows, columns, chances in zip(
                ring.after_back, ring.column_after_back, ring.back_chance, strict=True
            )
        )
    return removed


def _value_turns(ring: Ring, geometries: Array, values: Array, decide: Decide) -> Array:
    actions = np.zeros((FLIP + 1, len(geometries), len(ring.backs)))
    onward = np.zeros(actions.shape[1:])  # the value with one shoe more
    for shoes, paw in reversed(list(enumerate(ring.paw_chance))):
        ends = ring.after_shoe[shoes, geometries]
        onward[ends != LOST] = values[ends[ends != LOST]]
        actions[FLIP] = paw * values[ring.after_paw[shoes, geometries]] + (1 - paw) * onward
        actions[STOP] = values[ring.after_stop[shoes, geometries]]
        onward = decide(ring, Phase.TOKENS, shoes, geometries, actions)
    return onward
