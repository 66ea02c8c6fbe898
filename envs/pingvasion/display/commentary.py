"""Pingvasion for a person who plays or watches. The names are those of `game.Commentary`."""

from collections.abc import Iterator

import numpy as np

from envs.engine.game import State
from envs.engine.wording import listed, seat_name
from envs.pingvasion import rules
from envs.pingvasion.cards import NO_CARD, VALUE, ZONE, ZONE_NAMES
from envs.pingvasion.display import visible
from envs.pingvasion.display.text import SIDES, action_name, card_name, kamikaze_effect
from envs.pingvasion.rules import LEFT, RIGHT, Stage

HAS_SECRETS = True
COLOURS = dict(zip(ZONE_NAMES, ("cyan", "yellow", "green", "red", "magenta"), strict=True))


def guide(s: State) -> list[str]:
    bonus = " and the force itself" if s.table_points else ""
    return [
        "Each round you draw two cards, pass one to each neighbour, and play one. Your played "
        "cards add up to your force in their zone. At the end, the greatest force in a zone scores "
        f"all its owner's hand cards of that zone{bonus}, and any smaller "
        "force only the lowest of them. The highest total wins.",
        "1, Ninja Twins: you play two cards in the next round.",
        f"2, Kamikaze: {kamikaze_effect(s)}.",
        "3, Spotter: in the next round you play after the others have shown their cards.",
        "Type a move's number, or its card, such as 'jungle 7' or 'j7'.",
    ]


def spellings(s: State) -> dict[int, tuple[str, ...]]:
    moves: dict[int, tuple[str, ...]] = {}
    for number, card in enumerate(np.flatnonzero(s.hand[s.seat]).tolist(), start=1):
        zone, verb = ZONE_NAMES[ZONE[card]], action_name(s, card).split()[0]
        names = [f"{zone[:length]} {VALUE[card]}" for length in range(1, len(zone) + 1)]
        moves[card] = (str(number), *names, *(f"{verb} {name}" for name in names))
    return moves


def events(before: State, action: int, after: State, viewer: int | None) -> Iterator[str]:
    mover, stage = int(before.seat), int(before.stage)
    card = card_name(action if viewer in (None, mover) else visible.HIDDEN)
    if stage <= Stage.PASS_RIGHT:
        yield f"{seat_name(mover)} passes {card} to the {SIDES[stage]}."
        if after.stage > Stage.PASS_RIGHT:
            passing = before.passing.copy()
            passing[mover, stage] = action
            yield from _receipts(before, passing.tolist(), viewer)
        return
    yield f"{seat_name(mover)} plays {card} face down."
    played = before.played.copy()
    played[mover, stage % 2] = action
    round_ends = after["round"] > before["round"]
    for seat in range(before.num_players):
        if not rules.is_shown(before, seat) and (round_ends or rules.is_shown(after, seat)):
            yield f"{seat_name(seat)} shows {_names(played[seat].tolist())}."
    if round_ends:
        yield from _consequences(before, played.tolist(), after)


def _receipts(s: State, passing: list[list[int]], viewer: int | None) -> Iterator[str]:
    for seat in range(s.num_players) if viewer is None else [viewer]:
        givers = {side: rules.neighbour(s, seat, 1 - side) for side in (RIGHT, LEFT)}
        gifts = [f"{card_name(passing[g][side])} from {seat_name(g)}" for side, g in givers.items()]
        yield f"{seat_name(seat)} gets {listed(gifts)}."


def _consequences(before: State, played: list[list[int]], after: State) -> Iterator[str]:
    for seat in range(before.num_players):
        kept = after.table[seat] - before.table[seat]
        if lost := [card for card in played[seat] if card != NO_CARD and not kept[card]]:
            yield f"A Kamikaze destroys {_names(lost)} of {seat_name(seat)}."
    if after.over:
        return
    for seat in range(after.num_players):
        if after.twins[seat]:
            yield f"{seat_name(seat)} has twins, and will play two cards in the next round."
        if after.spotter[seat]:
            yield f"{seat_name(seat)} is a spotter, and will play last in the next round."
    yield f"Round {after['round'] + 1} begins: everyone draws two cards."


def _names(cards: list[int]) -> str:
    return listed(card_name(card) for card in cards if card != NO_CARD)
