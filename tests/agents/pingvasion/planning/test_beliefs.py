import numpy as np
import pytest

import agents
from agents.pingvasion.planning.beliefs import even_belief, informed_belief, take_back_face_down
from agents.search.worlds import AskedOnce, grouped, hashes
from envs.engine.actions import UniformPolicy
from envs.engine.batch import GameBatch
from envs.engine.seating import SeatedAgents
from envs.pingvasion import GAME

pytestmark = pytest.mark.slow  # Drawing a past takes long to compile.
KEY = np.uint64(1)


class LikesHighCards:
    def probabilities(self, observation):
        weights = observation["action_mask"] * (np.arange(45) % 9 + 1.0) ** 2
        return weights / weights.sum(axis=1, keepdims=True)


def turns_of_seat_0(agent, size, **rules):
    """Games of the agent against itself, whenever seat 0 is to move in all that go on."""
    games = GameBatch(GAME, GAME.options.read(rules), size)
    games.seed(0)
    others = SeatedAgents(games, [agent])
    others.lineups[:, 1:] = 0
    others.deal(games.rows)
    generator = np.random.default_rng(0)
    while len(rows := np.flatnonzero(~games.field("over"))):
        yield games, rows
        vectors, masks = games.observe(rows)
        chances = agent.probabilities({"observation": vectors, "action_mask": masks})
        games.step(rows, (chances.cumsum(axis=1) > generator.random((len(rows), 1))).argmax(axis=1))
        others.play(rows)


def rivals_cards(games):
    """The counts in seat 1's hand, with any card that he has put face down."""
    counts = games.field("hand")[:, 1].astype(float)
    for cards in (*games.field("passing")[:, 1].T, *games.field("played")[:, 1].T):
        counts[games.rows, cards] += cards >= 0
    return counts


def expected_cards(belief):
    return np.average(rivals_cards(belief.worlds), axis=0, weights=belief.weights)


@pytest.mark.parametrize("agent", [UniformPolicy(), LikesHighCards(), "scripted"])
def test_in_one_round_the_belief_is_the_true_posterior(agent):
    rules = {"num_players": 2, "rounds": 1, "zones": 1}
    agent = agents.load(agent, "pingvasion", **rules) if isinstance(agent, str) else agent
    games, rows = next(
        t for t in turns_of_seat_0(agent, 60_000, **rules) if t[0].position().stage == 2
    )
    # All that a seat knows of the rival's hand is what it drew and what it was given.
    vectors, layout = games.observe(rows, history=True)[0], GAME.layout(True)
    evidence = np.hstack([vectors[:, layout.slices[name]] for name in ("drawn", "received")])
    first, groups = grouped(hashes(evidence))
    common = np.bincount(groups).argmax()
    gifts = games.field("given")[:, 0, 0]
    truth = (rivals_cards(games) - gifts)[groups == common]
    belief = informed_belief(vectors[first[common]], 4000, KEY, AskedOnce(agent))
    error = expected_cards(belief) - gifts[first[common]] - truth.mean(axis=0)
    assert np.all(np.abs(error) <= 4 * truth.std(axis=0) / np.sqrt(len(truth)) + 0.02)


def test_in_the_full_game_knowing_the_policy_tells_more_of_the_rivals_hand():
    agent, errors = agents.load("scripted", "pingvasion", num_players=2), []
    for games, rows in turns_of_seat_0(agent, 4, num_players=2):
        truths = rivals_cards(games)[rows]
        for vector, truth in zip(games.observe(rows, history=True)[0], truths, strict=True):
            even = even_belief(vector[: GAME.layout(False).size], 100, KEY)
            informed = informed_belief(vector, 100, KEY, AskedOnce(agent))
            errors.append([((expected_cards(b) - truth) ** 2).sum() for b in (even, informed)])
    even_error, informed_error = np.mean(errors, axis=0)
    assert informed_error < even_error


@pytest.mark.parametrize("players", [2, 3, 5])
def test_every_world_looks_to_the_mover_like_the_real_one(players):
    agent, stages = UniformPolicy(), set()
    for games, rows in turns_of_seat_0(agent, 6, num_players=players):
        stages.update(games.field("stage")[rows].tolist())
        for vector in games.observe(rows, history=True)[0]:
            current = vector[: GAME.layout(False).size]
            for seen, (worlds, _) in (
                (current, even_belief(current, 3, KEY)),
                (vector, informed_belief(vector, 3, KEY, agent)),
            ):
                take_back_face_down(worlds)
                others = SeatedAgents(worlds, [agent])
                others.lineups[:, 1:] = 0
                others.play(worlds.rows)
                assert (worlds.observe(worlds.rows, history=seen is vector)[0] == seen).all()
    assert stages >= {0, 1, 2, 3, 4}
