"""The art of Voilà l'ours. Each keeper has a number as well as a colour."""

from functools import cache

from zoobreak.envs.art.pen import GOLD, INK, MUTED, RULE, SEATS, WHITE, Pen, Sprite, polar, tint
from zoobreak.envs.voila_lours.rules import Outcome

GRASS = "#e4f0d6"
_LEAVES, _PATH, _STONE, _STONE_EDGE = "#7fb069", "#efe0bd", "#fffaf0", "#b49b6c"
_FUR, _MUZZLE, _SKIN = "#8a5a33", "#e6c79c", "#f6cfa8"
TILE_RADIUS = 36


@cache
def park(width: int, height: int) -> Sprite:
    """Draws a lawn with trees in the corners."""
    pen = Pen(width, height)
    pen.box(0, 0, width, height, GRASS)
    for sx, sy in ((-1, -1), (1, -1), (-1, 1), (1, 1)):
        for dx, dy, size in ((92, 30, 0.7), (42, 46, 1.0 + 0.1 * sx * sy), (26, 108, 0.6)):
            _tree(pen.at(sx * (width / 2 - dx), sy * (height / 2 - dy), size))
    return pen.sprite(corner_radius=10)


@cache
def path(radius: int) -> Sprite:
    outer = radius + 14
    pen = Pen(2 * outer, 2 * outer)
    pen.disc(0, 0, outer, _PATH)
    pen.disc(0, 0, radius - 14, GRASS)
    return pen.sprite()


@cache
def arrows(radius: int, clockwise: bool) -> Sprite:
    pen, sense = Pen(2 * radius + 32, 2 * radius + 32), 1 if clockwise else -1
    colour = tint(_LEAVES, 0.25, INK)
    for start in (15, 135, 255):
        tip = start + 90
        pen.line([polar(radius, sense * angle) for angle in range(start, tip - 9, 3)], colour, 6)
        head = ((radius - 12, tip - 14), (radius, tip), (radius + 12, tip - 13))
        pen.polygon([polar(r, sense * angle) for r, angle in head], colour)
    return pen.sprite()


@cache
def tile(removable: bool) -> Sprite:
    """Draws a tile. One that may be removed now has a dotted rim."""
    pen = Pen(2 * TILE_RADIUS, 2 * TILE_RADIUS + 8)
    pen.disc(0, 4, TILE_RADIUS, _STONE_EDGE)
    pen.disc(0, 0, TILE_RADIUS, tint(GOLD, 0.75) if removable else _STONE, _STONE_EDGE)
    for angle in range(0, 360, 20) if removable else ():
        pen.disc(*polar(TILE_RADIUS - 7, angle), 1.7, _FUR)
    return pen.sprite()


@cache
def bear(beaten: bool) -> Sprite:
    """Draws the bear, who is behind a net once he is caught."""
    pen = Pen(112, 112)
    for side in (-1, 1):
        pen.disc(31 * side, -30, 16, _FUR, INK)
        pen.disc(31 * side, -30, 8.5, _MUZZLE)
    pen.oval(0, 2, 45, 41, _FUR, INK)
    pen.oval(0, 18, 22, 18, _MUZZLE)
    pen.oval(0, 9, 9, 6.5, INK)
    pen.line([(0, 12), (0, 22)], INK, 2)
    corner = 28 if beaten else 21
    pen.line([(-11, corner), (-6, 25), (0, 22), (6, 25), (11, corner)], INK, 2)
    for side in (-1, 1):
        pen.disc(18 * side, -7, 5, INK)
        pen.disc(18 * side + 1.5, -8.5, 1.6, WHITE)
        pen.line(
            [(11 * side, -20 if beaten else -15), (25 * side, -15 if beaten else -20)], INK, 2.5
        )
    if beaten:
        for angle in (25, 55, 78, 102, 125, 155):
            for turn in (45, 135):
                pen.line([polar(52, turn + angle), polar(52, turn - angle)], WHITE, 1.8)
        pen.line([polar(52, angle) for angle in range(0, 361, 6)], INK, 4)
    return pen.sprite()


