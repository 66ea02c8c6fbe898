"""Voilà l'ours as a picture. See `game.Drawing`.

The rules know only distances from the bear, so he stays at the top and the ring moves under him.
"""

from zoobreak.envs.art.pen import GOLD, INK, MUTED, PANEL, SPOTLIGHT, Point, polar
from zoobreak.envs.art.scene import LEFT, MARGIN, RIGHT, Scene, heading, label, panel, pointer, star
from zoobreak.envs.engine.game import NOBODY, State
from zoobreak.envs.engine.wording import counted, seat_name
from zoobreak.envs.voila_lours import rules
from zoobreak.envs.voila_lours.display import sprites, text
from zoobreak.envs.voila_lours.rules import CAUGHT, Phase

_WIDTH, _HEIGHT = 1200, 816
_TOP, _PARK = 64, 736  # the park is a square
_CENTRE = MARGIN + _PARK // 2, _TOP + _PARK // 2
_SIDE = _PARK + 2 * MARGIN  # the left edge of the panels
_SIDE_WIDTH = _WIDTH - _SIDE - MARGIN
_KEEPER_ROW, _TOKENS_HEIGHT, _BACKS_HEIGHT = 78, 222, 194
_TOKENS_IN_A_ROW = 6
#: By the number of keepers on one tile: their size, and where each stands.
_HUDDLES: dict[int, tuple[int, tuple[Point, ...]]] = {
    1: (76, ((0, -6),)),
    2: (64, ((-20, -4), (20, -4))),
    3: (56, ((0, -28), (-22, 14), (22, 14))),
    4: (54, ((-19, -28), (19, -28), (-19, 22), (19, 22))),
}


def scene(s: State, viewer: int | None) -> Scene:
    """Lays out the position. Nothing is private, so all viewers see the same."""
    board = Scene(_WIDTH, _HEIGHT)
    subtitle = ", ".join(filter(None, [text.mode(s), text.last_chance(s)]))
    heading(board, "Voilà l’ours!", subtitle, text.status(s))
    _ring(board, s)
    _figures(board, s)
    for seat in range(s.num_players):
        _keeper_row(board, s, seat)
    top = _TOP + _KEEPER_ROW * int(s.num_players)
    _tokens(board, s, top)
    _backs(board, s, top + _TOKENS_HEIGHT + 8)
    return board


def _radius(s: State) -> int:
    return 190 + 6 * int(s.ring)


def _spot(s: State, tile: int, inwards: int = 0) -> Point:
    sense = -1 if s.reversed else 1
    x, y = polar(_radius(s) - inwards, sense * 360 * tile / int(s.ring))
    return _CENTRE[0] + x, _CENTRE[1] + y


def _ring(board: Scene, s: State) -> None:
    x, y = _CENTRE
    board.put(sprites.park(_PARK, _PARK), x, y)
    board.put(sprites.path(_radius(s)), x, y)
    board.put(sprites.arrows(min(128, _radius(s) - 108), not s.reversed), x, y)
    board.put(label(counted(s.ring, "tile"), 28, bold=True), x, y - 12)
    board.put(label("anticlockwise" if s.reversed else "clockwise", 17, MUTED), x, y + 20)
    standing = {text.tile_of(s, seat) for seat in range(s.num_players)}
    walked = range(s.gaps[s.seat], text.tile_of(s, int(s.seat)))
    for tile in range(s.ring):
        removable = not s.over and s.phase == Phase.TILE and rules.is_free(s, tile)
        board.put(sprites.tile(bool(removable)), *_spot(s, tile))
        if tile in walked and tile not in standing:
            board.put(sprites.footprint(int(s.seat)), *_spot(s, tile))
        if tile:
            inwards = 68 if tile in standing or tile in walked else 0
            board.put(
                label(str(tile), 20, INK if inwards else MUTED, True), *_spot(s, tile, inwards)
            )


def _figures(board: Scene, s: State) -> None:
    x, y = _spot(s, 0)
    board.put(sprites.bear(s.catcher != NOBODY), x, y)
    if s.catcher != NOBODY:
        board.put(sprites.keeper(int(s.catcher), 76), x + (62 if s.reversed else -62), y + 50)
    caught = [seat for seat in range(s.num_players) if s.gaps[seat] == CAUGHT]
    for index, seat in enumerate(caught):
        board.put(sprites.keeper(seat, 46, True), x + 34 * index - 17 * (len(caught) - 1), y + 66)
    for tile in range(1, s.ring):
        here = [seat for seat in range(s.num_players) if text.tile_of(s, seat) == tile]
        if here:
            (x, y), (size, offsets) = _spot(s, tile), _HUDDLES[len(here)]
            for seat, (dx, dy) in zip(here, offsets, strict=True):
                board.put(sprites.keeper(seat, size), x + dx, y + dy)


def _keeper_row(board: Scene, s: State, seat: int) -> None:
    height = _KEEPER_ROW - 8
    y = _TOP + _KEEPER_ROW * seat + height // 2
    to_move = seat == s.seat and not s.over
    wins = s.catcher == seat if s.competitive else s.catcher != NOBODY
    colours = (SPOTLIGHT, GOLD) if to_move or wins else (PANEL,)
    board.put(panel(_SIDE_WIDTH, height, *colours), _SIDE, y, LEFT)
    if to_move or wins:
        board.put(star(26) if wins else pointer(), _SIDE + 20, y)
    board.put(sprites.keeper(seat, 58, bool(s.gaps[seat] == CAUGHT)), _SIDE + 60, y)
    board.put(label(seat_name(seat), 19, bold=True), _SIDE + 96, y - 13, LEFT)
    board.put(label(text.whereabouts(s, seat), 17, MUTED), _SIDE + 96, y + 14, LEFT)


def _section(board: Scene, title: str, note: str, top: int, height: int) -> None:
    board.put(panel(_SIDE_WIDTH, height, PANEL), _SIDE, top + height / 2, LEFT)
    board.put(label(title, 19, bold=True), _SIDE + MARGIN, top + 26, LEFT)
    board.put(label(note, 16, MUTED), _SIDE + _SIDE_WIDTH - MARGIN, top + 27, RIGHT)


def _tokens(board: Scene, s: State, top: int) -> None:
    _section(board, "Tokens", f"{counted(s.shoes, 'shoe')} flipped", top, _TOKENS_HEIGHT)
    for index in range(s.tokens):
        row, column = divmod(index, _TOKENS_IN_A_ROW)
        board.put(
            sprites.token(bool(index < s.shoes)), _SIDE + 45 + 65 * column, top + 80 + 63 * row
        )
    end = board.put(sprites.paw(), _SIDE + MARGIN, top + 196, LEFT)
    board.put(label(text.paw_risk(s), 17), end + 8, top + 197, LEFT)


def _backs(board: Scene, s: State, top: int) -> None:
    _section(board, "Under the tiles", "left in the ring", top, _BACKS_HEIGHT)
    for kind, name in enumerate(text.BACK_NAMES):
        x = _SIDE + 58 + 100 * kind
        board.put(sprites.back(kind), x, top + 84)
        board.put(label(f"× {s.backs[kind]}", 20, bold=True), x, top + 135)
        board.put(label(name, 15, MUTED), x, top + 161)
