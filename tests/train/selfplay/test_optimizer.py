"""Muon serves wherever an optimiser of torch does."""

import copy
import subprocess
import sys

import pytest
import torch
from torch import nn

from zoobreak.train.selfplay import Muon


def step(layer, optimizer):
    def closure():
        optimizer.zero_grad(set_to_none=True)
        loss = layer(torch.eye(32)).square().mean()
        loss.backward()
        return loss

    return optimizer.step(closure).item()


def test_it_takes_a_closure_and_clears_gradients_in_either_way():
    layer = nn.Linear(32, 32)
    optimizer = Muon(layer.parameters(), 0.01)
    assert step(layer, optimizer) > step(layer, optimizer)
    optimizer.zero_grad(set_to_none=False)
    assert not layer.bias.grad.any()
    optimizer.zero_grad()
    assert layer.bias.grad is None


@pytest.mark.slow
def test_it_takes_groups_a_scheduler_and_a_stored_state():
    def optimizer_of(layer):
        return Muon([{"params": layer.weight}, {"params": layer.bias, "lr": 0}], 0.01)

    layer = nn.Linear(32, 32)
    optimizer, bias = optimizer_of(layer), layer.bias.clone()
    scheduler = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5)
    step(layer, optimizer), scheduler.step()
    resumed = optimizer_of(twin := copy.deepcopy(layer))
    resumed.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    step(layer, optimizer), step(twin, resumed)
    assert resumed.param_groups[0]["lr"] == 0.005
    assert torch.equal(twin.weight, layer.weight) and torch.equal(layer.bias, bias)


@pytest.mark.slow
def test_it_does_not_import_torchs_compiler():
    code = (
        "import sys, torch; from zoobreak.train.selfplay import Muon; "
        "muon = Muon(torch.nn.Linear(2, 2).parameters(), 1); muon.zero_grad(); muon.step(); "
        "assert 'torch._dynamo' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
