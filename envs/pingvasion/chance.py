"""Chance as users write it: each seat's pile as action numbers, front first."""

from collections import Counter
from collections.abc import Sequence

from envs.inputs.errors import InputError
from envs.inputs.validation import is_list, whole_number
from envs.pingvasion.cards import COPIES, NUM_VALUES
from envs.pingvasion.options import PingvasionOptions


def read_chance(chance: object, options: PingvasionOptions) -> list[int]:
    piles = _items(chance, options.num_players, "piles")
    last = options.zones * NUM_VALUES - 1
    cards = [
        whole_number(f"chance: a card of pile {seat}", card, 0, last)
        for seat, pile in enumerate(piles)
        for card in _items(pile, options.pile_size, f"cards in pile {seat}")
    ]
    for card, count in Counter(cards).items():
        if count > COPIES[card]:
            raise InputError(
                f"impossible chance: card {card} is dealt {count} times, "
                f"but the deck has {COPIES[card]}"
            )
    return cards


def write_chance(outcomes: Sequence[int], options: PingvasionOptions) -> list[list[int]]:
    size = options.pile_size
    return [list(outcomes[first : first + size]) for first in range(0, len(outcomes), size)]


def _items(value: object, count: int, what: str) -> list[object]:
    if not is_list(value) or len(value) != count:
        raise InputError(f"impossible chance: it must list {count} {what}")
    return list(value)
