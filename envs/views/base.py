"""What all views share."""

import copy
from typing import Any, Self

from envs.engine.batch import GameBatch
from envs.engine.game import Array
from envs.inputs.names import choose
from envs.inputs.validation import whole_number
from envs.views.records import write_record
from envs.views.spaces import Space, Spaces
from envs.views.window import Window

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 2


class View:
    """A core, whether it has been dealt, and the rendering of its first game."""

    def __init__(self, games: GameBatch, render_mode: str | None) -> None:
        self._games = games
        self._dealt = False
        self._window: Window | None = None
        self.render_mode = None if render_mode is None else _render_mode(render_mode)
        self._spaces = Spaces(games.game)
        self.metadata: dict[str, Any] = {
            "name": f"{games.game.name}_v{games.game.version}",
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
        }

    @property
    def state_space(self) -> Space:
        return self._spaces["state", None]

    def render(self) -> Any:
        """The whole position, hidden cards too: text, RGB bytes, or None for a window."""
        return self._render(0)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}

    def _repr_png_(self) -> bytes | None:
        """How a notebook shows the environment."""
        if not self._dealt:
            return None
        from envs.art import png_bytes

        return png_bytes(self._games.game.drawing.picture(self._games.position(), None))

    def _render(self, row: int) -> Any:
        if self.render_mode is None:
            import gymnasium

            gymnasium.logger.warn(f"render() needs a render_mode: one of {RENDER_MODES}")
            return None
        self._require_reset("render")
        game, position = self._games.game, self._games.position(row)
        if self.render_mode == "ansi":
            return game.text(position, None)
        picture = game.drawing.picture(position, None)
        if self.render_mode == "rgb_array":
            return picture
        self._window = self._window or Window(game.title, RENDER_FPS)
        self._window.show(picture)
        return None

    def _show_if_human(self) -> None:
        if self.render_mode == "human":
            self._render(0)

    def _require_reset(self, call: str) -> None:
        if not self._dealt:
            raise RuntimeError(f"call reset() before {call}()")


class OneGameView(View):
    def state(self) -> Array:
        """Everything, hidden cards too, by absolute seat: for critics, not for policies."""
        self._require_reset("state")
        return self._games.full_states()[0]  # type: ignore[no-any-return]

    def record(self) -> dict[str, Any]:
        """The game so far as plain JSON data, which `envs.replay` reads."""
        self._require_reset("record")
        return write_record(self._games, 0)

    def resample(self, seat: int, seed: int | None = None) -> Self:
        """A copy that looks the same to `seat`, with hidden cards and coming luck drawn afresh."""
        self._require_reset("resample")
        seat = whole_number("seat", seat, 0, self._games.options.num_players - 1)
        games = self._games.resampled(seat, seed)
        return copy.deepcopy(self, {id(self._games): games})


class ManyGamesView(View):
    def state(self) -> Array:
        """Everything in each game, hidden cards too, by absolute seat."""
        self._require_reset("state")
        return self._games.full_states()


def game_over() -> RuntimeError:
    return RuntimeError("the game is over: call reset() before the next step()")


def _render_mode(name: str) -> str:
    return choose(name, RENDER_MODES, "render_mode")
