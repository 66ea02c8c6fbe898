"""Perfect recall: `information_state` and `observation="history"`, against the rules' own words."""

import copy
import pickle
from collections import defaultdict
from itertools import combinations, permutations

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_array_equal, assert_equal

from tests.envs.support import (
    COPIES,
    VIEWS,
    Counter,
    Driver,
    build,
    is_over,
    pick,
    pingvasion_tasks,
    positions,
    seeded,
    seeds,
    started,
)
from zoobreak import agents, envs
from zoobreak.envs.engine.compiler import compiled
from zoobreak.envs.pingvasion import history, rules

LAYOUT = envs.observation_layout("pingvasion", observation="history")
USUAL = LAYOUT["drawn"].start
SMALLEST = {"num_players": 2, "rounds": 1, "zones": 1}
STATE, FIELDS = rules.STATE, history.OBSERVATION.dtype


def seen_by(env, seat):
    return env.observe(f"player_{seat}")["observation"]


def cards(vector, field):
    by_zone = vector[LAYOUT[field]].reshape(-1, 5)
    return [9 * row.argmax() + round(row.max() * 10) - 1 if row.any() else -1 for row in by_zone]


def ledgers(env, seed):
    """Plays a game, and yields at each position what each seat knows, as plain lists by round."""
    piles, players = env.record()["chance"], len(env.agents)
    generator, chosen = np.random.default_rng(seed), {}
    while True:
        public = seen_by(env, 0)
        now = round(public[LAYOUT["round"]][0] * 8), int(public[LAYOUT["stage"]].argmax())
        yield [knowledge(piles, chosen, now, seat) for seat in range(players)]
        if is_over(env):
            return
        action = int(pick(env.last()[0]["action_mask"], generator))
        chosen[*now, env.agents.index(env.agent_selection)] = action
        env.step(action)


def knowledge(piles, chosen, now, seat):
    players, pile = len(piles), piles[seat][: 4 + 2 * now[0]]
    drawn = sorted(pile[:4]) + [c for i in range(4, len(pile), 2) for c in sorted(pile[i : i + 2])]
    passed, received, plays = np.full((8, 2), -1), np.full((8, 2), -1), np.full((8, 5, 2), -1)
    for (number, stage, mover), card in chosen.items():
        offset, revealed = (mover - seat) % players, now > (number, stage | 1)
        if stage >= 2:
            plays[number, offset, stage % 2] = card if revealed or not offset else -1
        elif not offset:
            passed[number, stage] = card
        elif revealed and offset == (1 if stage else players - 1):
            received[number, 1 - stage] = card
    if players == 2:
        received.sort(axis=1)
    lists = {"passed": passed, "received": received, "plays": plays}
    known = {name: table.ravel().tolist() for name, table in lists.items()}
    return known | {"drawn": drawn + [-1] * (18 - len(drawn))}, now


@seeded(12)
@given(pingvasion_tasks(), seeds)
def test_the_history_holds_what_the_seat_has_seen_and_nothing_else(task, seed):
    env = started("pingvasion", seed, observation="history", **task[1])
    for step, by_seat in enumerate(ledgers(env, seed)):
        seat = (step + seed) % len(by_seat)
        vector, (expected, _) = seen_by(env, seat), by_seat[seat]
        assert {field: cards(vector, field) for field in expected} == expected
    assert env.observation_space("player_0").contains(env.last()[0])


@pytest.mark.parametrize("players", [2, 3, 4])
def test_both_forms_tell_apart_just_what_the_seat_can(players):
    """A deck this small makes many games look alike to one seat."""
    env = envs.make("pingvasion", observation="history", **SMALLEST | {"num_players": players})
    triples, worlds = set(), defaultdict(set)
    for seed in range(120):
        deck = np.random.default_rng(seed).permutation([0, 1, 2, 2, 3, 5, 5, 5, 6, 6, 7, 8])
        piles = [np.roll([3, 4, 4, 4], seed), *deck.reshape(3, 4)][:players]
        env.reset(options={"chance": piles})
        for by_seat in ledgers(env, seed):
            known = repr(by_seat[0])
            triples.add((known, env.information_state(0), seen_by(env, 0).tobytes()))
            worlds[known].add(env.state().tobytes())
    assert [len(set(column)) for column in zip(*triples, strict=True)] == [len(triples)] * 3
    assert sum(len(alike) > 1 for alike in worlds.values()) > 20


@pytest.mark.slow
def test_the_smallest_game_has_74150_information_states():
    deck = np.repeat(np.arange(9), COPIES[:9]).tolist()
    batch = envs.make_batch("pingvasion", 24, observation="history", **SMALLEST)
    passes = np.array([(*mine, first) for mine in permutations(range(4), 2) for first in (0, 1)])
    strings = {}
    for hand in set(combinations(deck, 4)):
        rest = np.repeat(np.arange(9), COPIES[:9] - np.bincount(hand, minlength=9)).tolist()
        for gifts in set(combinations(rest, 2)):
            kept = rest.copy()
            kept.remove(gifts[0]), kept.remove(gifts[1])
            seen = batch.reset(options={"chance": [hand, [*gifts, *kept[:2]]]})
            mine, his = np.take(hand, passes[:, :2]), np.take(gifts, passes[:, 2:] ^ [0, 1])
            for stage in range(3):
                for row, vector in enumerate(seen.observation):
                    if (key := hash(vector.tobytes())) not in strings:
                        strings[key] = batch.games.information_state(row, 0)
                if stage < 2:
                    batch.step(mine[:, stage])
                    seen = batch.step(his[:, stage])
    assert len(strings) == len(set(strings.values())) == 74_150


