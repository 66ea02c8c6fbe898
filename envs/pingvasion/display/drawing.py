"""Pingvasion as a picture: a row for each seat, a column for each zone. See `game.Drawing`."""

from zoobreak.envs.art.pen import GOLD, INK, MUTED, PANEL, SPOTLIGHT, WHITE, tint
from zoobreak.envs.art.scene import LEFT, MARGIN, RIGHT, Scene, heading, label, panel, pointer, star
from zoobreak.envs.engine.game import State
from zoobreak.envs.engine.wording import counted, seat_name
from zoobreak.envs.pingvasion.cards import KAMIKAZE, SPOTTER, TWINS
from zoobreak.envs.pingvasion.display import sprites, text, visible
from zoobreak.envs.pingvasion.display.sprites import BANNER_HEIGHT, CARD_WIDTH, ZONE_COLOURS
from zoobreak.envs.pingvasion.display.visible import HIDDEN, Place

_WIDTH = 1280
_HEADER, _ROW, _FOOTER = 160, 128, 48  # heights
_ZONES_LEFT, _ZONES_WIDTH, _GAP = 252, 890, 6
_ROUND_X = (_ZONES_LEFT + _ZONES_WIDTH + _WIDTH - MARGIN) // 2  # the middle of the last column
_TABLE_Y, _HAND_Y = -30, 30  # from the middle of a row
_BANNER_Y = _HEADER - BANNER_HEIGHT // 2 - _GAP // 2


def scene(s: State, viewer: int | None) -> Scene:
    seen = visible.places(s, viewer)
    board = Scene(_WIDTH, _HEADER + _ROW * len(seen) + _FOOTER)
    seen_by = "" if viewer is None else f", as {seat_name(viewer)} sees it"
    heading(board, "Pingvasion", text.progress(s) + seen_by, text.status(s, seen))
    _header(board, s, visible.destroyed(s, seen))
    for place in seen:
        y = _HEADER + _ROW * place.seat + _ROW // 2
        _player(board, place, y, place.seat == s.seat and not s.over, visible.winners(seen))
        for zone in range(s.zones):
            _zone(board, place, zone, y)
        if HIDDEN in place.hand:
            _hidden_hand(board, place, y + _HAND_Y)
        if place.points:
            board.put(label(str(sum(place.points)), 44, bold=True), _ROUND_X, y)
        else:
            _this_round(board, place, y)
    _legend(board, s)
    return board


def _column(zone: int, zones: int) -> tuple[int, int]:
    """Returns the left edge and the width of a zone's column."""
    pitch = _ZONES_WIDTH // zones
    return _ZONES_LEFT + pitch * zone, pitch - _GAP


def _header(board: Scene, s: State, destroyed: list[int]) -> None:
    for zone in range(s.zones):
        left, width = _column(zone, int(s.zones))
        board.put(sprites.banner(zone, width), left, _BANNER_Y, LEFT)
    title = "Points" if visible.is_scored(s) else "This round"
    board.put(label(title, 17, bold=True), _ROUND_X, _BANNER_Y + 31)
    if destroyed:
        board.put(label("Destroyed", 15, MUTED), MARGIN, _BANNER_Y - 28, LEFT)
        _fan(board, destroyed, MARGIN, _BANNER_Y + 12, _ZONES_LEFT - 2 * MARGIN)


