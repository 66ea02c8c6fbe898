"""What a game must supply. Views, evaluation and training know games only through this."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, ClassVar, Protocol, cast

import numpy as np
from numpy.typing import NDArray

from envs.engine.layout import Layout
from envs.inputs.validation import Schema

Array = NDArray[Any]
State = Any  # one element of a structured array; its fields are attributes
NOBODY = -1

#: The fields with which every game's state begins.
HEADER = [
    ("key", "u8"),  # fixes all of this game's luck
    ("steps", "i2"),  # actions taken
    ("draws", "i2"),  # outcomes of chance so far
    ("scripted", "i2"),  # how many outcomes come from a script and not from the key
    ("num_players", "i1"),
    ("seat", "i1"),  # to move
    ("over", "?"),
    ("offender", "i1"),  # the seat that forfeited by a masked action, or NOBODY
]


class Options(Schema):
    """A game's rule options."""

    key_kind: ClassVar[str] = "option"
    num_players: int

    @property
    def cooperative(self) -> bool:
        """Whether all seats win or lose together."""
        return False

    def write(self, state: State) -> None:
        """Copies the options into a blank state."""
        raise NotImplementedError


class Rules(Protocol):
    """A module of `@jitable` functions on one state. They trust their arguments."""

    STATE: np.dtype[Any]
    NUM_ACTIONS: int
    NUM_OUTCOMES: int
    MAX_STEPS: int  # no game has more actions, or more outcomes of chance

    def start(self, s: State) -> None:
        """Sets up a state that is blank but for its header and options."""

    def acts(self, s: State, seat: int) -> bool:
        """Whether the seat has yet to choose in this stage."""

    def is_legal(self, s: State, seat: int, action: int) -> bool:
        """For a seat that acts."""

    def write_mask(self, s: State, seat: int, mask: Array) -> None:
        """`is_legal` for all actions at once, into a zeroed mask."""

    def apply_action(self, s: State, action: int) -> None:
        """Plays a legal action of `s.seat`, up to the next decision, chance or end."""

    def awaits_chance(self, s: State) -> bool:
        """Whether an outcome of chance comes next."""

    def chance_of(self, s: State, outcome: int) -> float:
        """The probability that this is the awaited outcome."""

    def draw_chance(self, s: State) -> int:
        """The awaited outcome, as `s.key` fixes it."""

    def apply_chance(self, s: State, outcome: int) -> None:
        """Plays a possible outcome, up to the next decision, chance or end."""

    def write_result(self, s: State, rewards: Array, shares: Array, scores: Array) -> None:
        """For a game that is over, by forfeit too, into zeroed arrays by seat."""


class Encoding(Protocol):
    """A module of `@jitable` functions between a state and zeroed records of floats."""

    OBSERVATION: Layout
    FULL_STATE: Layout

    def observe(self, s: State, seat: int, out: State) -> None:
        """What the seat knows. Other seats' choices in this stage never change it."""

    def write_full_state(self, s: State, out: State) -> None:
        """Everything, by absolute seat."""

    def decode_observation(self, seen: State, s: State) -> None:
        """Fills a zeroed state with what a seat to move knows, and makes that seat number 0."""


class Drawing(Protocol):
    """A module that shows a state to one seat, or for `viewer=None` with nothing hidden."""

    def picture(self, s: State, viewer: int | None) -> Array:
        """RGB bytes, of one size throughout a game."""

    def scene(self, s: State, viewer: int | None) -> Any:
        """The same picture as an `envs.art.Scene`, which a page can store in little space."""


class Commentary(Protocol):
    """A module with what a person needs, beside `Game.text`, to play or to follow a game."""

    __package__: str | None
    HAS_SECRETS: bool  # whether a seat's legal actions and choices are hidden from the others
    COLOURS: dict[str, str]  # terminal colours for some of the game's words

    def guide(self, s: State) -> list[str]:
        """The rules in a few paragraphs, and how to type a move."""

    def spellings(self, s: State) -> dict[int, tuple[str, ...]]:
        """What a person may type for each legal action, beside its name. Menus show the first."""

    def events(self, before: State, action: int, after: State, viewer: int | None) -> Iterable[str]:
        """What a legal action and the chance after it did, as far as the viewer may know."""


@dataclass(frozen=True, eq=False, repr=False)
class Game:
    name: str
    title: str
    other_names: tuple[str, ...]
    version: int
    options: type[Options]
    rules: Rules
    encoding: Encoding
    #: Jitable `(s, seat)`: draws afresh from `s.key` all that the seat does not know.
    redraw_hidden: Callable[[State, int], None]
    #: Between chance as users write it and a flat list of outcomes.
    read_chance: Callable[[Any, Any], list[int]]
    write_chance: Callable[[Sequence[int], Any], list[Any]]
    #: `(s, action)`: a legal action of the seat to move, in words.
    action_name: Callable[[State, int], str]
    #: `(s, viewer)`: the position as text.
    text: Callable[[State, int | None], str]
    commentary: Commentary
    has_scores: bool

    @cached_property
    def drawing(self) -> Drawing:
        """Imported at first use, so that pictures cost nothing until then."""
        return cast(Drawing, import_module(".drawing", self.commentary.__package__))

    def __deepcopy__(self, memo: object) -> "Game":
        return self
