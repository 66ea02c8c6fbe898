"""`resample`: the same to one seat, and fresh in all else."""

import copy
import pickle

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal, assert_equal

from tests.envs.support import (
    COPIES,
    Counter,
    Driver,
    counts,
    finish,
    is_over,
    pick,
    positions,
    seeded,
    seeds,
    started,
    tasks,
)
from zoobreak import envs

SINGLE_COPY = np.flatnonzero(COPIES == 1)
ONES = np.arange(0, 45, 9)


def holdings(s):
    """Each seat's cards in hand or face down."""
    return np.array(
        [
            s.hand[seat]
            + counts(s.passing[seat])
            + counts(s.played[seat]) * (s.stage < 4 or s.spotter[seat])
            for seat in range(s.num_players)
        ]
    )


def undrawn(s):
    piles = s.deck[: s.dealt].reshape(s.num_players, -1)
    return [*piles[:, 4 + 2 * s["round"] :].ravel(), *s.deck[s.dealt :]]


@seeded(40)
@given(tasks, seeds)
def test_a_resample_looks_the_same_and_plays_on(task, seed):
    game, rules = task
    env, generator = started(game, seed, **rules), np.random.default_rng(seed)
    for step, _ in enumerate(positions(env, seed)):
        seat = int(generator.integers(rules["num_players"]))
        agent, before = f"player_{seat}", env.games.states.copy()
        twin = env.resample(seat, step)
        assert_array_equal(env.games.states, before)
        assert_array_equal(*[e.observe(agent)["observation"] for e in (twin, env)])
        assert_array_equal(*[e.observe(agent)["action_mask"] for e in (twin, env)])
        assert (twin.agent_selection, twin.infos) == (env.agent_selection, env.infos)
        if game == "pingvasion" and not is_over(env):
            s, true = twin.games.position(), env.games.position()
            held = holdings(s)
            assert s.hand.min() >= 0
            assert_array_equal(s.hand.sum(axis=1), true.hand.sum(axis=1))
            assert_array_equal(held.sum(axis=1), s.held[: s.num_players])
            deck = COPIES * (np.arange(45) < 9 * rules["zones"])
            assert_array_equal(held.sum(axis=0) + s.shown + counts(undrawn(s)), deck)
        if step % 20 == 3:
            for _ in positions(twin, step):
                assert is_over(twin) or twin.last()[0]["action_mask"].any()
            assert not any(info["illegal_action"] for info in twin.infos.values())
            assert twin.state_space.contains(twin.state())


@seeded(25)
@given(tasks, seeds)
def test_a_resample_keeps_nothing_that_the_seat_does_not_know(task, seed):
    """Two worlds that differ in all that is hidden must give the same copy, byte for byte."""
    game, rules = task
    env = started(game, seed, **rules)
    for step, _ in enumerate(positions(env, seed)):
        if not is_over(env) and step % 3 == 0:
            seat = step // 3 % rules["num_players"]
            worlds = env, env.resample(seat, seed=1)
            assert_equal(*[vars(world.resample(seat, 2).games) for world in worlds])


def test_deals_that_look_alike_resample_alike():
    piles = started("pingvasion").record()["chance"]
    mine = piles[0][:4] + piles[0][:3:-1]
    first = started("pingvasion", 1, piles)
    second = started("pingvasion", 2, [mine, piles[2], piles[3], piles[1]])
    for env in (first, second):
        env.step(mine[0])
        env.step(env.last()[0]["action_mask"].argmax())
    assert pickle.dumps(first.resample(0, 3)) == pickle.dumps(second.resample("player_0", 3))


def reachable(seat, receiver, passes, players):
    """Where a card can be after so many passes, none of them to the seat."""
    places = {receiver}
    for _ in range(passes):
        places |= {(place + side) % players for place in places for side in (1, -1)} - {seat}
    return sorted(places)


def play_with_ledger(env, seed, style):
    """Yields each position with, for seat 0, the gifts of which no like has turned up since."""
    generator, players = np.random.default_rng(seed), len(env.agents)
    ledger, passed, take_ups = {}, {}, 0
    while not is_over(env):
        before = env.games.position()
        yield {card: reachable(0, to, take_ups - at, players) for card, (to, at) in ledger.items()}
        mask = env.last()[0]["action_mask"]
        action = int(style(before, mask, generator))
        passed[before.seat, before.stage] = action
        env.step(action)
        after = env.games.position()
        if before.stage == 1 and after.stage != 1:
            take_ups += 1
            for card in (passed[1, 1], passed[players - 1, 0]):
                ledger.pop(card, None)
            ledger[passed[0, 0]], ledger[passed[0, 1]] = (1, take_ups), (players - 1, take_ups)
        for card in np.flatnonzero(after.shown != before.shown):
            ledger.pop(card, None)


def liking(cards, mask, generator):
    liked = mask * np.isin(np.arange(45), cards)
    return pick(liked if liked.any() else mask, generator)


def at_random(s, mask, generator):
    return pick(mask, generator)


