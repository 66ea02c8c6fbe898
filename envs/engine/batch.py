"""Many games of one kind, under every view and under evaluation."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np

from zoobreak.envs.engine import rng
from zoobreak.envs.engine.game import HEADER_OFFSETS, NOBODY, Array, Game, Options, State
from zoobreak.envs.engine.loops import TO_MOVE, Report, Status, as_state, blank_state, loops_for
from zoobreak.envs.engine.threads import in_parts
from zoobreak.envs.engine.variants import draw_variants
from zoobreak.envs.engine.wording import seat_name
from zoobreak.envs.inputs.errors import InputError

T = TypeVar("T")
ALL = slice(None)
NO_SCRIPT = np.zeros(0, np.int64)
#: `SINGLETONS[n]` is the array `[n]`, for one seat or action. Building it is a tenth of a step.
SINGLETONS = list(np.arange(256)[:, None])
_CHANGING = ("states", "actions", "streams", "episodes")  # the arrays that play writes to
_DONE = Status.DONE.value
_SEAT_BYTE, _OVER_BYTE = HEADER_OFFSETS["seat"], HEADER_OFFSETS["over"]


class Results(NamedTuple):
    """What games paid, each as `(games, players)` by absolute seat, and 0 if a game goes on."""

    rewards: Array
    shares: Array
    scores: Array


class GameBatch:
    """Deals, steps and observes the games in `rows` (int64), and never deals one by itself.

    A game's chance comes from its stream and its episode number alone, and so does its choice
    among `variants`. Where there are any, `options` serves only for the players and the mode.
    """

    def __init__(
        self,
        game: Game,
        options: Options,
        size: int,
        strict: bool = True,
        threads: int = 1,
        variants: Sequence[Options] = (),
    ) -> None:
        self.game, self.options, self.variants = game, options, tuple(variants) or (options,)
        self.strict = strict  # whether a masked action raises, or else forfeits
        self.threads = threads
        self.rows = np.arange(size)
        self.states = np.zeros((size, game.rules.STATE.itemsize), np.uint8)
        self.actions = np.zeros((size, game.rules.MAX_STEPS), np.uint8)  # so far, by step
        self.streams = np.zeros(size, np.uint64)
        self.episodes = np.zeros(size, np.int64)
        self.script = NO_SCRIPT
        self.has_record = True
        self._fields: dict[str, Any] = dict(game.rules.STATE.fields or {})
        self._sizes = {history: game.layout(history).size for history in (False, True)}
        self._blanks = np.array([blank_state(game, one) for one in self.variants])
        self._to_move = np.full(size, TO_MOVE)
        self._warned = False
        self._loops = loops_for(game)
        self.seed(None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_loops"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._loops = loops_for(state["game"])
        for name, value in state.items():  # Arrays may arrive read-only.
            setattr(self, name, value.copy() if isinstance(value, np.ndarray) else value)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self).copy()
        twin.states, twin.actions = self.states.copy(), self.actions.copy()
        twin.streams, twin.episodes = self.streams.copy(), self.episodes.copy()
        return twin

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Puts every game back as it was if the block raises."""
        before = self.copy() if self.threads == 1 else self._copy_in_parts()
        try:
            yield
        except BaseException:
            vars(self).update(vars(before))
            raise

    def in_parts(self, count: int, work: Callable[[slice], T]) -> list[T]:
        """Shares `count` items out among the threads, and calls `work` with each one's slice."""
        threads = self.threads
        # A script that fails must be undone in all games.
        if threads == 1 or (len(self.script) and self._is_scripted()):
            return [work(ALL)]
        self.threads = 1  # A part is not split again.
        try:
            return in_parts(count, threads, work)
        finally:
            self.threads = threads

    def field(self, name: str) -> Array:
        """Returns a live view of one field of all states, such as `seat` or `over`."""
        dtype, offset = self._fields[name]
        return np.ndarray(len(self.states), dtype, self.states, offset, self.states.strides[:1])

    def turn(self, row: int = 0) -> tuple[int, bool]:
        """Returns one game's `seat` and `over`, several times faster than `field`."""
        return self.states.item(row, _SEAT_BYTE), self.states.item(row, _OVER_BYTE) != 0

    def position(self, row: int = 0) -> State:
        """Returns a copy of one state, for Python code to read."""
        return as_state(self.game, self.states[row].copy())

    def variant(self, rows: Array | slice = ALL) -> Array:
        """Returns the index in `variants` of each of these games' rules."""
        keys = self.field("key")[rows]
        if len(self.variants) == 1:
            return np.zeros(len(keys), np.int64)
        return draw_variants(np.ascontiguousarray(keys), len(self.variants))

    def options_of(self, row: int) -> Options:
        return self.variants[int(self.variant(slice(row, row + 1))[0])]

    def seed(self, seed: object, rows: Array | slice = ALL) -> None:
        """Gives these games the streams of their indices under this seed, from episode 0."""
        self.streams[rows] = rng.streams(seed, self.rows[rows])
        self.episodes[rows] = 0

    def deal(self, rows: Array, script: Array = NO_SCRIPT) -> None:
        """Starts the next episode of these games. A script replaces any earlier one."""
        if len(script):
            self.script = script
        self.has_record = True
        deal = partial(self._loops.deal, self.states, self._blanks, self.streams, self.episodes)
        if not all(self.in_parts(len(rows), lambda part: deal(script, rows[part]))):
            raise InputError("the scripted chance holds an impossible deal")

    def step(self, rows: Array, actions: Array, then: Callable[[slice], None] | None = None) -> int:
        """Plays an int64 action in each game that is not over, and says how many were unforced.

        An error changes nothing. `then` is called for each part of `rows`, on the thread whose
        cache holds those games.
        """
        # Only a script can fail once games have changed.
        before = self.states.copy() if len(self.script) and self._is_scripted() else self.states
        if self.threads == 1:
            report = self._loops.step(
                self.states, self.actions, self.script, self.strict, rows, actions
            )
        else:
            report, then = self._step_in_parts(rows, actions, then), None
        if report[0] != _DONE:
            self._complain(report, before)
        if then:
            then(ALL)
        return report[4]

    def observe(
        self,
        rows: Array,
        seats: Array | None = None,
        simultaneous: bool = False,
        history: bool = False,
        out: tuple[Array, Array] | None = None,
    ) -> tuple[Array, Array]:
        """Observations and masks for `seats` (int64; default: those to move), new or in `out`.

        Only the seat to move has a mask, or if `simultaneous`, all who act in this stage.
        """
        vectors, masks = out or self.blank_observations(len(rows), history)
        seats = self._to_move if seats is None else seats
        loop = self._loops.observe_history if history else self._loops.observe
        if self.threads == 1:
            loop(self.states, self.actions, simultaneous, rows, seats, vectors, masks)
        else:
            observe = partial(loop, self.states, self.actions, simultaneous)
            self.in_parts(len(rows), lambda p: observe(rows[p], seats[p], vectors[p], masks[p]))
        return vectors, masks

    def blank_observations(self, count: int, history: bool) -> tuple[Array, Array]:
        """Makes room for `observe` to fill."""
        vectors = np.empty((count, self._sizes[history]), np.float32)
        return vectors, np.empty((count, self.game.rules.NUM_ACTIONS), np.int8)

    def results(self, rows: Array, out: Results | None = None) -> Results:
        results = out or Results(*np.empty((3, len(rows), self.options.num_players)))
        self._loops.write_results(self.states, rows, *results)
        return results

    def full_states(self) -> Array:
        vectors = np.zeros((len(self.rows), self.game.state_layout.size), np.float32)
        self._loops.write_full_states(self.states, vectors)
        return vectors

    def past(self, row: int) -> tuple[list[int], list[int], int | None]:
        """Returns one game's outcomes of chance, its legal actions, and any that forfeited it."""
        if not self.has_record:
            raise RuntimeError("a resampled game has no record: its hidden cards were never dealt")
        s, actions = self.position(row), self.actions[row]
        outcomes = np.zeros(s.draws, np.int64)
        blank = blank_state(self.game, self.options_of(row))
        self._loops.retrace(blank, self.states[row], actions, self.script, outcomes)
        forfeit = None if s.offender == NOBODY else int(actions[s.steps])
        return outcomes.tolist(), actions[: s.steps].tolist(), forfeit

    def information_state(self, row: int, seat: int) -> str:
        """Returns text that is equal for two positions just if the seat cannot tell them apart."""
        if self.game.information_state:
            vectors, _ = self.observe(np.array([row]), SINGLETONS[seat], history=True)
            return self.game.information_state(self.game.layout(True).named(vectors)[0], seat)
        outcomes, actions, forfeit = self.past(row)
        chance = self.game.write_chance(outcomes, self.options_of(row))
        parts = {"actions": actions, "chance": chance}
        lines = [" ".join([f"{name}:", *map(str, items)]) for name, items in parts.items()]
        return "\n".join([seat_name(seat), *lines, *([] if forfeit is None else ["forfeited"])])

    def resampled(self, seat: int, seed: object) -> Self:
        """Returns a copy of a single game that keeps nothing which the seat does not know."""
        twin = self.copy()
        twin.seed(seed)
        # A branch of its own, as the user may well pass the seed that dealt this very game.
        twin.streams = rng.branches(twin.streams, rng.Purpose.RESAMPLE)
        if self.turn()[1]:
            return twin  # Its results are out, and they rest on the hidden cards.
        twin.field("key")[0] = rng.branches(twin.streams, rng.Purpose.RESAMPLE)[0]
        self._loops.resample(twin.states[0], twin.actions[0], seat)
        twin.has_record = self.has_record and not self.game.has_secrets
        twin.script = np.array(self.past(0)[0] if twin.has_record else [], np.int64)
        twin.field("scripted")[0] = len(twin.script)
        twin.actions[0, twin.field("steps")[0] :] = 0  # left from earlier games
        return twin

    def masked_message(self, row: int, seat: int, action: int, legal: Sequence[int]) -> str:
        where = f" in game {row}" if len(self.rows) > 1 else ""
        return f"illegal action {action} by {seat_name(seat)}{where}: its mask allows {list(legal)}"

    def _is_scripted(self) -> bool:
        return bool(self.field("scripted").any())

    def _copy_in_parts(self) -> Self:
        twin = object.__new__(type(self))
        twin.__dict__ = vars(self) | {name: np.empty_like(vars(self)[name]) for name in _CHANGING}

        def work(part: slice) -> None:
            for name in _CHANGING:
                vars(twin)[name][part] = vars(self)[name][part]

        self.in_parts(len(self.rows), work)
        return twin

    def _step_in_parts(
        self, rows: Array, actions: Array, then: Callable[[slice], None] | None
    ) -> Report:
        step = partial(self._loops.step, self.states, self.actions, self.script, False)

        def work(part: slice) -> Report:
            report = step(rows[part], actions[part])
            if then and report[0] in (Status.DONE, Status.FORFEITED):
                then(part)
            return report

        report = self._loops.check(self.states, self.strict, rows, actions)
        if report[0] != _DONE:
            return report
        reports = self.in_parts(len(rows), work)
        return *max(reports)[:4], sum(report[4] for report in reports)

    def _complain(self, report: Report, before: Array) -> None:
        status, row, seat, action = Status(report[0]), *report[1:4]
        s = self.position(row)
        if status is Status.OUT_OF_RANGE:
            last = self.game.rules.NUM_ACTIONS - 1
            raise InputError(f"action {action} is outside the action space, 0 to {last}")
        if status is Status.MASKED:
            legal = np.flatnonzero(self.observe(np.array([row]))[1]).tolist()
            raise InputError(self.masked_message(row, seat, action, legal))
        if status is Status.IMPOSSIBLE_CHANCE:
            self.states[:] = before
            outcome = self.game.write_chance([self.script[s.draws]], self.options_of(row))[0]
            raise InputError(f"scripted chance[{s.draws}], {outcome!r}, is impossible here")
        if status is Status.TOO_LONG:
            raise RuntimeError(f"{self.game.name} has not ended after its MAX_STEPS, {s.steps}")
        if not self._warned:
            self._warned = True
            warnings.warn(
                f"illegal action {action} by {seat_name(seat)}, who loses the game. Choose from "
                "the action mask, or pass illegal_action='raise'. Each environment says this once.",
                stacklevel=4,
            )
