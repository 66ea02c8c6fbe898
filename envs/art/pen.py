"""Colours and smooth shapes. Pillow does not antialias, so a pen draws large and then shrinks."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Self

from PIL import Image, ImageColor, ImageDraw, ImageFont

WHITE = "#ffffff"
INK = "#1f2a37"
MUTED = "#5d6877"
RULE = "#d5dae1"
PANEL = "#f3f5f8"
GOLD = "#f5b81c"
SPOTLIGHT = "#fff6d9"
#: From the Okabe-Ito set, which suits colour-blind readers.
SEATS = ("#0072b2", "#d55e00", "#009e73", "#b85c92", "#8a6d00")
Point = tuple[float, float]
_OVERSAMPLING = 4


@dataclass(frozen=True, eq=False)
class Sprite:
    """A finished RGBA image. Sprites are cached and shared, so nothing may draw on one."""

    image: Image.Image


@cache
def font(size: float, bold: bool) -> Any:
    """Returns DejaVu Sans, which comes with matplotlib: system fonts differ, or are missing."""
    spec = find_spec("matplotlib")
    name = "DejaVuSans-Bold.ttf" if bold else "DejaVuSans.ttf"
    path = Path((spec and spec.origin) or "").parent / "mpl-data" / "fonts" / "ttf" / name
    if not path.is_file():  # Some distributions strip it.
        return ImageFont.load_default(size)
    return ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)


def tint(colour: str, share: float, towards: str = WHITE) -> str:
    """Returns the colour, moved by this share of the way towards another."""
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(towards), strict=True)
    return "#" + "".join(f"{round(a + (b - a) * share):02x}" for a, b in pairs)


def polar(radius: float, degrees: float) -> Point:
    """Returns the point at this radius, and at this angle clockwise from the top."""
    return radius * math.sin(math.radians(degrees)), -radius * math.cos(math.radians(degrees))


class Pen:
    """Draws one sprite. The origin is its centre, and y points down. A fill of None is no fill."""

    def __init__(self, width: int, height: int) -> None:
        self._image = Image.new("RGBA", (width * _OVERSAMPLING, height * _OVERSAMPLING))
        self._draw = ImageDraw.Draw(self._image)
        self._origin: Point = self._image.width / 2, self._image.height / 2
        self._scale: float = _OVERSAMPLING

    def at(self, x: float, y: float, scale: float = 1) -> Self:
        """Returns a pen on the same sprite, with another origin and scale."""
        moved = copy.copy(self)
        moved._origin, moved._scale = self._point(x, y), self._scale * scale
        return moved

    def oval(
        self, x: float, y: float, rx: float, ry: float, fill: str | None, edge: str | None = None
    ) -> None:
        self._draw.ellipse(self._box(x, y, rx, ry), fill, edge, self._width(1.5))

    def disc(self, x: float, y: float, r: float, fill: str | None, edge: str | None = None) -> None:
        self.oval(x, y, r, r, fill, edge)

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: str | None,
        radius: float = 0,
        edge: str | None = None,
    ) -> None:
        corners = self._box(x, y, width / 2, height / 2)
        self._draw.rounded_rectangle(corners, radius * self._scale, fill, edge, self._width(1.5))

    def polygon(self, points: Iterable[Point], fill: str) -> None:
        self._draw.polygon([self._point(*point) for point in points], fill)

    def line(self, points: Iterable[Point], colour: str, width: float) -> None:
        """Draws a line with round ends and joints."""
        points = list(points)
        self._draw.line([self._point(*point) for point in points], colour, self._width(width))
        for x, y in points:
            self.disc(x, y, width / 2, colour)

    def text(self, x: float, y: float, text: str, size: float, colour: str) -> None:
        """Draws bold text, centred on the point."""
        self._draw.text(self._point(x, y), text, colour, font(size * self._scale, True), "mm")

    def sprite(self, corner_radius: float = 0) -> Sprite:
        """Finishes the sprite. With a radius, all outside a rounded rectangle is cut off."""
        if corner_radius:
            mask = Image.new("L", self._image.size)
            corners = (0, 0, mask.width - 1, mask.height - 1)
            ImageDraw.Draw(mask).rounded_rectangle(corners, corner_radius * _OVERSAMPLING, 255)
            self._image.putalpha(mask)
        return Sprite(self._image.reduce(_OVERSAMPLING))

    def _point(self, x: float, y: float) -> Point:
        return self._origin[0] + x * self._scale, self._origin[1] + y * self._scale

    def _box(self, x: float, y: float, rx: float, ry: float) -> tuple[float, float, float, float]:
        left, top = self._point(x - rx, y - ry)
        right, bottom = self._point(x + rx, y + ry)
        return left, top, max(left, right - 1), max(top, bottom - 1)

    def _width(self, width: float) -> int:
        return max(1, round(width * self._scale))
