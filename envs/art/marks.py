"""The signs that mean the same in every game."""

from functools import cache

from zoobreak.envs.art.palette import GOLD, INK, MUTED
from zoobreak.envs.art.pen import Pen, Sprite, polar
from zoobreak.envs.art.scene import LEFT, RIGHT, Scene, label

MARGIN = 16


def heading(scene: Scene, title: str, subtitle: str, status: str) -> None:
    """Takes the top 64 pixels."""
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
