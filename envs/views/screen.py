"""The window of `render_mode="human"`."""

from envs._engine.contract import Array


class Screen:
    def __init__(self, title: str, fps: int) -> None:
        import pygame

        pygame.display.init()
        pygame.display.set_caption(title)
        self._pygame, self._clock, self._fps = pygame, pygame.time.Clock(), fps

    def show(self, picture: Array) -> None:
        pygame = self._pygame
        image = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
        window = pygame.display.get_surface()
        if window is None or window.get_size() != image.get_size():
            window = pygame.display.set_mode(image.get_size())
        window.blit(image, (0, 0))
        pygame.event.pump()
        pygame.display.flip()
        self._clock.tick(self._fps)

    def close(self) -> None:
        self._pygame.display.quit()
