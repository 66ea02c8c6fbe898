"""Rules that vary from game to game, in the batch and vector views."""

import copy
import pickle
from itertools import pairwise

import numpy as np
import pytest
from scipy import stats

from zoobreak import envs
from zoobreak.envs.engine.registry import find_game
from zoobreak.envs.engine.variants import read_rule_sets

RINGS = [{"paws": 2}, {"tokens": 5, "tiles": (4, 4, 1, 1)}, {}]
DECKS = [{"rounds": 1, "zones": 1}, {"rounds": 3, "table_points": True}]
CASES = [("voila_lours", RINGS), ("pingvasion", DECKS)]


def last_legal(masks):
    return masks.shape[1] - 1 - masks[:, ::-1].argmax(axis=1)


def played(batch, steps):
    seen = [batch.reset()]
    for _ in range(steps):
        seen.append(batch.step(last_legal(seen[-1].action_mask)))
    return seen


@pytest.mark.parametrize(("game", "variants"), CASES)
def test_a_game_is_that_of_its_variant_with_the_same_luck(game, variants):
    mixed = envs.make_batch(game, 40, seed=3, variants=variants, num_players=2)
    fixed = [envs.make_batch(game, 40, seed=3, num_players=2, **one) for one in variants]
    for _ in range(2):  # episodes
        seen, others = mixed.reset(), [batch.reset() for batch in fixed]
        variant, rows, going = seen.variant, np.arange(40), np.ones(40, bool)
        assert set(variant) == set(range(len(variants)))
        twins = copy.deepcopy([mixed, *fixed])
        while going.any():
            own = np.array([other.observation for other in others])[variant, rows]
            assert np.array_equal(seen.observation[going], own[going])
            assert np.array_equal(seen.variant[going], variant[going])
            seen, *others = (
                twin.step(last_legal(one.action_mask))
                for twin, one in zip(twins, [seen, *others], strict=True)
            )
            rewards = np.array([other.rewards for other in others])[variant, rows]
            assert np.array_equal(seen.rewards[going], rewards[going])
            going &= ~seen.terminated


def test_variant_is_that_of_the_game_now_observed_and_is_drawn_evenly():
    fields = envs.observation_layout("voila_lours")
    steps = played(envs.make_batch("voila_lours", 512, seed=0, variants=RINGS), 80)
    for seen in steps:
        paws, tokens = (seen.observation[:, fields[f]][:, 0] * 12 for f in ("paws", "tokens"))
        assert np.allclose(paws, np.array([2, 1, 1])[seen.variant])
        assert np.allclose(tokens, np.array([9, 5, 9])[seen.variant])
    pairs = pairwise(steps)
    moves = np.concatenate([(3 * a.variant + b.variant)[b.terminated] for a, b in pairs])
    counts = np.bincount(moves, minlength=9).reshape(3, 3)
    assert counts.sum() > 1000
    assert stats.chisquare(counts, axis=1).pvalue.min() > 0.001  # whatever came before


def test_the_seed_fixes_the_variants_for_any_size_and_threads():
    def variants(size, seed=1, threads=1):
        batch = envs.make_batch("voila_lours", size, seed, variants=RINGS, threads=threads)
        return np.array([seen.variant for seen in played(pickle.loads(pickle.dumps(batch)), 12)])

    large = variants(2048)
    assert np.array_equal(large, variants(2048, threads=2))
    assert np.array_equal(large[:, :16], variants(16))
    assert not np.array_equal(large[:, :16], variants(16, seed=2))


@pytest.mark.parametrize("variants", [None, [], (), [{}]])
def test_without_variants_all_plays_as_before(variants):
    ours = played(envs.make_batch("voila_lours", 8, 0, variants=variants), 20)
    theirs = played(envs.make_batch("voila_lours", 8, 0), 20)
    assert all(
        np.array_equal(a.observation, b.observation) for a, b in zip(ours, theirs, strict=True)
    )
    assert not ours[-1].variant.any()


