"""What a game must supply. Views, evaluation and training know games only through this."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Protocol, Self

import numpy as np
from numpy.typing import NDArray

from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.layout import Layout
from zoobreak.envs.engine.wording import seat_name, wrapped
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.envs.inputs.names import choose
from zoobreak.envs.inputs.validation import Schema, is_list, whole_number

Array = NDArray[Any]
State = Any  # one element of an array of `Rules.STATE`; its fields are attributes
Fields = Any  # likewise, one vector of floats by the names of its `Layout`
NOBODY = -1

#: The fields with which every game's state begins.
HEADER = [
    ("key", "u8"),  # the random key that fixes all of this game's chance
    ("steps", "i2"),  # actions taken
    ("draws", "i2"),  # outcomes of chance so far
    ("scripted", "i2"),  # how many outcomes come from a script and not from the key
    ("num_players", "i1"),
    ("seat", "i1"),  # to move
    ("over", "?"),
    ("offender", "i1"),  # the seat that forfeited by a masked action, or NOBODY
]
HEADER_OFFSETS = {
    name: field[1] for name, field in (np.dtype(HEADER, align=True).fields or {}).items()
}


class Options(Schema):
    """A game's rule options."""

    key_kind: ClassVar[str] = "option"
    num_players: int

    @classmethod
    def from_keywords(cls, rules: Mapping[str, object], game: str) -> Self:
        """Returns the options in a function's `**rules`."""
        return cls.read(cls.with_known_keywords(rules), game)

    @property
    def cooperative(self) -> bool:
        """Whether all seats win or lose together."""
        return False

    def write(self, state: State) -> None:
        """Copies each option into the field of its name in a blank state, if there is one."""
        for name, value in self:
            if name in state.dtype.names:
                state[name] = value


class Rules(Protocol):
    """A module of `@jitable` functions on one state. They trust their arguments."""

    STATE: np.dtype[Any]
    NUM_ACTIONS: int
    NUM_OUTCOMES: int
    MAX_STEPS: int  # the most actions, or outcomes of chance, in one game

    def start(self, s: State) -> None:
        """Sets up a state that is blank but for its header and options."""

    def acts(self, s: State, seat: int) -> bool:
        """Says whether the seat has yet to choose in this stage."""

    def is_legal(self, s: State, seat: int, action: int) -> bool:
        """Says whether this seat may play the action now. The seat must be one that acts."""

    def write_mask(self, s: State, seat: int, mask: Array) -> None:
        """Writes `is_legal` for all actions at once, into a zeroed mask."""

    def apply_action(self, s: State, action: int) -> None:
        """Plays a legal action of `s.seat`, up to the next decision, chance or end."""

    def awaits_chance(self, s: State) -> bool:
        """Says whether an outcome of chance comes next."""

    def chance_of(self, s: State, outcome: int) -> float:
        """Returns the probability that this is the awaited outcome."""

    def draw_chance(self, s: State) -> int:
        """Returns the awaited outcome, as `s.key` fixes it."""

    def apply_chance(self, s: State, outcome: int) -> None:
        """Plays a possible outcome, up to the next decision, chance or end."""

    def write_result(self, s: State, rewards: Array, shares: Array, scores: Array) -> None:
        """Writes the result of a game that is over, by forfeit too, into zeros by seat."""


class Encoding(Protocol):
    """A module of `@jitable` functions between a state and an observation."""

    OBSERVATION: Layout

    def observe(self, s: State, seat: int, out: Fields) -> None:
        """Writes what the seat knows into zeros. Others' choices in this stage never change it."""

    def decode_observation(self, seen: Fields, s: State) -> None:
        """Fills a zeroed state with what a seat to move knows, and makes that seat number 0."""


class History(Protocol):
    """`@jitable` functions on a state and its past: the first `s.steps` of `actions`."""

    OBSERVATION: Layout  # the usual fields, then those that complete them to perfect recall

    def observe(self, s: State, actions: Array, seat: int, out: Fields) -> None:
        """Writes all that the seat has known into zeros."""

    def resample(self, s: State, actions: Array, seat: int) -> object:
        """Redraws from `s.key` all that the seat does not know."""

    def imagine(self, seen: Fields, s: State, actions: Array) -> bool:
        """Draws `s` and `actions` from `s.key`, and says whether any fit the observation."""


