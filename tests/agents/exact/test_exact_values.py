"""`agents.exact_values` against plain recursion, exact scores, played games and identities."""

import itertools
import pickle
import subprocess
import sys

import numpy as np
import pytest

from tests.agents.exact.recursion import VoilaRecursion, pingvasion_recursion, seen_in
from zoobreak import agents, envs
from zoobreak.agents.evaluation import values as module
from zoobreak.agents.exact import limits
from zoobreak.envs.engine.counting import SOLVER, counting

VOILA, PING = "voila_lours", "pingvasion"
# Small rings, where no tile may be free, keepers drop out and last chances run out.
SMALL = {"num_players": 2, "tokens": 4, "paws": 1, "tiles": (3, 1, 1, 1)}
RIVALS = SMALL | {"mode": "competitive", "last_chance_turns": 2}
ONE_ZONE = {"num_players": 2, "rounds": 1, "zones": 1}
CURRENT = envs.make(PING).observation_space("player_0")["observation"].shape[0]


class Linear:
    """A softmax of a linear map. With `cut`, it never plays an action far below the best."""

    def __init__(self, seed, cut=0.0, observation="current"):
        self.weights = np.random.default_rng(seed).normal(size=(1024, 45))
        self.cut, self.observation = cut, observation

    def probabilities(self, observation):
        vectors, masks = observation["observation"], observation["action_mask"]
        odds = masks * np.exp(vectors @ self.weights[: vectors.shape[1], : masks.shape[1]] / 3)
        odds[odds < self.cut * odds.max(axis=1, keepdims=True)] = 0
        return odds / odds.sum(axis=1, keepdims=True)


class Forgetful(Linear):
    """Takes observations of Pingvasion in either form."""

    def probabilities(self, seen):
        return super().probabilities(seen | {"observation": seen["observation"][:, :CURRENT]})


def joined(values):
    parts = [vars(rows) for rows in values.decisions()]
    return agents.Decisions(**{key: np.concatenate([p[key] for p in parts]) for key in parts[0]})


def opening(game=VOILA, **rules):
    env = envs.make(game, **rules)
    env.reset(seed=0)
    return env.last()[0]


def expected_reward(agent, rules):
    return 2 * agents.evaluate(agent, VOILA, exact=True, **rules).win_rate - 1


def assert_equal(found, expected):
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    "rules",
    [
        {"num_players": 1, "tokens": 5, "paws": 2, "tiles": (3, 2, 1, 2)},
        SMALL,
        {"num_players": 3, "tokens": 3, "paws": 1, "tiles": (4, 1, 0, 1)},
        {"num_players": 4, "tokens": 9, "paws": 1, "tiles": (3, 0, 0, 2)},
        RIVALS,
        RIVALS | {"num_players": 3, "tokens": 3, "tiles": (3, 1, 1, 1), "last_chance_turns": 1},
        RIVALS | {"num_players": 4, "tokens": 2, "tiles": (3, 1, 0, 1), "last_chance_turns": 9},
    ],
)
def test_every_position_has_the_values_of_plain_recursion(rules):
    agent = Linear(0, cut=0.3)
    seen, q, visits = VoilaRecursion(agent, rules).decisions()
    values = agents.exact_values(agent, VOILA, **rules)
    assert_equal(values.q(seen), q)
    assert_equal(values.v(seen), np.nansum(agent.probabilities(seen) * q, axis=1))
    assert_equal(values.visits(seen), visits)

    unforced, rows = seen["action_mask"].sum(axis=1) > 1, joined(values)
    assert not unforced.all() and not visits.all()
    reached = {vector.tobytes() for vector in seen["observation"][unforced & (visits > 0)]}
    assert sorted(vector.tobytes() for vector in rows.observation) == sorted(reached)
    assert_equal(rows.probabilities, agent.probabilities(vars(rows)))
    for name in ("v", "q", "visits"):
        assert_equal(getattr(rows, name), getattr(values, name)(vars(rows)))


