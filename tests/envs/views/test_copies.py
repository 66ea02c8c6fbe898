"""A game is a value."""

import copy
import pickle
import subprocess
import sys

import pytest
from numpy.testing import assert_array_equal, assert_equal

from tests.envs.support import DATA, GAMES, VIEWS, Counter, Driver, build, finish, started

every_game = pytest.mark.parametrize("game", GAMES)
every_view = pytest.mark.parametrize("view", VIEWS)
every_way = pytest.mark.parametrize(
    "clone",
    [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))],
    ids=["copy", "pickle"],
)


def built(view, game):
    return build(view, game, **({"others": Counter()} if view in ("single", "vector") else {}))


def spaces_of(view, env):
    if view in ("aec", "parallel"):
        return [env.state_space, env.action_space("player_1"), env.observation_space("player_1")]
    if view == "batch":
        return [env.state_space, env.single_action_space, env.single_observation_space]
    return [env.state_space, env.action_space, env.observation_space]


@every_way
@every_game
@every_view
def test_a_copy_continues_alike_and_apart(view, game, clone):
    driver = Driver(view, built(view, game))
    for steps in (0, 1, 7, 30):
        driver.run(steps)
        twin = clone(driver)
        expected = twin.run(25)
        assert_equal(driver.run(25), expected)
        assert_array_equal(driver.env.state(), twin.env.state())


@every_way
@every_view
def test_copies_of_a_view_that_was_never_seeded_deal_different_games(view, clone):
    env = built(view, "pingvasion")
    twins = [clone(env), clone(env), env]
    assert len({Driver(view, twin, seed=None).env.state().tobytes() for twin in twins}) == 3


@every_way
def test_a_copy_of_a_seeded_batch_deals_the_same_before_its_first_reset(clone):
    batch = build("batch", "pingvasion", seed=4)
    assert_equal(vars(clone(batch).reset()), vars(batch.reset()))


@every_way
@every_view
def test_a_copy_shares_no_space_generator_or_metadata(view, clone):
    env = Driver(view, built(view, "voila_lours")).env
    env.notes = ["a user's own"]
    for space in spaces_of(view, env):
        space.seed(1)
        space.sample()
    twins = [clone(env), clone(clone(env))]
    expected = [space.sample() for space in spaces_of(view, env)]
    env.state_space.high[0] = 7
    env.metadata["render_modes"].clear()
    env.notes.clear()
    for twin in twins:
        assert_equal([space.sample() for space in spaces_of(view, twin)], expected)
        assert twin.state_space.high[0] == 1
        assert twin.metadata["render_modes"] and twin.notes


@every_way
def test_a_copy_among_the_last_steps_pays_the_seats_that_are_left(clone):
    env = finish(started("pingvasion"))
    env.step(None)
    twin = clone(env)
    twin.infos["player_1"]["mark"] = 1
    assert "mark" not in env.infos["player_1"]
    paid = [[(game.last()[1], game.step(None)) for _ in game.agent_iter()] for game in (twin, env)]
    assert paid[0] == paid[1] and len(paid[0]) == 3


@every_way
def test_a_copy_keeps_scripted_chance(clone):
    twin = clone(started("voila_lours", chance=["shoe"] * 8))
    for _ in range(8):
        twin.step(1)
    assert twin.record()["chance"] == ["shoe"] * 8


def test_a_pickle_whose_arrays_arrive_read_only():
    env, buffers = started("pingvasion"), []
    data = pickle.dumps(env, 5, buffer_callback=buffers.append)
    twin = pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])
    assert finish(twin).record() == finish(env).record()


CONTINUE = """
import pickle, sys
import tests.pig
from zoobreak import envs
assert not {"torch", "zoobreak.agents", "zoobreak.train", "pygame", "PIL"} & set(sys.modules)
drivers = pickle.load(sys.stdin.buffer)
pickle.dump([driver.run(40) for driver in drivers], sys.stdout.buffer)
"""


def test_another_process_imports_only_the_games_and_continues_a_pickle(monkeypatch):
    drivers = [Driver(view, built(view, game)) for view in VIEWS for game in GAMES]
    for driver in drivers:
        driver.run(5)
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    command, data = [sys.executable, "-c", CONTINUE], pickle.dumps(drivers)
    output = subprocess.check_output(command, input=data, cwd=DATA.parents[1])
    assert_equal(pickle.loads(output), [driver.run(40) for driver in drivers])
