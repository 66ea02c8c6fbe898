"""Summaries over training seeds: of learning curves, between two methods, and across tasks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy  # It imports its slow parts only when they are used.

from zoobreak.agents.evaluation.statistics import TAIL, seeds_interval
from zoobreak.envs.engine.game import Array

ACROSS_TASKS = (
    "the wider of a percentile bootstrap over training seeds, stratified by task, "
    "and the tasks' own intervals added in quadrature"
)
BETWEEN_METHODS = "Welch's t, over training seeds"
_RESAMPLES, _RESAMPLES_AT_ONCE, _BOOTSTRAP_SEED = 10_000, 500, 0
_MOST_CURVE_POINTS = 100
_QUARTER = 0.25


class Estimate(NamedTuple):
    value: float
    ci95: list[float] | None

    @property
    def margins(self) -> Array:
        """How far the interval reaches below and above."""
        return np.abs(np.subtract(self.ci95 or [self.value] * 2, self.value))


def mean_curve(curves: Sequence[Sequence[tuple[int, float]]]) -> dict[str, Any]:
    """Averages seeds. If they were measured at different steps, they meet at even ones."""
    measured = [[steps for steps, _ in curve] for curve in curves]
    steps = measured[0]
    if len(steps) > _MOST_CURVE_POINTS or any(one != steps for one in measured):
        first, last = max(one[0] for one in measured), min(one[-1] for one in measured)
        points = min(*map(len, curves), _MOST_CURVE_POINTS)
        steps = np.linspace(min(first, last), last, points).round().astype(int).tolist()
    rates = np.array([np.interp(steps, *np.transpose(curve)) for curve in curves])
    bands = [list(seeds_interval(column.tolist())) for column in rates.T]
    return {"steps": steps, "mean": rates.mean(0).tolist(), "ci95": bands if curves[1:] else None}


def difference(ours: Sequence[Estimate], theirs: Sequence[Estimate]) -> Estimate:
    """Subtracts two means over seeds. The interval is never narrower than the deals allow."""
    values = [np.array([seed.value for seed in side]) for side in (ours, theirs)]
    gap = float(values[0].mean() - values[1].mean())
    if min(len(ours), len(theirs)) < 2:
        return Estimate(gap, None)
    variances = np.array([side.var(ddof=1) / len(side) for side in values])
    margin = 0.0
    if variances.sum() > 0:
        shares = variances / variances.sum()
        freedom = 1 / (shares**2 / [len(ours) - 1, len(theirs) - 1]).sum()
        margin = scipy.stats.t.ppf(1 - TAIL, freedom) * np.sqrt(variances.sum())
    chance = [seed.margins / len(ours) for seed in ours]
    chance += [seed.margins[::-1] / len(theirs) for seed in theirs]
    below, above = np.maximum(np.linalg.norm(chance, axis=0), margin).tolist()
    return Estimate(gap, [max(gap - below, -1.0), min(gap + above, 1.0)])


def across_tasks(scores: Sequence[Sequence[float]], means: Sequence[Estimate]) -> Estimate:
    """Returns the interquartile mean of `scores[task][seed]`, given each task's own mean.

    A bootstrap of a few seeds is far too narrow, so the tasks' own intervals set a floor. They
    count equally, or as much as each task counts in the middle half, whichever is wider.
    """
    samples = [np.array(task) for task in scores]
    iqm = float(_interquartile_mean(*samples))
    if min(map(len, samples)) < 2:
        return Estimate(iqm, None)
    low, high = scipy.stats.bootstrap(
        samples,
        _interquartile_mean,
        n_resamples=_RESAMPLES,
        batch=_RESAMPLES_AT_ONCE,
        confidence_level=1 - 2 * TAIL,
        method="percentile",
        rng=np.random.default_rng(_BOOTSTRAP_SEED),
    ).confidence_interval
    margins = np.array([mean.margins for mean in means])
    for weights in (np.full(len(samples), 1 / len(samples)), _shares_of_the_middle(samples)):
        below, above = np.linalg.norm(weights[:, None] * margins, axis=0)
        low, high = min(low, iqm - below), max(high, iqm + above)
    return Estimate(iqm, [float(low), float(high)])


def _interquartile_mean(*samples: Array, axis: int = -1) -> Any:
    return scipy.stats.trim_mean(np.concatenate(samples, axis), _QUARTER, axis)


def _shares_of_the_middle(samples: Sequence[Array]) -> Array:
    tasks = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    cut = int(_QUARTER * len(tasks))
    middle = tasks[np.concatenate(samples).argsort(kind="stable")][cut : len(tasks) - cut]
    return np.bincount(middle, minlength=len(samples)) / len(middle)
