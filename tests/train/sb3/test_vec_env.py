"""SeatVecEnv, against Stable-Baselines3's own DummyVecEnv over make_single and under its tools."""

import copy
import pickle

import gymnasium
import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecCheckNan, VecMonitor, VecNormalize

from zoobreak import agents, envs
from zoobreak.train.sb3 import SeatVecEnv

GAMES = 3
SHORT = {"num_players": 3, "rounds": 2}


class Counter:
    """An agent with memory: its nth move of a game is its nth legal action, round and round."""

    def initial_state(self, n):
        return np.zeros(n, int)

    def step(self, observation, state):
        masks = observation["action_mask"]
        wanted = state % masks.sum(axis=1) + 1
        return masks * (masks.cumsum(axis=1) == wanted[:, None]), state + 1


def both(game, others=None, **settings):
    """A SeatVecEnv, and the DummyVecEnv that it must be like."""
    rules = {key: value for key, value in settings.items() if key not in ("seat", "render_mode")}

    def load(other):
        return agents.load(other, game, **rules) if isinstance(other, str) else other

    loaded = [load(other) for other in others] if isinstance(others, list) else load(others)
    singles = [lambda: envs.make_single(game, loaded, **settings)] * GAMES
    return SeatVecEnv(game, GAMES, others, **settings), DummyVecEnv(singles)


def play(env, steps=40):
    """All that a trainer sees of some legal play."""
    generator, seen = np.random.default_rng(0), []
    for _ in range(steps):
        masks = get_action_masks(env)
        actions = (masks * generator.uniform(1, 2, masks.shape)).argmax(axis=1)
        seen.append((*env.step(actions), masks, list(env.reset_infos)))
    return seen


def started(env, seed=7):
    env.seed(seed)
    return env.reset()


@pytest.mark.parametrize(
    ("game", "others", "settings"),
    [
        ("pingvasion", None, SHORT),
        ("pingvasion", ["novice", Counter()], SHORT | {"reward": "margin", "seat": 1}),
        ("voila_lours", "novice", {}),
        # Here games often end before the seat's first move.
        ("voila_lours", Counter(), {"mode": "competitive", "tiles": (1, 1, 1, 1)}),
    ],
)
def test_it_plays_the_same_games_as_make_single(game, others, settings):
    ours, theirs = both(game, others, **settings)
    assert (ours.observation_space, ours.action_space) == (
        theirs.observation_space,
        theirs.action_space,
    )
    assert ours.seed(7) == theirs.seed(7)
    for _ in range(2):  # The second reset goes on from the seed, and does not apply it again.
        np.testing.assert_array_equal(ours.reset(), theirs.reset(), strict=True)
        seen, expected = play(ours), play(theirs)
        np.testing.assert_equal(seen, expected)
        assert sum(step[2].sum() for step in seen) >= GAMES
    assert [part.dtype for part in seen[0][:3]] == [part.dtype for part in expected[0][:3]]
    assert ours.env_method("record") == theirs.env_method("record")


def test_a_seed_waits_for_the_next_reset():
    env, twin = (SeatVecEnv("voila_lours", GAMES) for _ in range(2))
    started(env), started(twin)
    env.seed(8)
    np.testing.assert_equal(play(env), play(twin))
    np.testing.assert_equal((env.reset(), play(env)), (started(twin, 8), play(twin)))


def test_a_fresh_seed_leaves_the_global_generator_alone():
    env, before = SeatVecEnv("voila_lours", GAMES), np.random.get_state()  # noqa: NPY002
    assert env.seed() != env.seed()
    env.reset()
    np.testing.assert_equal(np.random.get_state(), before)  # noqa: NPY002


@pytest.mark.parametrize("as_list", [False, True])
def test_options_script_the_next_reset_alone(as_list):
    options = {"chance": ["paw"]}
    ours, theirs = both("voila_lours", seat=0)
    for env in (ours, theirs):
        env.set_options([options] * GAMES if as_list else options)
        started(env)
        env.step(np.ones(GAMES, int))
    assert [record["chance"] for record in ours.env_method("record")] == [["paw"]] * GAMES
    for _ in range(2):
        np.testing.assert_equal((play(ours), ours.reset()), (play(theirs), theirs.reset()))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([{}], "one dict or 3, not 1"),
        ([{}, {}, {"paws": 2}], "is a rule"),
        ([{}, {}, {"chance": ["paw"]}], "share their scripted chance"),
        ("paw", "must be a dict"),
    ],
)
def test_bad_options_are_refused_at_once(options, message):
    with pytest.raises(ValueError, match=message):
        SeatVecEnv("voila_lours", GAMES).set_options(options)


@pytest.mark.parametrize("indices", [None, 1, -1, [2, 0], range(2), []])
def test_attributes_and_methods_follow_indices(indices):
    ours, theirs = both("pingvasion", render_mode="ansi", **SHORT)
    for env in (ours, theirs):
        started(env)
        env.set_attr("label", "a")
        env.set_attr("label", "b", indices)
    for name in ("observation_space", "action_space", "state_space", "render_mode", "label"):
        assert ours.get_attr(name, indices) == theirs.get_attr(name, indices)
    assert ours.env_method("get_wrapper_attr", "label") == theirs.get_attr("label")
    for name in ("action_masks", "state", "record", "render"):
        expected = theirs.env_method(name, indices=indices)
        np.testing.assert_equal(ours.env_method(name, indices=indices), expected)
        np.testing.assert_equal([method() for method in ours.get_attr(name, indices)], expected)
    assert ours.env_is_wrapped(Monitor, indices) == theirs.env_is_wrapped(Monitor, indices)


