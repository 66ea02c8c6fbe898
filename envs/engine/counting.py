"""Counting the moves that code plays, and noticing what it leans on.

This guards against honest mistakes, and is no sandbox: it sees this process alone. It takes no
lock, which would cost a tenth of a step. Python switches threads at no point within a `+=`.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

SOLVER = "a solver"


@dataclass(slots=True, eq=False)
class Tally:
    """What has been counted. A move is forced, and so left out, if no other is legal.

    Attributes:
        decisions: The moves given to a one-seat view, made by the learner of
            `Rollouts`, or played out by a built-in search.
        moves_of_any_seat: The moves given to the AEC, parallel and batch views, to a simulator
            and to OpenSpiel states. They may be those of an opponent that is stepped by hand.
        evaluations: The calls of `agents.evaluate`, whose moves are not counted.
        touched: Which were used of "a solver", "optimal", "equilibrium", "pretrained" and "expert".
    """

    decisions: int = 0
    moves_of_any_seat: int = 0
    evaluations: int = 0
    touched: set[str] = field(default_factory=set)

    @property
    def moves(self) -> int:
        """The moves of both kinds."""
        return self.decisions + self.moves_of_any_seat

    def add(self, other: "Tally") -> None:
        self.decisions += other.decisions
        self.moves_of_any_seat += other.moves_of_any_seat
        self.evaluations += other.evaluations
        self.touched |= other.touched


_of_process: list[Tally] = []
_of_agents: list[Tally] = []  # one for each call of an agent that is under way


class _Thread(threading.local):
    own: tuple[Tally, ...] = ()  # of the agents that this thread is asking


_thread = _Thread()


@contextmanager
def counting() -> Iterator[Tally]:
    """Counts what all threads do during the block. Blocks may be nested.

    The moves of agents that the engine seats, in a view or in an evaluation, are not counted.
    """
    tally = Tally()
    _of_process.append(tally)
    try:
        yield tally
    finally:
        _of_process.remove(tally)


@contextmanager
def attributed_to(total: Tally) -> Iterator[None]:
    """Adds to an agent's total what happens during one of its calls.

    Other threads may be asking other agents. Moves on a thread that asks none count for this
    agent too, as it may have started that thread.
    """
    tally, outer = Tally(), _thread.own
    _of_agents.append(tally)
    _thread.own = (*outer, tally)
    try:
        yield
    finally:
        _thread.own = outer
        _of_agents.remove(tally)
        total.add(tally)


def count_decisions(moves: int) -> None:
    for tally in _listening():
        tally.decisions += moves


def count_moves_of_any_seat(moves: int) -> None:
    for tally in _listening():
        tally.moves_of_any_seat += moves


def count_evaluation() -> None:
    for tally in _listening():
        tally.evaluations += 1


def touch(name: str) -> None:
    """Notes the use of something that no method may learn from."""
    for tally in (*_of_process, *_thread.own):
        tally.touched.add(name)


def _listening() -> list[Tally]:
    """Returns a copy of the open tallies, as another thread may close one meanwhile."""
    return [*_of_process, *(_thread.own or _of_agents)] if _of_agents else _of_process[:]
