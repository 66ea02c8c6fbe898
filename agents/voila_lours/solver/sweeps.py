"""The passes over all positions: forward for the chance to reach each, and back for its value."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from zoobreak.agents.progress import Advance, progress_bar
from zoobreak.agents.voila_lours.solver import numbering as numbers
from zoobreak.agents.voila_lours.solver.numbering import ENDS, LOST, SMALLEST_RING, Numbering
from zoobreak.agents.voila_lours.solver.ring import (
    Ring,
    masks_of,
    opening_row,
    shares_at_ends,
    states_at,
    vectors_of,
)
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.game import Array
from zoobreak.envs.engine.seating import distinct
from zoobreak.envs.voila_lours.options import NUM_BACKS, VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP, STATE, STOP, Phase

#: `(ring, phase, shoes, geometries, columns)`: the movers' probabilities, as `_ask` gives them.
Choose = Callable[[Ring, Phase, int, Array, Array], Array]

#: `(ring, phase, shoes, geometries, values)`: from the values of the first few actions, as
#: (actions, geometries, columns), to those of the decisions. An illegal action has the value 0.
Decide = Callable[[Ring, Phase, int, Array, Array], Array]


def exact_shares(options: VoilaOptions, lineup: Sequence[Any], progress: bool) -> Array:
    numbering = Numbering.of(options, by_seat=True)
    positions = numbers.count_positions(options, numbering)
    with progress_bar("Summing all outcomes", positions, progress) as advance:
        matrices = sweep_forward(options, numbering, partial(_ask, lineup), advance)
        ends = sum(chances[:ENDS].sum(axis=1) for chances in matrices)
    return np.asarray(ends @ shares_at_ends(options)).clip(0, 1)


def _ask(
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


def _totals(probabilities: Array) -> Array:
    return np.einsum("ij->i", probabilities)  # type: ignore[no-any-return]  # `sum` is slower.


def sweep_forward(
    options: VoilaOptions,
    numbering: Numbering,
    choose: Choose,
    advance: Advance,
    rings: Mapping[int, Ring] = {},
) -> Iterator[Array]:
    """Returns a matrix for each ring, with the chance that a game passes through each position."""
    shapes = numbers.matrix_shapes(options, numbering)
    chances = np.zeros(shapes[-1])
    chances[opening_row(options, numbering)] = 1
    for size in range(sum(options.tiles), SMALLEST_RING - 1, -1):
        ring = rings.get(size) or Ring(options, numbering, size)
        for wave in reversed(ring.waves()):
            for geometries in _reached(ring, chances, ENDS, wave, advance):
                _play_tokens(ring, choose, geometries, chances)
        removed = np.zeros((ENDS + ring.after_back.shape[1], len(ring.backs)))
        everywhere = np.arange(ring.geometries)
        for geometries in _reached(ring, chances, ring.first_tile_row, everywhere, advance):
            _play_tiles(ring, choose, geometries, chances, removed)
        yield chances
        chances = np.zeros(shapes[size - 1])
        _show_backs(ring, removed, chances)


def _reached(
    ring: Ring, chances: Array, first_row: int, geometries: Array, advance: Advance
) -> Iterator[Array]:
    """Batches of those geometries that some game reaches."""
    reached = geometries[chances[first_row + geometries].any(axis=1)]
    advance((len(geometries) - len(reached)) * len(ring.backs))
    for batch in ring.batches(reached):
        yield batch
        advance(len(batch) * len(ring.backs))


def _positions(chances: Array, first_row: int, geometries: Array) -> tuple[Array, Array, Array]:
    """Returns the geometry, column and chance of each position whose chance is not 0."""
    block = chances[first_row + geometries]
    rows, columns = np.nonzero(block)
    return geometries[rows], columns, block[rows, columns]


def _play_tokens(ring: Ring, choose: Choose, geometries: Array, chances: Array) -> None:
    geometries, columns, mass = _positions(chances, ENDS, geometries)
    for shoes, paw in enumerate(ring.paw_chance):
        if shoes:
            choices = choose(ring, Phase.TOKENS, shoes, geometries, columns)
            _add(chances, ring.after_stop[shoes, geometries], columns, mass * choices[:, STOP])
            mass = mass * choices[:, FLIP]
        _add(chances, ring.after_paw[shoes, geometries], columns, mass * paw)
        mass = mass * (1 - paw)
        ends = ring.after_shoe[shoes, geometries]
        _add(chances, ends, columns, mass * (ends != LOST))
        going = (ends == LOST) & (mass > 0)
        if not going.any():
            return
        geometries, columns, mass = geometries[going], columns[going], mass[going]


def _play_tiles(
    ring: Ring, choose: Choose, geometries: Array, chances: Array, removed: Array
) -> None:
    geometries, columns, mass = _positions(chances, ring.first_tile_row, geometries)
    choices = choose(ring, Phase.TILE, 0, geometries, columns)
    for action, rows in enumerate(ring.after_tile):
        _add(removed, rows[geometries], columns, mass * choices[:, action])


def _show_backs(ring: Ring, removed: Array, smaller: Array) -> None:
    for batch in ring.batches(np.flatnonzero(removed[ENDS:].any(axis=1))):
        geometries, columns, mass = _positions(removed, ENDS, batch)
        for rows, following, chance in zip(
            ring.after_back, ring.column_after_back, ring.back_chance, strict=True
        ):
            _add(smaller, rows[geometries], following[columns], mass * chance[columns])


def _add(matrix: Array, rows: Array, columns: Array, mass: Array) -> None:
    np.add.at(matrix.reshape(-1), rows * matrix.shape[1] + columns, mass)  # Flat is far faster.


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


def response_share(options: VoilaOptions, agent: Any, seat: int, progress: bool) -> float:
    numbering = Numbering.of(options, by_seat=True)
    positions = numbers.count_positions(options, numbering)
    with progress_bar("Listing positions", positions, progress) as advance:
        anyone = partial(_ask, [UniformPolicy()] * options.num_players)
        matrices = sweep_forward(options, numbering, anyone, advance)
        possible = {sum(options.tiles) - gone: chances > 0 for gone, chances in enumerate(matrices)}
    lineup = [agent] * options.num_players

    def decide(ring: Ring, phase: Phase, shoes: int, geometries: Array, values: Array) -> Array:
        decided: Array = values.max(axis=0)
        asked = geometries % numbering.movers != seat
        if phase == Phase.TOKENS:
            asked &= (ring.after_shoe[:shoes, geometries] == LOST).all(axis=0)  # no catch so far
        first_row = ENDS if phase == Phase.TOKENS else ring.first_tile_row
        rows, columns = np.nonzero(possible[ring.size][first_row + geometries] & asked[:, None])
        choices = _ask(lineup, ring, phase, shoes, geometries[rows], columns)[:, : len(values)]
        decided[rows, columns] = np.einsum("na,an->n", choices, values[:, rows, columns])
        advance(decided.size if shoes == 0 else 0)
        return decided

    with progress_bar(f"Best response of seat {seat}", positions, progress) as advance:
        (whole_ring,) = deque(sweep_back(options, numbering, seat, decide), maxlen=1)
    return float(whole_ring[opening_row(options, numbering), 0])
