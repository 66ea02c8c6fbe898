import subprocess
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.train.tiny import TINY, log_of, weights_of
from zoobreak import agents, envs
from zoobreak.agents.networks.softmax import chain_rule, log_probs_and_entropies
from zoobreak.train import ppo
from zoobreak.train.methods.ppo.learner import SelfPlayPPO
from zoobreak.train.methods.ppo.settings import resolve


def trained(updates=1, **given):
    model = SelfPlayPPO(resolve(None, TINY | given))
    return model, [model.iterate() for _ in range(updates)]


@pytest.mark.parametrize("network", ["default", "mlp"])
@pytest.mark.parametrize("observation", ["current", "history"])
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_the_update_sees_the_probabilities_of_the_rollout(game, observation, network):
    task = {"game": game, "rules": {}, "observation": observation, "network": network}
    model, _ = trained(0, **task, num_envs=8, learning_rate=0, threads=2)
    model.network.actor.weight.data *= 100
    assert model.iterate()["approx_kl"] == pytest.approx(0, abs=1e-7)


def test_the_compiled_softmax_has_torchs_values_and_gradients():
    generator = np.random.default_rng(0)
    masks = (generator.random((50, 9)) < 0.5) | (np.arange(9) == 4)
    actions = (masks * generator.uniform(1, 2, masks.shape)).argmax(axis=1)
    logits = torch.tensor(generator.normal(0, 3, masks.shape), dtype=torch.float32).requires_grad_()
    policy = torch.distributions.Categorical(logits=logits.masked_fill(~torch.tensor(masks), -1e9))
    expected = torch.stack([policy.log_prob(torch.tensor(actions)), policy.entropy()])
    weights = generator.random(expected.shape, np.float32)
    expected.backward(torch.tensor(weights))
    found, gradients = log_probs_and_entropies(
        logits.detach().numpy(), masks.view(np.int8), actions
    )
    np.testing.assert_allclose(found, expected.detach(), atol=1e-5)
    np.testing.assert_allclose(chain_rule(weights, gradients), logits.grad, atol=1e-5)


@pytest.mark.parametrize("threads", [2, 3])
def test_threads_change_only_the_rounding_and_always_alike(threads):
    given = {"opponents": ["self", "past", "novice"], "batch_size": 64, "learning_rate": 1e-3}
    one, many, again = (trained(2, **given, threads=n)[0].weights() for n in (1, threads, threads))
    np.testing.assert_equal(many, again)
    for name, weights in one.items():
        np.testing.assert_allclose(many[name], weights, atol=1e-4)


@pytest.mark.parametrize("games", [1, 2, 3])
def test_the_smallest_minibatches_work(games):
    rules = {"num_players": 3, "rounds": 1}
    _, losses = trained(4, rules=rules, batch_size=2, num_envs=games, threads=2)
    assert all(row["entropy"] > 0 for row in losses)


def test_torchs_number_type_and_autocast_change_nothing():
    expected = trained()[0].weights()
    torch.set_default_dtype(torch.float64)
    try:
        with torch.autocast("cpu"):
            found = trained()[0].weights()
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_equal(found, expected)


@pytest.mark.parametrize(
    ("game", "rules", "against"),
    [("pingvasion", {"num_players": 2}, "novice"), ("voila_lours", {"num_players": 2}, "self")],
)
def test_a_short_run_learns(game, rules, against, tmp_path, no_plot):
    short = {"game": game, "rules": rules, "steps": 150_000, "num_envs": 256, "batch_size": 1024}
    ppo.run(out=tmp_path, **TINY | short)
    result = agents.compare(tmp_path, "novice", game, against, games=4000, regret=False)
    assert result.difference_ci95[0] > 0.05


def test_a_run_writes_its_folder_and_its_config_repeats_it(tmp_path, capsys):
    first, again, other = tmp_path / "première fois", tmp_path / "again", tmp_path / "other"
    states = torch.get_rng_state(), np.random.get_state()[1].copy()  # noqa: NPY002
    ppo.run(out=first, **TINY)
    assert torch.equal(states[0], torch.get_rng_state())
    assert np.array_equal(states[1], np.random.get_state()[1])  # noqa: NPY002

    results = agents.read_evaluation(first / "evaluation.json")["results"]
    assert [result.against for result in results] == ["random", "novice", "scripted"]
    assert (first / "curves.png").read_bytes().startswith(b"\x89PNG")
    events = EventAccumulator(str(first)).Reload().Scalars("train/entropy")
    assert [str(event.step) for event in events] == [row["steps"] for row in log_of(first)]

    ppo.main(["--config", str(first / "config.yaml"), "--out", str(again)])
    assert "scripted" in capsys.readouterr().out
    policies = [(run / "policy.safetensors").read_bytes() for run in (first, again)]
    assert policies[0] == policies[1]
    ppo.main(["--config", str(first / "config.yaml"), "--out", str(other), "--seed", "1"])
    assert weights_of(other) != weights_of(first)


def test_a_run_can_start_from_a_policy(tmp_path, no_plot):
    first = ppo.run(out=tmp_path / "first", **TINY)
    still = {"init": first, "learning_rate": 0, "seed": 5}
    second = ppo.run(out=tmp_path / "second", **TINY | still)
    assert weights_of(second) == weights_of(first)


@pytest.mark.parametrize("network", ["default", "mlp"])
def test_a_policy_can_go_on_with_history_and_at_first_ignores_it(network, tmp_path, no_plot):
    first = ppo.run(out=tmp_path / "first", network=network, greedy=False, **TINY)
    given = TINY | {"init": first, "observation": "history", "greedy": False}
    still = ppo.run(out=tmp_path / "still", learning_rate=0, **given)
    moved = ppo.run(out=tmp_path / "moved", **given)
    step = envs.make_batch("pingvasion", 20, 0, observation="history", **TINY["rules"]).reset()
    seen = {"observation": step.observation, "action_mask": step.action_mask}
    blank = seen | {"observation": step.observation * (np.arange(953) < 303)}
    before, same, after = (agents.load(run, "pingvasion") for run in (first, still, moved))
    np.testing.assert_allclose(same.probabilities(seen), before.probabilities(seen), atol=1e-6)
    assert after.observation == "history"
    assert not np.allclose(*map(after.unwrapped.probabilities, (seen, blank)), atol=1e-6)
    with pytest.raises(ValueError, match="init needs observation=history"):
        ppo.run(out=tmp_path / "back", **given | {"init": moved, "observation": "current"})


@pytest.mark.slow
def test_a_run_does_not_import_torchs_compiler(tmp_path):
    """That takes a tenth of a default run's time."""
    code = (
        "import sys; from zoobreak.train import ppo; "
        "ppo.run(out=sys.argv[1], game='voila_lours', rules={'num_players': 1}, steps=100, "
        "eval_games=10); "
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path], check=True)
