"""All that a seat has seen, round by round, in words."""

from typing import Any

import numpy as np

from envs.engine.game import Array, Fields
from envs.engine.wording import listed, seat_name
from envs.pingvasion.cards import NO_CARD, NUM_VALUES, NUM_ZONES
from envs.pingvasion.display.text import SIDES, card_name
from envs.pingvasion.observation import TEN
from envs.pingvasion.options import DRAW, MAX_PLAYERS
from envs.pingvasion.rules import Stage


def information_state(seen: Fields, seat: int) -> str:
    """The seat's name, a line for each round of its history observation, and the stage."""
    stage = Stage(seen["stage"].argmax()).name if seen["stage"].any() else "over"
    return "\n".join([seat_name(seat), *rounds(seen, seat), f"Stage: {stage.lower()}"])


def rounds(seen: Fields, seat: int) -> list[str]:
    """A line for each round so far."""
    players = round(seen["num_players"] * MAX_PLAYERS)
    drawn, passed, received, plays = (
        _cards(seen[name]) for name in ("drawn", "passed", "received", "plays")
    )
    lines = []
    for number in range((len(drawn) - drawn.count(NO_CARD)) // DRAW - 1):
        first = DRAW + DRAW * number if number else 0
        parts = {
            "drew": _names(drawn[first : 2 * DRAW + DRAW * number]),
            "passed": _by_side(passed[number], "to"),
            "got": _by_side(received[number], "from") if players > 2 else _names(received[number]),
            "played": _names(plays[number][0]),
        }
        for offset in range(1, players):
            parts[f"{seat_name((seat + offset) % players)} showed"] = _names(plays[number][offset])
        told = [f"{verb} {listed(cards)}" for verb, cards in parts.items() if cards]
        lines.append(f"Round {number + 1}: {'; '.join(told)}")
    return lines


def _cards(by_zone: Array) -> list[Any]:
    """Nested lists of card numbers. `observation.read_card` is slow outside compiled code."""
    values = np.rint(by_zone * TEN).astype(int)
    numbers = (values > 0) @ (np.arange(NUM_ZONES) * NUM_VALUES) + values.sum(axis=-1) - 1
    return list(numbers.tolist())


def _names(cards: list[int]) -> list[str]:
    return [card_name(card) for card in cards if card != NO_CARD]


def _by_side(cards: list[int], way: str) -> list[str]:
    return [f"{name} {way} the {side}" for name, side in zip(_names(cards), SIDES, strict=False)]
