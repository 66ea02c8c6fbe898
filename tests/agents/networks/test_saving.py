"""The network that is copied, measured and saved is the one that was trained."""

import copy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

from tests.agents.networks import quirks
from tests.agents.positions import some_positions
from zoobreak import agents
from zoobreak.agents import networks
from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.agents.networks.copying import frozen_copy
from zoobreak.agents.networks.files import read_policy
from zoobreak.agents.networks.noise import seeded_noise
from zoobreak.agents.networks.saving import save_policy
from zoobreak.agents.networks.state import set_weights, weights_of
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import read_rule_sets

GAME, MINE = "voila_lours", quirks.__name__
QUIRKS = [
    *("RunningMean", "UnsavedBuffer", "Normaliser", "Window", "ExtraState", "LazyNorm"),
    *("EmptyBuffer", "LateBuffer", "Cached", "WeightNorm", "Closure", "Handles", "View", "Noisy"),
    *("OwnNoise", "scripted", "ready_made", "shared,part=layer", "shared,part=parameter"),
    *("shared,part=memory", "Greek"),
    *(pytest.param(name, marks=pytest.mark.slow) for name in ("compiled", "CompiledMethod")),
]
pytestmark = pytest.mark.filterwarnings("ignore:.*(weight_norm|jit.script).* is deprecated")


@pytest.fixture(scope="module")
def positions():
    return some_positions(GAME, {}, 10)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "policy.safetensors"


def learn(module, positions):
    optimizer = torch.optim.Adam(module.parameters(), 0.01)
    logits, values = module.train()(torch.tensor(positions["observation"]))
    optimizer.zero_grad()
    (logits[:, 0] + values).sum().backward()
    optimizer.step()
    return module


def play(agent, positions):
    with seeded_noise(0):
        return (ModuleAgent(agent) if callable(agent) else agent).probabilities(positions)


def save(agent, path, variants=None):
    game = find_game(GAME)
    return save_policy(agent, path, game, read_rule_sets(game, {}, variants), {"seed": 3})


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_saved_policy_plays_as_the_trained_network(quirk, positions, path):
    module = learn(build(f"{MINE}:{quirk}", GAME), positions)
    twin = frozen_copy(module)
    assert save(ModuleAgent(module), path)
    loaded = agents.load(f"{path},network={MINE}:{quirk.split(',')[0]}", GAME)
    assert_allclose(play(loaded, positions), play(twin, positions), atol=1e-6)
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_copy_and_a_past_self_stay_apart_from_the_learner(quirk, positions):
    learner, past = (build(f"{MINE}:{quirk}", GAME) for _ in range(2))
    first, untrained = weights_of(learner), frozen_copy(learner)
    frozen = frozen_copy(ModuleAgent(learn(learner, positions)))
    second, expected = weights_of(learner), play(learner, positions)
    last = play(frozen_copy(learn(learner, positions)), positions)
    assert not np.allclose(last, expected, atol=1e-4)
    assert_allclose(play(frozen, positions), expected, atol=1e-6)
    for weights, answer in [(second, expected), (first, play(untrained, positions))]:
        set_weights(past, weights)
        assert_allclose(play(past, positions), answer, atol=1e-6)
    assert_allclose(play(learner, positions), last, atol=1e-6)


def test_a_ready_made_module_is_left_as_it_was(positions):
    before = play(quirks.READY, positions)
    learn(build(f"{MINE}:ready_made", GAME), positions)
    assert_array_equal(play(quirks.READY, positions), before)


@pytest.mark.parametrize(
    ("quirk", "cause"),
    [
        ("ClassState", "a global variable"),
        ("hooked", "a closure"),
        ("Complex", "cannot be saved.*complex128"),
        ("OddExtraState", "'_extra_state' cannot be stored, as it holds a Moments"),
    ],
)
def test_state_that_no_file_can_hold_is_refused_before_training(quirk, cause):
    with pytest.raises(ValueError, match=cause):
        build(f"{MINE}:{quirk}", GAME)


def test_a_policy_that_would_play_otherwise_is_not_saved(positions, path):
    class Timid(ModuleAgent):
        def probabilities(self, observation):
            return ModuleAgent(self.module, greedy=True).probabilities(observation)

    module, broken = (build(f"{MINE}:Net", GAME) for _ in range(2))
    save(ModuleAgent(module), path)
    before, timid = path.read_bytes(), Timid(frozen_copy(module))
    module.register_forward_hook(lambda _, given, outputs: (-outputs[0], outputs[1]))
    broken.layer.bias.data.fill_(torch.nan)
    for agent, cause in [
        (ModuleAgent(module), "a hook that its factory does not add"),
        (ModuleAgent(broken), "not finite"),
        (timid, "Timid has a `probabilities` of its own"),
    ]:
        with pytest.raises(ValueError, match=cause):
            networks.save(agent, path, GAME)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)


@pytest.mark.parametrize("name", ["default", "mlp,width=8", "sb3,depth=1"])
def test_a_built_in_network_loads_by_its_path_alone(name, positions, path):
    agent = ModuleAgent(learn(build(name, GAME), positions), greedy=True)
    assert save(frozen_copy(agent), path, [{"paws": 1}, {"paws": 2}])
    assert_array_equal(play(agents.load(path, GAME), positions), play(agent, positions))
    header = read_policy(path).header
    assert (header.config, header.variants) == ({"seed": 3}, [{"paws": 1}, {"paws": 2}])


@pytest.mark.slow
def test_a_compiled_built_in_network_is_saved_as_a_plain_one(positions, path):
    module = torch.compile(build("mlp", GAME), backend="eager")
    assert save(frozen_copy(ModuleAgent(learn(module, positions))), path)
    assert_allclose(play(agents.load(path, GAME), positions), play(module, positions), atol=1e-6)