@seeded(15)
@given(pingvasion_tasks(), seeds)
def test_a_resample_keeps_the_seats_history_and_gives_all_a_legal_one(task, seed):
    env = started("pingvasion", seed, observation="history", illegal_action="raise", **task[1])
    for step, _ in enumerate(positions(env, seed)):
        if step % 5 == seed % 5 and not is_over(env):
            seat = step % len(env.agents)
            twin = env.resample(seat, step)
            assert twin.information_state(seat) == env.information_state(seat)
            assert_array_equal(seen_by(twin, seat), seen_by(env, seat))
            again = replayed(twin.games.position(), twin.games.actions[0], task[1])
            for other in range(len(env.agents)):
                assert_array_equal(seen_by(again, other), seen_by(twin, other))


def replayed(s, actions, options):
    piles = s.deck[: s.dealt].reshape(s.num_players, -1)
    env = started("pingvasion", 0, piles, observation="history", illegal_action="raise", **options)
    for action in actions[: s.steps]:
        env.step(action)
    return env


def test_a_resample_does_not_tell_which_card_the_opponent_passed_first():
    def resampled(first, second):
        env = started("pingvasion", 0, [[0, 1, 2, 2], [5, 6, 7, 8]], **SMALLEST)
        for action in (0, first, 1, second):
            env.step(action)
        return [env.resample(0, seed) for seed in range(12)]

    one, other = resampled(5, 6), resampled(6, 5)
    assert_equal([vars(world.games) for world in one], [vars(world.games) for world in other])
    assert {world.games.actions[0, 1] for world in one} == {5, 6}


@compiled
def imagine(vector, state, actions):
    return history.imagine(vector.view(FIELDS)[0], state.view(STATE)[0], actions)


@pytest.mark.slow
@seeded(15)
@given(pingvasion_tasks(), seeds)
def test_a_world_imagined_from_an_observation_replays_to_it(task, seed):
    env = started("pingvasion", seed, observation="history", **task[1])
    for step, _ in enumerate(positions(env, seed)):
        if step % 5 == seed % 5 and not is_over(env):
            vector = env.last()[0]["observation"]
            state, actions = np.zeros(STATE.itemsize, np.uint8), np.zeros(rules.MAX_STEPS, np.uint8)
            assert imagine(vector, state, actions)
            again = replayed(state.view(np.dtype((np.record, STATE)))[0], actions, task[1])
            assert_array_equal(seen_by(again, 0), vector)


def test_in_voila_lours_the_observation_is_the_usual_one_and_the_string_recalls_the_past():
    layouts = [
        envs.observation_layout("voila_lours", observation=o) for o in ("current", "history")
    ]
    assert layouts[0] == layouts[1]
    strings = []
    for seed, tile in [(0, 3), (1, 3), (0, 4)]:
        env = started("voila_lours", seed, ["shoe", "blank"], observation="history")
        for action in (1, 0, tile):
            env.step(action)
        strings.append(env.information_state("player_1"))
        assert env.resample(1, 5).information_state(1) == strings[-1]
    assert strings[0] == strings[1] != strings[2]


def vectors(view, output):
    if view in ("aec", "parallel"):
        return (output[0] if view == "aec" else output[0]["player_1"])["observation"]
    return output["observation" if view == "batch" else 0]


@pytest.mark.parametrize("view", VIEWS)
def test_every_view_appends_the_history_to_the_usual_observation_and_so_do_its_copies(view):
    usual = Driver(view, build(view, "pingvasion")).run(20)[-1]
    driver = Driver(view, build(view, "pingvasion", observation="history"))
    driver.run(10)
    for twin in (copy.deepcopy(driver), pickle.loads(pickle.dumps(driver)), driver):
        long = vectors(view, twin.run(10)[-1])
        assert_array_equal(long[..., :USUAL], vectors(view, usual))
        assert long.shape[-1] == LAYOUT["plays"].stop and long[..., LAYOUT["plays"]].any()


class Recalling:
    def __init__(self, observation):
        self.observation, self.sizes = observation, set()

    def probabilities(self, observation):
        self.sizes.add(observation["observation"].shape[1])
        return observation["action_mask"] / observation["action_mask"].sum(1, keepdims=True)


@pytest.mark.parametrize("form", ["current", "history"])
def test_each_agent_is_shown_the_form_that_it_asks_for(form):
    others = [Recalling("history"), Recalling("current"), Counter()]
    Driver("vector", build("vector", "pingvasion", others=others, observation=form)).run(2)
    agents.evaluate(others[0], "pingvasion", against=others[1], games=8, rounds=1)
    assert [agent.sizes for agent in others[:2]] == [{LAYOUT["plays"].stop}, {USUAL}]
    with pytest.raises(ValueError, match="Did you mean 'history'"):
        envs.make_single("pingvasion", Recalling("histroy"), seat=1).reset()


def test_a_loaded_agent_takes_either_form_unless_it_needs_the_history():
    usual, long = (started("pingvasion", observation=o).last()[0] for o in ("current", "history"))
    novice = agents.load("novice", "pingvasion")
    assert_array_equal(novice.probabilities(long), novice.probabilities(usual))
    recalling = agents.load(f"{__name__}:recalling", "pingvasion")
    assert recalling.act(long) in np.flatnonzero(long["action_mask"])
    with pytest.raises(ValueError, match="observation='history'"):
        recalling.act(usual)


def recalling(game, rules):
    return Recalling("history")
