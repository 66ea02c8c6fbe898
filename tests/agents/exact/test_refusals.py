"""What cannot be computed is refused at once, with the reason and the alternative."""

import itertools

import numpy as np
import pytest

from zoobreak import agents, envs
from zoobreak.agents.exact import limits, solving
from zoobreak.agents.loading import as_agent
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.voila_lours import GAME

SMALL = {"num_players": 2, "tiles": (3, 2, 1, 1)}


class Remembering:
    def initial_state(self, n):
        return np.zeros(n)

    def step(self, observation, state):
        return UniformPolicy().probabilities(observation), state


def first_observation(**rules):
    env = envs.make("voila_lours", **rules)
    env.reset(seed=0)
    return env.last()[0]


def test_only_the_cooperative_mode_is_solved():
    assert solving.is_solved(GAME, GAME.options())
    assert not solving.is_solved(GAME, GAME.options(mode="competitive"))
    with pytest.raises(InputError, match=r"only the cooperative mode.*'search'"):
        agents.load("optimal", "voila_lours", mode="competitive")


def test_full_pingvasion_has_no_exact_figures():
    game = find_game("pingvasion")
    options = game.options()
    agent = as_agent("random", game, options)
    assert not solving.is_solved(game, options)
    with pytest.raises(InputError, match=r"fit in memory.*sampled games"):
        solving.check_exact(game, options, [agent])
    with pytest.raises(InputError, match=r"fit in memory.*lower bound"):
        solving.check_best_response(game, options, agent)


def test_an_agent_with_memory_is_refused(tmp_path):
    options = GAME.options(**SMALL)
    agent = as_agent(Remembering(), GAME, options)
    with pytest.raises(InputError, match=r"has memory.*sampled games"):
        solving.exact_shares(GAME, options, [as_agent("random", GAME, options), agent])
    with pytest.raises(InputError, match=r"has memory.*lower bound"):
        solving.best_response_share(GAME, options, agent, 0)
    with pytest.raises(InputError, match="has memory"):
        solving.plot_choices(GAME, options, agent, tmp_path / "map.png")


class Sampling:
    """Returns a draw in place of its distribution, in this share of its decisions."""

    def __init__(self, share):
        self.share, self.generator = share, np.random.default_rng(0)

    def probabilities(self, observation):
        masks = observation["action_mask"]
        noise = self.generator.random(masks.shape)
        noise *= self.generator.random((len(masks), 1)) < self.share
        return np.eye(masks.shape[1])[(masks * (1 + noise)).argmax(axis=1)]


class ByRow:
    def probabilities(self, observation):
        masks = observation["action_mask"]
        weights = masks * (1 + np.arange(len(masks))[:, None] * np.arange(masks.shape[1]) % 3)
        return weights / weights.sum(axis=1, keepdims=True)


class LateSampling(Sampling):
    """Only when it removes a tile, which no trial before the work asks about."""

    def probabilities(self, observation):
        self.share = observation["action_mask"][:, 1:2] == 0
        return super().probabilities(observation)


@pytest.mark.parametrize("agent", [Sampling(1), Sampling(0.01), ByRow()])
@pytest.mark.parametrize(
    ("game", "rules"),
    [("voila_lours", SMALL), ("pingvasion", {"num_players": 2, "rounds": 1, "zones": 1})],
)
def test_an_agent_that_answers_in_two_ways_is_refused(agent, game, rules):
    with pytest.raises(InputError, match=r"in two ways.*sampled games"):
        agents.evaluate(agent, game, "random", exact=True, regret=False, **rules)


def test_two_answers_are_noticed_during_the_work_too():
    with pytest.raises(InputError, match="in two ways"):
        agents.evaluate(LateSampling(0), "voila_lours", exact=True, regret=False, **SMALL)
    assert agents.evaluate(Sampling(0), "voila_lours", exact=True, regret=False, **SMALL).exact


def test_too_little_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 100e6)
    options = GAME.options(tokens=11)
    assert not solving.is_solved(GAME, options)
    assert solving.is_solved(GAME, GAME.options(tokens=11, num_players=2))
    with pytest.raises(InputError, match=r"MB of memory, and this process has 100 MB.*'search'"):
        agents.load("optimal", "voila_lours", tokens=11)
    with pytest.raises(InputError, match=r"MB of memory.*sampled games"):
        solving.check_exact(GAME, options, [as_agent("random", GAME, options)])


def test_a_slow_agent_is_refused_only_in_a_large_game(monkeypatch):
    monkeypatch.setattr(limits, "perf_counter", itertools.count().__next__)  # a second a call
    agent = as_agent("random", GAME, GAME.options())
    solving.check_exact(GAME, GAME.options(**SMALL), [agent])
    with pytest.raises(InputError, match=r"would take some [\d,]+ hours.*sampled games"):
        solving.check_exact(GAME, GAME.options(), [agent])


@pytest.mark.parametrize("mode", ["cooperative", "competitive"])
def test_best_responses_reach_three_keepers(mode):
    agent = as_agent("random", GAME, GAME.options())
    largest = GAME.options(mode=mode, num_players=3, tiles=(5, 5, 5, 5), last_chance_turns=9)
    solving.check_best_response(GAME, largest, agent)
    with pytest.raises(InputError, match=r"positions, and the limit.*lower bound"):
        solving.check_best_response(GAME, GAME.options(mode=mode), agent)


def test_seats_must_exist():
    options = GAME.options(**SMALL)
    agent = as_agent("random", GAME, options)
    with pytest.raises(InputError, match="2 seats need as many agents, not 1"):
        solving.exact_shares(GAME, options, [agent])
    with pytest.raises(InputError, match="from 0 to 1, not 2"):
        solving.best_response_share(GAME, options, agent, 2)


@pytest.mark.parametrize(
    "other",
    [
        {"num_players": 1},
        {"num_players": 3},
        {"mode": "competitive"},
        {"tokens": 8},
        {"paws": 2},
        {"tiles": (2, 3, 1, 1)},
        {"tiles": (8, 6, 3, 3)},
    ],
)
def test_an_observation_of_other_options_is_refused(other):
    optimal = agents.load("optimal", "voila_lours", **SMALL)
    with pytest.raises(InputError, match="not a decision in the game that was solved"):
        optimal.action_values(first_observation(**SMALL | other))


@pytest.mark.parametrize("field", ["gaps", "ring", "shoes", "backs"])
def test_an_impossible_position_is_refused(field):
    observation = first_observation(**SMALL)
    values = observation["observation"][envs.observation_layout("voila_lours")[field]]
    values[:] = values[::-1].copy()
    with pytest.raises(InputError, match="not a decision"):
        agents.load("optimal", "voila_lours", **SMALL).action_values(observation)
