"""The art of Pingvasion. Each zone has a sign as well as a colour."""

import math
from functools import cache

from zoobreak.envs.art.pen import GOLD, INK, MUTED, SEATS, WHITE, Pen, Sprite, polar, tint
from zoobreak.envs.pingvasion.cards import KAMIKAZE, SPOTTER, TWINS, VALUE, ZONE, ZONE_NAMES
from zoobreak.envs.pingvasion.display.visible import HIDDEN

ZONE_COLOURS = ("#1479b8", "#b36a00", "#1d8348", "#bd3c3c", "#5b4ba8")
CARD_WIDTH, CARD_HEIGHT = 40, 54
BANNER_HEIGHT = 92
_FEATHERS, _BEAK, _CARD_BACK = "#263445", "#f59e2b", "#3d5068"


@cache
def card(number: int, face_down: bool = False) -> Sprite:
    """Draws a card. A known card that lies face down has a turned corner."""
    pen = Pen(CARD_WIDTH, CARD_HEIGHT)
    if number == HIDDEN:
        pen.box(0, 0, CARD_WIDTH, CARD_HEIGHT, _CARD_BACK, 5, WHITE)
        pen.box(0, 0, CARD_WIDTH - 9, CARD_HEIGHT - 9, None, 3, tint(_CARD_BACK, 0.35))
        _fish(pen, tint(_CARD_BACK, 0.75))
        return pen.sprite()
    zone, value = int(ZONE[number]), int(VALUE[number])
    colour = ZONE_COLOURS[zone]
    pen.box(0, 0, CARD_WIDTH, CARD_HEIGHT, WHITE, 5)  # The rim parts cards that overlap.
    pen.box(0, 0, CARD_WIDTH - 2, CARD_HEIGHT - 2, colour, 4)
    pen.box(0, -11, CARD_WIDTH - 5, 27, WHITE, 2.5)
    pen.text(-9.5, -11, str(value), 21, INK)
    _SIGNS[zone](pen.at(0, 14.5, 0.92), WHITE, colour)
    if value in _SPECIALS:
        _SPECIALS[value](pen.at(7.5, -11, 0.8))
    if face_down:
        pen.polygon([(20, 9), (20, 27), (2, 27)], WHITE)
        pen.polygon([(20, 12), (20, 27), (5, 27)], _CARD_BACK)
    return pen.sprite()


@cache
def special(value: int) -> Sprite:
    pen = Pen(26, 26)
    _SPECIALS[value](pen.at(0, 0, 1.1))
    return pen.sprite()


@cache
def penguin(seat: int) -> Sprite:
    """Draws a penguin with the seat's number on its belly, and its colour on its scarf."""
    pen, scarf = Pen(64, 80), SEATS[seat]
    for side in (-1, 1):
        pen.oval(11 * side, 35, 10, 4.5, _BEAK)
        pen.line([(18 * side, -2), (24 * side, 8), (27 * side, 18)], _FEATHERS, 8)
    pen.oval(0, 9, 23, 26, _FEATHERS)
    pen.disc(0, -19, 18, _FEATHERS)
    pen.oval(0, 13, 16.5, 19.5, WHITE)
    for side in (-1, 1):
        pen.oval(6.5 * side, -18, 8, 10, WHITE)
    for side in (-1, 1):
        pen.disc(6 * side + 1, -20, 2.7, INK)
    pen.polygon([(-5, -15), (7, -15), (1, -8)], _BEAK)
    pen.line([(-16, -7), (-8, -3.5), (0, -2.5), (8, -3.5), (16, -7)], scarf, 7)
    pen.line([(-15, -5), (-19, 9)], scarf, 7)
    pen.text(0, 16, str(seat), 21, INK)
    return pen.sprite()


@cache
def force_badge(zone: int, force: int, leads: bool) -> Sprite:
    pen, colour = Pen(38, 38), ZONE_COLOURS[zone]
    pen.disc(0, 0, 18, colour if leads else WHITE, colour if leads else MUTED)
    pen.text(0, 0, str(force), 18, WHITE if leads else INK)
    return pen.sprite()


