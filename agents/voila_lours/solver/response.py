"""The best response of one seat to an agent that plays all the others."""

from collections import deque
from functools import partial
from typing import Any

import numpy as np

from zoobreak.agents.progress import progress_bar
from zoobreak.agents.voila_lours.solver.asking import ask
from zoobreak.agents.voila_lours.solver.backward import sweep_back
from zoobreak.agents.voila_lours.solver.forward import sweep_forward
from zoobreak.agents.voila_lours.solver.numbering import ENDS, LOST, Numbering, count_positions
from zoobreak.agents.voila_lours.solver.ring import Ring, opening_row
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.game import Array
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import Phase


def response_share(options: VoilaOptions, agent: Any, seat: int, progress: bool) -> float:
    numbering = Numbering.of(options, by_seat=True)
    positions = count_positions(options, numbering)
    with progress_bar("Listing positions", positions, progress) as advance:
        anyone = partial(ask, [UniformPolicy()] * options.num_players)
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
        choices = ask(lineup, ring, phase, shoes, geometries[rows], columns)[:, : len(values)]
        decided[rows, columns] = np.einsum("na,an->n", choices, values[:, rows, columns])
        advance(decided.size if shoes == 0 else 0)
        return decided

    with progress_bar(f"Best response of seat {seat}", positions, progress) as advance:
        (whole_ring,) = deque(sweep_back(options, numbering, seat, decide), maxlen=1)
    return float(whole_ring[opening_row(options, numbering), 0])
