"""Summaries over training seeds: of one task, of its learning curves, and across tasks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import stats

from agents.evaluation.statistics import TAIL, seeds_interval
from envs.engine.game import Array

ACROSS_TASKS = "percentile bootstrap over training seeds, stratified by task"
_RESAMPLES, _RESAMPLES_AT_ONCE, _BOOTSTRAP_SEED = 10_000, 500, 0
_MOST_CURVE_POINTS = 100
_QUARTER = 0.25


def mean_curve(curves: Sequence[Array]) -> dict[str, Any]:
    """From rows of steps and win rate. Seeds measure at slightly different steps."""
    first, last = max(curve[0, 0] for curve in curves), min(curve[-1, 0] for curve in curves)
    points = min(*map(len, curves), _MOST_CURVE_POINTS)
    steps = np.linspace(min(first, last), last, points).round()
    rates = np.array([np.interp(steps, *curve.T) for curve in curves])
    bands = [list(seeds_interval(column.tolist())) for column in rates.T]
    return {
        "steps": steps.astype(int).tolist(),
        "win_rate": rates.mean(axis=0).tolist(),
        "ci95": bands if len(curves) > 1 else None,
    }


def across_tasks(scores: Sequence[Sequence[float]]) -> dict[str, Any]:
    """The interquartile mean of `scores[task][seed]`. Each task's seeds are resampled apart."""
    samples = [np.array(task) for task in scores]
    summary = {"iqm": float(_interquartile_mean(*samples)), "ci95": None}
    if min(map(len, samples)) < 2:
        return summary
    bounds = stats.bootstrap(
        samples,
        _interquartile_mean,
        n_resamples=_RESAMPLES,
        batch=_RESAMPLES_AT_ONCE,
        confidence_level=1 - 2 * TAIL,
        method="percentile",
        rng=np.random.default_rng(_BOOTSTRAP_SEED),
    ).confidence_interval
    return {**summary, "ci95": [float(bounds.low), float(bounds.high)]}


def _interquartile_mean(*samples: Array, axis: int = -1) -> Any:
    return stats.trim_mean(np.concatenate(samples, axis), _QUARTER, axis)
