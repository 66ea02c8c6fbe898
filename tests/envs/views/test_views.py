"""All views play one game, and each keeps its own promises."""

import copy
import random
import warnings

import gymnasium
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode
from hypothesis import given
from numpy.testing import assert_array_equal, assert_equal

from tests.envs.support import (
    GAMES,
    VIEWS,
    Counter,
    Driver,
    build,
    is_over,
    pick,
    seeded,
    seeds,
    started,
    tasks,
)
from zoobreak import agents, envs

every_game = pytest.mark.parametrize("game", GAMES)
every_view = pytest.mark.parametrize("view", VIEWS)


def decide(vector, mask):
    """A choice that any change to the observation is likely to change."""
    legal = np.flatnonzero(mask)
    return legal[int(vector.astype(float) @ np.arange(len(vector)) * 7) % len(legal)]


class Decider:
    def probabilities(self, observation):
        masks = observation["action_mask"]
        return np.eye(masks.shape[1])[list(map(decide, observation["observation"], masks))]


@seeded(30)
@given(tasks, seeds)
def test_every_view_plays_the_same_game_from_the_same_chance(task, seed):
    game, rules = task
    aec = started(game, seed, **rules)
    while not is_over(aec):
        aec.step(decide(*aec.last()[0].values()))
    record, rewards = aec.record(), list(aec.rewards.values())
    again = {"seed": 1, "options": {"chance": record["chance"]}}

    parallel = envs.make_parallel(game, **rules)
    seen, infos = parallel.reset(**again)
    while parallel.agents:
        actions = {a: decide(*seen[a].values()) for a in seen if infos[a]["acting"]}
        seen, paid, _, _, infos = parallel.step(actions)
    assert (parallel.record(), list(paid.values())) == (record, rewards)

    batch = envs.make_batch(game, 2, **rules)
    batch.reset(**again)
    last = [batch.step([action, action]) for action in record["actions"]][-1]
    assert last.terminated.all() and last.rewards.tolist() == [rewards, rewards]

    seat = seed % rules["num_players"]
    single = envs.make_single(game, Decider(), seat, **rules)
    vector = envs.make_vector(game, 2, Decider(), seat, **rules)
    (observation, info), terminated = single.reset(**again), False
    vector.reset(**again)
    while not terminated:
        action = decide(observation, info["action_mask"])
        observation, reward, terminated, _, info = single.step(action)
        observations, paid, ended, _, _ = vector.step([action, action])
        assert_equal((observations[1], paid[1], ended[1]), (observation, reward, terminated))
    assert (single.record(), reward) == (record, rewards[seat])


@every_game
@every_view
def test_a_seed_fixes_all_play_and_nothing_returned_is_overwritten(view, game):
    driver = Driver(view, build(view, game), seed=5)
    kept = [(output, copy.deepcopy(output)) for _ in range(60) for output in driver.run(1)]
    outputs, snapshots = map(list, zip(*kept, strict=True))
    assert_equal(outputs, snapshots)
    assert_equal(Driver(view, driver.env, seed=5).run(60), outputs)
    with pytest.raises(AssertionError):
        assert_equal(Driver(view, driver.env, seed=6).run(60), outputs)


@every_game
@every_view
def test_the_global_generators_are_left_alone(view, game):
    def global_states():
        return random.getstate(), np.random.get_state()  # noqa: NPY002

    before = global_states()
    others = {"others": agents.load("random", game)} if view in ("single", "vector") else {}
    Driver(view, build(view, game, **others), seed=None).run(40)
    assert_equal(global_states(), before)


@every_game
def test_chance_depends_on_neither_the_batch_size_nor_earlier_play(game):
    def second_deals(size, seed):
        batch, generator = envs.make_batch(game, size, 3), np.random.default_rng(seed)
        seen, keys = batch.reset(), {}
        while len(keys) < size:
            seen = batch.step(pick(seen.action_mask, generator))
            for row in np.flatnonzero(seen.terminated):
                keys.setdefault(row, batch.games.states[row].tobytes())
        return [keys[row] for row in range(size)]

    few, many = second_deals(2, seed=0), second_deals(9, seed=1)
    assert few == many[:2] and len(set(many)) == 9


@every_game
@pytest.mark.parametrize("limit", [None, 5])
@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_vector_view_equals_a_sync_vector_of_single_views(game, mode, limit):
    def play(env):
        driver, outputs = Driver("vector", env, seed=[4, 5, 6]), []
        for _ in range(70):
            outputs += driver.run(1)
            *_, terminated, truncated, infos = driver.output
            infos["final_obs"] = list(infos.get("final_obs", ()))
            if mode is AutoresetMode.DISABLED and (ended := terminated | truncated).any():
                observations, fresh = env.reset(options={"reset_mask": ended})
                masks = np.where(ended[:, None], fresh["action_mask"], infos["action_mask"])
                driver.output = [{"action_mask": masks}]
                outputs.append((observations, masks, fresh["_seat"]))
        return outputs

    name, settings = f"zoobreak/{game}-v0", {"others": Counter(), "max_episode_steps": limit}
    native = gymnasium.make_vec(name, 3, autoreset_mode=mode, **settings)
    sync = gymnasium.make_vec(name, 3, "sync", {"autoreset_mode": mode}, **settings)
    assert native.autoreset_mode is mode
    ours = play(native)
    assert_equal(ours, play(sync))
    assert sum(step[3 if limit else 2].sum() for step in ours if len(step) == 5) >= 4


