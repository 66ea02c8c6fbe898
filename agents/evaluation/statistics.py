"""95% intervals, from running sums so that memory does not grow with the number of deals."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from zoobreak.envs.engine.game import Array

TAIL = 0.025
OVER_DEALS = "Korn-Graubard (Clopper-Pearson at the effective sample size), over deals"
OVER_LOSSES = "Fay-Feuer gamma, over deals"
PAIRED = "MOVER on the gains and the losses of paired deals"
OVER_SEEDS = "Student's t, over training seeds"
OVER_VARIANTS = "those of the variants, added in quadrature"
EXACT = "none: summed over all outcomes"

# A few deals can look alike by luck, so their spread is pulled towards that of coin flips.
_PRIOR_SPREAD = 0.5
# A sample may miss a rare blunder, so the upper bound allows for one that costs at least this.
_UNSEEN_LOSS = 0.25
_DIGITS = 10  # beyond these, a long sum holds only rounding errors


class Interval(NamedTuple):
    low: float
    high: float


class Sample:
    """Independent values of 0 or more. How they are split among calls changes no bit."""

    def __init__(self, values: Sequence[float] | Array = ()) -> None:
        self.count, self.total, self._squares, self.largest = 0, 0.0, 0.0, 0.0
        self.add(np.asarray(values, np.float64))

    def add(self, values: Array) -> None:
        self.count += len(values)
        self.total = float(np.append(self.total, values).cumsum()[-1])
        self._squares = float(np.append(self._squares, values**2).cumsum()[-1])
        self.largest = float(values.max(initial=self.largest))

    @property
    def mean(self) -> float:
        return round(self.total / self.count, _DIGITS)

    @property
    def spread(self) -> float:
        """The sum of squared deviations from the mean."""
        return max(self._squares - self.total**2 / self.count, 0.0)


def share_interval(sample: Sample) -> Interval:
    """Returns the interval of values from 0 to 1. If each is 0 or 1, it is Clopper-Pearson's."""
    from scipy.special import betaincinv

    mean = sample.mean
    coin_spread = sample.count * mean * (1 - mean)
    design_effect = (sample.spread + _PRIOR_SPREAD) / (coin_spread + _PRIOR_SPREAD)
    trials = sample.count / min(design_effect * _small_sample_factor(sample.count), 1.0)
    wins, losses = trials * mean, trials * (1 - mean)
    return Interval(
        float(betaincinv(wins, losses + 1, TAIL)) if wins else 0.0,
        float(betaincinv(wins + 1, losses, 1 - TAIL)) if losses else 1.0,
    )


def loss_interval(sample: Sample) -> Interval:
    """Returns the interval of losses, which are mostly small and at most 1 on average."""
    if sample.count < 2:
        return Interval(0.0, max(sample.mean, 1.0))
    variance = sample.spread * _small_sample_factor(sample.count)
    unseen = max(sample.largest, _UNSEEN_LOSS)
    low = _gamma_quantile(sample.total, variance, TAIL) / sample.count
    high = _gamma_quantile(sample.total + unseen, variance + unseen**2, 1 - TAIL) / sample.count
    return Interval(min(low, sample.mean), max(min(high, 1.0), sample.mean))


class PairedDifferences:
    """Paired differences, kept as two samples: the gains and the losses."""

    def __init__(self, interval_of: Callable[[Sample], Interval] = share_interval) -> None:
        self._gains, self._losses, self._interval_of = Sample(), Sample(), interval_of

    def add(self, differences: Array) -> None:
        self._gains.add(np.maximum(differences, 0))
        self._losses.add(np.maximum(-differences, 0))

    @property
    def mean(self) -> float:
        return round(self._gains.mean - self._losses.mean, _DIGITS)

    def interval(self) -> Interval:
        gains, losses = self._gains, self._losses
        gain, loss = self._interval_of(gains), self._interval_of(losses)
        # No deal is both a gain and a loss, so the two are negatively correlated.
        scale = math.sqrt(gains.spread * losses.spread)
        opposition = min(gains.total * losses.mean / scale, 1.0) if scale else 0.0

        def margin(one: float, other: float) -> float:
            return math.sqrt(one**2 + other**2 + 2 * opposition * one * other)

        return Interval(
            max(self.mean - margin(gains.mean - gain.low, loss.high - losses.mean), -1.0),
            min(self.mean + margin(gain.high - gains.mean, losses.mean - loss.low), 1.0),
        )


def seeds_interval(rates: Sequence[float], at_least: Interval | None = None) -> Interval:
    """Returns the interval of a rate from each seed. A few may agree, hence `at_least`."""
    from scipy.special import stdtrit

    if len(rates) < 2:
        return Interval(0.0, 1.0)
    mean, error = float(np.mean(rates)), np.std(rates, ddof=1) / math.sqrt(len(rates))
    margin = float(stdtrit(len(rates) - 1, 1 - TAIL) * error)
    low, high = at_least or (mean, mean)
    return Interval(max(min(mean - margin, low), 0.0), min(max(mean + margin, high), 1.0))


def _mean_of(parts: Sequence[Mapping[str, Any]], figure: str, interval: str) -> dict[str, Any]:
    """Returns the mean of independent figures. Their margins are added in quadrature."""
    mean = float(np.mean([part[figure] for part in parts]))
    margins = np.linalg.norm([np.subtract(part[interval], part[figure]) for part in parts], axis=0)
    below, above = (margins / len(parts)).tolist()
    return {figure: mean, interval: [mean - below, mean + above]}


def over_variants(parts: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    """Returns the mean over the variants. It has a regret only if all have one."""
    figures = {"games": sum(part["games"] for part in parts), **_mean_of(parts, "win_rate", "ci95")}
    if all(part.get("regret") is not None for part in parts):
        figures |= _mean_of(parts, "regret", "regret_ci95")
        figures["best_play"] = float(np.mean([part["best_play"] for part in parts]))
    return figures


def over_seeds(runs: Sequence[Mapping[str, Any]], figure: str, interval: str) -> dict[str, Any]:
    """Returns the mean, with an interval at least as wide as over deals, or None for one seed."""
    mean = _mean_of(runs, figure, interval)
    bounds = seeds_interval([run[figure] for run in runs], at_least=Interval(*mean[interval]))
    return mean | {interval: list(bounds) if len(runs) > 1 else None}


def _small_sample_factor(count: int) -> float:
    """By how much a variance must grow to allow for having been estimated."""
    from scipy.special import ndtri, stdtrit

    return float(stdtrit(count - 1, TAIL) / ndtri(TAIL)) ** 2 if count > 1 else math.inf


def _gamma_quantile(mean: float, variance: float, level: float) -> float:
    from scipy.special import gammaincinv

    if not mean or not variance:
        return mean
    return float(gammaincinv(mean**2 / variance, level)) * variance / mean
