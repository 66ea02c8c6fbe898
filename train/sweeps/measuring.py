"""Following a method as it trains: its budget, its learning curve and its final score."""

import copy
import math
import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import pairwise
from numbers import Real

import numpy as np

from agents.evaluation import Result, evaluate
from agents.loaded import LoadedAgent
from agents.loading import as_agent
from envs.engine.rng import MAX_SEED
from envs.inputs.errors import InputError, quoted
from train.methods import Training
from train.runs.settings import Settings
from train.sweeps.evaluations import Figures

Curve = list[tuple[int, float]]  # decisions and win rate

#: The share by which any method may pass its budget.
TOLERANCE = 0.1
#: The rollout in which the budget runs out must be shorter than the longest so far times this.
_LAST_ROLLOUT = 1.5


def measure(
    training: Iterator[tuple[int, LoadedAgent]],
    settings: Settings,
    against: LoadedAgent | str | None,
    curve: Curve,
    save: Callable[[Curve], None],
) -> tuple[Curve, Figures]:
    """Runs a method to its end. `curve` is from an earlier attempt, which it may be resuming."""

    def score(agent: LoadedAgent, games: int, seed: int, regret: bool | None) -> Result:
        task = {"version": settings.version, **settings.rules}
        with seeded_globals(seed):
            return evaluate(agent, settings.game, against, games, seed, regret=regret, **task)

    def point(decisions: int, agent: LoadedAgent) -> tuple[int, float]:
        seed = MAX_SEED - settings.seed  # other deals than those of the final score
        return decisions, score(agent, settings.curve_games, seed, regret=False).win_rate

    def final_score(agent: LoadedAgent) -> Figures:
        return Figures.of(score(agent, settings.eval_games, settings.seed, regret=None))

    def mark(decisions: int) -> int:
        return decisions * settings.curve_points // settings.steps

    last, figures = None, None
    for decisions, live in training:
        agent = _snapshot(live)
        if not last or decisions == last[0]:
            curve = [earlier for earlier in curve if earlier[0] < decisions]
        if decisions == 0 or mark(decisions) > mark(curve[-1][0] if curve else 0):
            curve = [*curve, point(decisions, agent)]
            save(curve)
        # This is most likely the last agent, and while the method waits it cannot change.
        ends_budget = decisions >= settings.steps > (last[0] if last else 0)
        last, figures = (decisions, agent), final_score(agent) if ends_budget else None
    if not last:
        raise InputError("the method yielded nothing; it must `yield decisions_so_far, agent`")
    if not curve or curve[-1][0] < last[0]:
        curve = [*curve, point(*last)]
    return curve, figures or final_score(last[1])


def checked(training: Training, settings: Settings) -> Iterator[tuple[int, LoadedAgent]]:
    """What the method yields, as long as it makes sense."""
    before = 0
    for item in training:
        if not isinstance(item, tuple | list) or len(item) != 2 or not _is_count(item[0]):
            raise InputError(f"the method yielded {quoted(item)}, not (decisions_so_far, agent)")
        decisions = int(item[0])
        if decisions < before:
            raise InputError(
                f"the method yielded {decisions:,} decisions after {before:,}; "
                "it must count all that it has used so far"
            )
        before = decisions
        yield decisions, as_agent(item[1], settings.found_game, settings.options)


def within_budget(
    training: Iterator[tuple[int, LoadedAgent]], steps: int, earlier: Curve
) -> Iterator[tuple[int, LoadedAgent]]:
    """Stops a method that overruns. It may finish the rollout in which its budget runs out."""
    marks = [0, *(decisions for decisions, _ in earlier)]
    before, longest = 0, 0
    for decisions, agent in training:
        if not before:  # It may be resuming.
            marks = [mark for mark in marks if mark < decisions] or [0]
            before, longest = marks[-1], max((b - a for a, b in pairwise(marks)), default=0)
        last_rollout = before < steps and decisions - before < _LAST_ROLLOUT * (longest or steps)
        if decisions > steps * (1 + TOLERANCE) and not last_rollout:
            raise InputError(
                f"the method overran its budget: it used {decisions:,} decisions of {steps:,}. "
                "Stop at task.steps, or use smaller rollouts"
            )
        before, longest = decisions, max(longest, decisions - before)
        yield decisions, agent


@contextmanager
def seeded_globals(seed: int) -> Iterator[None]:
    """Seeds the global generators of Python, NumPy and torch, and puts them back afterwards."""
    import torch

    python, numpy = random.getstate(), np.random.get_state()  # noqa: NPY002
    gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)  # type: ignore[no-untyped-call]
    with torch.random.fork_rng(gpus):
        random.seed(seed)
        np.random.seed(seed % (1 << 32))  # noqa: NPY002
        torch.manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(python)
            np.random.set_state(numpy)  # noqa: NPY002


def _snapshot(agent: LoadedAgent) -> LoadedAgent:
    """A copy: later training does not change it, and measuring it does not change the method."""
    with suppress(Exception):  # An agent may hold anything, such as a connection.
        return copy.deepcopy(agent)
    return agent


def _is_count(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf
