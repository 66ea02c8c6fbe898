"""Bad input gets an error that says so, and leaves the game as it was."""

import copy

import numpy as np
import pytest
from numpy.testing import assert_equal

from tests.envs.support import GAMES, VIEWS, Counter, Driver, build, finish, started

every_game = pytest.mark.parametrize("game", GAMES)
every_view = pytest.mark.parametrize("view", VIEWS)


def assert_refused(driver, call, message):
    twin = copy.deepcopy(driver)
    with pytest.raises(ValueError, match=message):
        call()
    assert_equal(driver.env.state(), twin.env.state())
    assert_equal(driver.run(12), twin.run(12))


def with_last_action(driver, action):
    """Legal actions, but for the last one that counts."""
    legal = copy.deepcopy(driver).legal()
    if driver.view == "parallel":
        return legal | {[a for a, info in driver.output[-1].items() if info["acting"]][-1]: action}
    return [*legal[:-1], action] if np.ndim(legal) else action


@every_game
@every_view
@pytest.mark.parametrize(
    ("action", "message"),
    [(-1, "outside the action"), (45, "outside the action"), (1.0, "integer"), ("1", "integer")],
)
def test_what_is_not_in_the_action_space_always_raises(view, game, action, message):
    driver = Driver(view, build(view, game))
    assert_refused(driver, lambda: driver.env.step(with_last_action(driver, action)), message)


@every_view
def test_a_masked_action_raises_on_request(view):
    driver = Driver(view, build(view, "pingvasion", zones=4, illegal_action="raise"))
    bad = with_last_action(driver, 44)
    assert_refused(driver, lambda: driver.env.step(bad), "illegal action 44")


@pytest.mark.parametrize(
    ("view", "actions", "message"),
    [
        ("aec", None, "one integer"),
        ("aec", True, "one integer"),
        ("aec", 10**30, "outside"),
        ("single", np.array([1, 1]), r"shape \(2,\)"),
        ("batch", [1, 1], r"shape \(3,\)"),
        ("batch", [1, [1], 1], "ragged shape"),
        ("batch", np.ones(3, bool), "integer dtype"),
        ("vector", np.ones((3, 1), int), r"shape \(3,\)"),
        ("parallel", {}, "missing for player_0"),
        ("parallel", [1], "dict"),
        ("parallel", {"player_0": 1, "player_9": 0}, "unknown agent 'player_9'"),
    ],
)
def test_a_wrong_shape_or_number_of_actions(view, actions, message):
    driver = Driver(view, build(view, "voila_lours"))
    assert_refused(driver, lambda: driver.env.step(actions), message)


@every_view
def test_nothing_works_before_reset(view):
    env = build(view, "pingvasion", render_mode="ansi")
    for call in (lambda: env.step(0), env.state, env.render):
        with pytest.raises(RuntimeError, match=r"call reset\(\) before"):
            call()


@pytest.mark.parametrize("view", ["aec", "parallel", "single"])
def test_no_step_after_the_end(view):
    driver = Driver(view, build(view, "voila_lours"))
    while not driver.ended():
        driver.run(1)
    if view == "aec":
        with pytest.raises(ValueError, match="game is over"):
            driver.env.step(0)
        for _ in driver.env.agent_iter():
            driver.env.step(None)
    with pytest.raises(RuntimeError, match="game is over"):
        driver.env.step(0)


class Faulty(Counter):
    fault = None

    def step(self, observation, state):
        probabilities, state = super().step(observation, state)
        # Late in the step, when other seats have moved and remembered already.
        return (self.fault(probabilities) if self.fault else probabilities), state


@pytest.mark.parametrize("view", ["single", "vector"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda p: p * np.nan, "NaN"),
        (lambda p: np.full_like(p, 1 / 45), "masked action"),
        (lambda p: -p, "negative"),
        (lambda p: p / 2, "sum to 0.5"),
        (lambda p: p[:, 1:], "shape"),
        (lambda p: "left", "not an array"),
    ],
)
def test_a_faulty_agent_changes_nothing(view, fault, message):
    faulty = Faulty()
    driver = Driver(view, build(view, "pingvasion", others=[Counter(), Counter(), faulty], seat=0))

    def step():
        legal, faulty.fault = copy.deepcopy(driver).legal(), fault
        try:
            driver.env.step(legal)
        finally:
            faulty.fault = None

    assert_refused(driver, step, message)


@every_view
@pytest.mark.parametrize(
    ("game", "arguments", "message"),
    [
        ("pingvasion", {"seed": -1}, "seed must be from 0"),
        ("pingvasion", {"seed": 1, "options": {"num_players": 2}}, "is a rule"),
        ("pingvasion", {"seed": 1, "options": {"chance": [[0] * 18] * 4}}, "dealt 72 times"),
        ("pingvasion", {"options": {"chance": [[0]] * 4}}, "18 cards in pile 0"),
        ("pingvasion", {"options": {"chance": [[45] * 18] * 4}}, "from 0 to 44"),
        ("pingvasion", {"options": {"chance": np.array(3)}}, "4 piles"),
        ("voila_lours", {"options": {"chance": np.array(3)}}, "must list"),
        ("voila_lours", {"options": {"chance": ["shoo"]}}, "Did you mean 'shoe'"),
        ("voila_lours", {"seed": 1, "options": {"chance": ["blank"]}}, "begins with"),
        ("voila_lours", {"options": {"chance": ["paw", "turn"] * 4}}, "only 3 'turn'"),
    ],
)
def test_a_refused_reset_changes_nothing(view, game, arguments, message):
    driver = Driver(view, build(view, game))
    driver.run(2)
    assert_refused(driver, lambda: driver.env.reset(**arguments), message)


def test_an_outcome_is_refused_when_it_falls_and_the_seed_takes_over_after_the_script():
    env = started("voila_lours", chance=["shoe", "blank"])
    env.step(1)
    before = env.record(), env.last()
    with pytest.raises(ValueError, match=r"chance\[1\], 'blank', is impossible"):
        env.step(1)
    assert_equal((env.record(), env.last()), before)
    env.step(0)
    chance = finish(env).record()["chance"]
    assert chance[:2] == ["shoe", "blank"] and len(chance) > 2


@pytest.mark.parametrize(
    ("view", "game", "arguments", "message"),
    [
        ("aec", "pingvasoin", {}, "Did you mean 'pingvasion'. Valid choices: voila_lours, pingv"),
        ("aec", "pingvasion", {"players": 3}, "unknown option 'players'. Did you mean 'num_pl"),
        ("aec", "pingvasion", {"num_players": 6}, "num_players: must be from 2 to 5, not 6"),
        ("aec", "pingvasion", {"rounds": True}, "rounds: must be a number"),
        ("aec", "pingvasion", {"zones": 3}, "zones must be at least 4"),
        ("aec", "pingvasion", {"version": 1}, "unknown version 1"),
        ("aec", "pingvasion", {"render_mode": "text"}, "ansi, rgb_array, human"),
        ("aec", "pingvasion", {"illegal_action": "skip"}, "lose, raise"),
        ("aec", "voila_lours", {"mode": "solo"}, "cooperative, competitive"),
        ("aec", "voila_lours", {"mode": "competitive", "num_players": 1}, "from 2 to 4"),
        ("aec", "voila_lours", {"tokens": 3, "paws": 3}, "from 1 to 2"),
        ("aec", "voila_lours", {"tiles": (9, 6, 3, 3)}, "sum to 4–20"),
        ("aec", "voila_lours", {"tiles": np.array(8)}, "four counts"),
        ("batch", "voila_lours", {"num_envs": 0}, "num_envs must be from 1"),
        ("vector", "voila_lours", {"num_envs": 10**9}, "num_envs must be from 1"),
        ("single", "voila_lours", {"seat": 4}, "seat must be from 0 to 3"),
        ("single", "voila_lours", {"others": "scriptd"}, "Did you mean 'scripted'"),
        ("single", "voila_lours", {"others": 3}, "is not an agent"),
        ("batch", "pingvasion", {"observation": "all"}, "current, history"),
        ("vector", "pingvasion", {"max_episode_steps": 0}, "max_episode_steps must be from 1"),
        ("single", "voila_lours", {"others": [Counter()]}, "one agent or 3"),
    ],
)
def test_bad_arguments_are_named(view, game, arguments, message):
    with pytest.raises(ValueError, match=message):
        build(view, game, **arguments)
