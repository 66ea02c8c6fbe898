"""A game plugs in by one call, gets defaults for all but its rules, and is checked first."""

from types import SimpleNamespace

import numpy as np
import pytest

from tests import pig
from tests.envs.support import started
from zoobreak import agents, envs
from zoobreak.envs.engine.game import HEADER
from zoobreak.envs.engine.registry import GAMES, register_game
from zoobreak.envs.pingvasion import hidden


def changed_rules(without=None, **changes):
    kept = {name: value for name, value in vars(pig).items() if name != without}
    return {"rules": SimpleNamespace(**kept | changes)}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"name": "Zany-Penguins"}, "its name is taken"),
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
