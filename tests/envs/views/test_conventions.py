"""What Gymnasium, PettingZoo and the libraries on top of them ask of an environment."""

import copy
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal

from tests.envs.support import VIEWS, Counter, Driver, build, started
from zoobreak import agents, envs

ID = "zoobreak/pingvasion-v0"
every_view = pytest.mark.parametrize("view", VIEWS)
many_games = pytest.mark.parametrize("view", ["vector", "batch"])


def deals(env, count=2, seed=None):
    """The hidden cards after each of some resets."""
    states = []
    for episode in range(count):
        env.reset(seed=None if episode else seed)
        states.append(env.state().tobytes())
    return states


@every_view
@pytest.mark.parametrize("asked_first", [False, True])
def test_np_random_seed_brings_back_unseeded_games(view, asked_first):
    env = build(view, "pingvasion")
    seed = env.np_random_seed if asked_first else None
    first = deals(env)
    assert seed in (None, env.np_random_seed)
    assert deals(env, seed=env.np_random_seed) == first


@every_view
def test_an_assigned_np_random_seeds_each_reset_until_a_seed_is_given(view):
    env = build(view, "pingvasion")
    seeded = deals(env, seed=3)
    env.np_random = generator = np.random.default_rng(1)
    start, first = generator.bit_generator.state, deals(env)
    assert (env.np_random, env.np_random_seed, len(set(first))) == (generator, -1, 2)
    generator.bit_generator.state = start
    assert deals(env) == first
    env.np_random = np.random.default_rng(2)
    assert deals(env) != first
    assert (deals(env, seed=3), env.np_random_seed) == (seeded, 3)
    with pytest.raises(ValueError, match="Generator"):
        env.np_random = 7


def test_an_assigned_np_random_reaches_games_that_reset_by_themselves():
    def later(seed):
        driver = Driver("vector", envs.make_vector("pingvasion", 2, rounds=1))
        driver.env.np_random = np.random.default_rng(seed)
        driver.run(4)
        return driver.env.state().tobytes()

    assert later(1) == later(1) != later(2)


def test_a_resample_does_not_tell_the_games_seed():
    assert started("pingvasion", 5).resample(0, 1).np_random_seed == -1


@many_games
@pytest.mark.parametrize("seed", [None, 9])
def test_reset_mask_deals_and_seeds_only_the_marked_games(view, seed):
    driver = Driver(view, build(view, "pingvasion"))
    driver.run(2)
    env, mask = driver.env, np.array([False, True, False])
    untouched, all_reset = copy.deepcopy(env), copy.deepcopy(env)
    env.reset(seed=seed, options={"reset_mask": mask})
    all_reset.reset(seed=seed)
    assert_array_equal(env.state(), np.where(mask[:, None], all_reset.state(), untouched.state()))
    env.reset(), untouched.reset()
    assert_array_equal(env.state()[~mask], untouched.state()[~mask])


@many_games
def test_a_reset_mask_that_cannot_be_followed_is_refused(view):
    env, some = build(view, "voila_lours"), {"reset_mask": [True, False, False]}
    with pytest.raises(RuntimeError, match="must deal all"):
        env.reset(options=some)
    env.reset(options={"chance": ["shoe"]})
    with pytest.raises(ValueError, match="share one scripted chance"):
        env.reset(options=some | {"chance": ["paw"]})
    for mask in ([True], [1, 0, 0]):
        with pytest.raises(ValueError, match=r"booleans of shape \(3,\)"):
            env.reset(options={"reset_mask": mask})


def test_without_autoreset_a_finished_game_must_be_reset():
    env = envs.make_vector("pingvasion", 2, autoreset_mode="disabled", max_episode_steps=1)
    driver = Driver("vector", env)
    driver.run(1)
    with pytest.raises(RuntimeError, match="reset_mask"):
        driver.run(1)


@pytest.mark.parametrize("truncated", [["player_0"], ["player_2"], ["player_0", "player_1"]])
def test_a_seat_that_a_wrapper_truncates_ends_the_game(truncated):
    env, last_flags = started("pingvasion", num_players=3), {}
    env.truncations.update(dict.fromkeys(truncated, True))
    for agent in env.agent_iter(10):
        observation, _, *last_flags[agent], _ = env.last()
        env.step(None if any(last_flags[agent]) else observation["action_mask"].argmax())
    assert not env.agents and list(last_flags.values()) == [[False, True]] * 3


@pytest.mark.parametrize(
    "call",
    [
        *[lambda v=view, **rules: build(v, "pingvasion", **rules) for view in VIEWS],
        lambda **rules: gymnasium.make(ID, **rules),
        lambda **rules: gymnasium.make_vec(ID, **rules),
        lambda **rules: agents.load("random", "pingvasion", **rules),
        lambda **rules: agents.evaluate("random", "pingvasion", **rules),
    ],
)
def test_an_unknown_keyword_is_pythons_error_and_ours(call):
    with pytest.raises(TypeError, match="unexpected keyword argument 'frameskip'") as raised:
        call(frameskip=1)
    assert isinstance(raised.value, ValueError) and "num_players" in str(raised.value)


def test_the_action_spaces_class_has_gymnasiums_name():
    assert type(envs.make("pingvasion").action_space("player_0")).__name__ == "Discrete"


@pytest.mark.parametrize("others", ["novice", ["novice", "random", "novice"]])
def test_opponents_by_name_survive_a_spec_in_json(others):
    spec = gymnasium.make(ID, others=others, rounds=2).spec.to_json()
    named = gymnasium.make(gymnasium.envs.registration.EnvSpec.from_json(spec))
    loaded = [agents.load(name, "pingvasion", rounds=2) for name in np.broadcast_to(others, 3)]
    given = envs.make_single("pingvasion", loaded, rounds=2)
    assert_equal(Driver("single", named).run(10), Driver("single", given).run(10))


@pytest.mark.slow
def test_a_name_works_in_a_process_that_imported_only_envs():
    code = "import envs; envs.make_single('voila_lours', 'random').reset()"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("view", ["single", "vector"])
def test_others_and_seat_can_be_assigned(view):
    env, expected = build(view, "pingvasion"), build(view, "pingvasion", others=Counter(), seat=2)
    Driver(view, env).run(3)
    env.others, env.seat = Counter(), 2
    assert_equal(Driver(view, env).run(10), Driver(view, expected).run(10))
