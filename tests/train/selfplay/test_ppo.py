import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import agents
from agents.networks.network import new_network
from envs.engine.registry import find_game
from tests.train.tiny import TINY, log_of, weights_of
from train import ppo
from train.runs.config import resolve
from train.selfplay.buffer import chained_advantages
from train.selfplay.ppo import SelfPlayPPO
from train.selfplay.rollouts import Arena, Stopwatch


def test_advantages_follow_each_seat_through_uneven_turns():
    # In game 0 the seats move 0, 0, 1, 0, 1 and seat 1 wins. Game 1 has one move, in between.
    games, seats = np.array([0, 0, 1, 0, 0, 0]), np.array([0, 0, 0, 1, 0, 1], np.int8)
    values = np.array([0.1, 0.3, 0.25, -0.2, -0.5, 0.6], np.float32)
    rewards = np.array([[-1.0, 1.0], [1.0, -1.0]])
    by_hand = [
        -0.325,  # (0.3 - 0.1) + 0.5 * -1.05
        -1.05,  # (-0.5 - 0.3) + 0.5 * -0.5
        0.75,  # 1 - 0.25
        1.0,  # (0.6 + 0.2) + 0.5 * 0.4
        -0.5,  # -1 + 0.5
        0.4,  # 1 - 0.6
    ]
    assert chained_advantages(games, seats, values, rewards, 0.5) == pytest.approx(by_hand)


@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_the_update_sees_the_probabilities_and_values_of_the_rollout(game):
    settings = resolve(None, {"game": game, "num_envs": 8, "width": 8})
    model = SelfPlayPPO(settings, new_network(game, 8, settings.depth))
    model.network.actor.weight.data *= 100
    model.collect_rollouts()
    batch = next(model.rollout_buffer.get(10**6))
    values, log_probs, _ = model.policy.evaluate_actions(
        batch.observations, batch.actions, batch.action_masks
    )
    assert torch.allclose(log_probs, batch.old_log_prob, atol=1e-5)
    assert torch.allclose(values, batch.old_values, atol=1e-5)


def test_against_an_agent_the_learner_takes_one_seat_and_each_in_turn():
    game = find_game("pingvasion")
    opponents = [None, agents.load("scripted", game.name)]
    arena = Arena(game, game.options.read({"num_players": 3}), 6, 0, opponents)
    decisions, _ = arena.play(0, new_network(game.name, 8, 2), True, Stopwatch())
    seats = [set(decisions.seats[decisions.games == row].tolist()) for row in range(6)]
    assert seats == [{0, 1, 2}, {0}, {0, 1, 2}, {1}, {0, 1, 2}, {2}]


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
