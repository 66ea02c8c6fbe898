"""A story as a GIF, with a caption under each picture."""

import io
import textwrap
from collections.abc import Iterator

from PIL import Image

from zoobreak.envs.art.pen import INK, MUTED
from zoobreak.envs.art.scene import LEFT, MARGIN, Scene, label
from zoobreak.train.replays.story import Story

_STEP_MS, _READING_MS, _LAST_MS = 700, 400, 5000  # the second for each further event
_FONT_SIZE, _LINE_HEIGHT, _CHARACTER_WIDTH = 17, 24, 10
_PALETTE_FRAMES = 6


def gif_bytes(story: Story, viewer: int | None) -> bytes:
    scenes = _captioned(story, viewer)
    palette = _palette(scenes)
    # One palette for all frames lets the file store only what changes, and nothing flickers.
    first, *rest = (s.image().quantize(palette=palette, dither=Image.Dither.NONE) for s in scenes)
    events = [story.events(step, viewer) for step in range(len(scenes) - 1)]
    durations = [_STEP_MS + _READING_MS * (len(lines) - 1) for lines in events] + [_LAST_MS]
    file = io.BytesIO()
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def _captioned(story: Story, viewer: int | None) -> list[Scene]:
    scenes = [story.game.drawing.scene(moment.state, viewer) for moment in story.moments]
    width, height = scenes[0].size
    captions = [list(_caption(story, step, viewer, width)) for step in range(len(scenes))]
    for scene, caption in zip(scenes, captions, strict=True):
        scene.size = width, height + _LINE_HEIGHT * max(map(len, captions)) + MARGIN
        for row, (line, colour) in enumerate(caption):
            y = height + _LINE_HEIGHT * (row + 0.5)
            scene.put(label(line, _FONT_SIZE, colour), MARGIN, y, LEFT)
    return scenes


def _caption(story: Story, step: int, viewer: int | None, width: int) -> Iterator[tuple[str, str]]:
    events = f"Step {step}. " + " ".join(story.events(step, viewer))
    for text, colour in [(events, INK), *((line, MUTED) for line in story.opinion(step, viewer))]:
        for line in textwrap.wrap(text, width // _CHARACTER_WIDTH):
            yield line, colour


def _palette(scenes: list[Scene]) -> Image.Image:
    samples = [*scenes[:: 1 + len(scenes) // _PALETTE_FRAMES], scenes[-1]]
    width, height = scenes[0].size
    sheet = Image.new("RGB", (width, height * len(samples)))
    for index, scene in enumerate(samples):
        sheet.paste(scene.image(), (0, height * index))
    thinned = sheet.resize((width // 2, sheet.height // 2), Image.Resampling.NEAREST)
    return thinned.quantize(255, Image.Quantize.MAXCOVERAGE, kmeans=1)