@cache
def keeper(seat: int, size: int, caught: bool = False) -> Sprite:
    """Draws a keeper, who is grey and crossed out once he is caught."""
    pen = Pen(size, size).at(0, 0, size / 72)
    colour = tint(MUTED, 0.4) if caught else SEATS[seat]
    pen.box(0, 18, 46, 35, colour, 13, INK)
    pen.disc(0, -11, 16, RULE if caught else _SKIN, INK)
    pen.box(0, -26, 32, 16, colour, 7, INK)
    pen.line([(-17, -19), (17, -19)], INK, 4)
    pen.disc(0, -27, 3.2, GOLD)
    for x in (-6, 6):
        if caught:
            pen.line([(x - 3, -13), (x + 3, -7)], INK, 1.7)
            pen.line([(x + 3, -13), (x - 3, -7)], INK, 1.7)
        else:
            pen.disc(x, -11, 2, INK)
    if not caught:
        pen.line([(-5, -4), (-2, -2.3), (2, -2.3), (5, -4)], INK, 1.5)
    pen.text(0, 20, str(seat), 25, WHITE)
    return pen.sprite()


@cache
def footprint(seat: int) -> Sprite:
    """Draws the mark on a tile that the keeper has left in this turn."""
    pen = Pen(48, 48)
    for x, y in ((-9, 4), (9, -4)):
        _shoe(pen.at(x, y, 1.1), SEATS[seat])
    return pen.sprite()


@cache
def token(flipped: bool) -> Sprite:
    pen = Pen(56, 56)
    if flipped:
        pen.disc(0, 0, 27, WHITE, INK)
        _shoe(pen.at(0, 0, 1.25), INK)
    else:
        pen.disc(0, 0, 27, "#3d5068")
        pen.disc(0, 0, 22, None, "#8494a8")
        pen.text(0, 0, "?", 24, WHITE)
    return pen.sprite()


@cache
def paw() -> Sprite:
    pen = Pen(28, 28)
    _paw(pen.at(0, 0, 0.9))
    return pen.sprite()


@cache
def back(kind: int) -> Sprite:
    """Draws what a tile shows when it is turned over."""
    pen = Pen(64, 64)
    pen.disc(0, 0, 31, _STONE, _STONE_EDGE)
    if kind == Outcome.PLUS:
        _paw(pen.at(0, 0, 1.15))
    elif kind == Outcome.DOUBLE_PLUS:
        _paw(pen.at(-12, 6, 0.85))
        _paw(pen.at(12, -7, 0.85))
    elif kind == Outcome.TURN:
        bend = [polar(11, angle) for angle in range(90, -91, -15)]
        pen.at(2, -5).line([(11, 20), *bend, (-11, 10)], INK, 5)
        pen.polygon([(-18, 4), (0, 4), (-9, 18)], INK)
    return pen.sprite()


def _tree(pen: Pen) -> None:
    pen.box(0, 20, 8, 24, _FUR, 2)
    for x, y, radius, light in (
        (-15, 2, 16, 0),
        (15, 2, 16, 0),
        (0, -10, 21, 0.15),
        (-6, -16, 8, 0.4),
    ):
        pen.disc(x, y, radius, tint(_LEAVES, light))


def _shoe(pen: Pen, colour: str) -> None:
    pen.oval(0, -6, 6.5, 10, colour)
    pen.box(0, 0, 9.5, 8, colour, 1)
    pen.box(0, 11, 9.5, 9, colour, 3)


def _paw(pen: Pen) -> None:
    pen.oval(0, 6, 9, 7, _FUR)
    for x, y in ((-11, -2), (-4.3, -8), (4.3, -8), (11, -2)):
        pen.oval(x, y, 3.4, 4.5, _FUR)
