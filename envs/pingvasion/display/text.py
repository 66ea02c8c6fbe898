"""Pingvasion in words: the board, what a seat recalls, and what `game.Commentary` asks for."""

import textwrap
from collections.abc import Iterator
from itertools import zip_longest

import numpy as np

from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.engine.game import NOBODY, Array, Fields, State
from zoobreak.envs.engine.wording import counted, listed, seat_name, wrapped
from zoobreak.envs.pingvasion import rules
from zoobreak.envs.pingvasion.cards import COPIES, NO_CARD, NUM_VALUES, VALUE, ZONE, ZONE_NAMES
from zoobreak.envs.pingvasion.display import visible
from zoobreak.envs.pingvasion.display.visible import HIDDEN, Place
from zoobreak.envs.pingvasion.observation import read_card
from zoobreak.envs.pingvasion.options import DISARMED, DRAW, MAX_PLAYERS, PingvasionOptions
from zoobreak.envs.pingvasion.rules import LEFT, RIGHT, Stage

SIDES = ("left", "right")
TASKS = {
    Stage.PASS_LEFT: "to pass a card to the left",
    Stage.PASS_RIGHT: "to pass a card to the right",
    Stage.PLAY: "to play a card",
    Stage.PLAY_TWIN: "to play a second card",
    Stage.SPOTTER_PLAY: "to play a card as spotter",
    Stage.SPOTTER_TWIN: "to play a second card as spotter",
}
_NAME_WIDTH, _ZONE_WIDTH = 15, 13
COLOURS = dict(zip(ZONE_NAMES, ("cyan", "yellow", "green", "red", "magenta"), strict=True))
HOW_TO_TYPE = "Type a move's number, or its card, such as 'jungle 7' or 'j7'."


def card_name(card: int) -> str:
    return "a card" if card == HIDDEN else f"{ZONE_NAMES[ZONE[card]]} {VALUE[card]}"


def action_name(s: State, action: int) -> str:
    if s.stage <= Stage.PASS_RIGHT:
        return f"pass {card_name(action)} to the {SIDES[s.stage]}"
    return f"play {card_name(action)}"


def progress(s: State) -> str:
    if visible.is_scored(s):
        return f"after {counted(s.rounds, 'round')}"
    return f"round {s['round'] + 1} of {s.rounds}"  # In Python, `s.round` is a NumPy method.


def status(s: State, seen: list[Place]) -> str:
    if not s.over:
        return f"{seat_name(s.seat)} {TASKS[Stage(s.stage)]}"
    if s.offender != NOBODY:
        return f"{seat_name(s.offender)} forfeits by an illegal move"
    winners = visible.winners(seen)
    points = counted(sum(seen[winners[0]].points), "point")
    if len(winners) == 1:
        return f"{seat_name(winners[0])} wins with {points}"
    return f"players {listed(map(str, winners))} tie with {points}"


def kamikaze_effect(threshold: int) -> str:
    if threshold == DISARMED:
        return "disarmed"
    return f"destroys this round's cards of {threshold} and up"


def text(s: State, viewer: int | None) -> str:
    seen = visible.places(s, viewer)
    return wrapped([f"Pingvasion, {progress(s)}: {status(s, seen)}", "", *board(s, seen, viewer)])


def board(s: State, seen: list[Place], viewer: int | None) -> list[str]:
    lines = list(_row("", list(ZONE_NAMES[: s.zones])))
    for place in seen:
        lines += _cards_by_zone(place, viewer)
    lines.append(
        "Force (table cards); * marks the greatest." + " Leaders score it." * bool(s.table_points)
    )
    if gone := visible.destroyed(s, seen):
        lines.append("Destroyed: " + ", ".join(_names(gone)))
    if visible.is_scored(s):
        lines += _scoring(s, seen)
    else:
        lines += ["", *map(_remarks, seen)]
        for place in seen:
            if gifts := ", ".join(_names(place.gifts)):
                lines.append(f"Given to {seat_name(place.seat)}, unseen since: {gifts}")
    return lines


