"""Voilà l'ours in words, with all that `game.Commentary` asks for. All viewers see the same."""

from collections.abc import Iterable, Iterator

from zoobreak.envs.engine.game import NOBODY, State
from zoobreak.envs.engine.wording import counted, listed, seat_name, wrapped
from zoobreak.envs.voila_lours import rules
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import CAUGHT, FLIP, STOP, Outcome, Phase

BACK_NAMES = ("blank", "bear +1", "bear +2", "turn round")
COLOURS = {"bear": "yellow", "paw": "red", "shoe": "green"}
HOW_TO_TYPE = "Type a move's number, 'flip' or 'f', 'stop' or 's', or the number of a tile."
_BACK_EFFECTS = {
    Outcome.BLANK: "it is blank",
    Outcome.PLUS: "the bear walks 1 tile",
    Outcome.DOUBLE_PLUS: "the bear walks 2 tiles",
    Outcome.TURN: "everyone turns round",
}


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
    lines.append(f"The {s.ring} tiles hide {_backs(s.backs)}")
    return wrapped([*lines, last_chance(s).capitalize()]).rstrip()


def _backs(counts: Iterable[int]) -> str:
    return listed(f"{count} x {name}" for count, name in zip(counts, BACK_NAMES, strict=True))


def _track(s: State) -> Iterator[str]:
    """Draws the ring cut open at the bear, who is at both ends. All walk to the right."""
    yield "tile      " + "".join(f"{tile or 'B':>3}" for tile in [*range(s.ring), 0]) + "  ->"
    for seat in range(s.num_players):
        marks = [" ", *"." * (s.ring - 1), " "]
        for tile in range(s.gaps[seat], tile_of(s, seat)):
            marks[tile] = ">"
        marks[tile_of(s, seat)] = "x" if s.gaps[seat] == CAUGHT else "@"
        yield f"{seat_name(seat):<10}" + "".join(f"{mark:>3}" for mark in marks)


def guide(options: VoilaOptions) -> list[str]:
    goal = (
        "All win if a keeper catches the bear, and all lose if the bear catches anyone."
        if options.cooperative
        else "The first keeper to catch the bear wins, and all others lose. One whom the bear "
        f"catches is out. The last one left has {counted(options.last_chance_turns, 'more turn')} "
        "to catch the bear, or all lose."
    )
    return [
        f"This is Voila l'ours for {counted(options.num_players, 'keeper')}. You (@) chase the "
        f"bear (B) round a ring of {sum(options.tiles)} tiles, and he chases you. Whoever reaches "
        f"the other's tile from behind catches him. {goal}",
        f"In your turn, flip one or more of {options.tokens} shuffled tokens, which show "
        f"{counted(options.paws, 'paw')} and {counted(options.tokens - options.paws, 'shoe')}. "
        "Each shoe takes you one tile on. Stop to keep those steps. A paw takes them all back, "
        "ends your flipping, and makes the bear walk one tile.",
        "Then remove a tile on which nobody stands, if there is one, and the ring closes up. The "
        "tile's hidden back may make the bear walk, or turn everyone round, so that ahead and "
        f"behind swap. At the start the backs are {_backs(options.tiles)}.",
    ]


def spellings(s: State) -> dict[int, tuple[str, ...]]:
    if s.phase == Phase.TOKENS:
        moves = {FLIP: ("1", "f", "flip"), STOP: ("2", "s")}
    else:
        forms = ("{}", "tile {}", "remove {}", "remove tile {}")
        moves = {FLIP + tile: tuple(f.format(tile) for f in forms) for tile in range(1, s.ring)}
    return {a: names for a, names in moves.items() if rules.is_legal(s, int(s.seat), a)}


def events(before: State, action: int, after: State, viewer: int | None) -> Iterator[str]:
    mover = seat_name(before.seat)
    if action == STOP:
        yield f"{mover} stops after {counted(before.shoes, 'shoe')}."
    elif action != FLIP:
        back = Outcome(int((before.backs - after.backs).argmax()))
        yield f"{mover} removes tile {action - FLIP}: {_BACK_EFFECTS[back]}."
    elif after.shoes:
        yield f"{mover} flips a shoe" + (
            "." if after.catcher == NOBODY else " and catches the bear!"
        )
    else:
        setback = f" and goes back {counted(before.shoes, 'tile')}" if before.shoes else ""
        yield f"{mover} flips a paw{setback}: the bear walks 1 tile."
    for seat in range(before.num_players):
        if before.gaps[seat] != CAUGHT and after.gaps[seat] == CAUGHT:
            yield f"The bear catches {seat_name(seat)}!"
    if action <= FLIP and after.turn > before.turn and after.gaps[before.seat] != CAUGHT:
        yield "No tile is free to remove."
