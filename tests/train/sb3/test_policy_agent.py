"""PolicyAgent, against what MaskablePPO itself would play."""

import copy
import json
import os
import pickle
import random
import runpy
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from zoobreak import envs
from zoobreak.agents.networks import runtime
from zoobreak.train.sb3 import PolicyAgent, SeatVecEnv


def trained(wrap=lambda env: env, observation="current"):
    env = wrap(SeatVecEnv("pingvasion", 4, rounds=1, observation=observation))
    settings = {"n_steps": 8, "batch_size": 32, "n_epochs": 1, "learning_rate": 0.01, "seed": 0}
    return MaskablePPO("MlpPolicy", env, **settings).learn(32)


def observed(game="pingvasion", observation="current"):
    step = envs.make_batch(game, 64, seed=0, observation=observation).reset()
    return {"observation": step.observation, "action_mask": step.action_mask}


def predicted(model, vectors, masks):
    return model.predict(vectors, action_masks=masks, deterministic=True)[0]


@pytest.fixture(scope="module")
def model():
    return trained()


def test_it_gives_the_policys_own_distribution(model):
    observation = observed()
    vectors, masks = observation.values()
    probabilities = PolicyAgent(model).probabilities(observation)
    assert ((probabilities > 0) == masks).all()
    actions, _, log_probabilities = model.policy(torch.tensor(vectors), action_masks=masks)
    expected = log_probabilities.exp().detach()
    np.testing.assert_allclose(probabilities[range(len(masks)), actions], expected, rtol=1e-5)
    alone = {key: rows[3] for key, rows in observation.items()}
    np.testing.assert_allclose(
        PolicyAgent(model.policy).probabilities(alone), probabilities[3], 1e-5
    )


def test_deterministic_play_is_what_predict_gives(model):
    probabilities = PolicyAgent(model, deterministic=True).probabilities(observed())
    np.testing.assert_equal(probabilities, np.eye(45)[predicted(model, *observed().values())])


def test_observations_are_scaled_as_in_training():
    model, (vectors, masks) = trained(VecNormalize), observed().values()
    normalizer = model.get_vec_normalize_env()
    expected = predicted(model, normalizer.normalize_obs(vectors), masks)
    assert (expected != predicted(model, vectors, masks)).any()
    for agent in (PolicyAgent(model), PolicyAgent(model.policy, vec_normalize=normalizer)):
        np.testing.assert_equal(agent.probabilities(observed()).argmax(axis=1), expected)


def test_it_stays_as_it_was_when_training_goes_on():
    model = trained(VecNormalize)
    agent = PolicyAgent(model)
    before = agent.probabilities(observed())
    assert model.policy.training
    model.learn(32)
    assert not np.allclose(PolicyAgent(model).probabilities(observed()), before)
    for same in (agent, copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))):
        np.testing.assert_equal(same.probabilities(observed()), before)


@pytest.mark.filterwarnings("ignore:.*weight_norm.* is deprecated")
def test_it_copies_a_policy_with_a_normalised_layer_and_a_cached_activation():
    model, seen = trained(), observed()
    torch.nn.utils.weight_norm(model.policy.action_net)
    model.policy.latest = model.policy.predict_values(torch.tensor(seen["observation"]))
    played = PolicyAgent(model, deterministic=True).probabilities(seen).argmax(axis=1)
    np.testing.assert_equal(played, predicted(model, *seen.values()))


@pytest.mark.slow
@pytest.mark.parametrize("part", ["model", "policy", "layers", "method"])
def test_a_compiled_policy_plays_as_the_plain_one_and_is_frozen(part):
    model, compiled = trained(), partial(torch.compile, backend="eager")
    policy, expected = model.policy, PolicyAgent(model).probabilities(observed())
    if part == "layers":
        policy.mlp_extractor = compiled(policy.mlp_extractor)
    elif part == "method":
        policy.get_distribution = compiled(policy.get_distribution)
    else:
        model.policy = compiled(policy)
    agent = PolicyAgent(model.policy if part == "policy" else model)
    for weight in policy.parameters():
        weight.data.zero_()
    np.testing.assert_allclose(agent.probabilities(observed()), expected, atol=1e-6)


