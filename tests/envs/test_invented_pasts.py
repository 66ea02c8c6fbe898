"""A world with perfect recall is a game that could have been played, whichever seat looks at it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from tests.envs.support import COPIES, pick, started
from zoobreak import agents, envs

pytestmark = pytest.mark.slow  # Drawing a past takes long to compile.
LAYOUT = envs.observation_layout("pingvasion", observation="history")
#: Players, rounds and zones. Where all cards are dealt, no spare copy can stand in for a gift.
TABLES = [(2, 8, 2), (3, 2, 1), (3, 8, 3), (3, 8, 5), (4, 3, 2), (4, 8, 4), (5, 4, 3), (5, 8, 5)]


def seen(states):
    return {"observation": states.observation, "action_mask": states.action_mask}


def counted(vectors, name, *shape):
    """Returns a field of single cards as one-hot counts, of shape (N, *shape, 45)."""
    by_zone = vectors[:, LAYOUT[name]].reshape(len(vectors), *shape, 5, 1)
    return (np.rint(by_zone * 10) == np.arange(1, 10)).reshape(len(vectors), *shape, 45).astype(int)


def assert_memory_fits_hand(vectors):
    """Each round's passes and plays came from cards that the seat then had."""
    drawn = counted(vectors, "drawn", 9, 2).sum(axis=2)
    passed, received = (counted(vectors, name, 8, 2).sum(axis=2) for name in ("passed", "received"))
    played = counted(vectors, "plays", 8, 5, 2)[:, :, 0].sum(axis=2)
    hands = drawn[:, :1] + (drawn[:, 1:] - passed + received - played).cumsum(axis=1)
    assert hands.min() >= 0 and (hands + played - received).min() >= 0
    assert_array_equal(hands[:, -1], vectors[:, LAYOUT["hand"]])


class PassesGiftsOn:
    """Sends what came from one side on to the other, so that cards go round the table."""

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def act(self, observation):
        vectors, masks = observation["observation"], observation["action_mask"]
        received = counted(vectors, "received", 8, 2).sum(axis=1)
        stage = vectors[:, LAYOUT["stage"]].argmax(axis=1)[:, None]
        onward = np.where(stage == 0, received[:, 1], received[:, 0])
        liking = np.where(stage < 2, 2 * onward + (COPIES == 1), np.arange(45) % 9 == 0)
        return ((1 + liking + self.generator.random(masks.shape)) * masks).argmax(axis=1)


@pytest.mark.parametrize("style", ["novice", "round the table"])
@pytest.mark.parametrize(("players", "rounds", "zones"), TABLES)
def test_any_seat_of_a_sampled_world_can_sample_in_turn(players, rounds, zones, style):
    rules = {"num_players": players, "rounds": rounds, "zones": zones}
    simulator = envs.make_simulator("pingvasion", 0, observation="history", **rules)
    agent = (
        agents.load(style, "pingvasion", seed=0, **rules) if style == "novice" else PassesGiftsOn()
    )

    def moved(states):
        later = simulator.step(states, agent.act(seen(states)))
        return later[~later.terminated]

    states = simulator.start(12)
    while len(states := moved(states)):
        worlds = states
        for _ in range(2):
            if len(worlds):
                observation = seen(worlds)
                assert_memory_fits_hand(observation["observation"])
                worlds = simulator.sample(observation)
                assert_array_equal(worlds.observation, observation["observation"])
                worlds = moved(worlds)


@pytest.mark.parametrize(("players", "rounds", "zones"), TABLES)
def test_a_resampled_game_can_be_dealt_and_played_again(players, rounds, zones):
    rules = {"num_players": players, "rounds": rounds, "zones": zones, "observation": "history"}
    env, agent = started("pingvasion", 0, **rules), PassesGiftsOn()
    while env.games.position()["round"] < rounds - 1 or env.games.position().stage < 2:
        env.step(agent.act({key: row[None] for key, row in env.last()[0].items()})[0])
    for seat in range(players):
        world = env.resample(seat, seed=seat)
        assert world.information_state(seat) == env.information_state(seat)
        s = world.games.position()
        piles = s.deck[: s.dealt].reshape(players, -1)
        again = started("pingvasion", 0, piles, illegal_action="raise", **rules)
        for action in world.games.actions[0, : s.steps]:
            again.step(action)
        for other in range(players):
            assert again.information_state(other) == world.information_state(other)
        env = world


def test_a_history_that_no_game_gives_is_refused():
    simulator = envs.make_simulator("pingvasion", 0, num_players=2, observation="history")
    states, generator = simulator.start(3), np.random.default_rng(0)
    for _ in range(12):
        states = simulator.step(states, pick(states.action_mask, generator))
    observation = seen(states)
    drawn = observation["observation"][2, LAYOUT["drawn"]].reshape(18, 5)
    first_gift = observation["observation"][2, LAYOUT["passed"]][:5]
    for early in np.flatnonzero((drawn[:4] == first_gift).all(axis=1)):  # It comes too late now.
        drawn[[early, 4]] = drawn[[4, early]]
    with pytest.raises(envs.InputError, match="observation 2 has a history that no game gives"):
        simulator.sample(observation)
