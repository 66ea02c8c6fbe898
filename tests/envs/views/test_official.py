"""The libraries' own checks, and their registries."""

import warnings
from functools import partial

import gymnasium
import numpy as np
import pettingzoo
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers import vector as vector_wrappers
from pettingzoo import test as official

from tests.envs.support import GAMES, SHIPPED, TASKS, pick, task_id
from zoobreak import envs
from zoobreak.envs.views.vector import VectorView

every_task = pytest.mark.parametrize(("game", "rules"), TASKS, ids=task_id)


@pytest.fixture(autouse=True)
def _only_harmless_warnings():
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        # Several checks ignore the mask.
        warnings.filterwarnings("ignore", "illegal action")
        # PettingZoo says these of every masked dict observation but those of its own games.
        warnings.filterwarnings("ignore", "Observation is not a NumPy array")
        warnings.filterwarnings("ignore", "Observation space for each agent probably should be")
        yield


@every_task
def test_pettingzoo_checks(game, rules):
    aec, parallel = partial(envs.make, game, **rules), partial(envs.make_parallel, game, **rules)
    official.api_test(aec(illegal_action="raise"), num_cycles=50)
    official.parallel_api_test(parallel(illegal_action="raise"), num_cycles=100)
    official.seed_test(aec)
    official.parallel_seed_test(parallel)
    official.state_test(aec(), parallel())


@every_task
def test_gymnasium_check(game, rules):
    check_env(gymnasium.make(f"zoobreak/{game}-v0", **rules).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("game", GAMES)
def test_gymnasium_check_of_rendering(game, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    check_env(gymnasium.make(f"zoobreak/{game}-v0").unwrapped)


@every_task
def test_stable_baselines3_check(game, rules):
    from stable_baselines3.common import env_checker

    env_checker.check_env(envs.make_single(game, **rules))


@pytest.mark.parametrize("game", GAMES)
def test_the_registries_build_each_view_with_its_rules(game):
    name = f"zoobreak/{game}-v0"
    aec, parallel = (pettingzoo.make(kind, name, num_players=3) for kind in ("aec", "parallel"))
    assert isinstance(aec, pettingzoo.AECEnv) and isinstance(parallel, pettingzoo.ParallelEnv)
    assert len(aec.possible_agents) == len(parallel.possible_agents) == 3
    single = gymnasium.make(name, num_players=3, seat=2, render_mode="ansi_list")
    assert single.reset(seed=0)[1]["seat"] == 2
    assert [type(frame) for frame in single.render()] == [str]
    vector = gymnasium.make_vec(name, 5, num_players=3)
    assert isinstance(vector, VectorView)
    assert vector.observation_space.contains(vector.reset(seed=0)[0])


@pytest.mark.parametrize("game", GAMES)
def test_stable_baselines3_builds_the_id_and_finds_its_masks(game):
    from sb3_contrib.common.maskable.utils import get_action_masks
    from stable_baselines3.common.env_util import make_vec_env

    settings = {"illegal_action": "raise"} | ({} if game in SHIPPED else {"render_mode": None})
    env = make_vec_env(f"zoobreak/{game}-v0", 2, seed=0, env_kwargs=settings)
    env.reset()
    generator = np.random.default_rng(0)
    assert sum(env.step(pick(get_action_masks(env), generator))[2].sum() for _ in range(60)) > 1


@pytest.mark.parametrize("game", GAMES)
def test_gymnasiums_vector_wrappers(game):
    env = envs.make_vector(game, 4, illegal_action="raise")
    env = vector_wrappers.NormalizeObservation(vector_wrappers.RecordEpisodeStatistics(env))
    env = vector_wrappers.DictInfoToList(env)
    generator, lengths, episodes = np.random.default_rng(0), np.zeros(4, int), 0
    _, infos = env.reset(seed=0)
    for _ in range(80):
        masks = np.array([info["action_mask"] for info in infos])
        _, rewards, terminated, _, infos = env.step(pick(masks, generator))
        lengths += 1
        for row in np.flatnonzero(terminated):
            episode = infos[row]["episode"]
            assert (episode["r"], episode["l"]) == (pytest.approx(rewards[row]), lengths[row])
            lengths[row], episodes = -1, episodes + 1  # The next step only deals.
    assert episodes >= 8


def test_the_action_space_draws_and_refuses_as_discrete_does():
    ours, theirs = envs.views.spaces.Discrete(9, seed=1), gymnasium.spaces.Discrete(9, seed=1)
    assert ours == theirs and theirs == ours
    for mask in [None, *np.random.default_rng(0).binomial(1, 0.3, (300, 9)).astype(np.int8)]:
        action, expected = ours.sample(mask), theirs.sample(mask)
        assert action == expected and type(action) is type(expected)
    for mask in (np.ones(9), np.ones(8, np.int8), np.full(9, 2, np.int8), [1] * 9):
        with pytest.raises((AssertionError, TypeError, ValueError)):
            ours.sample(mask)
