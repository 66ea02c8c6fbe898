"""Drawing afresh all that one seat does not know.

The model: a card that the seat gave away is still held by its receiver, unless every copy of it is
accounted for; one that went round the table and was given again counts where it went last. A
receiver with too few cards for that has passed older gifts on to his other neighbour. Cards never
seen fill all other places evenly, and a face-down choice is drawn evenly from its owner's cards.
"""

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import COPIES, DECK_SIZE, NO_CARD, NUM_CARDS, ZONE
from zoobreak.envs.pingvasion.options import MAX_PLAYERS
from zoobreak.envs.pingvasion.rules import Stage

_GIFT_BRANCH, _SHUFFLE_BRANCH, _CHOICE_BRANCH = 0, 1, 2


@jitable
def redraw_hidden(s: State, seat: int) -> None:
    unseen = np.empty(NUM_CARDS, np.int64)
    count_unplaced(s, seat, unseen)
    room = np.zeros(MAX_PLAYERS, np.int64)
    for other in range(s.num_players):
        if other != seat:
            _forget(s, seat, other)
            room[other] = s.held[other]
    _place_gifts(s, seat, unseen, room)
    _deal_unseen(s, unseen, room)
    for other in range(s.num_players):
        if other != seat:
            choose_face_down(s, other)


@jitable
def count_unplaced(s: State, seat: int, counts: Array) -> None:
    """Counts the copies of each card that the seat neither holds nor has seen shown."""
    for card in range(NUM_CARDS):
        copies = COPIES[card] if ZONE[card] < s.zones else 0
        counts[card] = copies - s.shown[card] - s.hand[seat, card]
    for slot in range(2):
        if s.passing[seat, slot] != NO_CARD:
            counts[s.passing[seat, slot]] -= 1
        if s.played[seat, slot] != NO_CARD and not rules.is_shown(s, seat):
            counts[s.played[seat, slot]] -= 1


@jitable
def is_undrawn(s: State, index: int) -> bool:
    """Says whether this place of the deck is in no pile, or deeper in one than has been drawn."""
    return bool(index >= s.dealt or index % rules.pile_size(s) >= rules.cards_drawn(s))


@jitable
def _forget(s: State, seat: int, other: int) -> None:
    """Clears the other's hand, and what he remembers of gifts that the seat did not see."""
    for card in range(NUM_CARDS):
        s.hand[other, card] = s.last_side[other, card] = 0
    for side in range(2):
        if rules.neighbour(s, other, side) != seat:
            s.latest_gift[other, side] = NO_CARD
            for card in range(NUM_CARDS):
                s.given[other, side, card] = 0


@jitable
def _place_gifts(s: State, seat: int, unseen: Array, room: Array) -> None:
    gifts = s.given[seat].copy()
    for side in range(2):
        card = int(s.latest_gift[seat, side])
        if card != NO_CARD:
            _hand_over(s, rules.neighbour(s, seat, side), card, unseen, room)
            gifts[rules.gift_side(s, side), card] -= 1
    for card in range(NUM_CARDS):
        last = int(s.last_side[seat, card])
        gifts[1 - last, card] = min(gifts[1 - last, card], max(unseen[card] - gifts[last, card], 0))
    # Where room is short, cards of which no copy has turned up since go first: they must be held.
    first = rng.below(s.key, _GIFT_BRANCH, 2 * NUM_CARDS)
    for surely_held in (True, False):
        for hops in (1, 2):
            for index in range(first, first + 2 * NUM_CARDS):
                side, card = index % 2, index // 2 % NUM_CARDS
                if gifts[side, card] == 0 or (surely_held and s.shown[card] + s.hand[seat, card]):
                    continue
                holder = seat
                for _ in range(hops):
                    holder = rules.neighbour(s, holder, side)
                while gifts[side, card] and unseen[card] and room[holder]:
                    _hand_over(s, holder, card, unseen, room)
                    gifts[side, card] -= 1


@jitable
def _hand_over(s: State, holder: int, card: int, unseen: Array, room: Array) -> None:
    s.hand[holder, card] += 1
    unseen[card] -= 1
    room[holder] -= 1


@jitable
def _deal_unseen(s: State, unseen: Array, room: Array) -> None:
    pool, size = np.empty(DECK_SIZE, np.int64), 0
    key = rng.branch(s.key, _SHUFFLE_BRANCH)
    for card in range(NUM_CARDS):
        for _ in range(unseen[card]):
            place = rng.below(key, size, size + 1)
            pool[size] = pool[place]
            pool[place] = card
            size += 1
    for seat in range(s.num_players):
        for _ in range(room[seat]):
            size -= 1
            s.hand[seat, pool[size]] += 1
    for index in range(DECK_SIZE):
        s.deck[index] = NO_CARD
        if size and is_undrawn(s, index):
            size -= 1
            s.deck[index] = pool[size]


@jitable
def choose_face_down(s: State, seat: int) -> None:
    """Lays the seat's face-down cards, from a hand that holds all its cards."""
    left = int(s.held[seat])
    for stage in range(s.stage + (seat < s.seat)):
        if stage <= Stage.PASS_RIGHT:
            if s.stage <= Stage.PASS_RIGHT:
                s.passing[seat, stage] = _take_any(s, seat, left)
                left -= 1
        elif rules.concerns(s, seat, stage) and not rules.is_shown(s, seat):
            s.played[seat, stage % 2] = _take_any(s, seat, left)
            left -= 1


@jitable
def _take_any(s: State, seat: int, hand_size: int) -> int:
    key = rng.branch(rng.branch(s.key, _CHOICE_BRANCH), seat)
    pick, card = rng.below(key, hand_size, hand_size), 0
    while pick >= s.hand[seat, card]:
        pick -= s.hand[seat, card]
        card += 1
    s.hand[seat, card] -= 1
    return card