class Simulated(Protocol):
    """`@jitable` functions by which the simulator stores a state, and plays on after the deal.

    The last four are those of `Rules`, for a state that must not foretell any later chance.
    """

    PACKED_BYTES: int

    def pack(self, state: Array, packed: Array, /) -> None:
        """Stores the header as it is, and all else that play needs."""

    def unpack(self, packed: Array, state: Array, /) -> None:
        """Restores those bytes of the state."""

    def apply_action(self, s: State, action: int) -> None: ...
    def chance_of(self, s: State, outcome: int) -> float: ...
    def draw_chance(self, s: State) -> int: ...
    def apply_chance(self, s: State, outcome: int) -> None: ...


class Drawing(Protocol):
    """A module that shows a state to one seat, or for `viewer=None` with nothing hidden."""

    def scene(self, s: State, viewer: int | None) -> Any:
        """Returns an `envs.art.Scene`, of one size throughout a game."""


class Commentary(Protocol):
    """A module with what a person needs, beside `Game.text`, to play or to follow a game."""

    COLOURS: dict[str, str]  # terminal colours for some of the game's words
    HOW_TO_TYPE: str  # a move

    def guide(self, options: Any) -> list[str]:
        """Returns the whole rules with these options, in a few paragraphs."""

    def spellings(self, s: State) -> dict[int, tuple[str, ...]]:
        """Returns what a person may type for each legal action, beside its name.

        Menus show the first.
        """

    def events(self, before: State, action: int, after: State, viewer: int | None) -> Iterable[str]:
        """Tells what a legal action and the chance after it did, as far as the viewer may know."""


@jitable
def _redraw_nothing(s: State) -> None:
    """Does nothing, since without secrets all that is unknown lies in the key."""


class Game:
    """A subclass sets the first four attributes. The rest have defaults for a plain game.

    A game with secrets must also replace `redraw_hidden`, `history` and `information_state`.
    """

    name: str
    options: type[Options]
    rules: Rules
    encoding: Encoding

    version = 0
    other_names: tuple[str, ...] = ()
    has_scores = False
    has_pictures = False
    #: Jitable `(s)`: completes a decoded observation with hidden cards drawn from `s.key`.
    redraw_hidden = staticmethod(_redraw_nothing)
    #: Jitable `(seen, s)`: whether a position gives this observation, which was decoded into `s`.
    #: It sets `s.seat` and `s.over` for an observer who is not to move. Without it, an observation
    #: passes if observing `s` gives it again.
    is_possible: Callable[[Fields, State], bool] | None = None
    #: Likewise, after that, for the further fields of a history observation.
    is_possible_history: Callable[[Fields, State], bool] | None = None
    #: The fields of the observation that show nothing but an option.
    rule_fields: tuple[str, ...] = ()
    #: `(seen, seat)`: a history observation in words. Without secrets, the game's past serves.
    information_state: Callable[[Fields, int], str] | None = None

    def __deepcopy__(self, memo: object) -> Self:
        return self

    @property
    def has_secrets(self) -> bool:
        """Whether a seat's legal actions and choices are hidden from the others."""
        return self.information_state is not None

    def layout(self, history: bool) -> Layout:
        """Returns the layout of the usual observation, or of the longer one with perfect recall."""
        return (self.history if history else self.encoding).OBSERVATION

    @cached_property
    def history(self) -> History:
        return MarkovHistory(self)

    @cached_property
    def simulated(self) -> Simulated:
        return _PlainlySimulated(self.rules)

    @cached_property
    def state_layout(self) -> Layout:
        return self.encoding.OBSERVATION

    @cached_property
    def write_full_state(self) -> Callable[[State, Fields], None]:
        """This jitable `(s, out)` writes all, by absolute seat, into zeros of `state_layout`."""
        observe = self.encoding.observe

        @jitable
        def write_full_state(s: State, out: Fields) -> None:
            observe(s, 0, out)

        return write_full_state

    @cached_property
    def is_forced(self) -> Callable[[State, int], bool]:
        """This jitable `(s, action)` says whether the seat to move has no other legal action.

        Every move is counted by this, so a game may replace it with a shortcut.
        """
        rules = self.rules

        @jitable
        def is_forced(s: State, action: int) -> bool:
            for other in range(rules.NUM_ACTIONS):
                if other != action and rules.is_legal(s, int(s.seat), other):
                    return False
            return True

        return is_forced

    def read_chance(self, chance: object, options: Any) -> list[int]:
        """Turns chance as users write it into a flat list of outcomes."""
        most, last = self.rules.MAX_STEPS, self.rules.NUM_OUTCOMES - 1
        if not is_list(chance) or len(chance) > most:
            raise InputError(f"chance must list up to {most} outcomes, not {quoted(chance)}")
        return [whole_number("an outcome of chance", outcome, 0, last) for outcome in chance]

    def write_chance(self, outcomes: Sequence[int], options: Any) -> list[Any]:
        return [int(outcome) for outcome in outcomes]

    @cached_property
    def title(self) -> str:
        return self.name.capitalize()

    def action_name(self, s: State, action: int) -> str:
        """Returns a legal action of the seat to move, in words."""
        return f"action {action}"

    def text(self, s: State, viewer: int | None) -> str:
        """Returns the position as one seat sees it, or for `viewer=None` with nothing hidden."""
        status = "the game is over" if s.over else f"{seat_name(s.seat)} to move"
        secret = self.has_secrets and viewer is not None
        names = () if secret else s.dtype.names[len(HEADER) :]
        return wrapped([f"{self.title}: {status}", *(f"{n}: {s[n].tolist()}" for n in names)])

    def describe(self, seen: Fields, s: State) -> str:
        """Returns all that an observation of either form holds.

        `s` is that observation, decoded.
        """
        return self.text(s, 0)

    @cached_property
    def commentary(self) -> Commentary:
        return _PlainCommentary(self)

    @property
    def drawing(self) -> Drawing:
        """A game with pictures imports them here, so that they cost nothing until they are used."""
        raise InputError(f"{self.name} has no pictures")


