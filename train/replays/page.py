"""A story as one HTML page. It stores each sprite once, and composes the pictures itself."""

import base64
import json
from collections import defaultdict
from importlib.resources import files
from itertools import count
from typing import Any

from zoobreak.envs.art.pen import Sprite
from zoobreak.envs.art.scene import Stamp, png_bytes
from zoobreak.envs.engine.wording import seat_name
from zoobreak.train.replays.story import Story

_PLACEHOLDER = "STORY_AS_JSON"


def page_text(story: Story, first_viewer: int | None) -> str:
    # With every "<" escaped, no user's text can end the script element that holds the data.
    data = json.dumps(_data(story, first_viewer), separators=(",", ":")).replace("<", "\\u003c")
    template = files(__package__).joinpath("page.html").read_text(encoding="utf-8")
    return template.replace(_PLACEHOLDER, data)


def _data(story: Story, first_viewer: int | None) -> dict[str, Any]:
    viewers = [None, *range(story.options.num_players)]
    # Each is numbered as it first appears.
    stamps: dict[Stamp, int] = defaultdict(count().__next__)
    sprites: dict[Sprite, int] = defaultdict(count().__next__)
    steps = []
    for step, moment in enumerate(story.moments):
        views = []
        for viewer in viewers:
            scene = story.game.drawing.scene(moment.state, viewer)
            views.append(
                {
                    "stamps": [stamps[stamp] for stamp in scene.stamps],
                    "events": story.events(step, viewer),
                    "seesMoves": story.sees_moves(step, viewer),
                }
            )
        mover = None if moment.state.over else seat_name(moment.state.seat)
        moves = [move._asdict() for move in story.moves[step]]
        steps.append({"mover": mover, "moves": moves, "views": views})
    options = ", ".join(f"{name}={value}" for name, value in story.options.plain().items())
    return {
        "title": story.game.title,
        "options": options,
        "agent": story.agent_name,
        "viewers": ["everything", *map(seat_name, range(story.options.num_players))],
        "firstView": viewers.index(first_viewer),
        "size": scene.size,
        "steps": steps,
        "stamps": [(sprites[sprite], left, top) for sprite, left, top in stamps],
        "sprites": [_data_url(sprite) for sprite in sprites],
    }


def _data_url(sprite: Sprite) -> str:
    return "data:image/png;base64," + base64.b64encode(png_bytes(sprite.image)).decode()
