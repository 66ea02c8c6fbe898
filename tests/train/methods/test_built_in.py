import pytest
import torch

from tests.train.sweeps import tiny
from zoobreak import agents
from zoobreak.envs.engine.registry import find_game
from zoobreak.train.methods import Task, dqn, mmd, ppo, sb3
from zoobreak.train.runs.method import within_budget

GAME, RULES = tiny.DUEL["game"], tiny.DUEL["rules"]


def task(folder, steps, game=GAME, rules=RULES):
    return Task(game, find_game(game).options.read(rules).model_dump(), steps, folder)


@pytest.mark.parametrize("method", [dqn, mmd, sb3])
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_a_small_budget_is_kept_with_the_default_settings(tmp_path, method, game):
    *_, (decisions, _) = within_budget(method.train(task(tmp_path, 300, game, {}), 0), 300, [])
    assert 300 <= decisions < 450


@pytest.mark.parametrize("method", [dqn, mmd, sb3])
def test_the_seed_fixes_the_result(tmp_path, method):
    def score(seed):
        *_, (_, agent) = method.train(task(tmp_path, 60), seed, greedy=False)
        return agents.evaluate(agent, GAME, games=200, **RULES).win_rate

    assert score(2**40) == score(2**40) != score(1)


def test_ppo_can_be_called_by_hand_as_any_method_can(tmp_path):
    *_, (steps, agent) = ppo.train(task(tmp_path, 300), 0, **tiny.SETTINGS | {"threads": 1})
    assert steps >= 300 and agents.evaluate(agent, GAME, games=10, **RULES).games == 10


def test_the_kl_divergence_passes_over_illegal_actions():
    masks = torch.tensor([[1, 1, 0]])
    policy = mmd.log_policy(torch.tensor([[0.8, 0.2, 5.0]]).log(), masks)
    magnet = mmd.log_policy(torch.zeros(1, 3), masks)
    assert mmd.kl(policy, magnet).item() == pytest.approx(0.192745, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("method", [dqn, mmd, sb3])
def test_it_learns(tmp_path, method):
    *_, (_, agent) = method.train(task(tmp_path, 30_000), 0)
    gain = agents.compare(agent, "random", GAME, games=4000, **RULES)
    assert gain.difference_ci95[0] > 0.05
