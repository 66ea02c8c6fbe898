"""What holds in every game, under all options."""

import copy
import json

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal, assert_equal

from tests.envs.support import (
    COPIES,
    counts,
    finish,
    is_over,
    pick,
    pingvasion_tasks,
    positions,
    seeded,
    seeds,
    started,
    tasks,
    voila_tasks,
)
from zoobreak import envs
from zoobreak.envs.engine.loops import as_state
from zoobreak.envs.engine.registry import find_game


@seeded(60)
@given(tasks, seeds)
def test_every_game_ends_and_stays_within_its_spaces(task, seed):
    game, rules = task
    env = started(game, seed, **rules)
    keys = set(env.infos["player_0"])
    for step, _ in enumerate(positions(env, seed)):
        assert step <= find_game(game).rules.MAX_STEPS
        assert env.state_space.contains(env.state())
        assert all(set(info) == keys for info in env.infos.values())
        assert is_over(env) or not any(env.rewards.values())
        for agent in env.agents:
            moves = agent == env.agent_selection and not is_over(env)
            assert env.observe(agent)["action_mask"].any() == moves
        assert env.observation_space("player_0").contains(env.last()[0])
    replayed = envs.replay(json.loads(json.dumps(env.record())))
    assert replayed.record() == env.record()
    assert_equal((replayed.rewards, replayed.state()), (env.rewards, env.state()))


@seeded(30)
@given(pingvasion_tasks(), seeds)
def test_cards_are_conserved(task, seed):
    game, rules = task
    env = started(game, seed, **rules)
    piles = np.array(env.record()["chance"])
    assert (counts(piles) <= COPIES * (np.arange(45) < 9 * rules["zones"])).all()
    for _ in positions(env, seed):
        s = env.games.position()
        face_down = s.played[(s.stage < 4) | (s.spotter > 0)]
        present = s.hand.sum(axis=0) + counts(s.passing) + counts(face_down) + s.shown
        assert_array_equal(present, counts(piles[:, : 4 + 2 * s["round"]]))
        assert s.held.sum() == present.sum() - s.shown.sum()
    destroyed = s.shown - s.table.sum(axis=0)
    assert destroyed.min() >= 0
    assert not destroyed[np.arange(45) % 9 + 1 < rules["kamikaze_threshold"]].any()
    assert sum(env.rewards.values()) == pytest.approx(0, abs=1e-9)
    assert sum(info["win_share"] for info in env.infos.values()) == pytest.approx(1)


@seeded(60)
@given(voila_tasks(), seeds)
def test_tiles_are_conserved(task, seed):
    game, rules = task
    env = started(game, seed, **rules)
    for _ in positions(env, seed):
        s, fallen = env.games.position(), env.record()["chance"]
        removed = [fallen.count(back) for back in ("blank", "plus", "double_plus", "turn")]
        assert (s.backs + removed).tolist() == rules["tiles"]
        assert s.ring == s.backs.sum() > s.gaps.max()


@seeded(40)
@given(tasks, seeds)
def test_the_batch_and_the_aec_view_agree(task, seed):
    game, rules = task
    env, batch = started(game, seed, **rules), envs.make_batch(game, 2, seed, **rules)
    generator, seen = np.random.default_rng(seed), batch.reset()
    for _ in range(2):
        while not is_over(env):
            observation = env.last()[0]
            assert env.agent_selection == f"player_{seen.seat[0]}"
            assert_array_equal(observation["observation"], seen.observation[0])
            assert_array_equal(observation["action_mask"], seen.action_mask[0])
            assert_array_equal(env.state(), batch.state()[0])
            actions = pick(seen.action_mask, generator)
            env.step(actions[0])
            seen = batch.step(actions)
            assert seen.terminated[0] == is_over(env)
            assert seen.rewards[0].tolist() == list(env.rewards.values())
        assert seen.win_shares[0].tolist() == [info["win_share"] for info in env.infos.values()]
        assert seen.scores[0].tolist() == [info.get("score", 0) for info in env.infos.values()]
        env.reset()


