"""Any sequence is a list and any mapping a dict, as Hydra's are neither `list` nor `dict`."""

import json
from collections import UserDict, UserList

import pytest

from zoobreak import envs
from zoobreak.envs.inputs.parameters import Parameters


def foreign(value):
    if isinstance(value, dict):
        return UserDict({key: foreign(item) for key, item in value.items()})
    return UserList(map(foreign, value)) if isinstance(value, list) else value


@pytest.fixture(params=[lambda value: value, foreign], ids=["plain", "foreign"])
def given(request):
    return request.param


def test_rules_and_variants(given):
    variants = given([{"paws": 2}, {"tiles": [2, 1, 1, 1]}])
    games = envs.make_batch("voila_lours", 2, variants=variants, tiles=given([3, 1, 1, 1])).games
    rules = [(one.paws, one.tiles) for one in games.variants]
    assert rules == [(2, (3, 1, 1, 1)), (1, (2, 1, 1, 1))]


def test_opponents(given):
    def first_seen(others):
        return envs.make_single("pingvasion", others, seat=2, num_players=3).reset(seed=0)[0]

    assert (first_seen(given(["novice", "random"])) == first_seen(("novice", "random"))).all()


def test_a_record(given):
    env = envs.make("pingvasion", num_players=2)
    env.reset(seed=0)
    env.step(env.last()[0]["action_mask"].argmax())
    record = json.loads(json.dumps(env.record()))
    assert envs.replay(given(record)).record() == record


def test_a_methods_settings(given):
    def train(task, seed, sizes: tuple[int, ...] = (), **settings): ...

    settings = {"sizes": [8, 4], "schedule": {"rates": [0.5, {"last": [1]}]}}
    stored = Parameters(train).stored(given(settings), "train")
    assert json.dumps(stored) == json.dumps(settings)


@pytest.mark.parametrize("text", ["ab", b"ab"])
def test_text_is_no_list(text):
    with pytest.raises(envs.InputError, match="must be a list"):
        envs.make_batch("voila_lours", 2, variants=text)
