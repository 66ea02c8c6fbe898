"""`fvi`, and its agent that plans one move ahead."""

import pickle

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from tests.envs.support import pick
from zoobreak import agents, envs
from zoobreak.agents.loaded import effort_of
from zoobreak.agents.networks import LookaheadAgent, build
from zoobreak.agents.networks.runtime import torch_threads
from zoobreak.agents.networks.saving import save_policy
from zoobreak.envs.engine.counting import counting
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import read_rule_sets
from zoobreak.train import ppo
from zoobreak.train.methods import Task, fvi
from zoobreak.train.runs.method import within_budget

GAME, RING = "voila_lours", {"num_players": 2, "tiles": (4, 2, 1, 1), "tokens": 5}


def trained(steps, seed=0, game=GAME, rules=RING, variants=(), **settings):
    task = Task(game, rules, steps, None, list(variants))
    *_, last = within_budget(fvi.train(task, seed, **settings), steps, [])
    return last


def decisions(count=300, **rules):
    simulator, generator = envs.make_simulator(GAME, 0, **rules), np.random.default_rng(0)
    states = simulator.start(count)
    for _ in range(7):
        states = simulator.step(states, pick(states.action_mask, generator))
    return simulator, states[~states.terminated]


def seen(states):
    return {"observation": states.observation, "action_mask": states.action_mask}


class Oracle(torch.nn.Module):
    """Its values are those of perfect play."""

    def forward(self, observation):
        simulator, vectors = envs.make_simulator(GAME, **RING), observation.numpy()
        masks = np.zeros((len(vectors), simulator.num_actions), np.int8)
        layout = envs.observation_layout(GAME)
        gaps = vectors[:, layout["gaps"]].reshape(len(vectors), 4, -1).sum(axis=1)
        tiles = (np.arange(20) <= vectors[:, layout["ring"]].argmax(1)[:, None]) & (gaps == 0)
        flips = vectors[:, layout["phase"]][:, 0] > 0
        masks[~flips, 2:] = tiles[~flips, 1:]
        masks[flips, 0], masks[flips, 1] = vectors[flips, layout["shoes"].start] == 0, 1
        optimal = agents.load("optimal", GAME, **RING)
        wins = optimal.action_values({"observation": vectors, "action_mask": masks})
        return torch.zeros(masks.shape), torch.tensor(2 * np.nanmax(wins, axis=1) - 1)


def test_with_exact_values_it_finds_the_exact_value_of_each_move_and_has_no_regret():
    (simulator, states), agent = decisions(**RING), LookaheadAgent(Oracle(), GAME, **RING)
    rows, actions = np.nonzero(states.action_mask)
    exact = agents.load("optimal", GAME, **RING).action_values(seen(states))
    found = agent.expected_rewards(simulator.apply(states[rows], actions))
    assert_allclose((found + 1) / 2, exact[rows, actions], atol=1e-6)
    played = agent.probabilities(seen(states)).argmax(axis=1)
    assert_allclose(exact[np.arange(len(states)), played], np.nanmax(exact, axis=1), atol=1e-6)


@pytest.mark.parametrize("threads", [1, 2])
def test_compiled_values_and_their_gradients_are_torchs(threads):
    module, (_, states) = build("default", GAME, width=24, depth=3), decisions(1300)
    weights, agent = (
        [*module.layers.parameters(), *module.critic.parameters()],
        LookaheadAgent(module, GAME),
    )
    with torch_threads(threads):
        both = agent.values(states), module(torch.from_numpy(states.observation))[1]
        ours, torchs = (torch.autograd.grad((v - 1).square().mean(), weights) for v in both)
    assert type(both[0].grad_fn) is not type(both[1].grad_fn)
    torch.testing.assert_close((both[0], ours), (both[1], torchs))
    module.critic.register_forward_hook(lambda *call: call[2] + 1)
    torch.testing.assert_close(agent.values(states), both[0] + 1)


def without_bias(module):
    module.critic.bias = None


def with_other_inputs(module):
    class Halving(type(module)):
        def inputs(self, *arguments):
            return super().inputs(*arguments) / 2

    module.__class__ = Halving


