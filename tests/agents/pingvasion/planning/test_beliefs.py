import numpy as np
import pytest

from zoobreak import agents
from zoobreak.agents.pingvasion.planning.beliefs import (
    informed_belief,
    plain_belief,
    take_back_face_down,
)
from zoobreak.agents.pingvasion.planning.habits import Habits
from zoobreak.agents.search.worlds import AskedOnce, grouped, hashes
from zoobreak.envs.engine.actions import UniformPolicy
from zoobreak.envs.engine.batch import GameBatch
from zoobreak.envs.engine.seating import SeatedAgents
from zoobreak.envs.pingvasion import GAME, rules
from zoobreak.envs.pingvasion.cards import COPIES, ZONE

pytestmark = pytest.mark.slow  # Drawing a past takes long to compile.
KEY = np.uint64(1)


class LikesHighCards:
    def probabilities(self, observation):
        weights = observation["action_mask"] * (np.arange(45) % 9 + 1.0) ** 2
        return weights / weights.sum(axis=1, keepdims=True)


class NoHabits:
    def redeal(self, states):
        """Leaves the cards as they were evenly dealt."""


def turns_of_seat_0(agent, size, **options):
    """Games of the agent against itself, whenever seat 0 is to move in all that go on."""
    games = GameBatch(GAME, GAME.options.read(options), size)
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


def habits_of(agent, **options):
    return Habits(agent, GAME.options.read(options))


def rivals_cards(games):
    """The counts in seat 1's hand, with any card that he has put face down."""
    counts = games.field("hand")[:, 1].astype(float)
    for cards in (*games.field("passing")[:, 1].T, *games.field("played")[:, 1].T):
        counts[games.rows, cards] += cards >= 0
    return counts


def rivals_score(s):
    return sum(int(rules.zone_score(s, 1, zone)) for zone in range(5))


def expected_cards(belief):
    return np.average(rivals_cards(belief.worlds), axis=0, weights=belief.weights)


@pytest.mark.parametrize("agent", [UniformPolicy(), LikesHighCards(), "scripted"])
def test_in_one_round_the_belief_is_the_true_posterior(agent):
    options = {"num_players": 2, "rounds": 1, "zones": 1}
    agent = agents.load(agent, "pingvasion", **options) if isinstance(agent, str) else agent
    games, rows = next(
        t for t in turns_of_seat_0(agent, 60_000, **options) if t[0].position().stage == 2
    )
    # All that a seat knows of the rival's hand is what it drew and what it was given.
    vectors, layout = games.observe(rows, history=True)[0], GAME.layout(True)
    evidence = np.hstack([vectors[:, layout.slices[name]] for name in ("drawn", "received")])
    first, groups = grouped(hashes(evidence))
    common = np.bincount(groups).argmax()
    gifts = games.field("given")[:, 0, 0]
    truth = (rivals_cards(games) - gifts)[groups == common]
    habits = habits_of(agent, **options)
    belief = informed_belief(vectors[first[common]], 4000, KEY, habits, AskedOnce(agent))
    error = expected_cards(belief) - gifts[first[common]] - truth.mean(axis=0)
    assert np.all(np.abs(error) <= 4 * truth.std(axis=0) / np.sqrt(len(truth)) + 0.02)


def test_in_the_full_game_habits_and_the_last_moves_each_tell_more_of_the_rivals_hand():
    agent, errors = agents.load("scripted", "pingvasion", num_players=2), []
    habits, model = habits_of(agent, num_players=2), AskedOnce(agent)
    for games, rows in turns_of_seat_0(agent, 4, num_players=2):
        truths = rivals_cards(games)[rows]
        for vector, truth in zip(games.observe(rows, history=True)[0], truths, strict=True):
            beliefs = (
                plain_belief(vector[: GAME.layout(False).size], 100, KEY, NoHabits()),
                informed_belief(vector, 100, KEY, NoHabits(), model),
                informed_belief(vector, 100, KEY, habits, model),
            )
            errors.append([((expected_cards(b) - truth) ** 2).sum() for b in beliefs])
    with_neither, with_moves, with_both = np.mean(errors, axis=0)
    assert with_neither > with_moves > with_both


