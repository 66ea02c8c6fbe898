"""Following a method as it trains: its budget, its learning curve and its final score."""

import copy
import math
import random
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from itertools import pairwise
from numbers import Real
from pathlib import Path

import numpy as np

from zoobreak.agents.evaluation import Result
from zoobreak.agents.evaluation.evaluator import Evaluator
from zoobreak.agents.evaluation.matches import Match, Roster
from zoobreak.agents.evaluation.saving import Outputs
from zoobreak.agents.loading import AgentLike
from zoobreak.envs.engine.game import Options
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.inputs.errors import InputError, quoted
from zoobreak.train.methods import Training
from zoobreak.train.runs.curves import (
    GAIN,
    WIN_RATE,
    exact_gain,
    gain_points,
    passes_mark,
    sampled_point,
)
from zoobreak.train.runs.settings import Settings
from zoobreak.train.sweeps.evaluations import Figures
from zoobreak.train.sweeps.inputs import PinnedAgent

Curve = list[tuple[int, float]]  # decisions and a figure
Curves = dict[str, Curve]  # by the figure's name

#: The share by which any method may pass its budget.
TOLERANCE = 0.1
#: The rollout in which the budget runs out must be shorter than the longest so far times this.
_LAST_ROLLOUT = 1.5


class Scorer:
    """Measures a run's agents on the rules that count. They are held out, or those of training."""

    def __init__(
        self,
        settings: Settings,
        held_out: Sequence[Options],
        against: PinnedAgent | None,
        root: Path,
    ) -> None:
        self.settings, rule_sets = settings, held_out or settings.rule_sets.each()
        self._rosters = [Roster.of(settings.found_game, options) for options in rule_sets]
        self._against = [against and against.load(roster, root) for roster in self._rosters]
        self._gain_points, self._is_held_out = gain_points(settings, rule_sets), bool(held_out)

    def snapshot(self, agent: AgentLike) -> list[Match]:
        """Later training does not change it, and measuring it does not change the method."""
        with suppress(Exception):  # An agent may hold anything, such as a connection.
            agent = copy.deepcopy(agent)
        # No policy was trained for held-out rules, and each would warn of it.
        with warnings.catch_warnings(action="ignore") if self._is_held_out else nullcontext():
            # A roster would keep every agent that it has loaded.
            return [
                Roster.of(roster.game, roster.options).match(agent, against)
                for roster, against in zip(self._rosters, self._against, strict=True)
            ]

    def extended(
        self, curves: Curves, decisions: int, matches: list[Match], is_last: bool = False
    ) -> Curves:
        """With the points that are due. The last agent gets every figure."""

        def is_due(figure: str, points: int) -> bool:
            before = curves[figure][-1][0] if curves.get(figure) else None
            if is_last:
                return points > 0 and before != decisions
            return passes_mark(before or 0, decisions, points, self.settings.steps)

        point, settings = {}, self.settings
        if is_due(WIN_RATE, settings.curve_points) or not (decisions or is_last):
            with seeded_globals(MAX_SEED - settings.seed):
                point = sampled_point(matches, settings)
        if is_due(GAIN, self._gain_points):
            with seeded_globals(settings.seed):
                gain = exact_gain(matches, required=bool(settings.gain_points))
            point |= {} if gain is None else {GAIN: gain}
        return curves | {k: [*curves.get(k, []), (decisions, v)] for k, v in point.items()}

    def final(self, matches: list[Match]) -> Result:
        games, seed = self.settings.eval_games, self.settings.seed
        evaluator = Evaluator(self._rosters, games, seed, False, None, False, Outputs(None, None))
        with seeded_globals(seed):
            return evaluator.averaged(matches) if len(matches) > 1 else evaluator.single(matches[0])


def measure(
    training: Training, scorer: Scorer, curves: Curves, save: Callable[[Curves], None]
) -> tuple[Curves, Figures]:
    """Runs a method to its end. `curves` are from an earlier attempt, which it may be resuming."""
    last, result = None, None
    for decisions, agent in training:
        matches = scorer.snapshot(agent)
        if not last or decisions == last[0]:
            curves = {k: [p for p in curve if p[0] < decisions] for k, curve in curves.items()}
        if (extended := scorer.extended(curves, decisions, matches)) != curves:
            save(curves := extended)
        # This is most likely the last agent, and while the method waits it cannot change.
        ends_budget = decisions >= scorer.settings.steps > (last[0] if last else 0)
        last, result = (decisions, matches), scorer.final(matches) if ends_budget else None
    if not last:
        raise InputError("the method yielded nothing; it must `yield decisions_so_far, agent`")
    curves = scorer.extended(curves, *last, is_last=True)
    gain = dict(curves.get(GAIN, [])).get(last[0])
    return curves, Figures.of(result or scorer.final(last[1]), gain)


def checked(training: Training) -> Training:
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
        yield decisions, item[1]


def within_budget(training: Training, steps: int, earlier: Curve) -> Training:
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


def _is_count(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and 0 <= float(value) < math.inf
