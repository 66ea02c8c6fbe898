"""Voilà l'ours for a person who plays or watches. The names are those of `game.Commentary`."""

from collections.abc import Iterator

from envs.engine.game import NOBODY, State
from envs.engine.wording import counted, seat_name
from envs.voila_lours import rules
from envs.voila_lours.rules import CAUGHT, FLIP, STOP, Outcome, Phase

HAS_SECRETS = False
COLOURS = {"bear": "yellow", "paw": "red", "shoe": "green"}
_BACK_EFFECTS = {
    Outcome.BLANK: "it is blank",
    Outcome.PLUS: "the bear walks 1 tile",
    Outcome.DOUBLE_PLUS: "the bear walks 2 tiles",
    Outcome.TURN: "everyone turns round",
}


def guide(s: State) -> list[str]:
    goal = (
        "The first keeper to catch the bear wins. One whom the bear catches is out, and the last "
        f"one left has {counted(s.last_chance_turns, 'turn')}."
        if s.competitive
        else "All win if a keeper catches the bear, and all lose if the bear catches anyone."
    )
    return [
        "You chase the bear (B) round a ring of tiles, and he chases you (@). Flip tokens: each "
        "shoe takes you one tile on. Stop to keep those steps, as a paw takes them back and moves "
        "the bear. Then remove a tile: its back may move the bear, or turn everyone round.",
        goal,
        "Type a move's number, 'flip' or 'f', 'stop' or 's', or the number of a tile.",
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