@pytest.mark.parametrize("players", [2, 3, 5])
def test_every_world_looks_to_the_mover_like_the_real_one(players):
    agent, stages = UniformPolicy(), set()
    habits = habits_of(agent, num_players=players)
    for games, rows in turns_of_seat_0(agent, 6, num_players=players):
        stages.update(games.field("stage")[rows].tolist())
        for vector in games.observe(rows, history=True)[0]:
            current = vector[: GAME.layout(False).size]
            for seen, (worlds, _) in (
                (current, plain_belief(current, 3, KEY, habits)),
                (vector, informed_belief(vector, 3, KEY, habits, agent)),
            ):
                take_back_face_down(worlds)
                others = SeatedAgents(worlds, [agent])
                others.lineups[:, 1:] = 0
                others.play(worlds.rows)
                assert (worlds.observe(worlds.rows, history=seen is vector)[0] == seen).all()
                assert (worlds.field("hand") >= 0).all()
    assert stages >= {0, 1, 2, 3, 4}


def cards_everywhere(s):
    """The copies that are held, shown or still to be drawn, and those that each seat holds."""
    hands = s.hand[: s.num_players].astype(int)
    for seat, hand in enumerate(hands):
        face_down = [*s.passing[seat], *([] if rules.is_shown(s, seat) else s.played[seat])]
        np.add.at(hand, [card for card in face_down if card >= 0], 1)
    places = np.arange(len(s.deck))
    undrawn = s.deck[(places >= s.dealt) | (places % rules.pile_size(s) >= 4 + 2 * s["round"])]
    total = hands.sum(axis=0) + s.shown + np.bincount(undrawn[undrawn >= 0], minlength=45)
    return total.tolist(), hands


@pytest.mark.parametrize(
    ("players", "rounds", "zones"), [(2, 3, 1), (2, 8, 2), (4, 8, 5), (5, 8, 5)]
)
def test_habits_keep_all_cards_and_leave_a_fresh_gift_with_its_receiver(players, rounds, zones):
    options = {"num_players": players, "rounds": rounds, "zones": zones}
    habits = habits_of(LikesHighCards(), **options)
    for games, rows in turns_of_seat_0(UniformPolicy(), 5, **options):
        for vector in games.observe(rows)[0]:
            s = plain_belief(vector, 1, KEY, habits).worlds.position()
            total, hands = cards_everywhere(s)
            assert total == (COPIES * (zones > ZONE)).tolist()
            assert np.array_equal(hands.sum(axis=1), s.held[:players])
            for receiver, gift in zip((1, -1), s.latest_gift[0], strict=True):
                assert gift < 0 or hands[receiver, gift]


@pytest.mark.parametrize("players", [2, 4])
@pytest.mark.parametrize("name", ["random", "pretrained"])
def test_rivals_in_sampled_worlds_score_as_the_real_ones_do(name, players):
    """Dealt evenly, those of `pretrained` would lack 5 to 9 points."""
    agent = agents.load(name, "pingvasion", num_players=players)
    habits, surplus = habits_of(agent, num_players=players), []
    for games, rows in turns_of_seat_0(agent, 400, num_players=players):
        rows = rows[(games.field("round")[rows] == 7) & (games.field("stage")[rows] == 0)]
        for row, vector in zip(rows, games.observe(rows)[0], strict=True):
            world = plain_belief(vector, 1, np.uint64(row), habits).worlds.position()
            surplus.append(rivals_score(world) - rivals_score(games.position(row)))
    assert len(surplus) == 400
    assert abs(np.mean(surplus)) < 2.5


def test_a_rival_remembers_the_two_cards_that_he_has_just_given():
    agent = UniformPolicy()
    turns = turns_of_seat_0(agent, 1, num_players=2)
    games, rows = next(t for t in turns if t[0].position().stage == 2)
    habits = habits_of(agent, num_players=2)
    worlds, _ = plain_belief(games.observe(rows)[0][0], 20, KEY, habits)
    for s in map(worlds.position, worlds.rows):
        assert np.array_equal(np.bincount(s.latest_gift[1], minlength=45), s.given[1, 0])
        assert (s.given[1, 0] <= s.hand[0]).all()
