"""The exact figures against known ones, and against brute force."""

import numpy as np
import pytest

from tests.agents.exact.brute_force import FLIP, STOP, BruteForce, Whimsical
from tests.agents.exact.figures import BEST_PLAY, RANDOM_PLAY
from zoobreak import agents, envs
from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent
from zoobreak.envs.voila_lours import GAME

# Small rings, where no tile may be free, keepers drop out and last chances run out.
COOPERATIVE = [
    {"num_players": 1, "tokens": 5, "paws": 2, "tiles": (3, 2, 1, 2)},
    {"num_players": 2, "tokens": 4, "paws": 1, "tiles": (3, 1, 1, 1)},
    {"num_players": 3, "tokens": 3, "paws": 1, "tiles": (4, 1, 0, 1)},
    {"num_players": 4, "tokens": 2, "paws": 1, "tiles": (4, 0, 0, 2)},
]
COMPETITIVE = [
    {"mode": "competitive", **rules}
    for rules in [
        {"num_players": 2, "tokens": 4, "paws": 2, "tiles": (2, 2, 1, 1), "last_chance_turns": 1},
        {"num_players": 2, "tokens": 3, "paws": 1, "tiles": (3, 1, 1, 1), "last_chance_turns": 2},
        {"num_players": 3, "tokens": 3, "paws": 1, "tiles": (3, 1, 1, 1)},
        {"num_players": 4, "tokens": 2, "paws": 1, "tiles": (3, 1, 0, 1), "last_chance_turns": 9},
    ]
]


def stacked(observations):
    return {key: np.array([each[key] for each in observations]) for key in observations[0]}


@pytest.mark.parametrize("keepers", [1, 2, 3])
@pytest.mark.parametrize(("tokens", "paws"), BEST_PLAY)
def test_best_play_is_the_known_figure(tokens, paws, keepers):
    options = GAME.options(num_players=keepers, tokens=tokens, paws=paws)
    known = BEST_PLAY[tokens, paws][keepers - 1]
    assert solving.best_play(GAME, options) == pytest.approx(known, abs=1e-9)


def test_optimal_values_the_default_game():
    env = envs.make("voila_lours")
    env.reset(seed=0)
    values = agents.load("optimal", "voila_lours").action_values(env.last()[0])
    assert values[FLIP] == pytest.approx(BEST_PLAY[9, 1][3], abs=1e-9)
    assert np.isnan(np.delete(values, FLIP)).all()


@pytest.mark.parametrize(("name", "figures"), [("random", RANDOM_PLAY), ("optimal", BEST_PLAY)])
@pytest.mark.parametrize("keepers", [1, 2])
@pytest.mark.parametrize(("tokens", "paws"), BEST_PLAY)
def test_agents_score_the_known_figures(tokens, paws, keepers, name, figures):
    options = GAME.options(num_players=keepers, tokens=tokens, paws=paws)
    shares = solving.exact_shares(GAME, options, [as_agent(name, GAME, options)] * keepers)
    assert shares == pytest.approx([figures[tokens, paws][keepers - 1]] * keepers, abs=1e-9)


@pytest.mark.parametrize("rules", COOPERATIVE)
def test_every_action_has_its_brute_force_value(rules):
    brute = BruteForce(rules, [None] * rules["num_players"])
    assert solving.best_play(GAME, GAME.options(**rules)) == pytest.approx(brute.shares()[0])
    observations, expected = zip(*brute.decisions, strict=True)
    values = agents.load("optimal", "voila_lours", **rules).action_values(stacked(observations))
    np.testing.assert_allclose(values, expected, atol=1e-12)


@pytest.mark.parametrize("rules", COOPERATIVE + COMPETITIVE)
def test_a_mixed_lineup_has_its_brute_force_shares(rules):
    options = GAME.options(**rules)
    lineup = [as_agent(Whimsical(seat), GAME, options) for seat in range(options.num_players)]
    shares = solving.exact_shares(GAME, options, lineup, progress=True)
    np.testing.assert_allclose(shares, BruteForce(rules, lineup).shares(), atol=1e-12)


@pytest.mark.parametrize(
    ("rules", "seat"),
    [
        (COOPERATIVE[0], 0),
        (COOPERATIVE[1], 1),
        (COOPERATIVE[3], 2),
        *zip(COMPETITIVE, range(4), strict=True),
    ],
)
def test_a_best_response_has_its_brute_force_share(rules, seat):
    options = GAME.options(**rules)
    agent = as_agent(Whimsical(7), GAME, options)
    lineup = [None if other == seat else agent for other in range(options.num_players)]
    share = solving.best_response_share(GAME, options, agent, seat, progress=True)
    assert share == pytest.approx(BruteForce(rules, lineup).shares()[seat], abs=1e-12)


def test_losses_are_split_by_kind():
    rules = COOPERATIVE[1]
    brute = BruteForce(rules, [None, None])
    brute.shares()
    observations, values = zip(*brute.decisions, strict=True)
    batch, values = stacked(observations), np.array(values)
    odds = Whimsical(0).probabilities(batch)
    costs = odds * np.nan_to_num(np.nanmax(values, axis=1, keepdims=True) - values)
    expected = {
        "flipping too often": costs[:, FLIP],
        "stopping too early": costs[:, STOP],
        "tile choice": costs[:, FLIP + 1 :].sum(axis=1),
    }
    losses = solving.expected_losses(GAME, GAME.options(**rules), batch, odds)
    for kind, found in zip(solving.mistake_kinds(GAME), losses.T, strict=True):
        assert found.max() > 0
        np.testing.assert_allclose(found, expected[kind], atol=1e-12)


def test_losses_along_games_add_up_to_regret():
    options, games = GAME.options(num_players=2), 4000
    agent = as_agent("random", GAME, options, seed=0)
    env = envs.make_batch("voila_lours", games, seed=0, num_players=2)
    step, playing, lost = env.reset(), np.ones(games, bool), np.zeros(games)
    while playing.any():
        seen = {"observation": step.observation, "action_mask": step.action_mask}
        losses = solving.expected_losses(GAME, options, seen, agent.probabilities(seen))
        lost += playing * losses.sum(axis=1)
        step = env.step(agent.act(seen))
        playing &= ~step.terminated
    regret = BEST_PLAY[9, 1][1] - RANDOM_PLAY[9, 1][1]
    assert lost.mean() == pytest.approx(regret, abs=4 * lost.std() / games**0.5)