@pytest.mark.parametrize(
    ("agent", "hand", "rules"),
    [
        (Linear(1, 0.3, "history"), (1, 2, 2, 7), {"reward": "margin", "table_points": True}),
        (Forgetful(2, 0.8), (0, 3, 3, 3), {"kamikaze_threshold": 5}),
    ],
)
def test_information_states_have_the_values_of_plain_recursion(agent, hand, rules):
    seen, q, visits = pingvasion_recursion(agent, hand, ONE_ZONE | rules)
    values = agents.exact_values(agent, PING, **ONE_ZONE, **rules)
    assert 0 < np.count_nonzero(visits) < len(visits)
    assert_equal(values.q(seen), q)
    assert_equal(values.visits(seen), visits)
    v = np.nansum(agent.probabilities(seen) * q, axis=1)
    assert_equal(values.v(seen), np.where(visits, v, np.nan))

    listed = [vector.tobytes() for rows in values.decisions() for vector in rows.observation]
    once_each, unforced = set(listed), seen["action_mask"].sum(axis=1) > 1
    assert len(once_each) == len(listed)
    is_listed = [vector.tobytes() in once_each for vector in seen["observation"]]
    assert is_listed == list(unforced & (visits > 0))


@pytest.mark.parametrize("name", ["random", "scripted"])
def test_the_opening_is_worth_the_exact_score(name):
    values = agents.exact_values(name, VOILA, num_players=2)
    assert_equal(values.v(opening(num_players=2)), expected_reward(name, {"num_players": 2}))
    assert values.visits(opening(num_players=2)) == 1
    assert max(len(rows.v) for rows in values.decisions()) <= 8192


@pytest.mark.parametrize(
    ("game", "rules"),
    [
        (VOILA, {"num_players": 2, "tiles": (4, 3, 2, 2)}),
        (VOILA, RIVALS | {"num_players": 3, "tiles": (4, 2, 1, 2)}),
        (PING, ONE_ZONE),
        pytest.param(PING, ONE_ZONE | {"zones": 2, "reward": "margin"}, marks=pytest.mark.slow),
    ],
)
def test_played_games_pay_the_values_and_make_the_visits(game, rules):
    name, games = "random" if game == VOILA else "scripted", 4000
    values, agent = agents.exact_values(name, game, **rules), agents.load(name, game, 0, **rules)
    simulator = envs.make_simulator(game, seed=0, observation="history", **rules)
    states, met = simulator.start(games), np.zeros(games)
    promised, weights = np.zeros((2, games, rules["num_players"]))
    while len(rows := np.flatnonzero(~states.terminated)):
        seen, seats = seen_in(states[rows]), states.seat[rows]
        actions = agent.act(seen)
        q = values.q(seen)[np.arange(len(rows)), actions]
        # Errors must not go with the value, which a plain mean of them could not show.
        promised[rows, seats] += q * (1 + q)
        weights[rows, seats] += 1 + q
        met[rows] += seen["action_mask"].sum(axis=1) > 1
        states[rows] = simulator.step(states[rows], actions)
    errors = (weights * states.rewards - promised).sum(axis=1)
    visits = sum(rows.visits.sum() for rows in values.decisions())
    for sample, mean in ((errors, 0), (met, visits)):
        assert sample.mean() == pytest.approx(mean, abs=4 * sample.std() / games**0.5)


def test_values_obey_bellmans_equation():
    rules = {"num_players": 2, "tiles": (4, 3, 2, 2)}
    values = agents.exact_values(Linear(3), VOILA, **rules)
    rows, simulator = joined(values), envs.make_simulator(VOILA, **rules)
    assert_equal(rows.v, np.nansum(rows.probabilities * rows.q, axis=1))

    def worth(states):
        found, chances = states.rewards[:, 0], states.chance
        decides = states.action_mask.any(axis=1)
        found[decides] = values.v(seen_in(states[decides]))
        waiting, outcomes = np.nonzero(chances)
        if len(waiting):
            after = worth(simulator.resolve(states[waiting], outcomes))
            np.add.at(found, waiting, chances[waiting, outcomes] * after)
        return found

    legal, actions = np.nonzero(rows.action_mask)
    after = simulator.apply(simulator.sample(vars(rows))[legal], actions)
    assert_equal(rows.q[legal, actions], worth(after))


def test_one_policys_advantages_add_up_to_anothers_lead():
    old, new = Linear(4, cut=0.9), Linear(5)
    values = agents.exact_values(old, VOILA, **SMALL)
    rows = joined(agents.exact_values(new, VOILA, **SMALL))
    advantages = values.q(vars(rows)) - values.v(vars(rows))[:, None]
    lead = rows.visits @ np.nansum(rows.probabilities * advantages, axis=1)
    assert abs(lead) > 0.01 and not values.visits(vars(rows)).all()
    assert_equal(lead, expected_reward(new, SMALL) - expected_reward(old, SMALL))