def test_the_vector_view_takes_arrays_as_seeds():
    env = envs.make_vector("pingvasion", 2)
    for seed in (7, [7, 8]):
        assert_equal(env.reset(seed=np.array(seed))[0], env.reset(seed=seed)[0])


@every_game
def test_memory_is_kept_for_each_seat_and_is_fresh_in_each_game(game):
    driver = Driver("single", envs.make_single(game, Counter(), num_players=3))
    for _ in range(4):
        while not driver.ended():
            driver.run(1)
        record, mine = driver.env.record(), f"player_{driver.output[-1]['seat']}"
        env = started(game, chance=record["chance"], num_players=3)
        decisions = dict.fromkeys(env.agents, 0)
        for action in record["actions"]:
            agent, legal = env.agent_selection, np.flatnonzero(env.last()[0]["action_mask"])
            assert agent == mine or action == legal[decisions[agent] % len(legal)]
            decisions[agent] += 1
            env.step(action)
        driver.run(1)


def test_a_list_of_others_starts_at_the_left_neighbour():
    class Extreme:
        def __init__(self, end):
            self.end = end

        def probabilities(self, observation):
            masks = observation["action_mask"]
            return np.eye(45)[[np.flatnonzero(mask)[self.end] for mask in masks]]

    env = envs.make_single("pingvasion", [Extreme(0), Extreme(-1)], seat=2, num_players=3)
    env.reset(seed=0)
    piles, actions = env.record()["chance"], env.record()["actions"]
    assert actions == [min(piles[0][:4]), max(piles[1][:4])]


def test_the_seat_is_drawn_evenly():
    seats = envs.make_vector("pingvasion", 3000, num_players=3).reset(seed=0)[1]["seat"]
    assert abs(np.bincount(seats) - 1000).max() < 110


def test_a_game_that_ends_before_the_first_move_pays_at_the_first_step():
    env = envs.make_single("voila_lours", seat=1, tiles=(0, 0, 4, 0), illegal_action="raise")
    _, info = env.reset(seed=0, options={"chance": ["paw", "double_plus"]})
    assert np.flatnonzero(info["action_mask"]).tolist() == [0] == [*env.action_masks().nonzero()[0]]
    with pytest.raises(ValueError, match="illegal action 1"):
        env.step(1)
    assert env.step(0)[1:4] == (-1, True, False)


def test_a_seat_with_nothing_to_decide_is_ignored_in_the_parallel_view():
    env = envs.make_parallel("voila_lours", num_players=2, illegal_action="raise")
    seen, infos = env.reset(seed=0)
    assert [info["acting"] for info in infos.values()] == [1, 0]
    assert np.flatnonzero(seen["player_1"]["action_mask"]).tolist() == [0]
    env.step({"player_0": 1, "player_1": 20})
    assert env.record()["actions"] == [1]


@pytest.mark.parametrize(
    ("game", "rules", "rewards"),
    [
        ("voila_lours", {}, [-1, -1, -1]),
        ("voila_lours", {"mode": "competitive"}, [0, -1, 0]),
        ("pingvasion", {}, [0, -1, 0]),
        ("pingvasion", {"reward": "margin"}, [0, -150, 0]),
    ],
)
def test_a_masked_action_forfeits_and_warns_once(game, rules, rewards):
    env = envs.make(game, num_players=3, **rules)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(2):
            env.reset(seed=0)
            while env.agent_selection != "player_1":
                env.step(env.last()[0]["action_mask"].argmax())
            env.step(env.last()[0]["action_mask"].argmin())
    assert [warning.filename for warning in caught] == [__file__]
    for ended in (env, envs.replay(env.record())):
        assert is_over(ended) and list(ended.rewards.values()) == rewards
        assert [info["illegal_action"] for info in ended.infos.values()] == [0, 1, 0]
        assert [info["win_share"] for info in ended.infos.values()] == [0, 0, 0]
        assert ended.record()["forfeit"]["seat"] == 1


@every_game
def test_a_forfeit_ends_only_its_own_game_of_many(game):
    batch, vector = envs.make_batch(game, 2, 0), envs.make_vector(game, 2, seat=0)
    masks = batch.reset().action_mask
    vector.reset(seed=0)
    actions = [masks[0].argmax(), masks[1].argmin()]
    with pytest.warns(UserWarning, match="illegal action"):
        seen, (_, rewards, terminated, _, infos) = batch.step(actions), vector.step(actions)
    for flags in (seen.terminated, seen.illegal_action, terminated, infos["illegal_action"]):
        assert_array_equal(flags, [0, 1])
    assert seen.rewards[:, 0].tolist() == rewards.tolist() == [0, -1]
    assert seen.action_mask[1].any()
