"""Logging any agent's games, and their file."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal, assert_equal

from tests.envs.support import Counter
from zoobreak import agents, envs
from zoobreak.agents.networks import ModuleAgent, build
from zoobreak.envs.engine.counting import counting
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.selfplay import Batch, Rollouts

STORED = Path(__file__).parents[2] / "data/formats/games-1.npz"
SHORT = {"num_players": 3, "rounds": 2}
SMALL = {"num_players": 2, "tiles": (2, 2, 2, 2)}


def by_game(batch):
    """Gives the rows game by game, which no longer depends on who waited for whom."""
    order = np.argsort(batch.game, kind="stable")
    names = ("observation", "action_mask", "action", "game", "seat", "reward")
    following = np.where(batch.next < 0, -1, order.argsort()[batch.next])
    return [getattr(batch, name)[order] for name in names], following[order], batch.final_rewards


def chances_of(batch, agent, epsilon):
    masks = batch.action_mask
    own = agent.probabilities({"observation": batch.observation, "action_mask": masks})
    mixed = (1 - epsilon) * own + epsilon * masks / masks.sum(axis=1, keepdims=True)
    return own, mixed


@pytest.mark.parametrize("opponents", ["self", ["self", "scripted", Counter()]])
@pytest.mark.parametrize(
    ("game", "keywords"),
    [
        ("pingvasion", SHORT | {"observation": "history"}),
        ("voila_lours", {"chain": "team", "variants": [{"paws": 1}, {"paws": 2}]}),
    ],
)
def test_an_agent_leaves_the_games_that_its_module_does(game, keywords, opponents):
    observation = keywords.get("observation", "current")
    torch.manual_seed(0)
    module = build("mlp", game, width=8, observation=observation)
    played, logged = (
        Rollouts(game, 9, opponents, seed=3, **keywords).collect(player, epsilon=0.3)
        for player in (module, ModuleAgent(module, True, observation))
    )
    assert_equal(by_game(logged), by_game(played))
    assert_allclose(np.sort(logged.log_prob), np.sort(played.log_prob), atol=1e-6)
    assert not logged.value.any() and logged.origin == played.origin


@pytest.mark.parametrize("epsilon", [None, 0.2, 1])
def test_epsilon_is_spread_evenly_and_log_prob_is_the_mixtures(epsilon):
    batch = Rollouts("pingvasion", 1500, seed=0, rounds=1).collect("scripted", epsilon=epsilon)
    own, mixed = chances_of(batch, agents.load("scripted", "pingvasion", rounds=1), epsilon or 0)
    rows = np.arange(len(batch))
    assert_allclose(np.exp(batch.log_prob), mixed[rows, batch.action], rtol=1e-6)
    expected = (own * mixed).sum(axis=1).mean()
    assert own[rows, batch.action].mean() == pytest.approx(expected, abs=0.012)


def test_an_agent_with_memory_has_one_for_each_seat_and_is_shown_forced_moves():
    batch = Rollouts("pingvasion", 3, seed=5, **SHORT).collect(Counter())
    env, asked, actions = envs.make("pingvasion", **SHORT), {}, []
    env.reset(seed=5)
    while not any(env.terminations.values()):
        legal = np.flatnonzero(env.last()[0]["action_mask"])
        turn = asked[env.agent_selection] = asked.get(env.agent_selection, -1) + 1
        actions += [legal[turn % len(legal)]] * (len(legal) > 1)
        env.step(legal[turn % len(legal)])
    assert batch.action[batch.game == 0].tolist() == actions
    exploring = Rollouts("pingvasion", 3, seed=5, **SHORT).collect(Counter(), epsilon=1)
    assert_allclose(np.exp(-exploring.log_prob), exploring.action_mask.sum(axis=1), rtol=1e-6)


def test_the_log_holds_its_own_observation_whatever_the_agent_sees_or_spoils():
    class Careless:
        observation = "history"

        def probabilities(self, seen):
            first = np.eye(45)[seen["action_mask"].argmax(axis=1)]
            assert seen["observation"].shape[1] > 303
            seen["observation"][:] = seen["action_mask"][:] = 0
            return first

    def level(seen):
        return torch.zeros(len(seen), 45), torch.zeros(len(seen))

    logs = (
        Rollouts("pingvasion", 4, seed=0, **SHORT).collect(p, epsilon=0.5)
        for p in (Careless(), level)
    )
    assert_equal(*map(by_game, logs))


def test_an_agent_with_fixed_rules_is_loaded_for_each_variant():
    variants = [{"paws": 1}, {"paws": 2}]
    batch = Rollouts("voila_lours", 20, seed=0, variants=variants, **SMALL).collect("optimal")
    for index, variant in enumerate(variants):
        rows = batch.variant[batch.game] == index
        seen = {"observation": batch.observation[rows], "action_mask": batch.action_mask[rows]}
        best = agents.load("optimal", "voila_lours", **SMALL, **variant).probabilities(seen)
        assert rows.any() and (best.argmax(axis=1) == batch.action[rows]).all()


def test_an_agent_that_may_be_called_is_a_module_only_if_it_answers_as_one():
    class Agent(torch.nn.Module):
        def probabilities(self, seen):
            return np.eye(21)[seen["action_mask"].argmax(axis=1)]

    class Both(Agent):
        def forward(self, seen):
            return torch.zeros(len(seen), 21), torch.ones(len(seen))

    rollouts = Rollouts("voila_lours", 2, seed=0)
    assert not rollouts.collect(Agent()).log_prob.any()
    assert rollouts.collect(Both()).value.all()


def test_logged_decisions_count_as_played_and_those_of_opponents_do_not():
    with counting() as tally:
        batch = Rollouts("pingvasion", 5, "scripted", seed=0, **SHORT).collect("scripted")
    assert tally.moves == len(batch) and len(set(batch.seat[batch.game == 0])) == 1


def test_logging_saving_and_loading_need_no_torch(tmp_path):
    code = """