class MarkovHistory:
    """The usual observation as a `History`: in a game without secrets, the past adds nothing."""

    def __init__(self, game: Game) -> None:
        observe_current, redraw_hidden = game.encoding.observe, game.redraw_hidden
        decode_observation = game.encoding.decode_observation

        @jitable
        def observe(s: State, actions: Array, seat: int, out: Fields) -> None:
            observe_current(s, seat, out)

        @jitable
        def resample(s: State, actions: Array, seat: int) -> None:
            """Does nothing, as the key is all that a seat does not know."""

        @jitable
        def imagine(seen: Fields, s: State, actions: Array) -> bool:
            decode_observation(seen, s)
            redraw_hidden(s)
            return True

        self.OBSERVATION = game.encoding.OBSERVATION
        self.observe, self.resample, self.imagine = observe, resample, imagine


class _PlainlySimulated:
    """Whole states and the rules as they are, for a game that draws chance only as it falls."""

    def __init__(self, rules: Rules) -> None:
        size = self.PACKED_BYTES = rules.STATE.itemsize

        @jitable
        def copy(source: Array, target: Array) -> None:
            for byte in range(size):
                target[byte] = source[byte]

        self.pack = self.unpack = copy
        self.apply_action, self.chance_of = rules.apply_action, rules.chance_of
        self.draw_chance, self.apply_chance = rules.draw_chance, rules.apply_chance


class _PlainCommentary:
    def __init__(self, game: Game) -> None:
        self._game = game
        self.COLOURS: dict[str, str] = {}
        self.HOW_TO_TYPE = "Type a move's number."

    def guide(self, options: Options) -> list[str]:
        return [", ".join([self._game.title, *(f"{name}={value}" for name, value in options)])]

    def spellings(self, s: State) -> dict[int, tuple[str, ...]]:
        rules = self._game.rules
        legal = (a for a in range(rules.NUM_ACTIONS) if rules.is_legal(s, int(s.seat), a))
        return {action: (str(action),) for action in legal}

    def events(self, before: State, action: int, after: State, viewer: int | None) -> list[str]:
        secret = self._game.has_secrets and viewer not in (None, before.seat)
        move = "a move" if secret else self._game.action_name(before, action)
        return [f"{seat_name(before.seat)} chooses {move}."]


def is_history(observation: object) -> bool:
    """Reads the argument `observation`: "current" or "history"."""
    return choose(observation, ("current", "history"), "observation") == "history"


def wants_history(agent: object) -> bool:
    """Says whether the agent sets `observation = "history"`."""
    form = getattr(agent, "observation", None)
    return isinstance(form, str) and is_history(form)  # It may keep its latest one by this name.
