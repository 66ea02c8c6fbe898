"""Pingvasion in words."""

from envs._engine.contract import Record
from envs.pingvasion.cards import NUM_CARDS, VALUE, ZONE, ZONE_NAMES
from envs.pingvasion.rules import Stage


def card_name(card: int) -> str:
    return f"{ZONE_NAMES[ZONE[card]]} {VALUE[card]}"


def action_name(s: Record, action: int) -> str:
    if s.stage <= Stage.PASS_RIGHT:
        side = "left" if s.stage == Stage.PASS_LEFT else "right"
        return f"pass {card_name(action)} to the {side}"
    return f"play {card_name(action)}"


def text(s: Record, viewer: int | None) -> str:
    lines = ["Game over" if s.over else f"Round {s.round + 1} of {s.rounds}"]
    for seat in range(s.num_players):
        lines.append(f"player_{seat}: forces {s.force[seat].tolist()}")
        if viewer in (None, seat):
            cards = [card for card in range(NUM_CARDS) for _ in range(s.hand[seat, card])]
            lines.append("  " + ", ".join(map(card_name, cards)))
    return "\n".join(lines)
