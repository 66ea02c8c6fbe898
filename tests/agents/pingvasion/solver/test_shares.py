"""Exact win rates and best responses, against known figures, brute force and sampled games."""

import numpy as np
import pytest

from tests.agents.pingvasion.solver import brute_force
from tests.agents.pingvasion.solver.brute_force import Erratic
from tests.agents.pingvasion.solver.figures import (
    GAINS,
    INFORMATION_STATES,
    SCRIPTED_AGAINST_RANDOM,
    one_round,
)
from zoobreak import agents
from zoobreak.agents.loading import as_agent
from zoobreak.agents.pingvasion import solver
from zoobreak.agents.pingvasion.solver.hands import hands_of
from zoobreak.agents.pingvasion.solver.shares import Asker
from zoobreak.agents.pingvasion.solver.showdown import play_values
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.pingvasion import GAME
from zoobreak.train.exploit import exploitability


class Recording(UniformPolicy):
    def __init__(self, observation):
        self.observation, self.asked = observation, []

    def probabilities(self, observation):
        self.asked += [hash(vector.tobytes()) for vector in observation["observation"]]
        return super().probabilities(observation)


@pytest.mark.parametrize(
    ("zones", "name"),
    [(1, "random"), (1, "scripted"), pytest.param(2, "scripted", marks=pytest.mark.slow)],
)
def test_the_gain_is_the_known_one(zones, name):
    report = exploitability(name, "pingvasion", **one_round(zones))
    assert report["exact"]
    assert report["agent_win_rate"] == 0.5
    assert report["gain_by_seat"] == pytest.approx([GAINS[zones][name]] * 2, abs=1e-9)


def test_the_win_rate_is_the_known_one():
    result = agents.evaluate("scripted", "pingvasion", "random", exact=True, **one_round(1))
    assert result.win_rate_by_seat == pytest.approx([SCRIPTED_AGAINST_RANDOM] * 2, abs=1e-9)


def test_two_agents_that_play_alike_share_evenly():
    result = agents.evaluate(Erratic(0), "pingvasion", Erratic(0), exact=True, **one_round(1))
    assert result.win_rate == pytest.approx(0.5, abs=1e-12)


def test_sampled_games_agree():
    match, rules = (
        (Erratic(0, "history"), "pingvasion", "scripted"),
        one_round(1, table_points=True),
    )
    low, high = agents.evaluate(*match, games=40_000, seed=0, **rules).ci95
    exact = agents.evaluate(*match, exact=True, **rules).win_rate
    assert abs(exact - (low + high) / 2) < high - low < 0.02


@pytest.mark.parametrize(
    ("rules", "seat", "gift", "kept", "received"),
    [
        (one_round(1), 0, (4, 3), (4, 4), (1, 6)),
        (one_round(1, reward="margin", kamikaze_threshold=10), 1, (8, 1), (2, 5), (5, 5)),
        (one_round(2, table_points=True, kamikaze_threshold=4), 1, (13, 1), (4, 14), (10, 4)),
    ],
)
@pytest.mark.parametrize("observation", ["current", "history"])
def test_each_play_is_worth_what_brute_force_finds(rules, seat, gift, kept, received, observation):
    options, hands = GAME.options(**rules), hands_of(rules["zones"])
    rival = as_agent(Erratic(1, observation), GAME, options)
    expected = brute_force.play_values(rules, rival, seat, gift, kept, received)
    gift, kept, received = (hands.pair_of[pair] for pair in (gift, kept, received))
    values = play_values(options, received, Asker(options, rival).plan(received))[gift, kept]
    cards = hands.cards[hands.hand_of[kept, received]]
    assert len(set(expected.values())) > 1
    np.testing.assert_allclose(values, [expected[card] for card in cards], rtol=1e-9, atol=1e-18)


@pytest.mark.parametrize("observation", ["current", "history"])
def test_no_observation_is_asked_twice(observation):
    agent = Recording(observation)
    solver.response_share(GAME.options(**one_round(1)), agent, 0, progress=False)
    assert len(agent.asked) == len(set(agent.asked))
    assert (len(agent.asked) == INFORMATION_STATES[1]) == (observation == "history")


def test_one_pass_over_the_information_states_serves_both_seats():
    agent = Recording("history")
    exploitability(agent, "pingvasion", **one_round(1))
    assert INFORMATION_STATES[1] < len(agent.asked) < 1.5 * INFORMATION_STATES[1]
