"""The compiled passes give what torch gives."""

import pickle
from multiprocessing.reduction import ForkingPickler

import numpy as np
import pytest
import torch

from tests.agents.positions import some_positions
from zoobreak import agents
from zoobreak.agents.networks import build
from zoobreak.agents.networks.kernel_agent import KernelAgent, sped_up
from zoobreak.agents.pingvasion.features import SECRETS


@pytest.mark.parametrize("rows", [1, 203])
@pytest.mark.parametrize(("width", "depth"), [(5, 1), (48, 2), (20, 3)])
@pytest.mark.parametrize("name", ["default", "mlp"])
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_outputs_and_gradients(game, name, width, depth, rows):
    generator = np.random.default_rng(0)
    network = build(name, game, width=width, depth=depth)
    kernel = network.kernel()
    for weight in network.parameters():  # The kernel must follow a change.
        weight.data.copy_(torch.tensor(generator.normal(0, 0.2, weight.shape)))
    inputs, module = some_positions(game, {})["observation"][-rows:], network
    if name == "default":
        inputs, module = network.inputs(inputs), network.from_inputs
        if game == "pingvasion":
            inputs[:, -SECRETS.size :] = generator.random((rows, SECRETS.size))

    *found, backward = kernel(inputs)
    expected = module(torch.tensor(inputs))
    for ours, torchs in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, torchs.detach(), atol=1e-4)
    by_outputs = [generator.standard_normal(output.shape, np.float32) for output in found]
    torch.autograd.backward(expected, list(map(torch.tensor, by_outputs)))
    gradients = backward(*by_outputs)
    for weight in network.parameters():
        np.testing.assert_allclose(gradients[weight], weight.grad, atol=1e-3)


@pytest.mark.parametrize("name", ["pretrained", "pretrained,greedy=false"])
def test_a_policy_answers_alike_through_its_kernel(name):
    policy, batch = agents.load(name, "pingvasion"), some_positions("pingvasion", {})
    fast = pickle.loads(pickle.dumps(sped_up(policy)))
    assert isinstance(fast, KernelAgent)
    np.testing.assert_allclose(fast.probabilities(batch), policy.probabilities(batch), atol=1e-4)


def test_a_network_that_a_user_may_have_hooked_is_left_to_torch():
    agent = agents.networks.ModuleAgent(build("default", "pingvasion"))
    assert sped_up(agent) is agent


def test_a_kernel_keeps_its_weights_when_they_are_sent_to_another_process():
    module, batch = agents.load("pretrained", "pingvasion").module, some_positions("pingvasion", {})
    fast = sped_up(agents.networks.ModuleAgent(module))
    before = fast.probabilities(batch)
    received = pickle.loads(ForkingPickler.dumps(fast))
    for weight in module.parameters():  # as likely to show a stale pointer as any allocation
        torch.full_like(weight, torch.nan)
    assert np.array_equal(fast.probabilities(batch), before)
    assert np.array_equal(received.probabilities(batch), before)