@cache
def banner(zone: int, width: int) -> Sprite:
    """Draws a landscape above the zone's sign and name."""
    pen, colour = Pen(width, BANNER_HEIGHT), ZONE_COLOURS[zone]
    _LANDSCAPES[zone](pen.at(0, 16), width, colour)
    pen.box(0, 32, width, 32, colour)
    name = ZONE_NAMES[zone]
    _SIGNS[zone](pen.at(-5 * len(name) - 11, 31), WHITE, colour)
    pen.text(13, 31, name, 18, WHITE)
    return pen.sprite(corner_radius=10)


def _fish(pen: Pen, colour: str) -> None:
    pen.oval(0, -3, 6, 10, colour)
    pen.polygon([(0, 4), (6, 14), (-6, 14)], colour)
    pen.disc(1.5, -7, 1.4, _CARD_BACK)


# Signs and specials fill a square from -10 to 10.


def _snowflake(pen: Pen, colour: str, ground: str) -> None:
    for angle in range(0, 360, 60):
        pen.line([(0, 0), polar(9.5, angle)], colour, 1.7)
        pen.line([polar(8, angle - 20), polar(5, angle), polar(8, angle + 20)], colour, 1.3)


def _cactus(pen: Pen, colour: str, ground: str) -> None:
    pen.line([(0, -8), (0, 8)], colour, 4.5)
    pen.line([(-7, -4), (-7, 1), (-5, 3), (0, 3)], colour, 3.2)
    pen.line([(7, -6), (7, -1), (5, 1), (0, 1)], colour, 3.2)


def _leaf(pen: Pen, colour: str, ground: str) -> None:
    edge = [(-7 + 16 * math.sin(a / 8), -9 + 16 * math.cos(a / 8)) for a in range(13)]
    pen.polygon([*edge, *((2 - x, -2 - y) for x, y in edge)], colour)
    pen.line([(-9, 9), (-5, 5)], colour, 2)
    pen.line([(-4, 4), (4, -4)], ground, 1.3)


def _towers(pen: Pen, colour: str, ground: str) -> None:
    pen.box(-4, 0, 10, 19, colour)
    pen.box(6, 4, 7, 11, colour)
    for x, y in [(x, y) for x in (-6, -2) for y in (-6, -2, 2)] + [(6, 2), (6, 6)]:
        pen.box(x, y, 2.2, 2.2, ground)


def _crescent(pen: Pen, colour: str, ground: str) -> None:
    pen.disc(0, 0, 9.5, colour)
    pen.disc(4.5, -3, 7.5, ground)


def _twins(pen: Pen) -> None:
    """Draws two cards, the sign of the twins."""
    pen.box(3.5, -2.5, 12, 16, INK, 2)
    pen.box(-2.5, 2.5, 12, 16, WHITE, 2, INK)


def _bomb(pen: Pen) -> None:
    pen.disc(-2, 3, 7.5, INK)
    pen.line([(1, -1), (5, -6)], INK, 3)
    pen.polygon(
        [(7 + x, -7 + y) for x, y in (polar(2 + i % 2 * 3, 30 * i) for i in range(12))], _BEAK
    )
    pen.disc(-4.5, 0.5, 1.7, WHITE)


def _binoculars(pen: Pen) -> None:
    pen.box(0, -2, 8, 4, INK)
    for side in (-1, 1):
        pen.polygon([(2 * side, -8), (7 * side, -8), (10 * side, 2), (side, 2)], INK)
        pen.disc(5.5 * side, 3.5, 5, INK)
        pen.disc(5.5 * side, 3.5, 3, WHITE)


# A landscape stands on y = 0, and its sky reaches up to -62.


def _sky(pen: Pen, width: int, colour: str) -> None:
    pen.box(0, -31, width, 66, colour)