@pytest.mark.parametrize(("game", "rules"), [(VOILA, SMALL), (PING, ONE_ZONE)])
def test_the_policy_gradient_is_that_of_finite_differences(game, rules):
    agent, moved = (Linear(6, observation="history") for _ in range(2))
    direction, step, slope = Linear(7).weights, 1e-5, 0
    for rows in agents.exact_values(agent, game, **rules).decisions():
        logits = rows.observation @ direction[: rows.observation.shape[1], : rows.q.shape[1]] / 3
        advantages = rows.q - rows.v[:, None]
        slope += rows.visits @ np.nansum(rows.probabilities * advantages * logits, axis=1)
    rewards = []
    for sign in (1, -1):
        moved.weights = agent.weights + sign * step * direction
        against = "self" if game == VOILA else agent
        rewards.append(2 * agents.evaluate(moved, game, against, exact=True, **rules).win_rate - 1)
    seats = 1 if game == VOILA else 2  # Visits count both rivals, and only one of them moved.
    assert slope / seats == pytest.approx((rewards[0] - rewards[1]) / (2 * step), rel=1e-5)


def test_optimal_has_its_own_action_values():
    rules = {"num_players": 2, "paws": 2, "tiles": (4, 3, 2, 2)}
    optimal = agents.load("optimal", VOILA, **rules)
    everywhere = vars(joined(agents.exact_values("random", VOILA, **rules)))
    q = agents.exact_values(optimal, VOILA, **rules).q(everywhere)
    assert_equal(q, 2 * optimal.action_values(everywhere) - 1)


@pytest.mark.parametrize("rules", [SMALL, RIVALS | {"num_players": 3}])
def test_an_agent_is_asked_only_about_choices_that_the_rules_allow(rules):
    scripted = agents.load("scripted", VOILA, **rules)  # It refuses any other observation.

    class Wrapper:
        def probabilities(self, observation):
            assert (observation["action_mask"].sum(axis=1) > 1).all()
            return scripted.probabilities(observation)

    wrapped, named = (agents.exact_values(one, VOILA, **rules) for one in (Wrapper(), "scripted"))
    assert_equal(joined(wrapped).q, joined(named).q)


@pytest.mark.parametrize(("game", "rules"), [(VOILA, SMALL), (PING, ONE_ZONE)])
def test_one_decision_or_none_is_looked_up_as_a_batch_is(game, rules):
    values = pickle.loads(pickle.dumps(agents.exact_values("random", game, **rules)))
    one = opening(game, observation="history", **rules)
    batch = {key: np.array([value] * 2, np.float16) for key, value in one.items()}
    for look_up, shape in [
        (values.v, ()),
        (values.visits, ()),
        (values.q, one["action_mask"].shape),
    ]:
        assert look_up(one).shape == shape
        assert_equal(look_up(batch), [look_up(one)] * 2)
        assert look_up({key: rows[:0] for key, rows in batch.items()}).shape == (0, *shape)


def test_values_stay_those_of_the_agent_as_it_was():
    agent = Linear(8, cut=0.9)
    values = agents.exact_values(agent, VOILA, **SMALL)
    agent.weights *= -1
    expected = agents.exact_values(Linear(8, cut=0.9), VOILA, **SMALL)
    next(values.decisions()).q[:] = 0
    assert_equal(joined(values).probabilities, joined(expected).probabilities)
    assert_equal(joined(values).q, joined(expected).q)


def test_a_policy_file_brings_its_rules_and_fits_a_batch():
    from zoobreak.agents.networks import ModuleAgent
    from zoobreak.train.selfplay import Rollouts

    path = "agents/weights/voila_lours_one_keeper.safetensors"
    network = agents.load(path, VOILA).module
    assert agents.exact_values(path, VOILA).v(opening(num_players=1)) > 0.9
    values = agents.exact_values(ModuleAgent(network), VOILA, num_players=1)
    batch = Rollouts(VOILA, 500, seed=0, num_players=1).collect(network)
    assert values.v(vars(batch)).mean() == pytest.approx(batch.value.mean(), abs=0.05)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"paws": 2}, "rules differ in paws"),
        ({"num_players": 3}, "rules differ in num_players"),
        ({"mode": "competitive"}, "rules differ in competitive"),
        ({"tiles": (2, 2, 1, 1)}, r"not a decision in the game that was solved .*\(3, 1, 1, 1\)"),
        ({"tiles": (8, 6, 3, 3)}, "not a decision in the game that was solved"),
    ],
)
def test_an_observation_of_other_rules_is_refused(other, message):
    with pytest.raises(agents.InputError, match=message):
        agents.exact_values("random", VOILA, **SMALL).v(opening(**SMALL | other))


