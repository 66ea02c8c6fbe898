"""Voilà l'ours in words. Nothing is private, so all viewers see the same."""

from collections.abc import Iterator

from zoobreak.envs.engine.game import NOBODY, State
from zoobreak.envs.engine.wording import counted, listed, seat_name, wrapped
from zoobreak.envs.voila_lours import rules
from zoobreak.envs.voila_lours.rules import CAUGHT, FLIP, STOP, Phase

BACK_NAMES = ("blank", "bear +1", "bear +2", "turn round")


def action_name(s: State, action: int) -> str:
    if action in (STOP, FLIP):
        return "stop" if action == STOP else "flip a token"
    return f"remove the tile {action - FLIP} ahead of the bear"


def tile_of(s: State, seat: int) -> int:
    """Returns where a keeper stands after this turn's shoes: `s.ring` once he has the bear."""
    return int(s.gaps[seat] + (s.shoes if seat == s.seat else 0))


def mode(s: State) -> str:
    return "competitive" if s.competitive else "cooperative"


def status(s: State) -> str:
    if rules.awaits_chance(s):
        return f"{seat_name(s.seat)} turns a {'token' if s.phase == Phase.TOKEN_FALLS else 'tile'}"
    if not s.over:
        flips = "to flip or stop" if s.shoes else "to flip a token"
        return f"{seat_name(s.seat)} {flips if s.phase == Phase.TOKENS else 'to remove a tile'}"
    if s.offender != NOBODY:
        return f"{seat_name(s.offender)} forfeits by an illegal move"
    if s.catcher != NOBODY:
        result = " and wins" if s.competitive else ": all win"
        return f"{seat_name(s.catcher)} catches the bear{result}"
    if s.competitive and rules.keepers_left(s):
        return "the last keeper's turns are up: all lose"
    return "the bear wins: all lose"


def whereabouts(s: State, seat: int) -> str:
    if s.gaps[seat] == CAUGHT:
        return "caught by the bear"
    if seat == s.catcher:
        return "has caught the bear"
    tile = tile_of(s, seat)
    return f"{tile} ahead of the bear, {s.ring - tile} behind"


def paw_risk(s: State) -> str:
    left = int(s.tokens - s.shoes)
    return f"{counted(s.paws, 'paw')} in {left} face down ({int(s.paws) / left:.0%})"


def last_chance(s: State) -> str:
    """Tells the turn of a keeper who plays on alone, and else returns nothing."""
    if s.over or not s.lone_turns:
        return ""
    return f"last chance: turn {s.lone_turns} of {s.last_chance_turns}"


def text(s: State, viewer: int | None) -> str:
    lines = [f"Voila l'ours, {mode(s)}: {status(s)}", "", *_track(s), ""]
    for seat in range(s.num_players):
        line = f"{seat_name(seat)}{' (you)' * (seat == viewer)}: {whereabouts(s, seat)}"
        if seat == s.seat and s.shoes and not s.over:
            line += f"; a paw sends him back to tile {s.gaps[seat]}"
        lines.append(line)
    lines.append(f"Tokens: {counted(s.shoes, 'shoe')} flipped, {paw_risk(s)}")
    backs = (f"{count} x {name}" for count, name in zip(s.backs, BACK_NAMES, strict=True))
    lines.append(f"The {s.ring} tiles hide {listed(backs)}")
    return wrapped([*lines, last_chance(s).capitalize()]).rstrip()


def _track(s: State) -> Iterator[str]:
    """Draws the ring cut open at the bear, who is at both ends. All walk to the right."""
    yield "tile      " + "".join(f"{tile or 'B':>3}" for tile in [*range(s.ring), 0]) + "  ->"
    for seat in range(s.num_players):
        marks = [" ", *"." * (s.ring - 1), " "]
        for tile in range(s.gaps[seat], tile_of(s, seat)):
            marks[tile] = ">"
        marks[tile_of(s, seat)] = "x" if s.gaps[seat] == CAUGHT else "@"
        yield f"{seat_name(seat):<10}" + "".join(f"{mark:>3}" for mark in marks)
