"""The simulator's states: many positions as one value."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from zoobreak.envs.engine.game import HEADER_OFFSETS, Array, Game
from zoobreak.envs.engine.simulating import simulator_loops
from zoobreak.envs.engine.threads import in_parts
from zoobreak.envs.inputs.errors import InputError, quoted

_REWARDS, _SHARES, _SCORES = range(3)


class Kind(NamedTuple):
    """What states must have in common to share an array or a simulator."""

    game: Game
    num_players: int
    recalls: bool  # whether they keep their past, for observations with perfect recall

    def __str__(self) -> str:
        form = " and observation='history'" if self.recalls else ""
        return f"{self.game.name}_v{self.game.version} with {self.num_players} players{form}"


class States:
    """Many positions of one game, which a simulator makes. None of them holds any future chance.

    `len(states)`, `states[rows]` and `states[rows] = others` work as for a NumPy array of one
    axis, but indexing always copies, and one number gives states of length 1. Each attribute is
    a new array with a row for each of the N states, so keep it rather than read it in a loop.
    """

    def __init__(self, kind: Kind, threads: int, packed: Array, past: Array) -> None:
        self._kind, self._threads = kind, threads
        self._packed = packed
        self._past = past  # the actions so far; it has no columns unless the kind recalls

    def __len__(self) -> int:
        return len(self._packed)

    def __repr__(self) -> str:
        return f"<{len(self):,} states of {self._kind}>"

    def __getitem__(self, rows: Any) -> "States":
        if isinstance(rows, slice):
            return States(
                self._kind, self._threads, self._packed[rows].copy(), self._past[rows].copy()
            )
        chosen = self._numbers(rows)
        arrays = self._packed.take(chosen, axis=0), self._past.take(chosen, axis=0)
        return States(self._kind, self._threads, *arrays)

    def __setitem__(self, rows: Any, others: "States") -> None:
        check_states(others, self._kind)
        chosen = self._numbers(rows)
        if len(others) not in (1, len(chosen)):
            raise InputError(f"cannot assign {len(others)} states to {len(chosen)} rows")
        if others is self:
            others = self[:]
        _whole_rows(self._packed)[chosen] = _whole_rows(others._packed)
        if self._kind.recalls:
            _whole_rows(self._past)[chosen] = _whole_rows(others._past)

    def __copy__(self) -> "States":
        return self[:]

    @property
    def seat(self) -> Array:
        """The seat to move, as int64 of shape (N,). Where nobody is to move, it is some seat."""
        return self._packed[:, HEADER_OFFSETS["seat"]].astype(np.int64)

    @property
    def terminated(self) -> Array:
        """Whether the game has ended, as booleans of shape (N,)."""
        return self._packed[:, HEADER_OFFSETS["over"]].astype(bool)

    @property
    def awaits_chance(self) -> Array:
        """Whether an outcome of chance comes next, as booleans of shape (N,)."""
        return self._filled(simulator_loops(self._kind.game).write_awaiting, bool)

    @property
    def chance(self) -> Array:
        """The probability of each outcome, of shape (N, outcomes), or zeros if none is awaited."""
        game = self._kind.game
        return self._filled(simulator_loops(game).write_chances, float, game.rules.NUM_OUTCOMES)

    @property
    def observation(self) -> Array:
        """What `seat` sees, as float32 of shape (N, D). It is zeros while chance is awaited."""
        game, _, recalls = self._kind
        observe = simulator_loops(game).observe[recalls]
        out = np.empty((len(self), game.layout(recalls).size), np.float32)
        in_parts(
            len(self), self._threads, lambda p: observe(self._packed[p], self._past[p], out[p])
        )
        return out

    @property
    def action_mask(self) -> Array:
        """The legal actions, as int8 of shape (N, A). It is zeros where nobody is to move."""
        game = self._kind.game
        return self._filled(simulator_loops(game).write_masks, np.int8, game.rules.NUM_ACTIONS)

    @property
    def rewards(self) -> Array:
        """Each seat's final reward, of shape (N, P). It is zeros until the game has ended."""
        return self._results(_REWARDS)

    @property
    def win_shares(self) -> Array:
        """Each seat's share of the win, of shape (N, P). It is zeros until the game has ended."""
        return self._results(_SHARES)

    @property
    def scores(self) -> Array:
        """Each seat's final points, of shape (N, P), in a game that has any. Otherwise zeros."""
        return self._results(_SCORES)

    def _results(self, kind: int) -> Array:
        game, players, _ = self._kind
        return self._filled(simulator_loops(game).write_results, float, 3, players)[:, kind].copy()

    def _filled(self, loop: Callable[[Array, Array], None], dtype: type, *shape: int) -> Array:
        out: Array = np.empty((len(self), *shape), dtype)
        in_parts(len(self), self._threads, lambda part: loop(self._packed[part], out[part]))
        return out

    def _numbers(self, rows: Any) -> Array:
        """Turns an index into row numbers, in a time that does not grow with the other rows."""
        count = len(self)
        if isinstance(rows, slice) or rows is Ellipsis:
            return np.arange(*(slice(None) if rows is Ellipsis else rows).indices(count))
        if isinstance(rows, tuple) and len(rows) == 1:  # as np.nonzero gives it
            return self._numbers(rows[0])
        index = np.asarray(None if isinstance(rows, tuple) else rows)
        if index.dtype == bool and index.shape == (count,):
            return np.flatnonzero(index)
        if index.shape == (0,) and index.dtype != bool:
            return index.astype(np.int64)
        if index.ndim > 1 or index.dtype.kind not in "iu":
            raise IndexError(
                f"index {count} states by a number, a slice, a list of numbers or {count} "
                f"booleans, not by {quoted(rows)}"
            )
        for extreme in (int(index.min()), int(index.max())):
            if not -count <= extreme < count:
                raise IndexError(f"index {extreme} is out of range for {count} states")
        return index.reshape(-1).astype(np.int64, copy=False)


def _whole_rows(array: Array) -> Array:
    """Returns a view with each row as one item, which NumPy assigns several times faster."""
    return array.view(f"V{array.shape[1]}")[:, 0]


def check_states(states: object, kind: Kind) -> None:
    """Refuses anything but states of this kind, which compiled code would misread."""
    if not isinstance(states, States):
        raise InputError(
            f"this takes States, as start() or sample() gives them, not {quoted(states)}"
        )
    if states._kind != kind:
        raise InputError(f"these are states of another game: {states._kind}, not {kind}")
