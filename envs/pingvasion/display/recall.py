"""All that a seat has seen, round by round, in words."""

import numpy as np

from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import Array, Fields, State
from zoobreak.envs.engine.wording import listed, seat_name, wrapped
from zoobreak.envs.pingvasion.cards import NO_CARD, NUM_CARDS
from zoobreak.envs.pingvasion.display import visible
from zoobreak.envs.pingvasion.display.text import SIDES, TASKS, board, card_name, progress
from zoobreak.envs.pingvasion.observation import read_card
from zoobreak.envs.pingvasion.options import DRAW, MAX_PLAYERS
from zoobreak.envs.pingvasion.rules import Stage


def describe(seen: Fields, s: State) -> str:
    """Returns the board of a decoded observation, and what the seat remembers beside it."""
    lines = [f"Pingvasion, {progress(s)}: time {TASKS[Stage(s.stage)]}", ""]
    lines += board(s, visible.places(s, 0), 0)
    if shown := _names(np.repeat(np.arange(NUM_CARDS), s.shown).tolist()):
        lines.append(f"Shown so far: {listed(shown)}")
    if gifts := _by_side(s.latest_gift[0].tolist(), "to"):
        lines.append(f"Your latest gifts, unseen since: {listed(gifts)}")
    if "drawn" in seen.dtype.names:
        lines += ["", "Your game so far:", *rounds(seen, 0)]
    return wrapped(lines)


def information_state(seen: Fields, seat: int) -> str:
    """Returns the seat's name, a line for each round of its history observation, and the stage."""
    stage = Stage(seen["stage"].argmax()).name if seen["stage"].any() else "over"
    return "\n".join([seat_name(seat), *rounds(seen, seat), f"Stage: {stage.lower()}"])


def rounds(seen: Fields, seat: int) -> list[str]:
    """Gives a line for each round so far."""
    players = round(seen["num_players"] * MAX_PLAYERS)
    drawn, passed, received, plays = (
        _read_cards(seen[name]).tolist() for name in ("drawn", "passed", "received", "plays")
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


@compiled
def _read_cards(by_zone: Array) -> Array:
    cards = np.empty(by_zone.shape[:-1], np.int64)
    for index in np.ndindex(cards.shape):
        cards[index] = read_card(by_zone[index])
    return cards


def _names(cards: list[int]) -> list[str]:
    return [card_name(card) for card in cards if card != NO_CARD]


def _by_side(cards: list[int], way: str) -> list[str]:
    by_side = zip(cards, SIDES, strict=True)
    return [f"{card_name(card)} {way} the {side}" for card, side in by_side if card != NO_CARD]
