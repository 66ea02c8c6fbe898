"""An agent's policy, action values and visits in every position.

A *stage* is a number of shoes flipped, or last the choice of a tile. Each stage of each ring has a
record for each geometry and column: the visits, then each action's chance, then each one's value.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from zoobreak.agents.voila_lours.solver import numbering as numbers
from zoobreak.agents.voila_lours.solver.numbering import ENDS, Numbering, geometry_of
from zoobreak.agents.voila_lours.solver.ring import Ring, masks_of, states_at, vectors_of
from zoobreak.agents.voila_lours.solver.sweeps import sweep_back, sweep_forward
from zoobreak.agents.voila_lours.solver.table import read_decisions
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array
from zoobreak.envs.voila_lours.observation import OBSERVATION
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.possible import is_possible
from zoobreak.envs.voila_lours.rules import FLIP, STATE, Phase

_SEEN = OBSERVATION.dtype
_ASKED_AT_ONCE = 2048  # observations. More would take fresh pages of memory each time.


def record_shapes(options: VoilaOptions) -> Array:
    """Returns the geometries, the columns and the floats of a record, by ring and stage."""
    numbering, stages = Numbering.of(options, by_seat=False), options.tokens - options.paws + 2
    shapes = np.zeros((sum(options.tiles) + 1, stages, 3), np.int64)
    for size, (rows, columns) in enumerate(numbers.matrix_shapes(options, numbering)):
        shapes[size] = (rows - ENDS) // 2, columns, 1 + 2 * (FLIP + 1)
        shapes[size, -1, -1] = 1 + 2 * (FLIP + size)
    return shapes


class VoilaPolicy:
    """All play alike and see the ring from their own side, so a record's mover is seat 0."""

    def __init__(self, options: VoilaOptions, agent: Any, advance: Callable[[float], None]) -> None:
        self._shapes, self._columns = record_shapes(options), numbers.columns_by_backs(options)
        sizes = self._shapes.prod(axis=-1)
        self._starts = sizes.cumsum().reshape(sizes.shape) - sizes
        self._records = np.zeros(sizes.sum())
        self._options, self._rings = options, dict[int, Ring]()
        # Rivals are paid differently, so the sweeps follow seat 0 through the others' turns too.
        self._numbering = Numbering.of(options, by_seat=not options.cooperative)
        self._add_values(agent, advance)
        self._add_visits()

    def look_up(self, vectors: Array, probabilities: Array, q: Array, visits: Array) -> None:
        layout = self._numbering, self._columns, self._shapes, self._starts
        states = read_decisions(self._options, vectors)
        _look_up(layout, self._records, states, (probabilities, q, visits))

    def reached(self) -> Iterator[tuple[Array, Array]]:
        for ring in self._rings.values():
            flips = [(Phase.TOKENS, shoes) for shoes in range(len(ring.paw_chance))]
            for phase, shoes in [*flips, (Phase.TILE, 0)]:
                visits = self._stage(ring, phase, shoes)[0]
                for seen in ring.batches(np.arange(len(visits))):
                    rows, columns = np.nonzero(visits[seen])
                    geometries = seen[rows] * self._numbering.movers
                    states = states_at(ring, phase, shoes, geometries, columns)
                    yield vectors_of(states), masks_of(states)

    def _stage(self, ring: Ring, phase: Phase, shoes: int) -> tuple[Array, Array, Array]:
        """Returns views of the visits, the chances and the values."""
        index = ring.size, -1 if phase == Phase.TILE else shoes
        shape = self._shapes[index]
        records = self._records[self._starts[index] :][: shape.prod()].reshape(shape)
        policy, q = np.split(records[..., 1:], 2, axis=-1)
        return records[..., 0], policy, q

    def _add_values(self, agent: Any, advance: Callable[[float], None]) -> None:
        def decide(ring: Ring, phase: Phase, shoes: int, geometries: Array, shares: Array) -> Any:
            self._rings[ring.size], width = ring, len(ring.backs)
            _, policy, q = self._stage(ring, phase, shoes)
            # Each geometry comes first with seat 0 to move, and that answer serves all movers.
            seen, movers = np.divmod(geometries, ring.numbering.movers)
            states = states_at(ring, phase, shoes, geometries, np.zeros_like(geometries))
            own, masks = (movers == 0) & _are_possible(vectors_of(states), states), masks_of(states)
            forced = own & (masks.sum(axis=1) == 1)
            policy[seen[forced]] = masks[forced, None, : len(shares)]
            for part in ring.batches(np.flatnonzero(own & ~forced), _ASKED_AT_ONCE):
                columns = np.tile(np.arange(width), len(part))
                states = states_at(ring, phase, shoes, geometries[part].repeat(width), columns)
                batch = {"observation": vectors_of(states), "action_mask": masks_of(states)}
                answers = agent.probabilities(batch)[:, : len(shares)].reshape(len(part), width, -1)
                policy[seen[part]] = answers / np.einsum("gca->gc", answers)[..., None]
            q[seen[own]] = (2 * shares[:, own] - 1).transpose(1, 2, 0)  # A loss pays -1.
            advance(len(geometries) * width / total)
            return np.einsum("gca,agc->gc", policy[seen], shares)

        total = self._shapes[..., :2].prod(axis=-1).sum() * self._numbering.movers
        deque(sweep_back(self._options, self._numbering, 0, decide), maxlen=0)

    def _add_visits(self) -> None:
        def choose(ring: Ring, phase: Phase, shoes: int, geometries: Array, columns: Array) -> Any:
            return self._stage(ring, phase, shoes)[1][geometries // ring.numbering.movers, columns]

        sweep = sweep_forward(self._options, self._numbering, choose, lambda *_: None, self._rings)
        for ring, chances in zip(reversed(self._rings.values()), sweep, strict=True):
            by_mover = chances[ENDS:].reshape(2, -1, ring.numbering.movers, len(ring.backs))
            turns, self._stage(ring, Phase.TILE, 0)[0][:] = by_mover.sum(axis=2)
            for shoes, paw in enumerate(ring.paw_chance):
                visits, policy, _ = self._stage(ring, Phase.TOKENS, shoes)
                visits[:] = turns * (policy[..., 0] + policy[..., 1] > 0)  # 0 past a catch
                turns = turns * policy[..., FLIP] * (1 - paw)


@compiled
def _are_possible(vectors: Array, states: Array) -> Array:
    """Says which are decisions. Some numbers lie past a catch, or have no tile to choose."""
    seen, games = vectors.view(_SEEN), states.view(STATE)
    return np.array([is_possible(seen[row, 0], games[row, 0]) for row in range(len(states))])


@compiled
def _look_up(layout: Any, records: Array, states: Array, out: tuple[Array, Array, Array]) -> None:
    (numbering, columns, shapes, starts), (probabilities, q, visits) = layout, out
    places = np.empty((len(states), 2), np.int64)
    for row, s in enumerate(states.view(STATE)[:, 0]):
        stage = -1 if s.phase == Phase.TILE else s.shoes
        width, floats = shapes[s.ring, stage, 1], shapes[s.ring, stage, 2]
        column = columns[s.backs[0], s.backs[1], s.backs[2], s.backs[3]]
        seen = geometry_of(numbering, s) // numbering.movers
        places[row] = starts[s.ring, stage] + (seen * width + column) * floats, floats // 2
    visits[:] = records[places[:, 0]]  # By itself, this loop fetches many records at a time.
    for row, (first, actions) in enumerate(places):
        for action in range(actions):
            probabilities[row, action] = records[first + 1 + action]
            q[row, action] = records[first + 1 + actions + action]
