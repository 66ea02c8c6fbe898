"""`describe` and `rules_text`."""

import re

import numpy as np
import pytest

from tests.envs.support import SHIPPED, is_over, positions, started, task_id
from zoobreak import envs

EXPECTED = """\
You are player_0, and the others are numbered from your left neighbour on.

Pingvasion, round 2 of 2: time to pass a card to the left

               Antarctica   Desert
player_0 (you) -            5
  in hand      3 4 6 7      4
player_1       -            9*
Force (table cards); * marks the greatest.

player_0 holds 5 cards
player_1 holds 5 cards
Given to player_1, unseen since: Antarctica 5, Antarctica 9
Shown so far: Desert 5 and Desert 9
Your latest gifts, unseen since: Antarctica 9 to the left and Antarctica 5 to
    the right

Your game so far:
Round 1: drew Antarctica 3, Antarctica 5, Antarctica 9 and Desert 5; passed
    Antarctica 9 to the left and Antarctica 5 to the right; got Antarctica 4
    and Desert 4; played Desert 5; player_1 showed Desert 9
Round 2: drew Antarctica 6 and Antarctica 7

Legal moves:
1) pass Antarctica 3 to the left
2) pass Antarctica 4 to the left
3) pass Antarctica 6 to the left
4) pass Antarctica 7 to the left
5) pass Desert 4 to the left"""
FORMS = ["current", "history"]
small_tasks = pytest.mark.parametrize(
    ("game", "rules"),
    [
        ("voila_lours", {"num_players": 1}),
        ("voila_lours", {"num_players": 3, "mode": "competitive", "tiles": (3, 2, 1, 1)}),
        ("pingvasion", {"num_players": 2, "rounds": 2, "zones": 1}),
        ("pingvasion", {"num_players": 3, "rounds": 2, "zones": 1}),
    ],
    ids=task_id,
)
OTHER_VALUES = {
    "voila_lours": {
        "num_players": 3,
        "mode": "competitive",
        "tokens": 5,
        "paws": 2,
        "tiles": (6, 8, 3, 3),
    },
    "pingvasion": {
        "num_players": 3,
        "rounds": 5,
        "kamikaze_threshold": 10,
        "table_points": True,
        "reward": "margin",
    },
}


@small_tasks
def test_every_seat_is_told_its_legal_moves_or_that_it_has_none(game, rules):
    for env in positions(started(game, **rules), seed=0):
        for name in env.possible_agents:
            seen = env.observe(name)
            text = envs.describe(game, seen)
            assert len(re.findall(r"^\d+\) ", text, re.MULTILINE)) == seen["action_mask"].sum()
            assert (text == "The game is over.") == is_over(env)
            assert ("You are player_0" in text) != is_over(env)


@pytest.mark.parametrize("game", SHIPPED)
def test_the_parallel_views_action_for_waiting_is_no_move(game):
    env = envs.make_parallel(game, num_players=2)
    (observations, infos), waited = env.reset(seed=0), 0
    while env.agents:
        for name, seen in observations.items():
            assert ("Legal moves" in envs.describe(game, seen)) == infos[name]["acting"]
            waited += not infos[name]["acting"]
        actions = {name: seen["action_mask"].argmax() for name, seen in observations.items()}
        observations, _, _, _, infos = env.step(actions)
    assert waited


@pytest.mark.parametrize("form", FORMS)
@small_tasks
def test_the_words_tell_apart_all_observations(game, rules, form):
    batch = envs.make_batch(game, 16, seed=0, observation=form, **rules)
    step, texts, generator = batch.reset(), {}, np.random.default_rng(0)
    for _ in range(20):
        for vector, mask in zip(step.observation, step.action_mask, strict=True):
            seen = {"observation": vector, "action_mask": mask}
            texts[vector.tobytes()] = envs.describe(game, seen)
        step = batch.step((step.action_mask * generator.random(step.action_mask.shape)).argmax(1))
    assert len(set(texts.values())) == len(texts) > 50


def test_a_position_in_words():
    piles = [[8, 4, 13, 2, 5, 6], [3, 3, 12, 17, 9, 10]]
    rules = {"num_players": 2, "rounds": 2, "zones": 2}
    env = started("pingvasion", chance=piles, observation="history", **rules)
    for action in (8, 3, 4, 12, 13, 17):
        env.step(action)
    assert envs.describe("pingvasion", env.last()[0]) == EXPECTED


@pytest.mark.parametrize("game", SHIPPED)
def test_the_rules_say_every_option(game):
    usual = envs.rules_text(game)
    for name, value in OTHER_VALUES[game].items():
        assert envs.rules_text(game, **{name: value}) != usual, name


def test_the_rules_say_the_options_that_depend_on_others():
    assert "has 5 more turns" in envs.rules_text(
        "voila_lours", mode="competitive", last_chance_turns=5
    )
    assert "2 zones: Antarctica and Desert." in envs.rules_text("pingvasion", zones=2, rounds=1)


@pytest.mark.parametrize("game", SHIPPED)
def test_bad_input_is_refused(game):
    seen = started(game).last()[0]
    other = started(next(name for name in SHIPPED if name != game)).last()[0]
    for cause, observation in {
        "is a dict": seen["observation"],
        "shape": other,
        "one seat": {key: array[None] for key, array in seen.items()},
        "not one that": seen | {"observation": seen["observation"] / 2},
        "mask does not belong": seen | {"action_mask": 1 - seen["action_mask"]},
    }.items():
        with pytest.raises(ValueError, match=cause):
            envs.describe(game, observation)
    with pytest.raises(TypeError, match="unknown option 'player'"):
        envs.rules_text(game, player=2)
