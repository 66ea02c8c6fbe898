"""Drawing the hidden cards of a state that was decoded from the usual observation, without a past.

A card that seat 0 gave away is still held by its receiver, unless every copy of it is accounted
for. A receiver with too few cards for that has passed older gifts on to his other neighbour. Cards
never seen fill all other places evenly, and a face-down choice is drawn evenly from its owner's
cards. `search` and `expert` draw their worlds here, so a change would change their play.
"""

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import Array, State
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import COPIES, DECK_SIZE, NO_CARD, NUM_CARDS, ZONE
from zoobreak.envs.pingvasion.options import MAX_PLAYERS
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, Stage

_GIFT_BRANCH, _SHUFFLE_BRANCH, _CHOICE_BRANCH = 0, 1, 2


@jitable
def redraw_hidden(s: State) -> None:
    unseen, room = np.empty(NUM_CARDS, np.int64), np.zeros(MAX_PLAYERS, np.int64)
    for card in range(NUM_CARDS):
        copies = COPIES[card] if ZONE[card] < s.zones else 0
        unseen[card] = copies - s.shown[card] - s.hand[0, card] - rules.face_down(s, 0, card)
    for other in range(1, s.num_players):
        room[other] = s.held[other]
    _place_gifts(s, unseen, room)
    _deal_unseen(s, unseen, room)
    for other in range(1, s.num_players):
        choose_face_down(s, other)


@jitable
def is_undrawn(s: State, index: int) -> bool:
    """Says whether this place of the deck is in no pile, or deeper in one than has been drawn."""
    return bool(index >= s.dealt or index % rules.pile_size(s) >= rules.cards_drawn(s))


@jitable
def _place_gifts(s: State, unseen: Array, room: Array) -> None:
    gifts = s.given[0].copy()
    for side in range(2):
        card = int(s.latest_gift[0, side])
        if card != NO_CARD:
            _hand_over(s, rules.neighbour(s, 0, side), card, unseen, room)
            gifts[rules.gift_side(s, side), card] -= 1
    for card in range(NUM_CARDS):  # A card that may have gone round the table counts on the left.
        gifts[RIGHT, card] = min(gifts[RIGHT, card], max(unseen[card] - gifts[LEFT, card], 0))
    # Where room is short, cards of which no copy has turned up since go first: they must be held.
    first = rng.below(s.key, _GIFT_BRANCH, 2 * NUM_CARDS)
    for surely_held in (True, False):
        for hops in (1, 2):
            for index in range(first, first + 2 * NUM_CARDS):
                side, card = index % 2, index // 2 % NUM_CARDS
                if gifts[side, card] == 0 or (surely_held and s.shown[card] + s.hand[0, card]):
                    continue
                holder = 0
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
    """Lays the seat's face-down cards while seat 0 is to move, from a hand that holds them all."""
    left = int(s.held[seat])
    for stage in range(s.stage):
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
