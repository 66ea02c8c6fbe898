"""Numbers for the pairs of cards, and for the hands that two pairs make."""

import math
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from zoobreak.envs.engine.game import Array
from zoobreak.envs.pingvasion.cards import COPIES, NUM_VALUES

HAND_SIZE = 4
_PAIRS_OF_SLOTS = np.array(list(combinations(range(HAND_SIZE), 2)))


class Hands(NamedTuple):
    """Any two pairs have a hand, even if the deck has too few copies for it."""

    pairs: Array  # [pair]: its two cards, ascending
    pair_of: Array  # [card, card]
    cards: Array  # [hand, slot], ascending
    hand_of: Array  # [pair, pair]
    unseen: Array  # [hand, card]: the copies that the deck has beside this hand
    possible: Array  # [hand]
    orders: Array  # [hand]: in how many orders its cards can be drawn
    gifts: Array  # [possible hand, parting]: the pair given in each of six ways to part it
    kept: Array  # [possible hand, parting]: the other pair


@cache
def hands_of(zones: int) -> Hands:
    copies = COPIES[: zones * NUM_VALUES]
    any_two = combinations_with_replacement(range(len(copies)), 2)
    pairs = np.array([(low, high) for low, high in any_two if low != high or copies[low] > 1])
    pair_of = np.zeros((len(copies), len(copies)), np.int64)
    low, high = pairs.T
    pair_of[low, high] = pair_of[high, low] = np.arange(len(pairs))

    joined = np.dstack(np.broadcast_arrays(pairs[:, None], pairs[None, :])).reshape(-1, HAND_SIZE)
    cards, hand_of = np.unique(np.sort(joined), axis=0, return_inverse=True)
    counts = (cards[:, :, None] == np.arange(len(copies))).sum(axis=1)
    factorials = np.array([math.factorial(count) for count in range(HAND_SIZE + 1)])
    possible = (counts <= copies).all(axis=1)
    parted = cards[possible][:, _PAIRS_OF_SLOTS]
    gifts = pair_of[parted[..., 0], parted[..., 1]]
    return Hands(
        pairs=pairs,
        pair_of=pair_of,
        cards=cards,
        hand_of=hand_of.reshape(len(pairs), len(pairs)),
        unseen=copies - counts,
        possible=possible,
        orders=factorials[HAND_SIZE] // factorials[counts].prod(axis=1),
        gifts=gifts,
        kept=gifts[:, ::-1].copy(),  # In reverse, the pairs of slots are each other's complements.
    )


def plan_shape(zones: int) -> tuple[int, int, int, int]:
    """A plan has the axes [gift, received, kept, slot]."""
    pairs = len(hands_of(zones).pairs)
    return pairs, pairs, pairs, HAND_SIZE


def pairs_beside(hands: Hands, hand: Array) -> Array:
    """Says for each [hand, pair] whether the deck holds both at once."""
    low, high = hands.pairs.T
    unseen = hands.unseen[hand]
    enough: Array = (unseen[:, low] > 0) & (unseen[:, high] > (low == high))
    return enough & hands.possible[hand, None]
