"""The simulator plays the games of the other views, with chance in the open."""

import copy
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import chisquare

from tests.envs.support import COPIES, GAMES, TASKS, finish, pick, positions, started, task_id
from zoobreak import agents, envs
from zoobreak.envs.engine.counting import counting

every_game = pytest.mark.parametrize("game", GAMES)
ATTRIBUTES = (
    "seat",
    "terminated",
    "awaits_chance",
    "observation",
    "action_mask",
    "chance",
    "rewards",
)
FORMS = ["current", pytest.param("history", marks=pytest.mark.slow)]
HAND = envs.observation_layout("pingvasion")["hand"]


def seen(states):
    return {"observation": states.observation, "action_mask": states.action_mask}


def repeated(observation, count):
    return {key: np.tile(row, (count, 1)) for key, row in observation.items()}


def assert_same(states, others):
    for name in ATTRIBUTES:
        assert_array_equal(getattr(states, name), getattr(others, name))


def played(simulator, states, steps, seed=0):
    generator = np.random.default_rng(seed)
    for _ in range(steps):
        states = simulator.step(states, pick(states.action_mask, generator))
    return states


def before_chance(simulator, count=1):
    """Copies of one state that awaits chance, of the state before it, and of the move between."""
    states = simulator.start(1)
    while not simulator.apply(states, actions := states.action_mask.argmax(1)).awaits_chance[0]:
        states = simulator.step(states, actions)
    states, actions = states[[0] * count], np.repeat(actions, count)
    return simulator.apply(states, actions), states, actions


def assert_drawn_by(counts, chances):
    assert not counts[chances == 0].any()
    assert chisquare(counts[chances > 0], counts.sum() * chances[chances > 0]).pvalue > 1e-4


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("game", "rules"), TASKS, ids=task_id)
def test_it_plays_as_the_aec_view_does(game, rules, form):
    simulator = envs.make_simulator(game, 0, observation=form, **rules)
    for seed in range(3):
        first = finish(started(game, seed, **rules), seed)
        record, outcomes = first.record(), first.games.past(0)[0]
        env = started(game, chance=record["chance"], observation=form, **rules)
        states = simulator.start(1)
        if game == "pingvasion":  # No call sets a deal, and later cards are drawn in pairs.
            env.games.game.simulated.pack(env.games.states[0], states._packed[0])
            piles = np.reshape(outcomes, (simulator.num_players, -1, 2))
            outcomes = piles[:, 2:].transpose(1, 0, 2).ravel().tolist()
        for action in record["actions"]:
            assert env.agent_selection == f"player_{states.seat[0]}"
            for key, row in env.last()[0].items():
                assert_array_equal(seen(states)[key], [row])
            assert not (states.terminated[0] or states.rewards.any() or states.chance.any())
            env.step(action)
            states = simulator.apply(states, [action])
            while states.awaits_chance[0]:
                assert states.chance.sum() == pytest.approx(1)
                assert not (states.action_mask.any() or states.observation.any())
                states = simulator.resolve(states, [outcomes.pop(0)])
        assert states.terminated[0] and not outcomes and not states.action_mask.any()
        assert_array_equal(
            states.observation[0], env.observe(f"player_{states.seat[0]}")["observation"]
        )
        assert states.rewards[0].tolist() == list(env.rewards.values())
        assert states.win_shares[0].tolist() == [info["win_share"] for info in env.infos.values()]
        assert states.scores[0].tolist() == [info.get("score", 0) for info in env.infos.values()]


