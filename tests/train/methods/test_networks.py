"""The built-in methods take any network, and their agents can be saved."""

import ast
import inspect

import pytest
import torch
from numpy.testing import assert_allclose

from docs.site.promised import sections
from tests.agents.positions import some_positions
from zoobreak import agents
from zoobreak.agents import networks
from zoobreak.agents.networks.saving import save_policy
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import read_rule_sets
from zoobreak.train.methods import Task, dqn, fvi, mmd, ppo, sb3
from zoobreak.train.run import run
from zoobreak.train.sb3 import PolicyAgent

MINE = "tests.agents.networks.quirks"
GAME = find_game("voila_lours")
RULES = read_rule_sets(GAME, {}, None)


@pytest.fixture
def task(tmp_path):
    return Task(GAME.name, RULES.shared.model_dump(), 200, tmp_path)


@pytest.fixture(scope="module")
def positions():
    return some_positions(GAME.name, {}, 10)


@pytest.mark.parametrize("network", ["sb3", "default", f"{MINE}:RunningMean,scale=2"])
@pytest.mark.parametrize("method", [dqn, mmd, sb3])
def test_it_trains_the_network_and_its_agent_is_saved(method, network, task, positions):
    training = method.train(task, 0, network=network, greedy=False)
    first = next(training)[1].probabilities(positions)
    *_, (_, agent) = training
    assert abs(agent.probabilities(positions) - first).max() > 1e-3
    assert save_policy(agent, task.folder / "policy.safetensors", GAME, RULES, {})
    loaded = agents.load(f"{task.folder},network={network.split(',')[0]}", GAME.name)
    assert_allclose(loaded.probabilities(positions), agent.probabilities(positions), atol=1e-6)


@pytest.mark.parametrize("method", [dqn, mmd, sb3])
def test_a_network_that_could_not_be_saved_is_refused_before_training(method, task):
    with pytest.raises(ValueError, match="could not be saved"):
        next(method.train(task, 0, network=f"{MINE}:hooked"))


@pytest.mark.parametrize("network", ["pretrained", "mlp,width=8,depth=1", "sb3,width=8"])
@pytest.mark.parametrize("method", ["dqn", "fvi", "mmd", "sb3"])
@pytest.mark.slow
def test_it_starts_from_a_policy_of_any_size_and_trains_on(method, network, task, no_plot):
    init = network if network == "pretrained" else task.folder / "start.safetensors"
    if network != "pretrained":
        networks.save(networks.ModuleAgent(networks.build(network, GAME.name)), init, GAME.name)
    start = networks.load(init, GAME.name).state_dict()
    quick = {"steps": task.steps, "eval_games": 10, "curve_games": 10, "curve_points": 1}
    run(method, out := task.folder / "run", game=GAME.name, init=init, learning_rate=1e-5, **quick)
    end = networks.load(out).state_dict()
    assert 0 < max((end[name] - start[name]).abs().max() for name in start) < 0.005


@pytest.mark.parametrize("method", [dqn, fvi, mmd, sb3])
def test_a_copy_of_it_needs_only_promised_names(method):
    promised = {*sections(), *(name for names in sections().values() for name in names)}
    nodes = ast.walk(ast.parse(inspect.getsource(method)))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    used = {f"{node.module}.{one.name}" for node in imports for one in node.names}
    assert {name for name in used if name.startswith("zoobreak")} <= promised


@pytest.mark.filterwarnings("ignore:None of the inputs have requires_grad")
def test_ppo_trains_a_network_with_reentrant_checkpointing_as_one_without(task):
    def weights(name):
        *_, (_, agent) = ppo.train(task, 0, network=f"{MINE}:{name}", threads=1)
        return agent.module.state_dict()

    torch.testing.assert_close(weights("Checkpointed"), weights("Greek"))


@pytest.mark.parametrize("greedy", [False, True])
def test_sb3s_agent_plays_as_the_librarys_own_policy(greedy, task, positions, monkeypatch):
    models, create = [], sb3.MaskablePPO

    def recorded(*arguments, **settings):
        models.append(create(*arguments, **settings))
        return models[0]

    monkeypatch.setattr(sb3, "MaskablePPO", recorded)
    _, agent = next(sb3.train(task, 0, greedy=greedy, learning_rate=1e-6))  # Many logits are close.
    expected = PolicyAgent(models[0], deterministic=greedy).probabilities(positions)
    assert_allclose(agent.probabilities(positions), expected, atol=1e-6)


def test_mmds_clip_holds_an_update_back(task, positions):
    def moved(**clip):
        settings = {"epochs": 30, "kl_weight": 0, "magnet_weight": 0, "greedy": False}
        _, agent = next(mmd.train(task, 0, network="mlp", learning_rate=3e-4, **settings, **clip))
        masks = positions["action_mask"]
        return abs(agent.probabilities(positions) - masks / masks.sum(1, keepdims=True)).mean()

    assert moved(clip=0.01) < 0.5 * moved()
    with pytest.raises(ValueError, match=r"clip: .*greater than 0"):
        run("mmd", task.folder, clip=0)
