"""Whether the fields of perfect recall tell a past that fits the rest of the observation."""

import numpy as np

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, Fields, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import (
    NO_CARD,
    NUM_CARDS,
    NUM_ZONES,
    SPOTTER,
    TWINS,
    VALUE,
    ZONE,
)
from zoobreak.envs.pingvasion.observation import TEN, read_card
from zoobreak.envs.pingvasion.options import MAX_PILE, MAX_PLAYERS, MAX_ROUNDS
from zoobreak.envs.pingvasion.rules import Stage

_NONSENSE = -2  # in place of a card


@jitable
def is_possible_history(seen: Fields, s: State) -> bool:
    """Says whether this history can lead to the state, which `is_possible` must have passed."""
    if s.over:  # There is nothing to decide, and a forfeit may have cut the last round anywhere.
        return True
    return _own_cards_fit(seen, s) and _plays_fit(seen, s)


@jitable
def _card(by_zone: Array) -> int:
    card = read_card(by_zone)
    for zone in range(NUM_ZONES):
        value = VALUE[card] if card != NO_CARD and zone == ZONE[card] else 0
        if abs(by_zone[zone] * TEN - value) > value / 1000:  # leaves room for float16
            return _NONSENSE
    return card


@jitable
def _count(by_zone: Array, expected: bool, s: State, counts: Array, change: int) -> bool:
    """Says whether there is a card of this game where one is expected, and else none."""
    card = _card(by_zone)
    if card < 0:
        return card == NO_CARD and not expected
    counts[card] += change
    return bool(expected and ZONE[card] < s.zones)


@jitable
def _own_cards_fit(seen: Fields, s: State) -> bool:
    hand, fit = np.zeros(NUM_CARDS, np.int8), True
    for index in range(MAX_PILE):
        fit &= _count(seen.drawn[index], index < rules.cards_drawn(s), s, hand, 1)
    for number in range(MAX_ROUNDS):
        taken_up = number < s.round + (s.stage > Stage.PASS_RIGHT)
        for slot in range(2):
            passed, played = seen.passed[number, slot], seen.plays[number, 0, slot]
            face_down = number == s.round and s.passing[0, slot] != NO_CARD
            fit &= _count(passed, taken_up or face_down, s, hand, -1)
            fit &= not face_down or _card(passed) == s.passing[0, slot]
            fit &= _count(seen.received[number, slot], taken_up, s, hand, 1)
            fit &= _count(played, played.any(), s, hand, -1)
    return fit and bool((hand == s.hand[0]).all())


@jitable
def _plays_fit(seen: Fields, s: State) -> bool:
    shown, fit = np.zeros(NUM_CARDS, np.int8), True
    for seat in range(MAX_PLAYERS):
        twins = spotter = False
        for number in range(MAX_ROUNDS):
            first, second = seen.plays[number, seat, 0], seen.plays[number, seat, 1]
            finished = number < s.round and seat < s.num_players
            if number == s.round:
                fit &= twins == (s.twins[seat] > 0) and spotter == (s.spotter[seat] > 0)
                for slot, card in enumerate((_card(first), _card(second))):
                    fit &= card == s.played[seat, slot]
                    if card >= 0 and rules.is_shown(s, seat):
                        shown[card] += 1
                continue
            fit &= _count(first, finished, s, shown, 1)
            fit &= _count(second, finished and twins, s, shown, 1)
            twins = finished and (_has_value(first, TWINS) or _has_value(second, TWINS))
            spotter = finished and (_has_value(first, SPOTTER) or _has_value(second, SPOTTER))
    return fit and bool((shown == s.shown).all())


@jitable
def _has_value(by_zone: Array, value: int) -> bool:
    return bool(round(by_zone.sum() * TEN) == value)
