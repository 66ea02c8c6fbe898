"""Pingvasion with perfect recall. The functions are those of `game.History`."""

import numpy as np

from zoobreak.envs.engine.compiler import jitable, keep_alive
from zoobreak.envs.engine.game import Array, Fields, State
from zoobreak.envs.engine.layout import Field, Layout
from zoobreak.envs.pingvasion import observation, rules
from zoobreak.envs.pingvasion.cards import NUM_ZONES, SPOTTER, TWINS, VALUE
from zoobreak.envs.pingvasion.observation import write_card
from zoobreak.envs.pingvasion.options import DRAW, MAX_PILE, MAX_PLAYERS, MAX_ROUNDS
from zoobreak.envs.pingvasion.past import invent_past
from zoobreak.envs.pingvasion.rules import LEFT, NUM_STAGES, RIGHT, Stage

OBSERVATION = Layout(
    *observation.OBSERVATION.fields,
    Field("drawn", (MAX_PILE, NUM_ZONES)),
    Field("passed", (MAX_ROUNDS, 2, NUM_ZONES)),
    Field("received", (MAX_ROUNDS, 2, NUM_ZONES)),
    Field("plays", (MAX_ROUNDS, MAX_PLAYERS, 2, NUM_ZONES)),
)
_SIZE, _FIELDS = OBSERVATION.size, OBSERVATION.dtype


@jitable
def observe(s: State, actions: Array, seat: int, out: Fields) -> None:
    observation.observe(s, seat, out)
    _write_draws(s, seat, out)
    step = twins = spotters = 0  # The last two have a bit for each seat.
    for number in range(min(s.round + 1, s.rounds)):
        _write_passes(s, actions, step, seat, out.passed[number], out.received[number])
        step += 2 * s.num_players
        next_twins = next_spotters = 0
        for stage in range(Stage.PLAY.value, NUM_STAGES):
            for mover in range(s.num_players):
                bit = 1 << mover
                if step < s.steps and rules.is_asked(stage, twins & bit > 0, spotters & bit > 0):
                    card = actions[step]
                    step += 1
                    next_twins |= bit * (VALUE[card] == TWINS)
                    next_spotters |= bit * (VALUE[card] == SPOTTER)
                    if number < s.round or mover == seat or rules.is_shown(s, mover):
                        offset = mover - seat + (s.num_players if mover < seat else 0)
                        write_card(card, out.plays[number, offset, stage % 2])
        twins, spotters = next_twins, next_spotters


@jitable
def resample(s: State, actions: Array, seat: int) -> None:
    vector = np.zeros(_SIZE, np.float32)
    seen = vector.view(_FIELDS)[0]
    observe(s, actions, seat, seen)
    invent_past(seen, s, actions, seat, False)
    keep_alive(vector)


@jitable
def imagine(seen: Fields, s: State, actions: Array) -> bool:
    """Resamples from a mover's observation alone, into a state that is zero but for its key.

    The mover becomes seat 0. Returns False for a history that no game gives.
    """
    observation.decode_observation(seen, s)
    s.draws = s.dealt
    return invent_past(seen, s, actions, 0, False)


@jitable
def _write_draws(s: State, seat: int, out: Fields) -> None:
    """Cards drawn together have no order, so each is written at its rank among them."""
    pile = seat * rules.pile_size(s)
    for index in range(2 * DRAW):
        card, rank = s.deck[pile + index], 0
        for other in range(2 * DRAW):
            rival = s.deck[pile + other]
            rank += rival <= card if other < index else rival < card
        write_card(card, out.drawn[rank])
    for index in range(2 * DRAW, rules.cards_drawn(s), DRAW):
        _write_unordered(s.deck[pile + index], s.deck[pile + index + 1], out.drawn[index:])


@jitable
def _write_passes(
    s: State, actions: Array, step: int, seat: int, passed: Array, received: Array
) -> None:
    """Writes the seat's passes of one round. From `step` on, all pass left and then all right."""
    to_left, to_right = step, step + s.num_players
    if to_left + seat < s.steps:
        write_card(actions[to_left + seat], passed[LEFT])
    if to_right + seat < s.steps:
        write_card(actions[to_right + seat], passed[RIGHT])
    if to_right + s.num_players <= s.steps:
        from_left = actions[to_right + rules.neighbour(s, seat, LEFT)]
        from_right = actions[to_left + rules.neighbour(s, seat, RIGHT)]
        if s.num_players == 2:
            _write_unordered(from_left, from_right, received)
        else:
            write_card(from_left, received[LEFT])
            write_card(from_right, received[RIGHT])


@jitable
def _write_unordered(first: int, second: int, cards: Array) -> None:
    write_card(min(first, second), cards[0])
    write_card(max(first, second), cards[1])