@pytest.mark.parametrize("players", [1, 2])
def test_an_expectimax_on_it_alone_gives_the_values_of_optimal(players):
    rules = {"num_players": players, "tiles": (3, 1, 1, 1), "tokens": 4}
    simulator, known = envs.make_simulator("voila_lours", 0, **rules), {}

    def action_values(state):
        if (key := state.observation.tobytes()) not in known:
            actions, values = (
                np.flatnonzero(state.action_mask),
                np.full(simulator.num_actions, np.nan),
            )
            after = simulator.apply(state[[0] * len(actions)], actions)
            values[actions] = [value(one) for one in after]
            known[key] = state, values
        return known[key][1]

    def value(state):
        if state.terminated[0]:
            return (state.rewards[0, 0] + 1) / 2
        if not state.awaits_chance[0]:
            return np.nanmax(action_values(state))
        outcomes = np.flatnonzero(state.chance)
        later = simulator.resolve(state[[0] * len(outcomes)], outcomes)
        return state.chance[0, outcomes] @ [value(one) for one in later]

    action_values(simulator.start(1))
    states = simulator.start(len(known))
    for row, (state, _) in enumerate(known.values()):
        states[row] = state
    exact = agents.load("optimal", "voila_lours", **rules).action_values(seen(states))
    assert len(known) > 100
    assert_allclose([values for _, values in known.values()], exact, rtol=0, atol=1e-9)


@every_game
def test_copies_of_one_state_part_ways_by_the_stated_chances(game):
    simulator = envs.make_simulator(game, 0, num_players=2)
    after, states, actions = before_chance(simulator, 6000)
    odds = after.chance[0]
    for later in (simulator.step(states, actions), simulator.resolve(after)):
        assert not later.awaits_chance.any()
        if game == "pingvasion":  # Seat 0 draws two cards, each by the odds of the first.
            held = later.observation[:, HAND]
            counts = (held - held.min(axis=0)).sum(axis=0, dtype=float)
        else:
            outcomes = np.flatnonzero(odds)
            each = simulator.resolve(after[: len(outcomes)], outcomes).observation
            counts = np.zeros(len(odds))
            counts[outcomes] = (later.observation[:, None] == each).all(axis=2).sum(axis=0)
        assert counts.sum() == len(later) * (2 if game == "pingvasion" else 1)
        assert_drawn_by(counts, odds)
    assert (simulator.step(states, actions).observation != later.observation).any()


@every_game
def test_random_play_ends_as_in_a_batch(game):
    simulator, count = envs.make_simulator(game, 1), 3000
    ended = played(simulator, simulator.start(count), 400)
    batch, generator = envs.make_batch(game, count, 1), np.random.default_rng(0)
    step, results = batch.reset(), np.full((count, 8), np.nan)
    while np.isnan(results).any():
        step = batch.step(pick(step.action_mask, generator))
        first = step.terminated & np.isnan(results[:, 0])
        results[first] = np.hstack([step.rewards, step.scores])[first]
    assert ended.terminated.all()
    gaps = np.hstack([ended.rewards, ended.scores]).mean(axis=0) - results.mean(axis=0)
    assert (abs(gaps) <= 4 * results.std(axis=0) * (2 / count) ** 0.5).all()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("game", "rules"), TASKS, ids=task_id)
def test_a_sampled_world_looks_the_same_and_plays_to_its_end(game, rules, form):
    env = started(game, observation=form, **rules)
    each = [env.last()[0] for _ in positions(env, 0)][:-1]
    batch = {key: np.array([one[key] for one in each]) for key in each[0]}
    simulator = envs.make_simulator(game, 0, observation=form, num_players=env.num_agents)
    worlds = simulator.sample(batch)
    assert not worlds.seat.any()
    for key, rows in seen(worlds).items():
        assert_array_equal(rows, batch[key])
    later = played(simulator, worlds, 3)
    simulator.sample(seen(later[~later.terminated]))  # The other seats see real positions too.
    assert played(simulator, later, 500).terminated.all()


@pytest.mark.parametrize("form", FORMS)
def test_the_cards_that_a_seat_has_not_seen_are_sampled_evenly(form):
    observation = started("pingvasion", num_players=2, observation=form).last()[0]
    simulator = envs.make_simulator("pingvasion", 0, num_players=2)  # It takes either form.
    worlds = simulator.sample(repeated(observation, 5000))
    rivals = simulator.step(worlds, worlds.action_mask.argmax(axis=1)).observation[:, HAND]
    unseen = COPIES - observation["observation"][HAND]
    assert_drawn_by(rivals.sum(axis=0, dtype=float), unseen / unseen.sum())