def test_as_an_opponent_it_leaves_the_global_generators_alone(model):
    def generators():
        return random.getstate(), np.random.get_state(), torch.get_rng_state().numpy()  # noqa: NPY002

    before = generators()
    env = SeatVecEnv("pingvasion", 4, PolicyAgent(model), rounds=1)
    env.reset()
    assert any(env.step(env.action_masks().argmax(axis=1))[2].any() for _ in range(3))
    np.testing.assert_equal(generators(), before)


def test_its_module_alone_keeps_a_forked_worker_to_one_thread(monkeypatch):
    hooks = []
    monkeypatch.setattr(os, "register_at_fork", lambda after_in_child: hooks.append(after_in_child))
    # As in a process that loaded no policy file; a real one would take seconds to start.
    monkeypatch.delattr(runtime.__name__)
    monkeypatch.delitem(sys.modules, runtime.__name__)
    runpy.run_path(sys.modules[PolicyAgent.__module__].__file__)
    with runtime.torch_threads(2):
        for hook in hooks:
            hook()
        assert torch.get_num_threads() == 1


def test_a_model_that_the_last_release_saved_with_its_own_action_space_plays_as_it_did():
    folder = Path(__file__).parents[2] / "data" / "formats" / "sb3-1"
    agent = PolicyAgent(MaskablePPO.load(folder / "model.zip", device="cpu"))
    env = envs.make("voila_lours")
    env.reset(options={"chance": ["shoe"]})
    env.step(1), env.step(0)
    expected = json.loads((folder / "probabilities.json").read_text())
    np.testing.assert_allclose(agent.probabilities(env.last()[0]), expected, atol=1e-5)


def test_autocast_and_a_float64_default_change_nothing(model):
    expected = PolicyAgent(model).probabilities(observed())
    with torch.autocast("cpu", torch.bfloat16):
        np.testing.assert_equal(PolicyAgent(model).probabilities(observed()), expected)
    torch.set_default_dtype(torch.float64)
    try:  # A model that is loaded under this default has float64 weights.
        widened = MaskablePPO("MlpPolicy", SeatVecEnv("pingvasion", 1)).policy
        widened.load_state_dict(model.policy.state_dict())
        for policy in (model.policy, widened):
            np.testing.assert_equal(PolicyAgent(policy).probabilities(observed()), expected)
    finally:
        torch.set_default_dtype(torch.float32)


def test_it_asks_for_the_history_if_it_was_trained_on_it_and_else_takes_either_form(model):
    usual, recalling = PolicyAgent(model), PolicyAgent(trained(observation="history"))
    assert (usual.observation, recalling.observation) == ("current", "history")
    long = observed(observation="history")
    np.testing.assert_equal(usual.probabilities(long), usual.probabilities(observed()))
    assert ((recalling.probabilities(long) > 0) == long["action_mask"]).all()
    with pytest.raises(ValueError, match="observation='history'"):
        recalling.probabilities(observed())


def test_bad_input_says_what_is_wrong(model):
    with pytest.raises(ValueError, match="MaskablePPO model or policy"):
        PolicyAgent(PPO("MlpPolicy", SeatVecEnv("pingvasion", 1)))
    with pytest.raises(ValueError, match="another game"):
        PolicyAgent(model).probabilities(observed("voila_lours"))
    idle = observed()
    idle["action_mask"][5] = 0
    with pytest.raises(ValueError, match="all zero"):
        PolicyAgent(model).probabilities(idle)


def test_a_diverged_policy_is_refused_even_without_torchs_checks(monkeypatch):
    model = trained()
    model.policy.action_net.bias.data.fill_(torch.nan)
    monkeypatch.setattr(torch.distributions.Distribution, "_validate_args", False)
    with pytest.raises(ValueError, match="NaN"):
        PolicyAgent(model, deterministic=True).probabilities(observed())
