"""The window of `render_mode="human"`."""

import os
import warnings
from typing import Any

from zoobreak.envs.engine.game import Array

_DESKTOP_SHARE = 0.9  # the most that a new window takes
_BLIND_DRIVERS = ("offscreen", "dummy")
_NO_DISPLAY = "render_mode='human' found no display; use 'rgb_array' or 'ansi'"
_NEEDS_PYGAME_CE = (
    "render_mode='human' needs pygame-ce, and plain pygame overwrites its files. "
    "Run `pip uninstall -y pygame pygame-ce`, then `pip install pygame-ce`"
)


class Window:
    """Each environment has a window of its own. Once the user closes it, play runs on unseen."""

    def __init__(self, title: str, fps: int) -> None:
        os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
        os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Else SDL swallows SIGTERM.
        try:
            import pygame
            from pygame import IS_CE  # noqa: F401
        except ImportError as error:
            raise RuntimeError(f"{_NEEDS_PYGAME_CE} ({error})") from None

        try:
            pygame.display.init()
        except pygame.error as error:
            raise RuntimeError(f"{_NO_DISPLAY} ({error})") from None
        if pygame.display.get_driver() in _BLIND_DRIVERS and "SDL_VIDEODRIVER" not in os.environ:
            warnings.warn(_NO_DISPLAY, stacklevel=2)
        self._pygame, self._clock, self._fps = pygame, pygame.time.Clock(), fps
        self._window: Any = pygame.Window(title, hidden=True, resizable=True)
        self._opened = False

    def show(self, picture: Array) -> None:
        pygame = self._pygame
        if self._window is None:
            return
        for event in pygame.event.get(pygame.WINDOWCLOSE):
            if event.window is self._window:
                self.close()
                return
            if event.window is not None:
                pygame.event.post(event)  # It is for another environment.
        pygame.event.get(exclude=pygame.WINDOWCLOSE)  # Unread events would fill the queue.
        image = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        if not self._opened:
            self._open(image.get_rect())
        surface = self._window.get_surface()
        place = image.get_rect().fit(surface.get_rect())
        surface.fill("white")
        surface.blit(pygame.transform.smoothscale(image, place.size), place)
        self._window.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        if self._window is not None:
            self._window.destroy()
        self._window = None

    def _open(self, picture: Any) -> None:
        desktop = self._pygame.Rect((0, 0), self._pygame.display.get_desktop_sizes()[0])
        largest = picture.fit(desktop.scale_by(_DESKTOP_SHARE))
        self._window.size = min(picture.size, largest.size)
        self._window.position = self._pygame.WINDOWPOS_CENTERED
        self._window.show()
        self._opened = True
