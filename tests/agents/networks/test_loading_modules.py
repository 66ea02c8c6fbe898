"""`networks.load`, `networks.save`, and `build` from a policy's weights."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from tests.agents.positions import some_positions
from tests.train import networks as users
from zoobreak import agents, envs
from zoobreak.agents.networks import LookaheadAgent, ModuleAgent, build, load, save
from zoobreak.envs.engine.counting import counting

GAME, MINE = "pingvasion", f"{users.__name__}:Awkward"


@pytest.fixture(scope="module")
def positions():
    return some_positions(GAME, {}, 2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "new, folder,a=1" / "policy.safetensors"


def outputs(module, positions):
    logits, values = module.eval()(torch.tensor(positions["observation"]))
    return torch.column_stack([logits, values]).detach().numpy()


@pytest.mark.parametrize("name", ["default", "mlp,width=8,depth=3", "sb3", f"{MINE},units=5"])
def test_a_saved_network_loads_and_starts_another_with_its_critic(name, path, positions):
    module, own = build(name, GAME), MINE if MINE in name else None
    save(ModuleAgent(module), path, GAME)
    expected, named = outputs(module, positions), f"{path.parent},network={own}" if own else path
    for again in (
        load(path.parent, network=own),
        load(named, GAME),
        build(name.partition(",")[0], GAME, init=path),
    ):
        assert_allclose(outputs(again, positions), expected)
    played = agents.load(named, GAME).probabilities(positions)
    assert_allclose(played, ModuleAgent(module).probabilities(positions), atol=1e-6)


def test_each_load_is_a_module_of_its_own_that_can_be_changed(path, positions):
    state = torch.get_rng_state()
    module = load("pretrained", GAME)
    assert torch.equal(state, torch.get_rng_state())
    before = outputs(module, positions)
    module(torch.tensor(positions["observation"]))[1].sum().backward()
    torch.optim.SGD(module.parameters(), 0.001).step()
    assert not np.allclose(outputs(module, positions), before)
    assert_allclose(outputs(load("pretrained", GAME), positions), before)
    save(ModuleAgent(module), path, GAME)
    assert_allclose(outputs(load(path), positions), outputs(module, positions))

    module.register_forward_hook(lambda _, given, out: (0 * out[0], out[1]))
    masks = positions["action_mask"]
    assert_allclose(ModuleAgent(module).probabilities(positions), masks / masks.sum(1)[:, None])


def test_the_use_of_pretrained_is_noticed(positions):
    module = load("pretrained", GAME)
    for use in (
        lambda: outputs(module, positions),
        lambda: build("default", GAME, init="pretrained"),
    ):
        with counting() as tally:
            use()
        assert tally.touched == {"pretrained"}


def test_a_file_keeps_the_rules_and_the_way_of_play(path):
    module = build("default", "voila_lours", init="pretrained", num_players=3)
    save(LookaheadAgent(module, "voila_lours", num_players=3), path, "voila_lours", num_players=3)
    assert isinstance(agents.load(path, "voila_lours").unwrapped, LookaheadAgent)
    load(path, num_players=3)
    with pytest.warns(UserWarning, match="num_players=3, not 2"):
        load(path, num_players=2)


def test_a_policy_goes_on_with_perfect_recall():
    seen = torch.tensor(envs.make_batch(GAME, 4, seed=0, observation="history").reset().observation)
    recalling = build("default", GAME, observation="history", init="pretrained")
    for new, old in zip(recalling(seen), load("pretrained", GAME)(seen[:, :303]), strict=True):
        torch.testing.assert_close(new, old)


@pytest.mark.parametrize(
    ("saved", "asked", "cause"),
    [
        ({"width": 8}, {"width": 64}, "width=8, as it has, not 64"),
        ({"depth": 1}, {"name": "default,depth=3"}, "depth=1, as it has, not 3"),
        ({"observation": "history"}, {}, "observation=history, as it has, not current"),
        ({}, {"name": "mlp"}, "its network is 'default', not 'mlp'"),
        ({}, {"game": "voila_lours"}, "another game: pingvasion, not voila_lours"),
        ({"name": MINE}, {}, f"never imports code.* give network={MINE}"),
        ({"name": MINE}, {"name": f"{MINE},units=9"}, r"\(8, 303\) in the file, and \(9, 303\)"),
        ({}, {"init": 3}, "a policy file, a run folder or pretrained, not 3"),
    ],
)
def test_weights_that_do_not_fit_are_refused_with_the_difference(saved, asked, cause, path):
    usual = {"name": "default", "game": GAME}
    module = build(**usual | saved)
    save(ModuleAgent(module, observation=saved.get("observation", "current")), path, GAME)
    with pytest.raises(ValueError, match=cause):
        build(**usual | {"init": path} | asked)


def test_bad_input_is_refused_and_replaces_nothing(path):
    agent = ModuleAgent(build("mlp", GAME))
    save(agent, path, GAME)
    content = path.read_bytes()
    for call, cause in [
        (lambda: load("pretrained"), "needs a game"),
        (lambda: load(path, "voila_lours"), "another game"),
        (lambda: load(path, pws=2), "pws"),
        (lambda: load(path.parent.parent), "holds no policy.safetensors"),
        (lambda: save(agent.module, path, GAME), "takes ModuleAgent"),
        (lambda: save(agents.load("scripted", GAME), path, GAME), "takes ModuleAgent"),
        (lambda: save(agent, path, "voila_lours"), "the network failed"),
        (lambda: save(agent, path.parent, GAME), "it is a folder"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()
    assert path.read_bytes() == content