@pytest.mark.parametrize("alter", [without_bias, with_other_inputs])
def test_an_altered_network_gives_its_own_values(alter):
    module, (_, states) = build("default", GAME), decisions(20)
    alter(module)
    expected = module(torch.from_numpy(states.observation))[1]
    torch.testing.assert_close(LookaheadAgent(module, GAME).values(states), expected)


def test_no_states_have_no_values_and_a_gradient_of_zero():
    module, (_, states) = build("default", GAME), decisions(1)
    agent = LookaheadAgent(module, GAME)
    agent.values(states[:0]).sum().backward()
    assert not module.critic.weight.grad.any()
    assert agent.expected_rewards(states[:0]).dtype == float


@pytest.mark.parametrize("call", [LookaheadAgent.values, LookaheadAgent.expected_rewards])
def test_states_of_another_game_are_refused(call):
    agent = LookaheadAgent(build("default", GAME), GAME)
    with pytest.raises(ValueError, match="states of another game: pingvasion"):
        call(agent, envs.make_simulator("pingvasion", 0).start(3))


def test_the_moves_that_it_tries_have_every_effect_once():
    simulator, states = decisions(60)
    batch, _ = fvi.expand(simulator, states)

    def effects(rows, after):
        later = simulator.resolve(after, after.chance.argmax(axis=1)).observation
        return [(row, seen.tobytes()) for row, seen in zip(rows, later, strict=True)]

    rows, actions = np.nonzero(states.action_mask)
    every = effects(rows, simulator.apply(states[rows], actions))
    tried = effects(np.nonzero(batch.tried)[0], batch.afterstates)
    assert sorted(tried) == sorted(set(every)) and len(tried) < len(every)


@pytest.mark.parametrize("network", ["default", "mlp"])
def test_it_reports_what_the_engine_counts_and_keeps_a_small_budget(network):
    with counting() as tally:
        used, _ = trained(300, network=network, variants=[{"paws": 2}, {"tokens": 3}])
    assert 300 <= used == tally.moves < 330 and not tally.touched


def test_it_yields_at_even_marks_and_not_at_each_step(monkeypatch):
    def counts():
        return [used for used, _ in fvi.train(Task(GAME, RING, 1000, None, []), 0, num_envs=8)]

    each_step = counts()
    monkeypatch.setattr(fvi, "YIELDS", 4)
    marks = 250, 500, 750, 1000
    assert counts() == [min(used for used in each_step if used >= mark) for mark in marks]


def test_the_seed_fixes_the_weights_whatever_the_threads():
    def weights(seed, threads):
        with torch_threads(threads):
            return trained(4000, seed, num_envs=600, replays=1)[1].module.critic.weight

    assert weights(2**40, 1).equal(weights(2**40, 2))
    assert not weights(2**40, 1).equal(weights(1, 1))


@pytest.mark.parametrize(
    ("game", "rules"), [("pingvasion", {}), ("pig", {}), (GAME, {"mode": "competitive"})]
)
def test_other_games_are_refused(game, rules):
    with pytest.raises(ValueError, match="needs a cooperative game"):
        trained(100, game=game, rules=rules)


def test_its_saved_policy_plans_as_it_did(tmp_path):
    _, agent = trained(300)
    game, path, batch = find_game(GAME), tmp_path / "a.safetensors", seen(decisions(**RING)[1])
    assert save_policy(agent, path, game, read_rule_sets(game, RING, None), {})
    loaded = agents.load(path, GAME)
    for twin in (loaded, pickle.loads(pickle.dumps(loaded))):
        assert_array_equal(twin.probabilities(batch), agent.probabilities(batch))
    masks = batch["action_mask"][batch["action_mask"].sum(axis=1) > 1]
    assert (effort_of(loaded)[0].moves, effort_of(loaded)[1]) == (masks.sum(), len(masks))
    with pytest.raises(ValueError, match="cannot sample"):
        agents.load(f"{path},greedy=false", GAME)
    with pytest.raises(ValueError, match="plans by its values"):
        ppo.run(None, tmp_path / "run", init=str(path))


def test_it_learns_from_few_moves_and_plays_other_rules():
    _, agent = trained(5000, variants=[{"tokens": 4}, {"tokens": 7}])
    ours, scripted = (
        agents.evaluate(one, GAME, games=1000, regret=True, **RING) for one in (agent, "scripted")
    )
    assert ours.regret_ci95[1] < scripted.regret_ci95[0]
