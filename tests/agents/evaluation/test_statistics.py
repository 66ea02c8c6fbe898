"""The intervals cover what they should, and are not needlessly wide."""

import csv

import numpy as np
import pytest
from scipy import stats

from zoobreak import agents
from zoobreak.agents.evaluation.statistics import (
    Interval,
    PairedDifferences,
    Sample,
    loss_interval,
    seeds_interval,
    share_interval,
)

COVERAGE = 0.93
TRIALS = 1500


def coverage_and_width(intervals, truth):
    low, high = np.array(intervals).T
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low)


def difference_interval(values):
    difference = PairedDifferences()
    difference.add(values)
    return difference.interval()


@pytest.mark.parametrize("deals", [20, 25, 100, 400])
def test_wins_and_losses_are_covered_at_every_rate(deals):
    wins = np.arange(deals + 1)
    low, high = np.array([share_interval(Sample(np.arange(deals) < k)) for k in wins]).T
    rates = np.linspace(0, 1, 1001)[:, None]
    covered = stats.binom.pmf(wins, deals, rates) * ((low <= rates) & (rates <= high))
    assert covered.sum(axis=1).min() >= COVERAGE
    wilson = [np.diff(stats.binomtest(k, deals).proportion_ci(method="wilson"))[0] for k in wins]
    assert np.all(high - low <= 1.15 * np.array(wilson))


@pytest.mark.parametrize("rate", [0.003, 0.03, 0.25, 0.5, 0.88, 0.995])
@pytest.mark.parametrize("likeness", [0.001, 0.3, 0.9])
def test_deals_of_four_games_are_covered_however_alike_their_games(rate, likeness):
    rng, deals, weight = np.random.default_rng(0), 25, 1 / likeness - 1
    luck = rng.beta(rate * weight, (1 - rate) * weight, (TRIALS, deals))
    intervals = [share_interval(Sample(row)) for row in rng.binomial(4, luck) / 4]
    coverage, width = coverage_and_width(intervals, rate)
    error = np.sqrt(rate * (1 - rate) * (1 + 3 * likeness) / 4 / deals)
    assert coverage >= COVERAGE
    # No sound interval is narrower than 3 / deals where every deal may have gone one way.
    assert width <= max(1.5 * 3.92 * error, 4.5 / deals)


@pytest.mark.parametrize("rare", [0.01, 0.03, 0.05, 0.08, 0.2])
def test_nearly_equal_agents_are_covered(rare):
    """Two seats: nearly all deals split evenly, and the rare ones all go one way."""
    counts = np.arange(51)
    low, high = np.array([share_interval(Sample(0.5 + (counts[:-1] < k) / 2)) for k in counts]).T
    truth = 0.5 + rare / 2
    assert stats.binom.pmf(counts, 50, rare) @ ((low <= truth) & (truth <= high)) >= COVERAGE


@pytest.mark.parametrize(("gain", "loss"), [(0, 0), (0.02, 0), (0.05, 0.03), (0.3, 0.2), (0, 0.97)])
def test_paired_differences_are_covered(gain, loss):
    draws = np.random.default_rng(0).choice(
        [1, -1, 0], (TRIALS, 100), p=[gain, loss, 1 - gain - loss]
    )
    coverage, width = coverage_and_width(list(map(difference_interval, draws)), gain - loss)
    assert coverage >= COVERAGE
    assert width <= max(1.3 * 3.92 * draws.std() / 10, 0.11)


@pytest.mark.parametrize("blunders", [0, 0.01, 0.03, 0.1, 1])
def test_regret_is_covered_when_rare_blunders_make_most_of_it(blunders):
    rng, shape = np.random.default_rng(0), (TRIALS, 100)
    draws = rng.exponential(0.002, shape) + 0.3 * rng.poisson(blunders, shape)
    truth = 0.002 + 0.3 * blunders
    coverage, width = coverage_and_width([loss_interval(Sample(row)) for row in draws], truth)
    assert coverage >= COVERAGE
    assert width <= 1.3 * 3.92 * draws.std() / 10 + 0.01


def test_no_loss_at_all_leaves_room_for_a_blunder_that_was_not_seen():
    none_in_many = stats.chi2.ppf(0.975, 2) / 2  # Poisson's upper bound for no event
    assert loss_interval(Sample(np.zeros(200))) == pytest.approx((0, 0.25 * none_in_many / 200))


def test_the_interval_over_seeds_is_students():
    rates = [0.52, 0.55, 0.47, 0.6]
    assert seeds_interval(rates) == pytest.approx(stats.ttest_1samp(rates, 0).confidence_interval())
    assert seeds_interval([0.5, 0.5], at_least=Interval(0.4, 0.7)) == (0.4, 0.7)


@pytest.mark.parametrize(
    ("agent", "rules", "win_rate", "best_play"),
    [
        ("optimal", {}, 0.982584508, 0.982584508),
        ("random", {}, 0.758038794, 0.982584508),
        ("random", {"tokens": 3}, 0.170762897, 0.531966442),
        ("random", {"tokens": 3, "num_players": 4}, 0.073130133, None),
    ],
)
def test_runs_of_100_real_games_cover_the_exact_figures(
    agent, rules, win_rate, best_play, tmp_path
):
    rules, path = {"num_players": 1} | rules, tmp_path / "deals.csv"
    solved = best_play is not None
    agents.evaluate(agent, "voila_lours", games=30_000, regret=solved, save_deals=path, **rules)
    rows = list(csv.DictReader(path.read_text().splitlines()))

    def runs(column):
        return map(Sample, np.array([float(row[column]) for row in rows]).reshape(-1, 100))

    assert coverage_and_width(list(map(share_interval, runs("share"))), win_rate)[0] >= COVERAGE
    if solved:
        intervals = list(map(loss_interval, runs("regret")))
        assert coverage_and_width(intervals, best_play - win_rate)[0] >= COVERAGE


def test_a_single_deal_gives_open_intervals():
    assert share_interval(Sample([1.0])) == pytest.approx((0.025, 1))
    assert loss_interval(Sample([0.0])) == (0, 1)
