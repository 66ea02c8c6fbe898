import numpy as np
import pytest

from tests.agents.positions import TASKS, some_positions
from zoobreak import agents, envs

NAMES = ["random", "novice", "scripted", "search,simulations=40"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(("game", "rules"), TASKS)
def test_an_observation_gets_one_legal_answer_whatever_the_batch_or_seed(name, game, rules):
    batch = some_positions(game, rules)
    together = agents.load(name, game, seed=0, **rules).probabilities(batch)
    assert np.allclose(together.sum(axis=1), 1)
    assert not together[batch["action_mask"] == 0].any()
    other = agents.load(name, game, seed=1, **rules)
    for row in range(0, len(together), 37):
        alone = other.probabilities({key: rows[row] for key, rows in batch.items()})
        assert np.array_equal(alone, together[row])


def test_scripted_is_good_at_voila_lours():
    result = agents.evaluate("scripted", "voila_lours", games=100_000, regret=False)
    assert result.ci95[0] > 0.755


def test_scripted_is_good_at_pingvasion():
    assert agents.evaluate("scripted", "pingvasion", "random", games=12_000).ci95[0] > 0.87


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("voila_lours", {}),
        ("voila_lours", {"paws": 2}),
        ("voila_lours", {"mode": "competitive", "num_players": 3}),
        ("pingvasion", {"num_players": 2}),
        ("pingvasion", {"num_players": 5}),
    ],
)
@pytest.mark.parametrize(("better", "worse"), [("scripted", "novice"), ("novice", "random")])
def test_the_baselines_are_in_order(better, worse, game, rules):
    result = agents.compare(better, worse, game, games=4000, regret=False, **rules)
    assert result.difference_ci95[0] > 0


@pytest.mark.slow
def test_search_beats_scripted_and_gains_from_a_larger_budget():
    large, small = "search,simulations=300", "search,simulations=10"
    result = agents.compare(large, small, "pingvasion", games=400, rounds=4)
    assert result.ci95[0] > 0.25
    assert result.difference_ci95[0] > 0


def test_search_wins_more_than_the_rule_in_its_playouts():
    rules = {"num_players": 2, "tiles": (4, 2, 1, 1), "exact": True}
    result = agents.compare("search,simulations=4000", "scripted", "voila_lours", **rules)
    assert result.difference > 0  # exact, so no luck can pass it


def test_act_follows_the_agents_own_seed():
    batch = some_positions("pingvasion", {})

    def actions(seed):
        return agents.load("random", "pingvasion", seed=seed).act(batch)

    assert np.array_equal(actions(3), actions(3))
    assert not np.array_equal(actions(3), actions(4))


def test_the_design_loop_plays_a_game():
    env, agent = envs.make("pingvasion"), agents.load("scripted", "pingvasion", seed=0)
    env.reset(seed=0)
    for _ in env.agent_iter():
        observation, _, terminated, _, _ = env.last()
        action = None if terminated else agent.act(observation)
        assert terminated or type(action) is int
        env.step(action)
    assert "forfeit" not in env.record()


@pytest.mark.parametrize("name", [*NAMES, "pretrained"])
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_an_agent_may_be_asked_for_a_seat_with_nothing_to_decide(name, game):
    env, agent = envs.make_parallel(game, illegal_action="raise"), agents.load(name, game, seed=0)
    observations, _ = env.reset(seed=0)
    while env.agents:
        observations, *_ = env.step({seat: agent.act(observations[seat]) for seat in env.agents})
    assert [agent.act(seen) for seen in observations.values()] == [0] * 4