def test_a_sampled_rival_holds_the_cards_that_he_was_given():
    env = started("pingvasion", num_players=2)
    for _ in range(4):
        env.step(env.last()[0]["action_mask"].argmax())
    simulator = envs.make_simulator("pingvasion", 0, num_players=2)
    worlds = played(simulator, simulator.sample(repeated(env.last()[0], 200)), 1)
    assert worlds.action_mask[:, env.record()["actions"][::2]].all()


@every_game
def test_the_seed_fixes_all_draws_whatever_the_threads(game):
    def run(seed, threads=1):
        simulator = envs.make_simulator(game, seed, threads=threads)
        states = played(simulator, simulator.sample(seen(simulator.start(2100))), 14)
        return simulator.resolve(simulator.apply(states, states.action_mask.argmax(axis=1)))

    assert_same(run(3), run(3, threads=2))
    assert (run(3).observation != run(4).observation).any()


def test_each_new_game_draws_a_variant():
    variants = [{"paws": 1}, {"paws": 3}]
    states = envs.make_simulator("voila_lours", 0, variants=variants).start(2000)
    paws = states.observation[:, envs.observation_layout("voila_lours")["paws"]]
    values, counts = np.unique(paws * 12, return_counts=True)
    assert values.tolist() == [1, 3]
    assert_drawn_by(counts, np.full(2, 0.5))


@every_game
def test_no_call_changes_its_argument_and_idle_rows_pass(game):
    simulator = envs.make_simulator(game, 0)
    after, states, actions = before_chance(simulator, 2)
    states[1] = after[1] = ended = played(simulator, simulator.start(1), 500)
    before, actions[1] = (copy.deepcopy(states), copy.copy(after)), -7
    outcomes = [after.chance[0].argmax(), 999]
    for later in (
        simulator.step(states, actions),
        simulator.apply(states, actions),
        simulator.resolve(after, outcomes),
        simulator.resolve(after),
    ):
        assert_same(later[1], ended)
    assert_same(simulator.resolve(states, [999, -1]), states)
    states.observation[:] = states.seat[:] = states.terminated[:] = 1
    assert_same(states, before[0])
    assert_same(after, before[1])


def test_states_are_indexed_as_an_array_is_but_always_copied():
    simulator = envs.make_simulator("pingvasion", 0)
    states, others = simulator.start(5), simulator.start(5)
    rows = states.observation
    mask = np.array([1, 0, 0, 1, 1], bool)
    for index in (
        slice(1, None, 2),
        slice(None, None, -1),
        [4, -1, 0],
        mask,
        np.nonzero(mask),
        [],
        ...,
    ):
        assert_array_equal(states[index].observation, rows[index])
    assert_array_equal(states[-2].observation, rows[[-2]])
    states[:2][0] = others[0]
    assert_array_equal(states.observation, rows)
    states[mask], rows[mask] = others[:3], others.observation[:3]
    states[:2], rows[:2] = others[4], others.observation[4]
    states[::-1] = states
    assert_array_equal(states.observation, rows[::-1])
    assert len(simulator.step(states[[]], [])) == len(simulator.sample(seen(states[:0]))) == 0


@every_game
def test_a_pickled_simulator_plays_on_alike(game):
    simulator = envs.make_simulator(game, 0)
    states = simulator.start(20)
    assert_same(
        played(*pickle.loads(pickle.dumps((simulator, states))), 30), played(simulator, states, 30)
    )


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))]
)
def test_each_copy_of_an_unseeded_simulator_draws_its_own_chance(copied):
    simulator, deals = envs.make_simulator("pingvasion"), set()
    for _ in ("before its first use", "after it"):
        for one in (copied(simulator), copied(simulator), simulator):
            deals.add(one.start(16).observation.tobytes())
    assert len(deals) == 6


@every_game
def test_its_unforced_moves_are_counted(game):
    simulator = envs.make_simulator(game, 0)
    states = played(simulator, simulator.start(200), 25)
    masks = states.action_mask
    with counting() as tally:
        simulator.step(states, masks.argmax(axis=1))
        simulator.resolve(simulator.apply(states, masks.argmax(axis=1)))
        simulator.sample(seen(simulator.start(9)))
    assert tally.moves == tally.moves_of_any_seat == 2 * (masks.sum(axis=1) > 1).sum() > 0


