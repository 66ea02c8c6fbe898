import numpy as np
import pytest
from scipy import stats

from zoobreak.agents.evaluation.seeds import Estimate, across_tasks, difference, mean_curve
from zoobreak.agents.evaluation.statistics import over_seeds


def exact(values):
    return [Estimate(value, [value, value]) for value in values]


def with_students_intervals(scores):
    scores = np.array(scores, float)
    margins = stats.t.ppf(0.975, scores.shape[1] - 1) * stats.sem(scores, axis=1)
    means = [Estimate(m, [m - d, m + d]) for m, d in zip(scores.mean(1), margins, strict=True)]
    return across_tasks(scores.tolist(), means)


def test_the_interval_over_seeds_is_students():
    runs = [{"rate": rate, "ci": [rate, rate]} for rate in (0.4, 0.5, 0.6)]
    margin = 4.302653 * 0.1 / 3**0.5
    assert over_seeds(runs, "rate", "ci")["ci"] == pytest.approx([0.5 - margin, 0.5 + margin])
    assert over_seeds(runs[:1], "rate", "ci") == {"rate": 0.4, "ci": None}


def test_seeds_that_agree_keep_the_luck_of_the_deals():
    runs = [{"rate": 0.5, "ci": [0.4, 0.6]}] * 4
    assert over_seeds(runs, "rate", "ci")["ci"] == pytest.approx([0.45, 0.55])


def test_the_interquartile_mean_drops_a_quarter_at_each_end():
    iqm, (low, high) = with_students_intervals([[-50, 1, 2, 3], [4, 0, 9, 70]])
    assert low < iqm == 2.5 < high


def test_the_bootstrap_resamples_within_tasks():
    assert with_students_intervals([[0] * 4, [1] * 4]) == (0.5, [0.5, 0.5])
    assert across_tasks([[0], [1]], [Estimate(0, None), Estimate(1, None)]) == (0.5, None)


def test_across_one_task_the_interval_is_that_tasks_own():
    margin = 4.302653 * 0.1 / 3**0.5
    interval = with_students_intervals([[0.9, 1.0, 1.1]]).ci95
    assert interval == pytest.approx([1 - margin, 1 + margin])


def test_the_tasks_in_the_middle_count_in_full():
    scores = [[-9, -9, -9], [0.9, 1.0, 1.1], [0.9, 1.0, 1.1], [9, 9, 9]]
    margin = 4.302653 * 0.1 / 3**0.5 / 2**0.5
    assert with_students_intervals(scores).ci95 == pytest.approx([1 - margin, 1 + margin])


@pytest.mark.slow
@pytest.mark.parametrize(("levels", "seeds"), [([1], 3), ([0, 1, 2], 2), ([0, 1, 2, 3], 5)])
def test_the_interval_across_tasks_covers_the_truth(levels, seeds, monkeypatch):
    monkeypatch.setattr("zoobreak.agents.evaluation.seeds._RESAMPLES", 500)
    trials = np.random.default_rng(0).normal(levels, 0.1, (300, seeds, len(levels)))
    intervals = [with_students_intervals(scores.T).ci95 for scores in trials]
    assert np.mean([low <= np.mean(levels) <= high for low, high in intervals]) > 0.91


def test_a_difference_has_welchs_interval():
    ours, theirs = [0.5, 0.52, 0.6, 0.47], [0.3, 0.31, 0.33]
    expected = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    gap = difference(exact(ours), exact(theirs))
    assert gap.value == pytest.approx(np.mean(ours) - np.mean(theirs))
    assert gap.ci95 == pytest.approx(list(expected))
    assert difference(exact([0.5]), exact([0.25])) == (0.25, None)


def test_a_difference_keeps_the_luck_of_the_deals():
    side = [Estimate(0.5, [0.4, 0.6])] * 2
    assert difference(side, side).ci95 == pytest.approx([-0.1, 0.1])


def test_curves_meet_at_common_steps():
    curve = mean_curve([[(10, 0.1), (30, 0.3)], [(20, 0.4), (40, 0.6)]])
    assert curve["steps"] == [20, 30]
    assert curve["mean"] == pytest.approx([0.3, 0.4])
    assert mean_curve([[(1, 0.1), (10, 0.2), (100, 0.3)]] * 2)["steps"] == [1, 10, 100]
