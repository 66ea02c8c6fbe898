"""The baselines that learn from logged games."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch

from zoobreak import agents
from zoobreak.agents import networks
from zoobreak.envs import InputError
from zoobreak.envs.engine.counting import counting
from zoobreak.train.methods import Task, bc, cql, iql
from zoobreak.train.selfplay import Rollouts

METHODS = [bc, cql, iql]
BRIEF = {"rounds": 3, "updates": 2, "batch_size": 16}
PAWS = {"num_players": 2, "paws": 2}


def trained(method, data, seed=0, **settings):
    origin = data.origin
    task = Task(origin.game, origin.rules, len(data), Path(), origin.variants, data)
    *_, (decisions, agent) = method.train(task, seed, **settings)
    assert decisions == len(data)
    return agent


def logged(agent, epsilon, games):
    return Rollouts("voila_lours", games, seed=0, chain="team", **PAWS).collect(
        agent, epsilon=epsilon
    )


def regret(agent):
    return agents.evaluate(agent, "voila_lours", games=500, seed=0, regret=True, **PAWS)["regret"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("game", "keywords"),
    [
        ("voila_lours", {"chain": "team", "variants": [{"paws": 1}, {"paws": 2}]}),
        ("voila_lours", {"mode": "competitive", "opponents": "scripted"}),
        ("pingvasion", {"num_players": 2, "rounds": 1, "observation": "history"}),
    ],
)
def test_it_learns_from_any_log_and_plays_no_move(method, game, keywords):
    data = Rollouts(game, 3, seed=0, **keywords).collect("novice", epsilon=0.3)
    with counting() as tally:
        agent = trained(method, data, **BRIEF)
    assert (tally.moves, tally.touched) == (0, set())
    assert agent.observation == data.origin.observation
    assert (agent.probabilities(vars(data)) * data.action_mask).sum(axis=1) == pytest.approx(1)


@pytest.mark.parametrize("method", METHODS)
def test_the_seed_fixes_the_weights_and_init_is_where_they_start(method, tmp_path):
    def weights(agent):
        return torch.nn.utils.parameters_to_vector(agent.module.parameters())

    data, path = logged("random", 0, 3), tmp_path / "start.safetensors"
    first, again, other = (trained(method, data, s, network="mlp", **BRIEF) for s in (0, 0, 1))
    assert torch.equal(weights(first), weights(again))
    assert not torch.equal(weights(first), weights(other))
    networks.save(first, path, "voila_lours", **PAWS)
    resumed = trained(method, data, 1, network="mlp", init=path, learning_rate=1e-9, **BRIEF)
    assert torch.allclose(weights(resumed), weights(first), atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
def test_the_logits_of_illegal_actions_change_nothing(method, monkeypatch):
    data = logged("random", 0, 3)
    masks = {
        row.tobytes(): mask for row, mask in zip(data.observation, data.action_mask, strict=True)
    }

    def learned(illegal_logit):
        def overwrite(module, inputs, outputs):
            legal = torch.tensor(np.array([masks[row.tobytes()] for row in inputs[0].numpy()]))
            return outputs[0].masked_fill(legal == 0, illegal_logit), outputs[1]

        def build(*arguments, **keywords):
            module = networks.build(*arguments, **keywords)
            module.register_forward_hook(overwrite)
            return module

        monkeypatch.setattr(method, "build", build)
        return trained(method, data, **BRIEF).module(torch.from_numpy(data.observation))

    assert torch.equal(learned(50.0)[1], learned(-torch.inf)[1])


@pytest.mark.parametrize("method", METHODS)
def test_without_data_it_says_so(method):
    with pytest.raises(InputError, match=r"learns from logged games.*--data"):
        next(method.train(Task("voila_lours", PAWS, 100, Path()), 0))


@pytest.mark.slow
@pytest.mark.parametrize("method", [cql, iql])
def test_rewards_teach_it_to_play_far_better_than_a_random_logger(method):
    data = logged("random", 0, 5000)  # Its own regret is 0.39.
    assert regret(trained(method, data)) < 0.15
    assert regret(trained(method, replace(data, reward=-data.reward))) > 0.39


@pytest.mark.slow
def test_a_narrow_log_is_imitated_by_all_but_q_learning_without_its_penalty():
    data = logged("scripted", 0, 500)  # Its own regret is 0.04.
    assert max(regret(trained(method, data)) for method in METHODS) < 0.06
    assert regret(trained(cql, data, penalty=0)) > 0.1