def _cards_by_zone(place: Place, viewer: int | None) -> Iterator[str]:
    forces = []
    for zone, force in enumerate(place.forces):
        table = _digits(place.table, zone)
        forces.append(f"{force or '-'}{'*' * place.leads[zone]}" + f" ({table})" * bool(table))
    yield from _row(seat_name(place.seat) + " (you)" * (place.seat == viewer), forces)
    if HIDDEN not in place.hand:
        yield from _row("  in hand", [_digits(place.hand, z) or "-" for z in range(len(forces))])


def _row(title: str, cells: list[str]) -> Iterator[str]:
    columns = [textwrap.wrap(cell, _ZONE_WIDTH - 1) for cell in cells]
    for first, *parts in zip_longest([title], *columns, fillvalue=""):
        yield first.ljust(_NAME_WIDTH) + "".join(part.ljust(_ZONE_WIDTH) for part in parts)


def _remarks(place: Place) -> str:
    remarks = [f"holds {counted(len(place.hand), 'card')}"]
    remarks += ["has twins"] * place.twins + ["is a spotter"] * place.spotter
    for card, side in zip(place.passing, SIDES, strict=False):
        remarks.append(f"passes {card_name(card)} to the {side}")
    if place.played:
        cards = listed(_names(place.played))
        remarks.append(f"shows {cards}" if place.face_up else f"has {cards} face down")
    return f"{seat_name(place.seat)} {', '.join(remarks)}"


def _scoring(s: State, seen: list[Place]) -> Iterator[str]:
    for zone in range(s.zones):
        yield from ("", ZONE_NAMES[zone])
        for place in seen:
            reason = _reason(place, zone, bool(s.table_points))
            yield f"  {seat_name(place.seat)} scores {place.points[zone]:>2}: {reason}"
    yield from ("", "Totals")
    for place in seen:
        terms = " + ".join(f"{points:>2}" for points in place.points)
        won = "  wins" * (place.seat in visible.winners(seen))
        yield f"  {seat_name(place.seat)}  {terms} = {sum(place.points):>2}{won}"


def _reason(place: Place, zone: int, table_points: bool) -> str:
    force, hand = place.forces[zone], _values(place.hand, zone)
    if not force:
        return "no table card here"
    if not place.leads[zone]:
        return f"force {force} trails, " + ("so the lowest hand card" if hand else "no hand card")
    cards = f"so all hand cards ({' + '.join(map(str, hand))})" if hand else "no hand card"
    return f"force {force} leads, {cards}" + ", plus the force" * table_points


def _digits(cards: list[int], zone: int) -> str:
    return " ".join(map(str, _values(cards, zone)))


def _values(cards: list[int], zone: int) -> list[int]:
    return [int(VALUE[card]) for card in visible.in_zone(cards, zone)]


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
            yield f"{seat_name(seat)} shows {listed(_names(played[seat].tolist()))}."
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
            yield f"A Kamikaze destroys {listed(_names(lost))} of {seat_name(seat)}."
    if after.over:
        return
    for seat in range(after.num_players):
        if after.twins[seat]:
            yield f"{seat_name(seat)} has twins, and will play two cards in the next round."
        if after.spotter[seat]:
            yield f"{seat_name(seat)} is a spotter, and will play last in the next round."
    yield f"Round {after['round'] + 1} begins: everyone draws two cards."


def describe(seen: Fields, s: State) -> str:
    """Returns the board of a decoded observation, and what the seat remembers beside it."""
    lines = [f"Pingvasion, {progress(s)}: time {TASKS[Stage(s.stage)]}", ""]
    lines += board(s, visible.places(s, 0), 0)
    if shown := _names(visible.cards_of(s.shown)):
        lines.append(f"Shown so far: {listed(shown)}")
    if gifts := _by_side(s.latest_gift[0].tolist(), "to"):
        lines.append(f"Your latest gifts, unseen since: {listed(gifts)}")
    if "drawn" in seen.dtype.names:
        lines += ["", "Your game so far:", *_rounds(seen, 0)]
    return wrapped(lines)


def information_state(seen: Fields, seat: int) -> str:
    """Returns the seat's name, a line for each round of its history observation, and the stage."""
    stage = Stage(seen["stage"].argmax()).name if seen["stage"].any() else "over"
    return "\n".join([seat_name(seat), *_rounds(seen, seat), f"Stage: {stage.lower()}"])


def _rounds(seen: Fields, seat: int) -> list[str]:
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
