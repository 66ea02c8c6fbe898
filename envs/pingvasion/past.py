"""Inventing a past that leads to redrawn hands, and that looks to one seat like its own.

The game is undone round by round. Each other player takes back what he played and passed, and
gives up cards as the ones that he got or drew. Those are picked evenly, except that the seat's
gifts must find their way back to the neighbour who received them. With two players that always
succeeds. With more, a gift may lie too far from there.
"""

from typing import NamedTuple

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import NOBODY, Array, Fields, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import NO_CARD, NUM_CARDS, SPOTTER, VALUE
from zoobreak.envs.pingvasion.observation import read_card
from zoobreak.envs.pingvasion.options import DRAW, MAX_PLAYERS, MAX_ROUNDS
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, Stage

_PAST_BRANCH = 3  # of the key, after those that `redraw_hidden` takes
_STRONGLY = 1e6  # a factor of weights that all but decides a pick


class _Past(NamedTuple):
    passed: Array  # by round, seat and side
    played: Array  # by round, seat and slot
    hands: Array  # by seat and card, at the moment to which the game is undone
    owed: Array  # by round, seat and card: gifts that a neighbour must hold as the round begins


@jitable
def invent_past(seen: Fields, s: State, actions: Array, seat: int) -> bool:
    """Writes `actions` and the drawn cards of the deck, and says whether they are legal.

    `seen` is the seat's history observation. A legal past also gives the others their memories.
    """
    key = rng.branch(s.key, _PAST_BRANCH)
    past = _Past(
        np.full((MAX_ROUNDS, MAX_PLAYERS, 2), NO_CARD),
        np.full((MAX_ROUNDS, MAX_PLAYERS, 2), NO_CARD),
        s.hand.copy(),
        np.zeros((MAX_ROUNDS, MAX_PLAYERS, NUM_CARDS), np.int8),
    )
    _read_known(seen, s, seat, past, key)
    _count_owed(s, seat, past)
    legal = True
    for number in range(s.round, -1, -1):
        legal &= _undo_round(s, seat, past, number, rng.branch(key, number))
    for index in range(rules.cards_drawn(s)):
        s.deck[seat * rules.pile_size(s) + index] = read_card(seen.drawn[index])
    _write_actions(s, past, actions)
    if legal:
        replay(s, actions)
    return legal


@jitable
def _is_taken_up(s: State, number: int) -> bool:
    return bool(number < s.round or s.stage > Stage.PASS_RIGHT)


@jitable
def _read_known(seen: Fields, s: State, seat: int, past: _Past, key: rng.Key) -> None:
    """Reads what the seat has seen, and this round's face-down cards as they were redrawn."""
    for number in range(s.round + 1):
        # With two players, either of the cards received may have been passed first.
        swap = rng.below(key, MAX_ROUNDS + number, 2) if s.num_players == 2 else 0
        for side in (LEFT, RIGHT):
            giver = rules.neighbour(s, seat, side)
            past.passed[number, seat, side] = read_card(seen.passed[number, side])
            past.passed[number, giver, 1 - side] = read_card(seen.received[number, side ^ swap])
        for offset in range(s.num_players):
            for slot in range(2):
                card = read_card(seen.plays[number, offset, slot])
                past.played[number, (seat + offset) % s.num_players, slot] = card
    for player in range(s.num_players):
        for slot in range(2):
            past.played[s.round, player, slot] = s.played[player, slot]
            if not _is_taken_up(s, s.round):
                past.passed[s.round, player, slot] = s.passing[player, slot]


@jitable
def _count_owed(s: State, seat: int, past: _Past) -> None:
    for number in range(s.round):
        owed = past.owed[number + 1]
        for side in (LEFT, RIGHT):
            holder = rules.neighbour(s, seat, side)
            for card in range(NUM_CARDS):
                owed[holder, card] = past.owed[number, holder, card]
        for side in (LEFT, RIGHT):
            holder = rules.neighbour(s, seat, side)
            _strike_off(owed[holder], past.passed[number, holder, 1 - side])
        for side in (LEFT, RIGHT):
            owed[rules.neighbour(s, seat, side), past.passed[number, seat, side]] += 1
        for player in range(s.num_players):
            for slot in range(2):
                _strike_off(owed[player], past.played[number, player, slot])


@jitable
def _strike_off(counts: Array, card: int) -> None:
    if card != NO_CARD and counts[card]:
        counts[card] -= 1


