import numpy as np
import pytest
import torch
from torch import nn

from zoobreak.envs.engine.counting import counting
from zoobreak.train.methods import Task, dqn
from zoobreak.train.selfplay import Rollouts

GAME = "voila_lours"


class Constant(nn.Module):
    """It has one value, and one logit for each action, whatever it sees."""

    def __init__(self, game, rules):
        super().__init__()
        self.outputs = nn.Parameter(torch.zeros(22))

    def forward(self, seen):
        return self.outputs[1:].expand(len(seen), -1), self.outputs[0].expand(len(seen))


def test_advantages_average_to_nothing_under_the_policy_over_legal_actions():
    def network(seen):
        return torch.tensor([[3.0, 1.0, 0.0]]).log(), torch.tensor([0.5])

    advantages, values = dqn.duel(network, None, torch.tensor([[True, True, False]]))
    assert advantages[0, :2].tolist() == pytest.approx([0.25 * np.log(3), -0.75 * np.log(3)])
    assert values.item() == 0.5 and advantages.isfinite().all()


def test_with_whole_returns_its_value_is_the_mean_reward_of_its_play(tmp_path):
    task = Task(GAME, {"num_players": 1}, 20_000, tmp_path)
    settings = {"rollouts": 10, "trace": 1, "learning_rate": 0.05, "advantage_weight": 1e-12}
    *_, (_, agent) = dqn.train(task, 0, f"{__name__}:Constant", greedy=False, **settings)
    batch = Rollouts(GAME, 4000, seed=1, num_players=1).collect(agent.module)
    reward = batch.final_rewards[batch.game, 0].mean()
    assert abs(reward) > 0.2 and batch.value[0] == pytest.approx(reward, abs=0.08)


@pytest.mark.parametrize(("game", "steps"), [(GAME, 2000), ("pingvasion", 3000)])
def test_it_ends_at_its_budget_and_reports_all_that_it_played(game, steps, tmp_path):
    with counting() as tally:
        *_, (decisions, _) = dqn.train(Task(game, {}, steps, tmp_path), 0, "mlp", rollouts=5)
    assert steps <= decisions == tally.decisions < 1.1 * steps
