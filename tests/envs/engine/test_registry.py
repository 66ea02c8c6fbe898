"""A game plugs in by one call, gets defaults for all but its rules, and is checked first."""

import pickle
from pathlib import Path
from types import ModuleType, SimpleNamespace

import gymnasium
import numpy as np
import pytest

from tests import pig
from tests.envs.support import started
from zoobreak import agents, envs
from zoobreak.agents.heuristic import heuristic_factory
from zoobreak.agents.registry import GameAgents, register_agents
from zoobreak.envs.engine.compiler import jitable
from zoobreak.envs.engine.game import HEADER
from zoobreak.envs.engine.registry import GAMES, find_game, register_game
from zoobreak.envs.engine.variants import read_rule_sets
from zoobreak.envs.pingvasion import hidden


def changed_rules(without=None, **changes):
    kept = {name: value for name, value in vars(pig).items() if name != without}
    return {"rules": SimpleNamespace(**kept | changes)}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "Zany-Penguins"}, "its name is taken"),
        ({"name": "pig"}, "its version 0 is taken"),
        (changed_rules(without="write_mask"), "lacks write_mask"),
        (changed_rules(without="MAX_STEPS"), "lacks MAX_STEPS"),
        (changed_rules(NUM_ACTIONS=257), "NUM_ACTIONS must be from 1 to 256"),
        (changed_rules(MAX_STEPS=40_000), "MAX_STEPS must be from 1 to 32767"),
        (changed_rules(STATE=np.dtype([("pot", "i1"), *HEADER])), "must begin with HEADER"),
        ({"redraw_hidden": staticmethod(hidden.redraw_hidden)}, "secrets need"),
    ],
)
def test_a_game_beyond_the_engines_limits_is_refused(changes, message):
    before = dict(GAMES)
    with pytest.raises(ValueError, match=message):
        register_game(type("Hog", (pig.Pig,), {"name": "hog"} | changes)())
    assert before == GAMES


@jitable
def always_roll(s):
    return pig.ROLL


@pytest.fixture(scope="module")
def short_pig():
    """Version 1 of Pig, which ends at 5 points and has a `scripted`."""
    source = Path(pig.__file__).read_text().replace("= 20, 4, 250", "= 5, 4, 250")
    rules = ModuleType("short_pig")
    exec(compile(source.partition("class PigOptions")[0], pig.__file__, "exec"), vars(rules))
    register_game(type("ShortPig", (pig.Pig,), {"version": 1, "rules": rules, "encoding": rules})())
    register_agents("pig", GameAgents({"scripted": heuristic_factory(always_roll)}), version=1)
    return find_game("pig", 1)


def test_a_new_version_stands_beside_the_old(short_pig):
    old, new = (started("pig", chance=[5], version=version) for version in (0, 1))
    for env in (old, new):
        env.step(pig.ROLL)
    for env, version in ((old, 0), (new, 1)):
        for same in (env, envs.replay(env.record()), pickle.loads(pickle.dumps(env))):
            assert same.metadata["name"] == f"pig_v{version}"
            assert same.terminations["player_0"] == bool(version)
    assert gymnasium.make("zoobreak/pig-v1").unwrapped.games.game is short_pig
    assert find_game("pig") is GAMES["pig"] is not short_pig
    with pytest.raises(ValueError, match=r"unknown version 2 of pig\. Valid choices: 0, 1"):
        envs.make("pig", version=2)


def test_each_version_has_its_own_agents_and_policies(short_pig, tmp_path):
    pytest.importorskip("torch")
    from zoobreak.agents.networks import ModuleAgent, build
    from zoobreak.agents.networks.saving import save_policy

    assert agents.evaluate("random", "pig", games=8, version=1).against == "scripted"
    assert agents.evaluate("random", "pig", games=8).against == "random"
    assert agents.load("search", "pig", version=1).unwrapped._game is short_pig
    with pytest.raises(ValueError, match="pig has no 'scripted'"):
        agents.load("scripted", "pig")
    with pytest.raises(ValueError, match="cannot play pig_v1"):
        envs.make_single("pig", agents.load("random", "pig"), version=1)
    path, agent = tmp_path / "a.safetensors", ModuleAgent(build("default", "pig", version=1))
    save_policy(agent, path, short_pig, read_rule_sets(short_pig, {}, None), {})
    assert repr(agents.load(path, "pig")).endswith("for pig_v1>")
    with pytest.raises(ValueError, match="another version of pig: 1, not 0"):
        agents.load(path, "pig", version=0)


def test_a_game_that_outlasts_its_max_steps_raises_and_writes_no_further():
    env = started("pig")
    env.games.field("steps")[0] = pig.MAX_STEPS
    with pytest.raises(RuntimeError, match="MAX_STEPS"):
        env.step(pig.ROLL)


def test_the_default_chance_text_and_commentary():
    env = started("pig", chance=[3, 0], num_players=2, render_mode="ansi")
    before = env.games.position()
    env.step(pig.ROLL)
    assert env.render().splitlines()[:3] == [
        "Pig: player_0 to move",
        "banks: [0, 0, 0, 0]",
        "pot: 4",
    ]
    events = GAMES["pig"].commentary.events(before, pig.ROLL, env.games.position(), 1)
    assert events == ["player_0 chooses action 1."]
    env.step(pig.ROLL)
    assert (env.agent_selection, env.record()["chance"]) == ("player_1", [3, 0])
    with pytest.raises(ValueError, match="from 0 to 5"):
        env.reset(options={"chance": [6]})


def test_a_game_without_pictures_offers_text_alone():
    assert started("pig").metadata["render_modes"] == ["ansi"]
    with pytest.raises(ValueError, match="Valid choices: ansi"):
        envs.make("pig", render_mode="rgb_array")


@pytest.mark.slow
def test_search_beats_random_play_in_pig():
    result = agents.evaluate("search", "pig", against="random", games=400, seed=0, num_players=2)
    assert result.win_rate > 0.6


@pytest.mark.slow
def test_ppo_learns_pig_without_a_preset_or_a_network_of_its_own(tmp_path):
    pytest.importorskip("torch")
    from zoobreak.train import ppo

    small = {"steps": 100_000, "eval_games": 200, "curve_games": 100, "threads": 1, "seed": 0}
    run = ppo.run(None, tmp_path / "run", game="pig", rules={"num_players": 2}, **small)
    result = agents.evaluate(run, "pig", against="random", games=2000, seed=0)
    assert result.win_rate > 0.6
