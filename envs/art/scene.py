"""A picture as a list of placed sprites: quick to compose, and small to store in a page."""

import io
import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from zoobreak.envs.art.pen import GOLD, INK, MUTED, WHITE, Pen, Sprite, font, polar
from zoobreak.envs.engine.game import Array

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0  # the share of a sprite that lies left of its point
MARGIN = 16


class Stamp(NamedTuple):
    sprite: Sprite
    left: int
    top: int


class Scene:
    """Sprites on white, the first at the bottom."""

    def __init__(self, width: int, height: int) -> None:
        self.size = width, height
        self.stamps: list[Stamp] = []

    def put(self, sprite: Sprite, x: float, y: float, align: float = CENTRE) -> float:
        """Places a sprite with its middle at the height `y`, and gives its right edge."""
        width, height = sprite.image.size
        self.stamps.append(Stamp(sprite, round(x - align * width), round(y - height / 2)))
        return self.stamps[-1].left + width

    def image(self) -> Image.Image:
        canvas = Image.new("RGB", self.size, WHITE)
        for sprite, left, top in self.stamps:
            canvas.paste(sprite.image, (left, top), sprite.image)
        return canvas

    def pixels(self) -> Array:
        return np.array(self.image())


@lru_cache(maxsize=2048)
def label(text: str, size: int, colour: str = INK, bold: bool = False) -> Sprite:
    """Draws one line of text."""
    face = font(size, bold)
    shape = math.ceil(face.getlength(text)) + 2, 2 * math.ceil(0.7 * size)
    coverage = Image.new("L", shape)
    ImageDraw.Draw(coverage).text((1, shape[1] // 2), text, 255, face, "lm")
    image = Image.new("RGBA", shape, colour)
    image.putalpha(coverage)
    return Sprite(image)


@cache
def panel(width: int, height: int, fill: str, edge: str | None = None) -> Sprite:
    pen = Pen(width, height)
    pen.box(0, 0, width, height, fill, 10, edge)
    return pen.sprite()


def png_bytes(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "PNG")
    return file.getvalue()


def heading(scene: Scene, title: str, subtitle: str, status: str) -> None:
    """Writes the heading of any game, in the top 64 pixels."""
    end = scene.put(label(title, 30, bold=True), MARGIN, 33, LEFT)
    scene.put(label(subtitle, 18, MUTED), end + 14, 37, LEFT)
    scene.put(label(status, 20, bold=True), scene.size[0] - MARGIN, 36, RIGHT)


@cache
def pointer() -> Sprite:
    """Marks the seat to move."""
    pen = Pen(14, 20)
    pen.polygon([(-6, -9), (7, 0), (-6, 9)], INK)
    return pen.sprite()


@cache
def star(size: int) -> Sprite:
    """Marks a winner or a leader."""
    pen = Pen(size, size).at(0, size / 28, size / 24)
    corners = [polar(5.4 if index % 2 else 11, 36 * index) for index in range(11)]
    pen.polygon(corners, GOLD)
    pen.line(corners, INK, 1.2)
    return pen.sprite()