def scrambled(env, seat, generator):
    """A copy with other cards wherever the seat cannot see. It need not be a possible game."""
    twin = copy.deepcopy(env)
    s = as_state(twin.games.game, twin.games.states[0])
    s.key ^= np.uint64(1)
    s.deck = generator.permutation(s.deck)
    for other in set(range(s.num_players)) - {seat}:
        for by_card in (s.hand, s.given):
            by_card[other] = np.roll(by_card[other], 1, axis=-1)
        hidden = [s.passing, s.latest_gift] + [s.played] * bool(s.stage < 4 or s.spotter[other])
        for cards in hidden:
            cards[other] = generator.integers(-1, 45, 2)
    return twin


@seeded(25)
@given(pingvasion_tasks(), seeds)
def test_what_a_seat_cannot_know_does_not_reach_it(task, seed):
    game, rules = task
    env, generator = started(game, seed, **rules), np.random.default_rng(seed)
    for _ in positions(env, seed):
        seat = int(generator.integers(rules["num_players"]))
        twin, agent = scrambled(env, seat, generator), f"player_{seat}"
        assert not np.array_equal(twin.state(), env.state())
        assert_equal(twin.observe(agent), env.observe(agent))


@seeded(25)
@given(pingvasion_tasks(), seeds)
def test_a_face_down_choice_tells_the_others_nothing(task, seed):
    game, rules = task
    env, stage = started(game, seed, **rules), envs.observation_layout(game)["stage"]
    for _ in positions(env, seed):
        if is_over(env):
            break
        mover, before = env.agent_selection, env.last()[0]
        twins = [copy.deepcopy(env), copy.deepcopy(env)]
        for twin, card in zip(twins, np.flatnonzero(before["action_mask"])[[0, -1]], strict=True):
            twin.step(card)
        stages = [o["observation"][stage].argmax() for o in (before, twins[0].last()[0])]
        if stages[0] == stages[1] or stages in ([0, 1], [2, 3], [4, 5]):
            if is_over(twins[0]):
                continue
            for agent in set(env.agents) - {mover}:
                assert_equal(*[(twin.observe(agent), twin.infos[agent]) for twin in twins])


@seeded(30)
@given(voila_tasks(), seeds)
def test_the_coming_chance_does_not_show(task, seed):
    game, rules = task
    record = finish(started(game, seed, **rules), seed).record()
    first, second = (started(game, n, record["chance"], **rules) for n in (1, 2))
    for env in positions(started(game, seed, **rules), seed):
        assert_equal(first.last(), env.last())
        assert_equal(second.last(), env.last())
        if not is_over(env):
            action = record["actions"][len(env.record()["actions"])]
            first.step(action)
            second.step(action)


def test_two_agents_face_the_same_backs_and_tokens():
    def drawn(seed, stop_after):
        env = started("voila_lours", seed, num_players=1, paws=2)
        shoes = envs.observation_layout("voila_lours")["shoes"]
        while not is_over(env):
            observation = env.last()[0]
            stops = observation["observation"][shoes].argmax() >= stop_after
            legal = np.flatnonzero(observation["action_mask"])
            env.step(legal[0] if stops else legal[-1])
        letters = "".join(name[0] if name in ("shoe", "paw") else "|" for name in chance(env))
        return [name for name in chance(env) if name not in ("shoe", "paw")], letters.split("|")

    def chance(env):
        return env.record()["chance"]

    for seed in range(30):
        (backs, turns), (other_backs, other_turns) = drawn(seed, 1), drawn(seed, 3)
        assert all(a == b for a, b in zip(backs, other_backs, strict=False))
        assert all(a[:1] == b[:1] for a, b in zip(turns, other_turns, strict=False) if a and b)
