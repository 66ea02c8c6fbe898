"""Pingvasion for a person who plays or watches. The names are those of `game.Commentary`."""

from collections.abc import Iterator

import numpy as np

from zoobreak.envs.engine.game import State
from zoobreak.envs.engine.wording import counted, listed, seat_name
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import COPIES, NO_CARD, NUM_VALUES, VALUE, ZONE, ZONE_NAMES
from zoobreak.envs.pingvasion.display import visible
from zoobreak.envs.pingvasion.display.text import SIDES, action_name, card_name, kamikaze_effect
from zoobreak.envs.pingvasion.options import PingvasionOptions
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, Stage

COLOURS = dict(zip(ZONE_NAMES, ("cyan", "yellow", "green", "red", "magenta"), strict=True))
HOW_TO_TYPE = "Type a move's number, or its card, such as 'jungle 7' or 'j7'."


def guide(options: PingvasionOptions) -> list[str]:
    bonus = " and the force itself" if options.table_points else ""
    goal = (
        "Your reward is your total minus the mean of the others' totals."
        if options.reward == "margin"
        else "The highest total wins, and players who tie share the win."
    )
    return [
        f"This is Pingvasion for {options.num_players} players, over "
        f"{counted(options.rounds, 'round')}, in {counted(options.zones, 'zone')}: "
        f"{listed(ZONE_NAMES[: options.zones])}. In each zone the deck has the values 1 to "
        f"{NUM_VALUES}, in {listed(map(str, COPIES[:NUM_VALUES]))} copies.",
        "You begin with two cards. Each round you draw two more, pass one card to your left "
        "neighbour and one to your right, take up the two that you are given, and play one. "
        "All choose at the same time, face down, and then show the cards that they played.",
        "Your played cards add up to your force in their zone. At the end, the greatest force in "
        f"a zone scores all its owner's hand cards of that zone{bonus}, also in a tie. A smaller "
        f"force scores only the lowest of them, and no force scores nothing. {goal}",
        "Playing a 1, Ninja Twins: you play two cards in the next round.",
        f"Playing a 2, Kamikaze: {kamikaze_effect(options.kamikaze_threshold)}, for all players.",
        "Playing a 3, Spotter: in the next round you play after the others have shown their cards.",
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
