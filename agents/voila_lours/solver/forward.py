"""The chance to reach every position, in one pass from the whole ring to the smallest."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from zoobreak.agents.progress import Advance, progress_bar
from zoobreak.agents.voila_lours.solver.asking import ask
from zoobreak.agents.voila_lours.solver.numbering import (
    ENDS,
    LOST,
    SMALLEST_RING,
    Numbering,
    count_positions,
    matrix_shapes,
)
from zoobreak.agents.voila_lours.solver.ring import Ring, opening_row, shares_at_ends
from zoobreak.envs.engine.game import Array
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP, STOP, Phase

#: `(ring, phase, shoes, geometries, columns)`: the movers' probabilities, as `ask` gives them.
Choose = Callable[[Ring, Phase, int, Array, Array], Array]


def exact_shares(options: VoilaOptions, lineup: Sequence[Any], progress: bool) -> Array:
    numbering = Numbering.of(options, by_seat=True)
    positions = count_positions(options, numbering)
    with progress_bar("Summing all outcomes", positions, progress) as advance:
        matrices = sweep_forward(options, numbering, partial(ask, lineup), advance)
        ends = sum(chances[:ENDS].sum(axis=1) for chances in matrices)
    return np.asarray(ends @ shares_at_ends(options)).clip(0, 1)


def sweep_forward(
    options: VoilaOptions,
    numbering: Numbering,
    choose: Choose,
    advance: Advance,
    rings: Mapping[int, Ring] = {},
) -> Iterator[Array]:
    """Returns a matrix for each ring, with the chance that a game passes through each position."""
    shapes = matrix_shapes(options, numbering)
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