ALTERATION = None


def altered(game, rules):
    module = build("mlp", game)
    if ALTERATION == "hook":  # The positions of the check cannot show this one.
        module.critic.register_forward_hook(lambda _, given, output: output + 1)
    elif ALTERATION == "layer":
        module.layers[0] = nn.Sequential(nn.Tanh(), module.layers[0])
    else:
        module.layers[1], module.actor = nn.Linear(64, 64, bias=False), nn.Linear(64, 21)
    return module


@pytest.mark.parametrize("how", ["hook", "layer", "shape"])
def test_an_altered_built_in_network_is_not_saved_as_a_plain_one(how, positions, path, monkeypatch):
    monkeypatch.setitem(globals(), "ALTERATION", how)
    module = learn(altered(GAME, {}), positions)
    assert save(ModuleAgent(module), path)
    with pytest.raises(ValueError, match=r"MLP that no factory built.*network=module:function"):
        agents.load(path, GAME)
    loaded = agents.load(f"{path},network={__name__}:altered", GAME)
    assert_array_equal(play(loaded, positions), play(module, positions))


def test_a_module_of_unknown_origin_keeps_its_running_state(positions, path):
    module = learn(quirks.Normaliser(GAME, {}), positions)
    assert save(ModuleAgent(module), path)
    loaded = agents.load(f"{path},network={MINE}:Normaliser", GAME)
    assert_array_equal(play(loaded, positions), play(module, positions))


def test_a_file_holds_no_more_than_it_must_and_a_factorys_settings_still_count(positions, path):
    save(ModuleAgent(learn(build(f"{MINE}:Cached", GAME), positions)), path)
    assert set(read_policy(path).weights) == {"layer.weight", "layer.bias"}
    save(ModuleAgent(learn(build(f"{MINE}:RunningMean", GAME), positions)), path)
    assert agents.load(f"{path},network={MINE}:Doubled", GAME).module.scale == 2


def test_an_agent_without_a_module_is_not_saved(path):
    function = ModuleAgent(lambda seen: (seen[:, :21], seen[:, 0]))
    assert not any(save(one, path) for one in (function, agents.load("random", GAME), "random"))
    assert not path.exists()


@pytest.mark.parametrize("place", ["hook", "list", "default"])
def test_a_copys_functions_use_its_own_layers(place, positions):
    module = quirks.Net()
    if place == "hook":
        module.layer.register_forward_hook(lambda _, given, output: output + 9 * module.layer.bias)
    elif place == "list":
        module.steps = [lambda seen: module.layer(seen)]
        module.outputs = lambda seen: module.steps[0](seen)
    else:
        module.outputs = lambda seen, layer=module.layer: layer(seen)
    frozen, expected = frozen_copy(module), play(module, positions)
    assert not np.allclose(play(learn(module, positions), positions), expected)
    assert_array_equal(play(frozen, positions), expected)


def test_a_copy_shares_locks_files_and_python_modules(tmp_path):
    agent, before = ModuleAgent(quirks.Handles(GAME, {})), dict(vars(torch))
    with (tmp_path / "log").open("w") as file:
        agent.logs, agent.generator = {"file": [file]}, np.random.default_rng(0)
        frozen = frozen_copy(agent)
    assert frozen.module.lock is agent.module.lock and frozen.module.library is torch
    assert frozen.logs == agent.logs and frozen.logs is not agent.logs
    assert frozen.generator.random() == agent.generator.random()
    assert all(vars(torch)[name] is value for name, value in before.items())


def test_what_cannot_be_copied_says_why():
    class Stubborn(quirks.Net):
        def __deepcopy__(self, memo):
            raise copy.Error("there can be only one")

    with pytest.raises(ValueError, match=r"cannot copy the ModuleAgent.*there can be only one"):
        frozen_copy(ModuleAgent(Stubborn()))


def test_dropout_is_off_in_play_when_only_a_part_is_in_training_mode(positions):
    module = quirks.Net().eval()
    module.layer = nn.Sequential(module.layer, nn.Dropout())
    answer = play(module, positions)
    assert [part.training for part in module.modules()] == [False, True, False, True]
    assert_array_equal(answer, play(module.eval(), positions))


def test_build_takes_sizes_in_one_way_and_says_where_they_have_no_effect():
    with pytest.raises(ValueError, match="given twice"):
        build("mlp,width=8", GAME, width=16)
    with pytest.raises(ValueError, match=r"Did you mean 'mlp'.*module:function"):
        build("mlq", GAME)
    with pytest.warns(UserWarning, match="width has no effect"):
        build(f"{MINE}:Net", GAME, width=16)


def test_the_score_of_a_noisy_network_follows_from_the_seed():
    agent, scores = ModuleAgent(build(f"{MINE}:Noisy", GAME), greedy=True), []
    for outside in range(3):
        with seeded_noise(outside):
            before = torch.get_rng_state()
            scores.append(agents.evaluate(agent, GAME, games=300, seed=0, regret=False).win_rate)
            assert torch.equal(before, torch.get_rng_state())
    assert len(set(scores)) == 1


@pytest.mark.parametrize("name", ["default", "mlp"])
def test_an_agent_sees_what_its_module_was_made_for(name, path):
    module = build(name, "pingvasion", observation="history")
    networks.save(ModuleAgent(module), path, "pingvasion")
    assert ModuleAgent(networks.load(path)).observation == "history"
    assert ModuleAgent(module, observation="current").observation == "current"
    assert ModuleAgent(build(name, "pingvasion")).observation == "current"