@pytest.mark.parametrize("indices", [None, 1, [2, 0]])
def test_others_and_seat_change_in_the_chosen_games_as_in_make_single(indices):
    ours, theirs = both("pingvasion", Counter(), **SHORT)
    unchanged = copy.deepcopy(ours)
    for env in (ours, theirs, unchanged):
        started(env)
        play(env, 2)
    for env in (ours, theirs):
        env.set_attr("others", ["novice", Counter()], indices)
        env.set_attr("seat", 2, indices)
    np.testing.assert_equal(play(ours), play(theirs))
    assert ours.get_attr("seat") == theirs.get_attr("seat")
    assert {info["seat"] for info in np.ravel(np.take(ours.reset_infos, indices or range(3)))} == {
        2
    }
    play(unchanged)
    same = [
        a == b for a, b in zip(*(e.env_method("record") for e in (ours, unchanged)), strict=True)
    ]
    assert sum(same) == GAMES - len(ours.get_attr("seat", indices))


@pytest.mark.parametrize(("name", "value"), [("others", "novis"), ("others", 1), ("seat", 4)])
def test_a_refused_change_leaves_all_as_it_was(name, value):
    env = SeatVecEnv("voila_lours", GAMES)
    started(env)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=r"novice|not an agent|from 0 to 3"):
        env.set_attr(name, value, 1)
    assert env.get_attr(name) == [None] * GAMES
    np.testing.assert_equal(play(env), play(twin))


def test_a_time_limit_is_reported_as_gymnasiums_wrapper_has_it():
    settings = SHORT | {"max_episode_steps": 4}
    ours = SeatVecEnv("pingvasion", GAMES, **settings)
    theirs = DummyVecEnv([lambda: gymnasium.make("zoobreak/pingvasion-v0", **settings)] * GAMES)
    started(ours), started(theirs)
    seen = play(ours, 9)
    np.testing.assert_equal(seen, play(theirs, 9))
    assert [info["TimeLimit.truncated"] for info in seen[3][3]] == [True] * GAMES


def test_what_a_game_lacks_or_cannot_change_says_so():
    env = SeatVecEnv("voila_lours", GAMES)
    assert env.has_attr("action_masks")
    assert not env.has_attr("colour")
    with pytest.raises(AttributeError, match="has no 'colour'"):
        env.env_method("colour")
    for name in ("render_mode", "paws"):
        with pytest.raises(AttributeError, match="is fixed"):
            env.set_attr(name, 2)
    with pytest.raises(IndexError):
        env.get_attr("render_mode", GAMES)


def test_pictures():
    ours, theirs = both("voila_lours", render_mode="rgb_array")
    for env in (ours, theirs):
        started(env)
        play(env, 2)
    np.testing.assert_equal(ours.get_images(), theirs.get_images())
    np.testing.assert_equal(ours.render(), theirs.render())


def test_there_are_no_pictures_without_their_render_mode():
    with pytest.warns(UserWarning, match="rgb_array"):
        assert SeatVecEnv("voila_lours", GAMES).get_images() == [None] * GAMES


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_like_the_original_and_apart_from_it(duplicate):
    env = SeatVecEnv("pingvasion", GAMES, ["novice", Counter()], **SHORT)
    started(env)
    play(env, 4)
    env.seed(9)
    twin = duplicate(env)
    np.testing.assert_equal(play(twin), play(env))
    np.testing.assert_equal(twin.reset(), env.reset())


@pytest.mark.parametrize(
    ("actions", "message"),
    [([1, 1], "shape"), ([1.0] * 3, "dtype"), ([1, 1, 21], "outside"), ([1, 1, 0], "illegal")],
)
def test_bad_actions_change_nothing(actions, message):
    env = SeatVecEnv("voila_lours", GAMES, seat=0, illegal_action="raise")
    started(env)
    twin = copy.deepcopy(env)
    with pytest.raises(ValueError, match=message):
        env.step(np.array(actions))
    np.testing.assert_equal(play(env), play(twin))


def test_calls_out_of_order_say_so():
    env = SeatVecEnv("voila_lours", GAMES)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(np.ones(GAMES, int))
    env.reset()
    with pytest.raises(RuntimeError, match="step_async"):
        env.step_wait()


def test_bad_opponents_are_refused():
    stranger = agents.load("random", "pingvasion")
    for others, message in [("novis", "novice"), (["novice"], "or 3"), (stranger, "cannot play")]:
        with pytest.raises(ValueError, match=message):
            SeatVecEnv("voila_lours", GAMES, others)


def test_training_and_evaluation_under_wrappers_match_make_single(tmp_path):
    def trained(env, held_out):
        env, held_out = (
            VecNormalize(VecCheckNan(VecMonitor(one, info_keywords=("win_share",)), True))
            for one in (env, held_out)
        )
        held_out.seed(100)
        callback = MaskableEvalCallback(held_out, eval_freq=16, log_path=tmp_path, verbose=0)
        model = MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=48, n_epochs=1, seed=0)
        model.learn(2 * 16 * GAMES, callback)
        episodes = [(info["r"], info["l"], info["win_share"]) for info in model.ep_info_buffer]
        assert episodes
        assert len(callback.evaluations_results) == 2
        scores = evaluate_policy(model, held_out, 6, return_episode_rewards=True)
        return model.policy.parameters_to_vector(), episodes, callback.evaluations_results, scores

    ours, theirs = zip(*(both("pingvasion", **SHORT) for _ in range(2)), strict=True)
    np.testing.assert_equal(trained(*ours), trained(*theirs))
