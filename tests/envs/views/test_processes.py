"""Worker processes play the very games that the parent would."""

import multiprocessing
from functools import partial

import numpy as np
import pytest
import torch
from gymnasium.vector import AsyncVectorEnv, SyncVectorEnv
from numpy.testing import assert_equal
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv

from zoobreak import agents, envs
from zoobreak.agents.networks.files import Header, write_policy
from zoobreak.agents.networks.network import new_network
from zoobreak.agents.networks.runtime import torch_threads
from zoobreak.agents.networks.state import weights_of

PATIENCE = 120  # seconds before a worker counts as hung
METHODS = [name for name in ("fork", "spawn") if name in multiprocessing.get_all_start_methods()]


@pytest.fixture(scope="module")
def maker(tmp_path_factory):
    """Builds a game against a network, a compiled agent and random play."""
    path, size = (
        tmp_path_factory.mktemp("policy") / "policy.safetensors",
        {"width": 256, "depth": 1},
    )
    task = {"game": "pingvasion", "version": 0, "options": {"rounds": 2}}
    header = Header(**task, **size, greedy=False, config={})
    write_policy(path, header, weights_of(new_network(header)))
    with torch_threads(2):
        # Once torch has started its threads, a forked child that waits for them hangs.
        torch.ones(512, 512).exp() @ torch.ones(512, 512)
        others = [
            agents.load(name, "pingvasion", rounds=2) for name in (str(path), "novice", "random")
        ]
        yield partial(envs.make_single, "pingvasion", others, rounds=2, illegal_action="raise")


def play_gymnasium(env):
    outputs = [env.reset(seed=3)]
    for _ in range(15):
        outputs.append(env.step(outputs[-1][-1]["action_mask"].argmax(axis=1)))
    assert any(output[2].any() for output in outputs[1:])
    return outputs


def play_stable_baselines3(env):
    env.seed(3)
    outputs = [env.reset()]
    for _ in range(15):
        seen, rewards, ended, _ = env.step(np.argmax(env.env_method("action_masks"), axis=1))
        outputs.append((seen, rewards.astype(np.float32), ended))  # as DummyVecEnv stores them
    assert any(output[2].any() for output in outputs[1:])
    return outputs


@pytest.mark.parametrize("method", METHODS)
def test_async_vector_env(maker, method):
    expected = play_gymnasium(SyncVectorEnv([maker]))
    env = AsyncVectorEnv([maker], context=method)
    try:
        env.reset_async(seed=3)
        env.reset_wait(PATIENCE)
        assert_equal(play_gymnasium(env), expected)
    finally:
        env.close(terminate=True)


@pytest.mark.parametrize("method", METHODS)
def test_subproc_vec_env(maker, method):
    expected = play_stable_baselines3(DummyVecEnv([maker]))
    env = SubprocVecEnv([maker], method)
    try:
        env.remotes[0].send(("reset", (3, None)))
        assert env.remotes[0].poll(PATIENCE), "the worker hangs"
        env.remotes[0].recv()
        assert_equal(play_stable_baselines3(env), expected)
    finally:
        env.processes[0].kill()
        env.processes[0].join()
