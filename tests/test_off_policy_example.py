"""The estimators of examples/off_policy_evaluation.py. `make examples` runs the whole script."""

import numpy as np
import pytest
import torch

from examples import off_policy_evaluation as example
from zoobreak import agents, envs
from zoobreak.train.selfplay import Rollouts


@pytest.fixture(scope="module")
def log():
    rollouts = Rollouts(example.GAME, 3000, seed=1, chain="team", **example.RULES)
    return rollouts.collect("scripted", epsilon=0.2)


def known(log, epsilon):
    """Gives the target's probabilities, its true Q in each row, and its true expected reward."""
    target, env = example.Noisy("scripted", epsilon), envs.make(example.GAME, **example.RULES)
    values = agents.exact_values(target, example.GAME, **example.RULES)
    env.reset()
    q = np.nan_to_num(values.q(vars(log)))
    return target.probabilities(vars(log)), q, values.v(env.last()[0])


def test_for_the_logger_itself_every_weight_is_one(log):
    policy = example.Noisy("scripted", 0.2).probabilities(vars(log))
    found = example.estimates(log, policy, np.zeros(policy.shape))
    assert found.pop("fitted Q") == 0
    assert list(found.values()) == pytest.approx([log.final_rewards.mean()] * 4, abs=1e-5)


@pytest.mark.slow
def test_every_estimator_comes_near_the_truth_for_a_policy_like_the_logger(log):
    policy, q, truth = known(log, 0.1)
    found = example.estimates(log, policy, q)
    assert abs(found.pop("the logger's mean") - truth) > 0.05
    assert found["fitted Q"] == pytest.approx(truth, abs=0.002)
    assert list(found.values()) == pytest.approx([truth] * 4, abs=0.05)
    torch.manual_seed(0)
    learned = example.estimates(log, policy, example.fitted_q(log, policy))
    assert learned["fitted Q"] == pytest.approx(truth, abs=0.05)