def round_the_table(s, mask, generator):
    """Seat 0 gives single copies to the left. They come round, and it gives them to the right."""
    left, right = s.given[0] > 0
    travelling = np.flatnonzero(left & ~right & (COPIES == 1))
    if s.seat == s.stage == 0:
        wanted = np.setdiff1d(SINGLE_COPY, travelling)
    else:
        wanted = travelling if s.stage == (s.seat == 0) else []
    return liking(wanted if mask[wanted].any() else np.flatnonzero(COPIES > 1), mask, generator)


def short_hands(s, mask, generator):
    """Seat 1 plays Ninja Twins and passes gifts on, so his hand is too short for them all."""
    gifts = np.flatnonzero(s.given[0, 0])
    if s.seat == 1 and s.stage in (0, 2):
        wanted = ONES if s.stage else gifts
        if mask[wanted].any():
            return liking(wanted, mask, generator)
    return liking(np.setdiff1d(np.arange(45), [*ONES, *gifts]), mask, generator)


def twins_for_seat_1(players, seed):
    others = np.repeat(np.arange(45), COPIES * ~np.isin(np.arange(45), ONES))
    cards = np.random.default_rng(seed).permutation(others)
    return np.insert(cards, 19 + np.arange(5), ONES)[: 18 * players].reshape(players, 18)


@pytest.mark.parametrize("players", [2, 3, 4, 5])
@pytest.mark.parametrize("style", [at_random, round_the_table, short_hands])
def test_gifts_go_only_where_they_could_have_gone(players, style):
    checked = short = 0
    for seed in range(4):
        deal = twins_for_seat_1(players, seed) if style is short_hands else None
        env = started("pingvasion", seed, deal, num_players=players)
        for step, places in enumerate(play_with_ledger(env, seed, style)):
            if step % 3:
                continue
            true, s = env.games.position(), env.resample(0, step).games.position()
            true_held, held = holdings(true), holdings(s)
            for card, seats in places.items():
                assert true_held[seats, card].any(), "the ledger itself is wrong"
                assert held[seats, card].any()
            if players == 2:
                assert (held[1] >= true.given[0, 0]).all()
            checked += len(places)
            short += true.given[0, 0].sum() > true.held[1]
    assert checked > 100
    assert short or style is not short_hands or players == 2


def test_cards_never_seen_fill_the_other_places_evenly():
    env = started("pingvasion", num_players=3, rounds=3, zones=2)
    for _ in range(6):
        env.step(env.last()[0]["action_mask"].argmax())
    true, draws = env.games.position(), 1500
    gifts = true.given[0].astype(int)
    unseen = (COPIES - true.hand[0] - gifts.sum(axis=0))[:18]
    seen = np.zeros((4, 45))
    for seed in range(draws):
        s = env.resample(0, seed).games.position()
        seen += [*(s.hand[1:3] - gifts), counts(s.deck[4]), counts(s.deck[23])]
    assert not seen[:, 18:].any()
    expected = seen.sum(axis=1, keepdims=True) * unseen / unseen.sum()
    assert (abs(seen[:, :18] - expected) <= 4.5 * np.sqrt(expected)).all()


@pytest.mark.parametrize("game", ["voila_lours", "pingvasion"])
def test_the_games_own_seed_does_not_bring_back_its_chance(game):
    def outcome(env):
        return b"".join(e.state().tobytes() for e in positions(copy.deepcopy(env), 0))

    same = 0
    for seed in range(20):
        env = started(game, seed)
        twin = env.resample(0, seed)
        same += outcome(twin) == outcome(env)
        twin.reset()
        same += outcome(twin) == outcome(env)
    assert same <= 1


def test_scripted_chance_is_dropped_and_the_past_is_kept():
    env = started("voila_lours", chance=["shoe"] * 8, paws=1)
    env.step(1)
    futures = set()
    for seed in range(40):
        twin = env.resample(0, seed)
        twin.step(1)
        futures.add(tuple(twin.record()["chance"]))
    assert futures == {("shoe", "shoe"), ("shoe", "paw")}
    assert envs.replay(finish(twin).record()).rewards == twin.rewards


def test_fresh_cards_have_no_record():
    twin = started("pingvasion").resample(0, 0)
    with pytest.raises(RuntimeError, match="no record"):
        twin.record()
    twin.reset()
    assert twin.record()["actions"] == []


@pytest.mark.parametrize("view", ["parallel", "single"])
def test_the_other_views_of_one_game_resample_too(view):
    arguments = {"others": Counter(), "seat": 0} if view == "single" else {}
    arguments["illegal_action"] = "raise"
    driver = Driver(view, getattr(envs, f"make_{view}")("pingvasion", **arguments))
    driver.run(4)
    env, before = driver.env, driver.env.state()
    driver.env = env.resample(0, 1)
    assert not np.array_equal(driver.env.state(), before)
    if view == "parallel":
        assert_equal(driver.env.observe("player_0"), driver.output[0]["player_0"])
        driver.output = [{agent: driver.env.observe(agent) for agent in env.agents}]
    driver.run(40)
    assert_array_equal(env.state(), before)


def test_a_bad_seat_is_refused():
    for seat in (4, -1, "player_4"):
        with pytest.raises(ValueError, match=r"from 0 to 3|unknown agent"):
            started("pingvasion").resample(seat, 0)