import sys
from zoobreak.train.selfplay import Batch, Rollouts
Rollouts("voila_lours", 2).collect("scripted").save(sys.argv[1])
assert len(Batch.load(sys.argv[1])) and "torch" not in sys.modules

class Callable:
    __call__ = print
    def probabilities(self, observation):
        return observation["action_mask"] / observation["action_mask"].sum(-1, keepdims=True)

sys.modules["torch"] = None
assert len(Rollouts("voila_lours", 2).collect(Callable()))
"""
    subprocess.run([sys.executable, "-c", code, tmp_path / "games.npz"], check=True)


def test_a_saved_batch_comes_back_whole_and_equal_ones_give_equal_files(tmp_path):
    batch = Rollouts("pingvasion", 3, seed=1, observation="history", **SHORT).collect("novice")
    first, second = tmp_path / "new folder" / "π", tmp_path / "again.npz"
    batch.save(first)
    loaded = Batch.load(first)
    assert_equal(vars(loaded), vars(batch))
    loaded.save(str(second))
    assert first.read_bytes() == second.read_bytes()
    with np.load(first) as plain:
        assert_array_equal(plain["log_prob"], batch.log_prob, strict=True)
    assert (loaded.origin.game, loaded.origin.observation) == ("pingvasion", "history")


def test_a_log_without_decisions_is_saved_too(tmp_path):
    rules = {"num_players": 4, "tokens": 12, "paws": 11, "tiles": (0, 0, 4, 0)}
    rollouts = Rollouts("voila_lours", 1, ["random"], seed=0, **rules)
    min((rollouts.collect("random") for _ in range(20)), key=len).save(tmp_path / "none.npz")
    assert Batch.load(tmp_path / "none.npz").observation.shape == (0, 133)


def test_a_file_of_format_1_opens_and_its_seed_still_gives_its_games():
    stored = Batch.load(STORED)
    origin = stored.origin
    assert (origin.rules["num_players"], origin.variants) == (2, [{"paws": 1}, {"paws": 2}])
    keywords = {"chain": origin.chain, "variants": origin.variants, **origin.rules}
    again = Rollouts(origin.game, 4, seed=0, **keywords).collect("scripted", epsilon=0.2)
    assert_equal(vars(again), vars(stored))


def rewritten(path, **changes):
    """Saves the stored file again by NumPy, with each named array changed, or dropped for None."""
    with np.load(STORED) as stored:
        arrays = dict(stored) | {k: change and change(stored[k]) for k, change in changes.items()}
    np.savez(path, **{name: array for name, array in arrays.items() if array is not None})
    return path


def test_a_file_that_numpy_has_saved_again_in_other_types_gives_the_same_batch(tmp_path):
    types = {"observation": np.float64, "action_mask": bool, "action": np.uint8, "next": np.int32}
    changes = {name: lambda a, t=kind: a.astype(t, order="F") for name, kind in types.items()}
    loaded, stored = Batch.load(rewritten(tmp_path / "a.npz", **changes)), Batch.load(STORED)
    for name in types:
        assert_array_equal(getattr(loaded, name), getattr(stored, name), strict=True)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"zoobreak": None}, "foreign file"),
        ({"format": lambda n: n + 1, "origin": None}, "format 2 is newer .* upgrade"),
        ({"origin": None}, "origin is missing"),
        ({"origin": lambda t: str(t).replace('"version":0', '"version":7')}, "unknown version 7"),
        ({"origin": lambda t: str(t).replace("paws", "pows")}, "Did you mean 'paws'"),
        ({"origin": lambda t: str(t).replace("voila_lours", "chess")}, "unknown game"),
        ({"origin": lambda t: str(t).replace("team", "seat")}, "same game and seat"),
        ({"reward": None}, "reward must be an array"),
        ({"reward": lambda a: a * np.nan}, "reward must be an array of finite numbers"),
        ({"reward": lambda a: a + np.float64(1e300)}, "reward must be an array of finite numbers"),
        ({"action_mask": lambda a: a + np.int64(256)}, "action_mask must be .* as int8"),
        ({"action": lambda a: a + 0.5}, "action must be .* as int64"),
        ({"action": lambda a: a.astype(object)}, "damaged"),
        ({"value": lambda a: a[1:]}, "value must have the shape"),
        ({"observation": lambda a: a[:, 1:]}, r"observation must have the shape \(\d+, 133\)"),
        ({"game": lambda a: a + 1}, "game must hold numbers from 0 to 3"),
        ({"seat": lambda a: a - 1}, "seat must hold numbers from 0 to 1"),
        ({"action_mask": lambda a: 1 - a}, "action_mask forbids"),
        ({"next": lambda a: a + 10**9}, "next must lead"),
    ],
)
def test_a_file_that_does_not_add_up_is_refused(tmp_path, changes, message):
    with pytest.raises(InputError, match=f"games.npz: .*{message}"):
        Batch.load(rewritten(tmp_path / "games.npz", **changes))


def test_missing_foreign_and_cut_files_are_refused(tmp_path):
    path, whole = tmp_path / "games.npz", STORED.read_bytes()
    for missing in (path, tmp_path):
        with pytest.raises(InputError, match="cannot read it"):
            Batch.load(missing)
    for content, message in [(b"a,b\n", "foreign"), (b"", "cut short"), (whole[:-9], "cut short")]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            Batch.load(path)


def test_a_changed_byte_is_noticed_or_changes_nothing(tmp_path):
    path, whole, stored = tmp_path / "games.npz", STORED.read_bytes(), Batch.load(STORED)
    for place in range(0, len(whole), 37):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 16]) + whole[place + 1 :])
        try:
            loaded = Batch.load(path)
        except InputError:
            continue
        assert_equal(vars(loaded), vars(stored))


def test_a_batch_that_would_not_load_is_not_saved_and_the_old_file_stays(tmp_path):
    batch, path = Batch.load(STORED), tmp_path / "games.npz"
    batch.save(path)
    with pytest.raises(InputError, match="value must have the shape"):
        replace(batch, value=batch.value[1:]).save(path)
    assert list(tmp_path.iterdir()) == [path] and len(Batch.load(path)) == len(batch)