def _hills(pen: Pen, width: int, colour: str, height: float, phase: float) -> None:
    xs = range(-width // 2, width // 2 + 4, 4)
    ridge = [(x, -height + 5 * math.sin(x / 26 + phase)) for x in xs]
    pen.polygon([(xs[0], 2), *ridge, (xs[-1], 2)], colour)


def _antarctica(pen: Pen, width: int, colour: str) -> None:
    _sky(pen, width, tint(colour, 0.72))
    for x, height in ((-52, 36), (46, 42), (-8, 54)):
        pen.polygon([(x - 36, 0), (x - 14, -0.6 * height), (x, -height), (x + 36, 0)], WHITE)
        pen.polygon(
            [(x, -height), (x + 36, 0), (x + 6, 0), (x + 8, -height / 2)], tint(colour, 0.5)
        )
    pen.box(0, -2, width, 9, tint(colour, 0.3))


def _desert(pen: Pen, width: int, colour: str) -> None:
    _sky(pen, width, "#fdeec9")
    pen.disc(52, -42, 12, GOLD)
    pen.polygon([(-50, -8), (-8, -52), (34, -8)], "#e9bb69")
    pen.polygon([(-8, -52), (34, -8), (4, -8)], "#c98f35")
    _hills(pen, width, "#f0cd8b", 14, 1)
    _hills(pen, width, "#dda850", 6, 4)
    _cactus(pen.at(-58, -22, 1.7), "#6b7f3a", WHITE)


def _jungle(pen: Pen, width: int, colour: str) -> None:
    _sky(pen, width, tint(colour, 0.82))
    _hills(pen, width, tint(colour, 0.55), 24, 0)
    for x, top in ((-46, -38), (6, -46), (52, -32)):
        pen.line([(x - 6, 0), (x - 4, top / 2), (x, top)], "#7a5230", 4)
        for angle in (-115, -70, -25, 25, 70, 115):
            frond = [(0, 0), polar(12, angle - 22), polar(21, 1.12 * angle), polar(12, angle + 22)]
            pen.at(x, top + 3).polygon(frond, colour)
    _hills(pen, width, tint(colour, 0.25), 8, 2.5)


def _city(pen: Pen, width: int, colour: str) -> None:
    _sky(pen, width, tint(colour, 0.82))
    heights = (30, 46, 24, 54, 36, 44, 26)
    for index, x in enumerate(range(-width // 2 + 10, width // 2 + 12, 25)):
        height = heights[index % len(heights)]
        pen.box(x + 12, -heights[index % 3] / 2, 20, heights[index % 3], tint(colour, 0.6))
        pen.box(x, -height / 2, 20, height, tint(colour, 0.35 + 0.2 * (index % 2), INK))
        for y in range(6 - height, -3, 8):
            for dx in (-4.5, 4.5):
                pen.box(x + dx, y, 4, 4, "#ffe9b0")


def _moon(pen: Pen, width: int, colour: str) -> None:
    _sky(pen, width, tint(colour, 0.6, INK))
    for index, x in enumerate(range(-width // 2 + 8, width // 2, 17)):
        pen.disc(x, -56 + index * 13 % 29, 1 + index % 2 * 0.5, WHITE)
    pen.disc(46, -41, 12, "#5aa9e6")
    pen.oval(42, -44, 5, 6, "#8fd19e")
    pen.oval(51, -36, 4, 3, "#8fd19e")
    _hills(pen, width, tint(colour, 0.78), 19, 5.5)
    for x, y, radius in ((-54, -8, 11), (-8, -11, 8), (32, -6, 12), (68, -9, 6)):
        pen.oval(x, y, radius, radius / 3, tint(colour, 0.5))


_SIGNS = (_snowflake, _cactus, _leaf, _towers, _crescent)
_LANDSCAPES = (_antarctica, _desert, _jungle, _city, _moon)
_SPECIALS = {TWINS: _twins, KAMIKAZE: _bomb, SPOTTER: _binoculars}
