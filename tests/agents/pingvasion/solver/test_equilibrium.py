"""The agent `equilibrium`."""

import pickle

import numpy as np
import pytest

from tests.agents.pingvasion.solver.figures import one_round
from zoobreak import agents, envs
from zoobreak.agents.pingvasion.solver import equilibrium
from zoobreak.agents.pingvasion.solver.hands import plan_shape
from zoobreak.agents.pingvasion.solver.shares import best_share
from zoobreak.envs.pingvasion import GAME
from zoobreak.train.exploit import exploitability

RULES = one_round(1)


def first_observation(rules):
    env = envs.make("pingvasion", observation="history", **rules)
    env.reset(seed=0)
    return env.last()[0]


@pytest.mark.parametrize("other", [{"num_players": 3}, {"rounds": 2}, {"zones": 3}])
def test_a_larger_game_is_refused(other):
    with pytest.raises(ValueError, match=r"rounds=1 and zones is at most 2; use 'search'"):
        agents.load("equilibrium", "pingvasion", **RULES | other)


def test_a_rough_solution_meets_its_target_and_is_always_the_same():
    options = GAME.options(**RULES, table_points=True, kamikaze_threshold=4)
    plans = np.zeros((2, *plan_shape(1)))
    for plan in plans:
        equilibrium.solve(options, 0.03, plan, lambda done: None)
    assert 0.5 < best_share(options, plans[0]) <= 0.53
    np.testing.assert_array_equal(*plans)


@pytest.mark.slow
class TestOneZone:
    def test_a_best_response_gains_next_to_nothing(self):
        assert 0 < exploitability("equilibrium", "pingvasion", **RULES)["gain"] <= 0.00005

    def test_it_beats_an_agent_on_the_current_observation(self):
        match = "equilibrium", "pingvasion", "scripted"
        exact = agents.evaluate(*match, exact=True, **RULES).win_rate
        low, high = agents.evaluate(*match, games=20_000, seed=0, **RULES).ci95
        assert exact > 0.5
        assert abs(exact - (low + high) / 2) < high - low < 0.02

    def test_a_pickle_holds_no_table_and_finds_it_on_disk(self, monkeypatch):
        agent = agents.load("equilibrium", "pingvasion", **RULES)
        observation, stored = first_observation(RULES), pickle.dumps(agent)
        expected = agent.probabilities(observation)
        equilibrium._table.cache_clear()
        monkeypatch.delattr(equilibrium, "solve")
        assert len(stored) < 5000
        np.testing.assert_array_equal(pickle.loads(stored).probabilities(observation), expected)

    def test_it_plays_the_vector_view_where_games_end(self):
        agent = agents.load("equilibrium", "pingvasion", seed=0, **RULES)
        env = envs.make_vector(
            "pingvasion", 64, observation="history", illegal_action="raise", **RULES
        )
        (vectors, infos), ended = env.reset(seed=0), 0
        for _ in range(8):
            actions = agent.act({"observation": vectors, "action_mask": infos["action_mask"]})
            vectors, _, terminated, _, infos = env.step(actions)
            ended += terminated.sum()
        assert ended == 2 * 64

    def test_the_reward_changes_nothing(self):
        rules = RULES | {"reward": "margin"}
        chances = [
            agents.load("equilibrium", "pingvasion", **r).probabilities(first_observation(r))
            for r in (RULES, rules)
        ]
        np.testing.assert_array_equal(*chances)

    @pytest.mark.parametrize(
        "other",
        [
            {"num_players": 3},
            {"rounds": 2},
            {"zones": 2},
            {"kamikaze_threshold": 8},
            {"table_points": True},
        ],
    )
    def test_an_observation_of_other_rules_is_refused(self, other):
        agent = agents.load("equilibrium", "pingvasion", **RULES)
        with pytest.raises(ValueError, match="not a decision in the game that was solved"):
            agent.probabilities(first_observation(RULES | other))
