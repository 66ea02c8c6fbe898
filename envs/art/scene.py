"""A picture as a list of placed sprites: quick to compose, and small to store in a page."""

import io
import math
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from zoobreak.envs.art.palette import INK, WHITE
from zoobreak.envs.art.pen import Pen, Sprite, font
from zoobreak.envs.engine.game import Array

LEFT, CENTRE, RIGHT = 0.0, 0.5, 1.0  # the share of a sprite that lies left of its point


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


def png_bytes(picture: Array) -> bytes:
    file = io.BytesIO()
    Image.fromarray(picture).save(file, "PNG")
    return file.getvalue()
