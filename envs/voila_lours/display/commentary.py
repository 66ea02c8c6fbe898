"""Voilà l'ours for a person who plays or watches. The names are those of `game.Commentary`."""

from collections.abc import Iterator

from zoobreak.envs.engine.game import NOBODY, State
from zoobreak.envs.engine.wording import counted, listed, seat_name
from zoobreak.envs.voila_lours import rules
from zoobreak.envs.voila_lours.display.text import BACK_NAMES
from zoobreak.envs.voila_lours.options import VoilaOptions
from zoobreak.envs.voila_lours.rules import CAUGHT, FLIP, STOP, Outcome, Phase

COLOURS = {"bear": "yellow", "paw": "red", "shoe": "green"}
HOW_TO_TYPE = "Type a move's number, 'flip' or 'f', 'stop' or 's', or the number of a tile."
_BACK_EFFECTS = {
    Outcome.BLANK: "it is blank",
    Outcome.PLUS: "the bear walks 1 tile",
    Outcome.DOUBLE_PLUS: "the bear walks 2 tiles",
    Outcome.TURN: "everyone turns round",
}


def guide(options: VoilaOptions) -> list[str]:
    backs = (f"{count} x {name}" for count, name in zip(options.tiles, BACK_NAMES, strict=True))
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
        f"behind swap. At the start the backs are {listed(backs)}.",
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