@pytest.mark.parametrize(("game", "variants"), CASES)
def test_a_record_holds_the_rules_of_its_own_game(game, variants):
    vector = envs.make_vector(game, 12, "scripted", variants=variants, num_players=2)
    _, infos = vector.reset(seed=0)
    *_, infos = vector.step(last_legal(infos["action_mask"]))
    for row, index in enumerate(infos["variant"]):
        record = vector.record_game(row)
        rules = find_game(game).options.read({"num_players": 2} | variants[index])
        assert record["options"] == rules.plain()
        assert np.array_equal(envs.replay(record).state(), vector.state()[row])


class Fussy:
    """It has memory, and knows only the rules that it was built for."""

    def __init__(self, game, rules):
        self.tokens = rules["tokens"]

    def initial_state(self, n):
        return np.zeros((n, self.tokens))

    def step(self, observation, state):
        tokens = observation["observation"][:, envs.observation_layout("voila_lours")["tokens"]]
        assert np.allclose(tokens * 12, self.tokens)
        assert state.shape[1] == self.tokens
        masks = observation["action_mask"]
        return masks / masks.sum(axis=1, keepdims=True), state + 1


@pytest.mark.parametrize("name", ["optimal", f"{__name__}:Fussy"])
def test_an_opponent_that_knows_one_set_of_rules_is_loaded_for_each(name):
    def first_moves(**rules):
        vector = envs.make_vector("voila_lours", 32, name, seat=1, num_players=2, **rules)
        return vector.reset(seed=0)

    small = [{"tokens": 4, "tiles": (2, 2, 1, 1)}, {"tokens": 7, "tiles": (3, 2, 2, 1)}]
    observations, infos = first_moves(variants=small)
    for index, rules in enumerate(small):
        own = infos["variant"] == index
        assert own.any()
        assert np.array_equal(observations[own], first_moves(**rules)[0][own])


@pytest.mark.parametrize("make", [envs.make_batch, envs.make_vector])
@pytest.mark.parametrize(
    ("variants", "cause"),
    [
        ([{"paws": 2}, {"paws": 9}], r"variant 1, \{'paws': 9\}: paws must be from 1 to 8"),
        ([{"pasw": 2}], "variant 0.*Did you mean 'paws'"),
        ([{}, {"num_players": 2}], "variant 1.*same number of players"),
        ([{}, {}, {"mode": "competitive"}], "variant 2.*same mode"),
        ([{}, "paws=2"], "variant 1, 'paws=2': a variant maps options"),
        ({"paws": 2}, "must be a list"),
        ("generalisation", "must be a list"),
        ([{}] * 1025, "limit of 1,024"),
    ],
)
def test_a_bad_variant_is_named_up_front(make, variants, cause):
    with pytest.raises(envs.InputError, match=cause):
        make("voila_lours", 4, variants=variants)


def test_scripted_chance_must_suit_every_variant():
    batch = envs.make_batch("voila_lours", 4, variants=RINGS)
    with pytest.raises(envs.InputError, match="only 1 'turn' tiles"):
        batch.reset(options={"chance": ["shoe", "turn", "shoe", "turn"]})


@pytest.mark.parametrize(
    ("game", "rules", "variants"),
    [
        ("voila_lours", {}, [{"num_players": 2, "paws": 2}, {"num_players": 2, "tokens": 5}]),
        ("voila_lours", {"paws": 10}, [{"tokens": 11, "tiles": "4,4,1,1"}, {"Tokens": "12"}]),
        ("pingvasion", {"num_players": 2, "zones": 1}, [{"rounds": 1}, {"rounds": 2}]),
    ],
)
def test_the_rules_need_not_be_whole_without_a_variant(game, rules, variants):
    game = find_game(game)
    sets = read_rule_sets(game, rules, variants)
    assert sets.each() == tuple(game.options.read(rules | variant) for variant in variants)
    assert sets.shared.num_players == sets.each()[0].num_players
    assert read_rule_sets(game, sets.shared.plain(), sets.variants) == sets
