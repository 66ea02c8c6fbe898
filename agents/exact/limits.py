"""Reasons to refuse a computation. None means that there is none.

An exact sum asks an agent once for each observation, so its answer must be its whole policy.
"""

import math
import sys
from time import perf_counter
from typing import Any

import psutil

from zoobreak.envs.engine.actions import ask
from zoobreak.envs.engine.agent import Batch
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.cgroups import memory_limits
from zoobreak.envs.engine.game import Array, Game, Options
from zoobreak.envs.inputs.errors import InputError

MAX_HOURS = 4
_PROBE_SECONDS = 0.2
_PROBE_ROWS = (1, 4, 16, 64, 256, 1024)

_ALL_ASKED_AGAIN = 2048  # the first rows; of later ones, only one in `_STRIDE`
_STRIDE = 32
_ROUNDING = 1e-4
# In another batch a network rounds otherwise, which can break a few ties the other way.
_CLEARLY, _MOST_TIES, _FEWEST_ROWS = 0.02, 0.1, 16


def size_obstacle(needed: int) -> str | None:
    """Says what stands in the way of a computation that needs this many bytes."""
    usable = usable_memory()
    if needed <= usable:
        return None
    return f"it needs {needed / 1e6:,.0f} MB of memory, and this process has {usable / 1e6:,.0f} MB"


def time_obstacle(
    agent: Any, decisions: int, vectors: Array, masks: Array, limit: float = MAX_HOURS
) -> str | None:
    """Tries the agent on decisions from `sample_games`, given as observations and masks."""
    seconds = math.inf  # for a decision
    # Batches grow, so that a slow agent is judged quickly and a fast one fairly.
    for rows in (1, *_PROBE_ROWS):  # The first call may compile or load something.
        batch = {"observation": vectors[:rows].copy(), "action_mask": masks[:rows].copy()}
        started = perf_counter()
        ask(agent, batch)
        taken = perf_counter() - started
        seconds = min(seconds, taken / len(batch["action_mask"]))
        if rows > 1 and taken > _PROBE_SECONDS:
            break
    tried = {"observation": vectors[:rows], "action_mask": masks[:rows]}
    if _answer_if_consistent(agent, tried) is None:
        return _two_answers(agent)
    hours = decisions * seconds / 3600
    if hours <= limit:
        return None
    return (
        f"{agent!r} would take some {hours:,.0f} hours for about {decisions:,} decisions, "
        f"and the limit is {limit}"
    )


def sample_games(game: Game, options: Options, count: int = _PROBE_ROWS[-1]) -> GameBatch:
    """Deals the games of a sample, and always the same ones."""
    games = GameBatch(game, options, count)
    games.seed(0)
    games.deal(games.rows)
    return games


def usable_memory() -> int:
    """Returns the tightest of the machine's, the job's and the process's limits, in bytes."""
    limits = [psutil.virtual_memory().total, *memory_limits()]
    if sys.platform == "linux":
        process = psutil.Process()
        address_space = process.rlimit(psutil.RLIMIT_AS)[0]
        if address_space != psutil.RLIM_INFINITY:
            limits.append(address_space - process.memory_info().vms)
    return min(limits)


class Consistent:
    """Stands in for an agent, and asks it a sample of all questions a second time."""

    def __init__(self, agent: Any, alternative: str) -> None:
        self._agent, self._alternative, self._asked = agent, alternative, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._agent, name)

    def __repr__(self) -> str:
        return repr(self._agent)

    def probabilities(self, batch: Batch) -> Array:
        stride = 1 if self._asked < _ALL_ASKED_AGAIN else _STRIDE
        self._asked += len(batch["action_mask"])
        answer = _answer_if_consistent(self._agent, batch, stride)
        if answer is None:
            raise InputError(
                f"cannot compute an exact figure: {_two_answers(self._agent)}; {self._alternative}"
            )
        return answer


def _two_answers(agent: object) -> str:
    return (
        f"{agent!r} answers one observation in two ways. It must return its whole distribution, "
        "not a sample of it, and use no dropout, batch statistics or memory"
    )


def _answer_if_consistent(agent: Any, batch: Batch, stride: int = 1) -> Array | None:
    """Returns the agent's answer, if it answers the same for every `stride`-th row, last first."""

    def answer_to(rows: slice) -> Array:  # Copies: the agent may write into either, or keep it.
        return ask(agent, {key: array[rows].copy() for key, array in batch.items()}).copy()

    everything, sample = slice(None), slice(None, None, -stride)
    answer = answer_to(everything)
    changes = abs(answer_to(sample) - answer[sample]).max(axis=1, initial=0)
    if (changes <= _ROUNDING).all():
        return answer
    depends_on_batch = (changes > _CLEARLY).sum() > _MOST_TIES * max(len(changes), _FEWEST_ROWS)
    if depends_on_batch or abs(answer_to(everything) - answer).max() > _ROUNDING:
        return None
    return answer