def _player(board: Scene, place: Place, y: int, to_move: bool, winners: list[int]) -> None:
    wins = place.seat in winners
    colours = (SPOTLIGHT, GOLD) if to_move or wins else (PANEL,)
    board.put(panel(_WIDTH - 2 * MARGIN, _ROW - 4, *colours), MARGIN, y, LEFT)
    board.put(sprites.penguin(place.seat), 66, y)
    if to_move:
        board.put(pointer(), 28, y - 18)
    if wins:
        board.put(star(34), 38, y - 38)
    powers = [(TWINS, "twins")] * place.twins + [(SPOTTER, "spotter")] * place.spotter
    top = y - 13 * len(powers)
    board.put(label(seat_name(place.seat), 19, bold=True), 102, top, LEFT)
    for line, (value, name) in enumerate(powers, start=1):
        end = board.put(sprites.special(value), 102, top + 27 * line, LEFT)
        board.put(label(name, 15), end + 4, top + 27 * line, LEFT)
    board.put(label("table", 14, MUTED), _ZONES_LEFT - _GAP, y + _TABLE_Y, RIGHT)
    board.put(label("hand", 14, MUTED), _ZONES_LEFT - _GAP, y + _HAND_Y, RIGHT)


def _zone(board: Scene, place: Place, zone: int, y: int) -> None:
    left, width = _column(zone, len(place.forces))
    table_y, hand_y, badge_x = y + _TABLE_Y, y + _HAND_Y, left + width - 24
    board.put(panel(width, 60, tint(ZONE_COLOURS[zone], 0.8)), left, table_y + 1, LEFT)
    _fan(board, visible.in_zone(place.table, zone), left + 4, table_y + 1, width - 52)
    if force := place.forces[zone]:
        board.put(sprites.force_badge(zone, force, place.leads[zone]), badge_x, table_y + 5)
    if place.leads[zone]:
        board.put(star(22), badge_x + 11, table_y - 14)
    room = width - (56 if place.points else 8)
    _fan(board, visible.in_zone(place.hand, zone), left + 4, hand_y + 1, room)
    if place.points:
        points = place.points[zone]
        board.put(label(f"+{points}", 19, INK if points else MUTED, points > 0), badge_x, hand_y)


def _hidden_hand(board: Scene, place: Place, y: int) -> None:
    end = _fan(board, place.hand, _ZONES_LEFT + 4, y + 1, 22 * len(place.hand) + 18)
    board.put(label(counted(len(place.hand), "card"), 15, MUTED), end + 8, y, LEFT)
    if place.gifts:
        end = board.put(label("was given, unseen since:", 15, MUTED), 800, y, RIGHT)
        _fan(board, place.gifts, end + 8, y + 1, _ZONES_LEFT + _ZONES_WIDTH - end - 16)


def _this_round(board: Scene, place: Place, y: int) -> None:
    cards = place.passing or place.played
    for slot, card in enumerate(cards):
        x = _ROUND_X + (slot - (0.5 if place.passing else (len(cards) - 1) / 2)) * 52
        board.put(panel(CARD_WIDTH + 6, 60, WHITE), x, y - 10)
        board.put(sprites.card(card, not place.face_up), x, y - 10)
        if place.passing:
            board.put(label(text.SIDES[slot], 14, MUTED), x, y + 32)
    if place.played:
        board.put(label("shown" if place.face_up else "face down", 14, MUTED), _ROUND_X, y + 32)


def _fan(board: Scene, cards: list[int], left: float, y: int, room: float) -> float:
    """Cards side by side, overlapping as far as they must. Gives the right edge."""
    step = min(CARD_WIDTH + 2, (room - CARD_WIDTH) / max(len(cards) - 1, 1))
    end = left
    for index, card in enumerate(cards):
        end = board.put(sprites.card(card), left + step * index, y, LEFT)
    return end


def _legend(board: Scene, s: State) -> None:
    entries = (
        (star(22), "greatest force" + ", which scores" * bool(s.table_points)),
        (sprites.special(TWINS), "Ninja Twins: two cards next round"),
        (sprites.special(KAMIKAZE), f"Kamikaze: {text.kamikaze_effect(s.kamikaze_threshold)}"),
        (sprites.special(SPOTTER), "Spotter: plays last next round"),
    )
    x, y = float(MARGIN), board.size[1] - _FOOTER // 2
    for sign, meaning in entries:
        x = board.put(sign, x, y, LEFT)
        x = board.put(label(meaning, 14, MUTED), x + 5, y, LEFT) + 20