@every_game
def test_bad_moves_name_their_row_and_use_up_no_chance(game):
    simulator = envs.make_simulator(game, 0)
    after, states, legal = before_chance(simulator, 3)
    twin = copy.deepcopy(simulator)
    for action in (states.action_mask[0].argmin(), -1, 10**12):
        for call in (simulator.step, simulator.apply):
            with pytest.raises(ValueError, match=f"illegal action {action} in row 2: its mask"):
                call(states, [*legal[:2], action])
    for outcome in (-1, simulator.num_outcomes, *np.flatnonzero(after.chance[0] == 0)):
        with pytest.raises(ValueError, match=f"impossible outcome {outcome} in row 1"):
            simulator.resolve(after[:2], [after.chance[0].argmax(), outcome])
    with pytest.raises(ValueError, match="row 0: it awaits chance"):
        simulator.step(after, legal)
    assert_same(played(simulator, states, 30), played(twin, states, 30))


def test_bad_input_gets_a_clear_error():
    simulator = envs.make_simulator("pingvasion", 0)
    states = simulator.start(3)
    actions, observation = states.action_mask.argmax(axis=1), seen(states)
    recalling = envs.make_simulator("pingvasion", observation="history")
    duel = envs.make_simulator("pingvasion", num_players=2).start(3)
    waiting = envs.make_parallel("voila_lours").reset(seed=0)[0]["player_1"]
    for call, message in [
        (lambda: simulator.step(states, actions[:2]), r"shape \(3,\), one for each state"),
        (lambda: simulator.apply(states, actions[:, None]), r"not \(3, 1\)"),
        (lambda: simulator.step(states, actions * 1.0), "integer dtype"),
        (lambda: simulator.resolve(states, 0), "outcomes must have shape"),
        (lambda: simulator.step(observation, actions), "takes States"),
        (lambda: simulator.step(envs.make_simulator("pig").start(3), actions), "another game: pig"),
        (lambda: simulator.resolve(duel), "with 2 players, not"),
        (lambda: recalling.step(states, actions), "observation='history'"),
        (lambda: states.__setitem__(0, duel[0]), "another game"),
        (lambda: states.__setitem__([0, 1], states), "3 states to 2 rows"),
        (lambda: simulator.start(-1), "count"),
        (lambda: simulator.sample(states), "an observation is a dict"),
        (lambda: simulator.sample(seen(duel)), "observation 0 is of a game with 2 players"),
        (lambda: recalling.sample(observation), "perfect recall"),
        (
            lambda: simulator.sample(observation | {"observation": states.observation / 2}),
            "not one",
        ),
        (lambda: simulator.sample(observation | {"action_mask": np.zeros((3, 45))}), "not to move"),
        (lambda: envs.make_simulator("voila_lours").sample(observation), "of shape"),
        (lambda: envs.make_simulator("voila_lours").sample(waiting), "is not to move"),
        (lambda: envs.make_simulator("pig", threads=0), "threads"),
        (lambda: envs.make_simulator("pig", seed=-1), "seed"),
        (lambda: envs.make_simulator("pig", players=2), "num_players"),
    ]:
        with pytest.raises(envs.InputError, match=message):
            call()
    for index in (3, -4, [0, 3], np.uint64(2**63), [True, False], [[0]], 0.0, (0, 1), None, "seat"):
        with pytest.raises(IndexError, match="3 states"):
            states[index]
        with pytest.raises(IndexError, match="3 states"):
            states[index] = states[0]


@pytest.mark.parametrize("form", ["current", "history"])
@every_game
def test_a_state_takes_less_than_a_kilobyte(game, form):
    simulator = envs.make_simulator(game, observation=form)
    simulator.start(1)
    tracemalloc.start()
    states = simulator.start(10_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert 20 < peak / len(states) < 750


@pytest.mark.slow
def test_it_needs_no_torch():
    program = (
        "import sys; from zoobreak import envs; s = envs.make_simulator('voila_lours');"
        "s.step(s.start(1), [1]).observation; sys.exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
