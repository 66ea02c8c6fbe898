"""`threads` changes the speed of a batch, and nothing else."""

import copy
import multiprocessing
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from tests.envs.support import GAMES, Driver, build

SIZE = 3100  # enough for three uneven parts
many_games = pytest.mark.parametrize("view", ["batch", "vector"])


def driven(view, game="pingvasion", threads=3, **settings):
    return Driver(view, build(view, game, num_envs=SIZE, threads=threads, **settings))


def played(driver, steps=8):
    return driver.run(steps)[-1], driver.env.state()


@many_games
@pytest.mark.parametrize("game", GAMES)
def test_any_number_of_threads_plays_the_same_games(view, game):
    settings = {"rounds": 1, "observation": "history"} if game == "pingvasion" else {}
    assert_equal(*[played(driven(view, game, threads, **settings), 14) for threads in (1, 3)])


def test_a_users_agent_is_asked_as_it_is_without_threads():
    class Noting:
        def __init__(self):
            self.calls = []

        def probabilities(self, observation):
            masks = observation["action_mask"]
            self.calls.append((threading.current_thread(), len(masks)))
            return masks / masks.sum(axis=1, keepdims=True)

    alone, shared = Noting(), Noting()
    expected = played(driven("vector", threads=1, others=["novice", alone, alone]), 2)
    assert_equal(played(driven("vector", others=["novice", shared, shared]), 2), expected)
    assert alone.calls == shared.calls


@many_games
def test_a_fault_in_the_last_part_changes_no_game(view):
    driver = driven(view, zones=4, illegal_action="raise")
    before, actions = driver.env.state(), driver.legal()
    actions[-1] = 44
    with pytest.raises(ValueError, match=rf"illegal action 44 by player_\d in game {SIZE - 1}"):
        driver.env.step(actions)
    assert_array_equal(driver.env.state(), before)


def test_a_forfeit_on_another_thread_warns_the_caller():
    driver = driven("batch", zones=4)
    actions = driver.legal()
    actions[-1] = 44
    with pytest.warns(UserWarning, match="illegal action 44") as caught:
        forfeits = driver.env.step(actions).illegal_action
    assert (np.flatnonzero(forfeits).tolist(), caught[0].filename) == ([SIZE - 1], __file__)


def send_play(driver, pipe):
    pipe.send(played(driver, 2))


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@many_games
def test_copies_pickles_and_forked_children_play_on(view):
    driver = driven(view, "voila_lours")
    driver.run(1)
    twins = copy.deepcopy(driver), pickle.loads(pickle.dumps(driver))
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=send_play, args=(driver, theirs))
    child.start()
    try:
        assert ours.poll(120), "the child hangs"
        assert_equal([ours.recv(), *(played(twin, 2) for twin in twins)], [played(driver, 2)] * 3)
    finally:
        child.kill()
        child.join()
