"""The positions on a ring of one size, and where every move leads as the engine plays it.

How a move shifts the keepers does not depend on the backs that are left, so the engine runs once
for each geometry, and its answer serves all columns.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from zoobreak.agents.voila_lours.solver import numbering as numbers
from zoobreak.agents.voila_lours.solver.numbering import ENDS, LOST, Numbering, place, row_of
from zoobreak.envs.engine.compiler import compiled, jitable
from zoobreak.envs.engine.game import NOBODY, Array, State
from zoobreak.envs.engine.loops import as_state, blank_state
from zoobreak.envs.voila_lours import GAME, rules
from zoobreak.envs.voila_lours.observation import OBSERVATION, observe
from zoobreak.envs.voila_lours.options import NUM_BACKS, VoilaOptions
from zoobreak.envs.voila_lours.rules import FLIP, NUM_ACTIONS, STATE, STOP, Outcome, Phase

_POSITIONS_AT_ONCE = 1 << 13  # few enough to stay in the processor's cache

_SEEN, _FLOATS = OBSERVATION.dtype, OBSERVATION.size


class Ring:
    """The `after_*` tables hold rows by geometry, and LOST for a move that cannot be made."""

    def __init__(self, options: VoilaOptions, numbering: Numbering, size: int) -> None:
        self.numbering, self.size = numbering, size
        self.blank = blank_state(GAME, options)
        self.backs = numbers.backs_by_ring(options)[size]
        self.geometries = numbers.count_geometries(numbering, size)
        self.first_tile_row = ENDS + self.geometries
        self.shape = (ENDS + 2 * self.geometries, len(self.backs))

        # By the shoes flipped so far. `after_shoe` is LOST where flipping goes on.
        depth = min(options.tokens - options.paws + 1, size - 1)
        self.paw_chance = np.zeros(depth)
        tokens = np.full((3, depth, self.geometries), LOST, np.int32)
        self.after_stop, self.after_paw, self.after_shoe = tokens
        _follow_tokens(self.blank, numbering, size, tokens, self.paw_chance)

        # By action. It leads to a state that awaits a back, one ring smaller.
        self.after_tile = np.full((FLIP + size, self.geometries), LOST, np.int32)
        _follow_step(self.blank, numbering, size, Phase.TILE.value, self.after_tile)

        # By back, from that state on.
        smaller = numbers.count_geometries(numbering, size - 1)
        self.after_back = np.zeros((NUM_BACKS, smaller), np.int32)
        _follow_step(self.blank, numbering, size - 1, Phase.BACK_FALLS.value, self.after_back)
        self.back_chance, self.column_after_back = self._reveal_backs(options)

    def waves(self) -> list[Array]:
        """Returns all geometries, grouped so that a turn leads only to turns of earlier groups.

        Most turns end on a smaller ring, but not if no tile is free or the mover is caught.
        """
        done = np.ones(self.shape[0], bool)
        done[ENDS : self.first_tile_row] = False
        waves, waiting = [], np.arange(self.geometries)
        while len(waiting):
            ready = (done[self.after_stop[:, waiting]] & done[self.after_paw[:, waiting]]).all(0)
            if not ready.any():
                raise RuntimeError("the rules allow a position to repeat")
            waves.append(waiting[ready])
            done[ENDS + waiting[ready]] = True
            waiting = waiting[~ready]
        return waves

    def batches(self, geometries: Array, positions: int = _POSITIONS_AT_ONCE) -> Iterator[Array]:
        step = positions // len(self.backs)
        return (geometries[first : first + step] for first in range(0, len(geometries), step))

    def _reveal_backs(self, options: VoilaOptions) -> tuple[Array, Array]:
        columns = numbers.columns_by_backs(options)
        chances = np.zeros((NUM_BACKS, len(self.backs)))
        following = np.zeros(chances.shape, np.int64)
        s = as_state(GAME, self.blank.copy())
        s.ring, s.phase = self.size - 1, Phase.BACK_FALLS
        for column, backs in enumerate(self.backs):
            s.backs = backs
            for back in np.flatnonzero(backs).tolist():
                chances[back, column] = rules.chance_of(s, back)
                following[back, column] = columns[tuple(backs - (np.arange(NUM_BACKS) == back))]
        return chances, following


def opening(options: VoilaOptions) -> State:
    s = as_state(GAME, blank_state(GAME, options))
    rules.start(s)
    return s


def opening_row(options: VoilaOptions, numbering: Numbering) -> int:
    return int(_row_of_state(numbering, np.array([opening(options)], STATE)))


def shares_at_ends(options: VoilaOptions) -> Array:
    """Returns every seat's share at each end of the game, as (ENDS, P)."""
    rewards, shares, scores = np.zeros((3, ENDS, options.num_players))
    s = opening(options)
    for row, catcher in enumerate([NOBODY, *range(options.num_players)], start=LOST):
        s.over, s.catcher = True, catcher
        rules.write_result(s, rewards[row], shares[row], scores[row])
    return np.asarray(shares)


