"""What all views share."""

import copy
from typing import Any, NamedTuple, Self

import gymnasium
import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.batch import ALL, GameBatch
from zoobreak.envs.engine.game import Array
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import whole_number
from zoobreak.envs.views.records import write_record
from zoobreak.envs.views.spaces import Space, Spaces
from zoobreak.envs.views.window import Window

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 2
UNKNOWN_SEED = -1  # as Gymnasium has it


class Setup(NamedTuple):
    games: GameBatch
    render_mode: str | None
    history: bool  # whether observations have perfect recall


class View:
    """A batch of games, with its seeding and its rendering. `games` is not promised to users."""

    # Gymnasium's checks read these two names.
    _np_random: np.random.Generator | None = None
    _np_random_seed: int | None = None  # None until needed, so that copies draw their own
    _deals_from_np_random = False

    def __init__(self, setup: Setup) -> None:
        games, mode, history = setup
        self.games, self._history = games, history
        self._dealt = False
        self._window: Window | None = None
        modes = RENDER_MODES if games.game.has_pictures else ["ansi"]
        self.render_mode = None if mode is None else choose(mode, modes, "render_mode")
        self._spaces = Spaces(games.game, history)
        self.metadata: dict[str, Any] = {
            "name": f"{games.game.name}_v{games.game.version}",
            "render_modes": list(modes),
            "render_fps": RENDER_FPS,
        }

    @property
    def np_random_seed(self) -> int:
        """The latest seed, given or drawn, or -1 if no one number fixes the games."""
        if self._np_random_seed is None:
            self._note_seed(self._seed_games(None))
        return self._np_random_seed or 0

    @property
    def np_random(self) -> np.random.Generator:
        """A generator for the caller's use. One that is assigned also seeds each later reset."""
        if self._np_random is None:
            seed = self.np_random_seed
            self._np_random = np.random.default_rng(seed if seed >= 0 else self.games.streams)
        return self._np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        if not isinstance(generator, np.random.Generator):
            raise InputError(f"np_random must be a NumPy Generator, not {quoted(generator)}")
        self.games.seed(_seed_from(copy.deepcopy(generator)))  # for games that reset by themselves
        self._np_random, self._np_random_seed = generator, UNKNOWN_SEED
        self._deals_from_np_random = True

    @property
    def state_space(self) -> Space:
        return self._spaces["state", None]

    def render(self) -> Any:
        """Shows the whole position, hidden cards too: text, RGB bytes, or None for a window."""
        return self.render_game(0)

    def close(self) -> None:
        if self._window:
            self._window.close()
        self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None}

    def _repr_png_(self) -> bytes | None:
        """Shows the environment in a notebook."""
        if not (self._dealt and self.games.game.has_pictures):
            return None
        from zoobreak.envs.art.scene import png_bytes

        return png_bytes(self.games.game.drawing.scene(self.games.position(), None).image())

    def render_game(self, row: int) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn(f"render() needs a render_mode: one of {RENDER_MODES}")
            return None
        self._require_reset("render")
        game, position = self.games.game, self.games.position(row)
        if self.render_mode == "ansi":
            return game.text(position, None)
        picture = game.drawing.scene(position, None).pixels()
        if self.render_mode == "rgb_array":
            return picture
        self._window = self._window or Window(game.title, RENDER_FPS)
        self._window.show(picture)
        return None

    def record_game(self, row: int) -> dict[str, Any]:
        self._require_reset("record")
        return write_record(self.games, row)

    def _seed_games(self, seed: object, rows: Array | slice = ALL) -> int | None:
        """Seeds these games for a reset. Pass the answer to `_note_seed` once that has worked."""
        if seed is None and self._deals_from_np_random:
            self.games.seed(_seed_from(self.np_random), rows)
        elif seed is not None or self._np_random_seed is None:
            seed = rng.checked_seed(seed)
            self.games.seed(seed, rows)
            return seed
        return None

    def _note_seed(self, seed: int | None) -> None:
        if seed is not None:
            self._np_random, self._np_random_seed, self._deals_from_np_random = None, seed, False

    def _show_if_human(self) -> None:
        if self.render_mode == "human":
            self.render_game(0)

    def _require_reset(self, call: str) -> None:
        if not self._dealt:
            raise RuntimeError(f"call reset() before {call}()")

    def _no_game(self, call: str) -> RuntimeError:
        self._require_reset(call)
        return RuntimeError("the game is over: call reset() before the next step()")


class OneGameView(View):
    def state(self) -> Array:
        """Returns everything, hidden cards too, by absolute seat: for critics, not for policies."""
        self._require_reset("state")
        return self.games.full_states()[0]  # type: ignore[no-any-return]

    def record(self) -> dict[str, Any]:
        """Returns the game so far as plain JSON data, which `envs.replay` reads.

        It lists all options. After a forfeit it also has `"forfeit": {"seat": 1, "action": 5}`.
        """
        return self.record_game(0)

    def information_state(self, seat: int | str) -> str:
        """Returns text that is equal for two positions exactly when a seat cannot tell them apart.

        In Voilà l'ours it lists all actions and outcomes of chance. It does not name the options.

        Args:
            seat: The seat's number, or with PettingZoo also its name.
        """
        self._require_reset("information_state")
        return self.games.information_state(0, self._seat_number(seat))

    def resample(self, seat: int | str, seed: int | None = None) -> Self:
        """Returns a copy that looks the same to a seat, with hidden cards and chance drawn anew.

        The seat's history stays the same too, and a finished game keeps its cards. The copy of a
        game of Pingvasion has no `record()`, because its cards were never really dealt.

        Args:
            seat: The seat's number, or with PettingZoo also its name.
            seed: Fixes what is drawn. The game's own seed gives nothing away.
        """
        self._require_reset("resample")
        games = self.games.resampled(self._seat_number(seat), seed)
        twin = copy.deepcopy(self, {id(self.games): games})
        twin._note_seed(UNKNOWN_SEED)  # The game's own would give its cards away.
        return twin

    def _seat_number(self, seat: int | str) -> int:
        return whole_number("seat", seat, 0, self.games.options.num_players - 1)


class ManyGamesView(View):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        self.num_envs, game = len(self.games.rows), self.games.game
        self.single_observation_space = game.layout(setup.history).space()
        self.single_action_space = gymnasium.spaces.Discrete(game.rules.NUM_ACTIONS)

    def state(self) -> Array:
        """Returns everything in each game, hidden cards too, by absolute seat."""
        self._require_reset("state")
        return self.games.full_states()


def _seed_from(generator: np.random.Generator) -> int:
    return int(generator.integers(rng.MAX_SEED, dtype=np.uint64))
