"""What the games' drawings share. Nothing imports it until a picture is asked for."""

from zoobreak.envs.art.pen import Pen, Sprite, tint
from zoobreak.envs.art.scene import Scene, label, panel, png_bytes

__all__ = ["Pen", "Scene", "Sprite", "label", "panel", "png_bytes", "tint"]
