"""What docs/libraries.md says of libraries that only the examples' environment has."""

import re
import runpy
from pathlib import Path

import minari
import numpy as np
import pytest
import supersuit
import torch
from tianshou.algorithm import DQN
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net
from torchrl.envs import GymEnv, PettingZooWrapper
from torchrl.envs.utils import check_env_specs

from zoobreak import envs
from zoobreak.train.selfplay import Rollouts

PAGE = Path(__file__).parents[2] / "docs" / "libraries.md"
GAMES = ["voila_lours", "pingvasion"]


def documented(name):
    """Runs the manual's snippet that defines this name, and returns what it defines."""
    snippets = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)
    namespace = {}
    exec(next(snippet for snippet in snippets if name in snippet), namespace)
    return namespace[name]


def test_tianshou_learns_one_seat_through_the_documented_wrapper():
    wrapper = documented("MaskInObservation")

    def make_env():
        rules = {"num_players": 2, "rounds": 2, "zones": 2}
        return wrapper(envs.make_single("pingvasion", illegal_action="raise", **rules))

    def mean_reward():
        games.seed(1000)
        return (
            Collector(dqn, games).collect(n_episode=1000, reset_before_collect=True).returns.mean()
        )

    torch.manual_seed(0)
    np.random.seed(0)  # noqa: NPY002 (Tianshou explores with the global generator.)
    env, games = make_env(), DummyVectorEnv([make_env] * 16)
    network = Net(
        state_shape=env.observation_space["obs"].shape,
        action_shape=env.action_space.n,
        hidden_sizes=[64],
    )
    policy = DiscreteQLearningPolicy(model=network, action_space=env.action_space, eps_training=0.3)
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=2e-3), n_step_return_horizon=6)
    untrained = mean_reward()
    games.seed(0)
    buffer = VectorReplayBuffer(20_000, len(games))
    dqn.run_training(
        OffPolicyTrainerParams(
            training_collector=Collector(dqn, games, buffer, exploration_noise=True),
            max_epochs=1,
            epoch_num_steps=20_000,
            collection_step_num_env_steps=320,
            update_step_num_gradient_steps_per_sample=0.025,
            batch_size=256,
            show_progress=False,
        )
    )
    assert mean_reward() > max(untrained, 0) + 0.1  # Random play earns 0.


@pytest.mark.parametrize("game", GAMES)
def test_torchrl_builds_one_seat_by_its_id(game):
    env = GymEnv(f"zoobreak/{game}-v0", num_players=2, categorical_action_encoding=True)
    env.set_seed(0)
    step = env.reset()
    while not step["done"]:
        step["action"] = torch.as_tensor(env.unwrapped.action_masks().argmax())
        step = env.step(step)["next"]
    assert "forfeit" not in env.unwrapped.record()
    assert step["reward"].item() in (-1, 0, 1)


@pytest.mark.parametrize("game", GAMES)
def test_torchrl_accepts_the_specs_of_the_parallel_view(game):
    view = envs.make_parallel(game, illegal_action="raise")
    check_env_specs(PettingZooWrapper(view, use_mask=True, seed=0))


def concatenated(view, copies=8):
    return supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(view), copies)


def distinct_deals(observations):
    return len(np.unique(observations["observation"].reshape(8, -1), axis=0))


def test_supersuit_copies_of_a_new_view_deal_different_games():
    assert distinct_deals(concatenated(envs.make_parallel("pingvasion")).reset()[0]) == 8


def test_supersuit_copies_of_a_used_view_deal_one_game_until_they_are_seeded():
    view = envs.make_parallel("pingvasion")
    view.reset()
    copies = concatenated(view)
    assert distinct_deals(copies.reset()[0]) == 1
    assert distinct_deals(copies.reset(seed=0)[0]) == 8


def test_supersuit_keeps_the_last_rewards_but_overwrites_the_last_infos():
    copies = concatenated(envs.make_parallel("pingvasion", illegal_action="raise"), copies=1)
    observations, terminated = copies.reset(seed=0)[0], [False]
    while not all(terminated):
        actions = observations["action_mask"].argmax(axis=1)
        observations, rewards, terminated, _, infos = copies.step(actions)
    assert rewards.max() > 0
    assert [(info["win_share"], info["score"]) for info in infos] == [(0, 0)] * 4


@pytest.mark.filterwarnings("ignore::UserWarning:minari")
def test_a_file_of_rivals_reaches_minari_with_an_episode_for_each_seat(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    log = Rollouts("pingvasion", 5, seed=0, num_players=3, rounds=2).collect("novice", epsilon=0.5)
    log.save(tmp_path / "games.npz")
    example = runpy.run_path(str(Path(__file__).parents[1] / "minari_export.py"))
    example["main"](tmp_path / "games.npz", "zoobreak/rivals-v0")
    dataset = minari.load_dataset("zoobreak/rivals-v0")
    assert (dataset.total_episodes, dataset.total_steps) == (15, len(log))
    assert sorted(episode.rewards.sum() for episode in dataset) == pytest.approx(
        sorted(log.final_rewards.ravel())
    )
    for episode in dataset:
        assert episode.terminations.tolist() == [False] * (len(episode) - 1) + [True]
        assert episode.infos["action_mask"][range(len(episode)), episode.actions].all()