@compiled
def _row_of_state(numbering: Numbering, states: Array) -> int:
    return row_of(numbering, states[0])


@jitable
def _set_up(
    blank: Array, numbering: Numbering, ring: int, geometry: int, phase: int, states: Array
) -> None:
    """Into the first of the states; the second is for trying a move."""
    states[0] = blank.view(STATE)[0]
    place(numbering, ring, geometry, states[0])
    states[0].phase = phase


@compiled
def _follow_tokens(
    blank: Array, numbering: Numbering, ring: int, after: Array, paw_chance: Array
) -> None:
    after_stop, after_paw, after_shoe = after[0], after[1], after[2]
    states = np.empty(2, STATE)
    s, branch = states[0], states[1]
    for geometry in range(after.shape[2]):
        _set_up(blank, numbering, ring, geometry, Phase.TOKENS.value, states)
        for shoes in range(len(paw_chance)):
            if rules.is_legal(s, s.seat, STOP):
                states[1] = s
                rules.apply_action(branch, STOP)
                after_stop[shoes, geometry] = row_of(numbering, branch)
            rules.apply_action(s, FLIP)
            paw_chance[shoes] = rules.chance_of(s, Outcome.PAW.value)
            states[1] = s
            rules.apply_chance(branch, Outcome.PAW.value)
            after_paw[shoes, geometry] = row_of(numbering, branch)
            if rules.chance_of(s, Outcome.SHOE.value) == 0:
                break
            rules.apply_chance(s, Outcome.SHOE.value)
            if s.over:
                after_shoe[shoes, geometry] = row_of(numbering, s)
                break


@compiled
def _follow_step(blank: Array, numbering: Numbering, ring: int, phase: int, after: Array) -> None:
    """Follows each back that may show, or else each legal action."""
    states = np.empty(2, STATE)
    s, branch = states[0], states[1]
    for geometry in range(after.shape[1]):
        _set_up(blank, numbering, ring, geometry, phase, states)
        for move in range(len(after)):
            if phase == Phase.BACK_FALLS:
                states[1] = s
                rules.apply_chance(branch, move)
            elif rules.is_legal(s, s.seat, move):
                states[1] = s
                rules.apply_action(branch, move)
            else:
                continue
            after[move, geometry] = row_of(numbering, branch)


def states_at(ring: Ring, phase: Phase, shoes: int, geometries: Array, columns: Array) -> Array:
    stage = ring.size, phase.value, shoes
    return _states(ring.blank, ring.numbering, stage, geometries, ring.backs[columns])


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


@compiled
def _states(blank: Array, numbering: Numbering, stage: Any, geometries: Any, backs: Array) -> Array:
    states, (ring, phase, shoes) = np.empty((len(geometries), len(blank)), np.uint8), stage
    template, games = blank.view(STATE), states.view(STATE)
    for row in range(len(states)):
        games[row, 0] = template[0]
        s = games[row, 0]
        place(numbering, ring, geometries[row], s)
        s.phase, s.shoes = phase, shoes
        for back in range(NUM_BACKS):
            s.backs[back] = backs[row, back]
    return states
