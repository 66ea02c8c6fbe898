"""Training on a GPU. These tests run only where there is one."""

import numpy as np
import pytest
import torch

from tests.train.tiny import TINY, TRIPWIRE, log_of, stopped_run
from zoobreak import agents
from zoobreak.train import ppo
from zoobreak.train.methods.ppo.learner import SelfPlayPPO
from zoobreak.train.methods.ppo.settings import resolve
from zoobreak.train.selfplay import Rollouts

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="no GPU"),
    pytest.mark.usefixtures("no_plot"),
]


@pytest.mark.parametrize("observation", ["current", "history"])
@pytest.mark.parametrize("network", ["default", "mlp"])
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_an_update_is_that_of_the_cpu_but_for_rounding(game, network, observation):
    task = {"game": game, "rules": {}, "network": network, "observation": observation}
    settings = TINY | task | {"opponents": ["self", "past"], "learning_rate": 1e-3}
    cpu, gpu = (SelfPlayPPO(resolve(None, settings | {"device": d})) for d in ("cpu", "cuda"))
    assert next(gpu.network.parameters()).is_cuda
    assert gpu.iterate() == pytest.approx(cpu.iterate(), abs=1e-3)


@pytest.mark.parametrize("network", ["default", "tests.train.networks:Awkward"])
@pytest.mark.parametrize(("first", "then"), [("cuda", "cuda"), ("cuda", "cpu"), ("cpu", "cuda")])
def test_a_run_resumes_on_either_device(network, first, then, tmp_path, monkeypatch):
    given = {key: value for key, value in TINY.items() if key != "width"}
    named = {"network": network, "opponents": ["self", "past", TRIPWIRE]}
    stopped_run(monkeypatch, tmp_path, 2, **given, **named, device=first)
    ppo.resume(tmp_path, **named, device=then)
    assert int(log_of(tmp_path)[-1]["steps"]) >= TINY["steps"]


def test_rollouts_and_agents_take_a_module_on_the_gpu():
    module = agents.networks.build("default", "pingvasion")
    expected = Rollouts("pingvasion", 16, ["self", module], seed=0).collect(module)
    batch = Rollouts("pingvasion", 16, ["self", module.cuda()], seed=0).collect(module)
    np.testing.assert_array_equal(batch.action, expected.action)
    np.testing.assert_allclose(batch.value, expected.value, atol=1e-4)
    agent = agents.networks.ModuleAgent(module)
    assert agents.evaluate(agent, "pingvasion", games=40).games == 40
