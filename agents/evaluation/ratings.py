"""Ratings from a tournament's table, with intervals from the Bayesian bootstrap over deals."""

import math
from collections.abc import Callable

import numpy as np

from zoobreak.agents.evaluation.statistics import TAIL
from zoobreak.envs.engine.game import Array

RESAMPLES = 1000
LUCE = "Luce's choice model by rank breaking (I-LSR, choix), on the Elo scale with mean 0"
CROSS_PLAY = "mean win rate with every entrant as partners"
BOOTSTRAP = f"Bayesian bootstrap over deals, {RESAMPLES} resamples"

# Each side of each match is granted half a deal's win. That keeps an unbeaten agent's rating
# finite, and as it is resampled like any deal, its interval open.
_GRANTED = 0.5
_ELO_PER_NAT = 400 / math.log(10)


class Resampled:
    """Sums over deals: `sums[0]` as they fell, and then under each resample's weights.

    A deal has the same weights in every match, as all matches play the same deals.
    """

    def __init__(self, seed: int, columns: int) -> None:
        self.sums = np.zeros((1 + RESAMPLES, columns))
        self._generator = np.random.default_rng([seed, 0])

    def add(self, values: Array) -> None:
        self.sums[0] += values.sum(axis=0)
        self.sums[1:] += self._generator.standard_exponential((len(values), RESAMPLES)).T @ values


def luce_ratings(own: Array, others: Array, players: int, seed: int) -> Array:
    """Returns each entrant's rating and the ends of its interval.

    `own[r, i, j]` is what `i` won alone among copies of `j`, and `others[r, i, j]` is what those
    won together. A winner beats each other seat, a tie counts by its shares, and a game that
    nobody wins says nothing about who is stronger.
    """
    import choix

    wins = (players - 1) * own + others.transpose(0, 2, 1) + _granted(own.shape, seed)
    wins *= 1 - np.eye(wins.shape[1])
    start = choix.ilsr_pairwise_dense(wins[0], max_iter=100_000)

    def rate(table: Array) -> Array:
        strengths = choix.ilsr_pairwise_dense(
            table, initial_params=start, max_iter=100_000, tol=1e-4
        )
        return _ELO_PER_NAT * (strengths - strengths.mean())  # type: ignore[no-any-return]

    return _with_intervals(rate(wins[0]), rate, wins[1:])


def cross_play_ratings(wins: Array, deals: Array, seed: int) -> Array:
    """Rates teams as `luce_ratings` does, from `wins[r, i, j]` out of `deals[r, i, j]`."""
    won, lost = _granted((len(wins), 2, *wins.shape[1:]), seed).transpose(1, 0, 2, 3)
    rates = (wins + won) / (deals + won + lost)
    return _with_intervals((wins[0] / deals[0]).mean(axis=1), lambda r: r.mean(axis=1), rates[1:])


def _granted(shape: tuple[int, ...], seed: int) -> Array:
    granted = np.random.default_rng([seed, 1]).standard_gamma(_GRANTED, shape)
    granted[0] = _GRANTED
    return np.maximum(granted, _GRANTED / RESAMPLES)  # Nearer to 0, a fit may not converge.


def _with_intervals(ratings: Array, rate: Callable[[Array], Array], resamples: Array) -> Array:
    low, high = np.quantile([rate(table) for table in resamples], [TAIL, 1 - TAIL], axis=0)
    return np.column_stack([ratings, np.minimum(low, ratings), np.maximum(high, ratings)])
