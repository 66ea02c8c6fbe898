"""Games made by a separate implementation of the rules, and figures worked out apart from ours."""

import json

import numpy as np
import pytest

from tests.envs.support import DATA, SHIPPED, is_over, started
from zoobreak import envs
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.seating import SeatedAgents

ROUNDED = 5e-7  # The golden rewards have six decimals.
RANDOM_PLAY = {
    (9, 1): (0.758038794, 0.415682187, 0.296583645, 0.251059817),
    (9, 2): (0.474588900, 0.226411986, 0.170132008, 0.151196728),
    (3, 1): (0.170762897, 0.091776057, 0.076732855, 0.073130133),
}


def golden(game):
    lines = (DATA / "golden" / f"{game}.jsonl").read_text().splitlines()
    assert len(lines) > 40
    return [json.loads(line) for line in lines]


def steps(record):
    expected = record["expected"]
    return zip(record["actions"], expected["seats"], expected["legal"], strict=True)


@pytest.mark.parametrize("game", SHIPPED)
def test_golden_games_through_the_aec_view(game):
    for record in golden(game):
        env = started(game, chance=record["chance"], **record["options"])
        for action, seat, legal in steps(record):
            observation, reward, terminated, truncated, _ = env.last()
            assert env.agent_selection == f"player_{seat}"
            assert np.flatnonzero(observation["action_mask"]).tolist() == legal
            assert (reward, terminated, truncated) == (0, False, False)
            assert env.agents == env.possible_agents
            env.step(action)
        assert is_over(env)
        written = env.record()
        assert (written["chance"], written["actions"]) == (record["chance"], record["actions"])
        rewards, scores = [], []
        for _ in env.agent_iter():
            _, reward, _, _, info = env.last()
            rewards.append(reward)
            scores.append(info.get("score"))
            env.step(None)
        assert rewards == pytest.approx(record["expected"]["rewards"], abs=ROUNDED)
        assert scores == record["expected"].get("scores", [None] * len(rewards))


@pytest.mark.parametrize("name", SHIPPED)
def test_golden_games_through_the_compiled_rules(name):
    game = find_game(name)
    for record in golden(name):
        options = game.options.read(record["options"])
        games = GameBatch(game, options, 1)
        games.deal(games.rows, np.array(game.read_chance(record["chance"], options)))
        for action, seat, legal in steps(record):
            assert games.turn() == (seat, False)
            assert np.flatnonzero(games.observe(games.rows)[1]).tolist() == legal
            games.step(games.rows, np.array([action]))
        assert games.turn()[1]
        assert games.results(games.rows).rewards[0] == pytest.approx(
            record["expected"]["rewards"], abs=ROUNDED
        )


@pytest.mark.parametrize("game", SHIPPED)
def test_golden_games_replay(game):
    for record in golden(game):
        rewards = list(envs.replay(record).rewards.values())
        assert rewards == pytest.approx(record["expected"]["rewards"], abs=ROUNDED)


@pytest.mark.parametrize(("tokens", "paws"), RANDOM_PLAY)
@pytest.mark.parametrize("keepers", [1, 2, 3, 4])
def test_random_play_wins_as_often_as_the_exact_chance(tokens, paws, keepers):
    count, exact = 10_000, RANDOM_PLAY[tokens, paws][keepers - 1]
    game = find_game("voila_lours")
    games = GameBatch(game, game.options(num_players=keepers, tokens=tokens, paws=paws), count)
    games.seed(0)
    seated = SeatedAgents(games, [UniformPolicy()])
    seated.lineups[:] = 0
    seated.deal(games.rows)
    seated.play(games.rows)
    error = games.results(games.rows).shares.mean() - exact
    assert abs(error) < 4 * np.sqrt(exact * (1 - exact) / count)


def test_every_card_is_dealt_to_every_place_evenly():
    games = 20_000
    batch = envs.make_batch("pingvasion", games, seed=0, num_players=2, rounds=2, zones=1)
    batch.reset()
    decks = batch.games.field("deck")[:, :12]
    chances = np.array([1, 1, 2, 3, 4, 3, 2, 1, 1]) / 18
    shares = (decks[:, :, None] == np.arange(9)).mean(axis=0)
    assert (abs(shares - chances) < 4.5 * np.sqrt(chances * (1 - chances) / games)).all()