@jitable
def _undo_round(s: State, seat: int, past: _Past, number: int, key: rng.Key) -> bool:
    """Takes back one round. Returns False if a neighbour lacks the card that the seat gave him."""
    legal = True
    for player in range(s.num_players):
        _take_back(past.hands[player], past.played[number, player])
    # Passed cards return first, so that they count against what is owed.
    held = past.hands.copy()
    for player in range(s.num_players):
        _take_back(past.hands[player], past.passed[number, player])
    if _is_taken_up(s, number):
        for side in (LEFT, RIGHT):
            holder, gift = rules.neighbour(s, seat, side), past.passed[number, seat, side]
            if not held[holder, gift]:
                legal, gift = False, held[holder].argmax()
            held[holder, gift] -= 1
            past.hands[holder, gift] -= 1
        _undo_hidden_passes(s, seat, past, number, held, rng.branch(key, seat))
    first = DRAW + DRAW * number if number else 0
    for player in range(s.num_players):
        if player != seat:
            for index in range(first, 2 * DRAW + DRAW * number):
                draw = rng.uniform(rng.branch(key, player), index)
                card = _pick(s, seat, past, number, player, past.hands[player], NOBODY, draw)
                past.hands[player, card] -= 1
                s.deck[player * rules.pile_size(s) + index] = card
    return legal


@jitable
def _take_back(hand: Array, cards: Array) -> None:
    for card in cards:
        if card != NO_CARD:
            hand[card] += 1


@jitable
def _undo_hidden_passes(
    s: State, seat: int, past: _Past, number: int, held: Array, key: rng.Key
) -> None:
    """Makes each receiver return one of the cards that he `held` after taking up."""
    for receiver in range(s.num_players):
        for side in (LEFT, RIGHT):
            giver = rules.neighbour(s, receiver, side)
            if receiver != seat and giver != seat:
                towards = rules.neighbour(s, seat, 1 - side)
                draw = rng.uniform(key, 2 * receiver + side)
                card = _pick(s, seat, past, number, receiver, held[receiver], towards, draw)
                held[receiver, card] -= 1
                past.hands[receiver, card] -= 1
                past.hands[giver, card] += 1
                past.passed[number, giver, 1 - side] = card


@jitable
def _pick(
    s: State,
    seat: int,
    past: _Past,
    number: int,
    player: int,
    choices: Array,
    towards: int,
    draw: float,
) -> int:
    """Picks a card for the player to give up `towards` a neighbour of the seat, or NOBODY."""
    owed, totals, total = past.owed[number], np.empty(NUM_CARDS), 0.0
    for card in range(NUM_CARDS):
        if choices[card]:
            spare = min(choices[card], past.hands[player, card] - owed[player, card])
            weight = float(spare) if spare > 0 else 1 / _STRONGLY**3
            for side in (LEFT, RIGHT):
                holder = rules.neighbour(s, seat, side)
                if past.hands[holder, card] < owed[holder, card]:
                    weight *= _STRONGLY if holder == towards else 1 / _STRONGLY
            total += weight
        totals[card] = total
    card = 0
    while totals[card] <= draw * total:
        card += 1
    return card


@jitable
def _write_actions(s: State, past: _Past, actions: Array) -> None:
    s.steps = 0
    for number in range(s.round + 1):
        for stage in range(rules.NUM_STAGES):
            for player in range(s.num_players):
                card = _choice(past, number, stage, player)
                if card != NO_CARD:
                    actions[s.steps] = card
                    s.steps += 1


@jitable
def _choice(past: _Past, number: int, stage: int, player: int) -> int:
    if stage <= Stage.PASS_RIGHT:
        return int(past.passed[number, player, stage])
    spotter = False
    if number:
        for card in past.played[number - 1, player]:
            spotter |= card != NO_CARD and VALUE[card] == SPOTTER
    in_turn = spotter == (stage >= Stage.SPOTTER_PLAY)
    return int(past.played[number, player, stage % 2]) if in_turn else NO_CARD


@jitable
def replay(s: State, actions: Array) -> None:
    s.round = s.stage = s.seat = 0
    for flags in (s.twins, s.spotter, s.held):
        flags.fill(0)
    for counts in (s.hand, s.last_side, s.table):
        counts.fill(0)
    for cards in (s.passing, s.played, s.latest_gift):
        cards.fill(NO_CARD)
    s.force.fill(0)
    s.shown.fill(0)
    s.given.fill(0)
    rules.draw_first_hands(s)
    for step in range(s.steps):
        rules.apply_action(s, np.int64(actions[step]))  # type: ignore[arg-type]