def test_pingvasion_needs_the_history_of_its_own_rules():
    values = agents.exact_values("scripted", PING, **ONE_ZONE)
    with pytest.raises(agents.InputError, match="observation='history'"):
        values.v(opening(PING, **ONE_ZONE))
    for other in ({"zones": 2}, {"rounds": 2}, {"reward": "margin"}):
        with pytest.raises(agents.InputError, match="rules differ in"):
            values.v(opening(PING, observation="history", **ONE_ZONE | other))
    with pytest.raises(agents.InputError, match="pingvasion has observations of shape"):
        values.v(opening(**SMALL))


def test_what_is_no_decision_is_refused():
    values, env = agents.exact_values("random", VOILA, **SMALL), envs.make(VOILA, **SMALL)
    env.reset(seed=0, options={"chance": ["shoe"] * 3})
    first, waiting = env.observe("player_0"), env.observe("player_1")
    for _ in range(3):
        env.step(1)
    assert env.terminations["player_0"]
    offered_a_move = waiting | {"action_mask": np.eye(21, dtype=np.int8)[0]}
    for seen in (waiting, offered_a_move, env.observe("player_0")):
        with pytest.raises(agents.InputError, match="not to move"):
            values.v(seen)
    with pytest.raises(agents.InputError, match="mask does not belong"):
        values.q(first | {"action_mask": np.ones(21)})


def test_a_long_batch_is_answered_in_order_and_a_fault_is_named_by_its_row():
    values = agents.exact_values("random", VOILA, num_players=2, tiles=(4, 3, 2, 2))
    rows = joined(values)
    assert_equal(values.q(vars(rows)), rows.q)
    rows.action_mask[5000] = 1
    with pytest.raises(agents.InputError, match="observation 5000 of the batch"):
        values.q(vars(rows))


class Remembers:
    def initial_state(self, n):
        return np.zeros(n)

    def step(self, observation, state):
        raise AssertionError


class Samples:
    generator = np.random.default_rng(0)

    def probabilities(self, observation):
        masks = observation["action_mask"]
        return np.eye(masks.shape[1])[(masks * self.generator.random(masks.shape)).argmax(axis=1)]


@pytest.mark.parametrize(
    ("agent", "game", "rules", "message"),
    [
        (Remembers(), VOILA, SMALL, "has memory"),
        (Samples(), VOILA, SMALL, "in two ways"),
        (Samples(), PING, ONE_ZONE, "in two ways"),
        ("random", VOILA, {"num_players": 4}, "MB of memory"),
        ("random", PING, {}, "num_players=2, rounds=1 and zones is at most 2"),
        ("random", PING, ONE_ZONE | {"zones": 3}, "at most 2"),
        ("random", "pig", {}, "no exact solver"),
    ],
)
def test_what_cannot_be_computed_is_refused(agent, game, rules, message, monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 2e9)
    with pytest.raises(agents.InputError, match=message):
        agents.exact_values(agent, game, **rules)


def test_computing_and_looking_up_count_as_a_solver_and_play_no_move():
    seen = opening(**SMALL)
    with counting() as computing:
        values = agents.exact_values("random", VOILA, **SMALL)
    with counting() as looking_up:
        values.v(seen)
    with counting() as listing:
        next(values.decisions())
    for tally in (computing, looking_up, listing):
        assert (tally.touched, tally.moves) == ({SOLVER}, 0)


@pytest.mark.parametrize(
    ("progress", "seconds", "shown"), [(None, 0, 0), (None, 1, 1), (True, 0, 1), (False, 1, 0)]
)
def test_long_work_shows_progress(progress, seconds, shown, monkeypatch, capsys):
    monkeypatch.setattr(module, "perf_counter", itertools.count(0, seconds).__next__)
    agents.exact_values("random", VOILA, progress=progress, **SMALL)
    assert capsys.readouterr().err.count("Exact values") == shown


@pytest.mark.slow
def test_no_torch_is_needed():
    code = f"""
import sys; sys.modules["torch"] = None
from zoobreak import agents
for game, rules in {[(VOILA, SMALL), (PING, ONE_ZONE)]}:
    next(agents.exact_values("scripted", game, **rules).decisions())"""
    subprocess.run([sys.executable, "-c", code], check=True)
