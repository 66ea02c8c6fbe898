"""Both games under OpenSpiel's own checks and algorithms, unmodified."""

import copy
import pickle
import subprocess
import sys
import unittest

import numpy as np
import pyspiel
import pytest
from numpy.testing import assert_equal
from open_spiel.python import policy
from open_spiel.python.algorithms import (
    expected_game_score,
    generate_playthrough,
    get_all_states,
    ismcts,
    mcts,
)
from scipy import stats

import zoobreak.envs.openspiel  # noqa: F401 (It registers the games.)
from tests.envs.support import SHIPPED, TASKS, positions, started, task_id
from zoobreak import agents
from zoobreak.envs.engine.counting import counting

pytestmark = pytest.mark.slow
SPIEL_TASKS = [
    *(task for task in TASKS if task[0] in SHIPPED),
    ("voila_lours", {"tiles": "2,1,1,2", "paws": 2, "mode": "competitive", "last_chance_turns": 1}),
    ("pingvasion", {"num_players": 3, "rounds": 2, "zones": 1, "kamikaze_threshold": 4}),
]
every_task = pytest.mark.parametrize(("name", "rules"), SPIEL_TASKS, ids=task_id)
PLAY_ON = """
import pickle, sys
*games, ring, cards = pickle.load(sys.stdin.buffer)
states = [*(game.new_initial_state() for game in games), ring, cards]
pickle.dump([str(state.child(state.legal_actions()[0])) for state in states], sys.stdout.buffer)
"""


def load(name, **rules):
    return pyspiel.load_game(f"zoobreak_{name}", rules)


def random_move(state, generator):
    if state.is_chance_node():
        outcomes, chances = zip(*state.chance_outcomes(), strict=True)
        return generator.choice(outcomes, p=chances)
    return generator.choice(state.legal_actions())


def random_states(game, seed):
    state, generator = game.new_initial_state(), np.random.default_rng(seed)
    while not state.is_terminal():
        yield state
        state = state.child(random_move(state, generator))
    yield state


def descendants(state):
    yield state
    for move in state.legal_actions():
        yield from descendants(state.child(move))


def replayed(game, history):
    state = game.new_initial_state()
    for move in history:
        state.apply_action(move)
    return state


@every_task
def test_random_sim_test(name, rules):
    pyspiel.random_sim_test(load(name, **rules), num_sims=1, serialize=True, verbose=False)


@every_task
def test_a_game_is_the_one_that_the_views_play(name, rules):
    game = load(name, **rules)
    states = list(random_states(game, seed=1))
    moves = list(zip(states, states[-1].history(), strict=False))
    outcomes = [(state, move) for state, move in moves if state.is_chance_node()]
    chance = [state.action_to_string(move) for state, move in outcomes]
    if name == "pingvasion":
        chance = np.reshape([move for _, move in outcomes], (game.num_players(), -1))
    env = started(name, chance=chance, observation="history", **rules)
    for state, move in moves:
        if not state.is_chance_node():
            assert env.agent_selection == f"player_{state.current_player()}"
            assert state.legal_actions() == np.flatnonzero(env.last()[0]["action_mask"]).tolist()
            for seat, agent in enumerate(env.possible_agents):
                seen, usual = env.observe(agent)["observation"], state.observation_tensor(seat)
                assert_equal(state.information_state_tensor(seat), seen)
                assert_equal(usual, seen[: len(usual)])
                if name == "pingvasion":
                    assert state.information_state_string(seat) == env.information_state(seat)
            env.step(move)
    assert states[-1].returns() == list(env.rewards.values())


def test_tiles_survive_as_text_and_in_a_pickle():
    game = load("voila_lours", tiles="3,2,1,0")
    state = list(random_states(game, seed=0))[3]
    assert "3 x blank, 2 x bear +1" in str(pyspiel.load_game(str(game)).new_initial_state())
    assert str(pickle.loads(pickle.dumps(game))) == str(game)
    assert str(pickle.loads(pickle.dumps(state))) == str(state)


def finished(game_or_state):
    """The end of a game in which every move is the first on offer."""
    is_game = isinstance(game_or_state, pyspiel.Game)
    state = game_or_state.new_initial_state() if is_game else game_or_state.clone()
    while not state.is_terminal():
        state.apply_action(state.legal_actions()[0])
    return str(state.get_game()), state.history(), state.information_state_tensor(0)


def games_and_states():
    games = [load("voila_lours", tiles="3,2,1,0", paws=2), load("pingvasion", rounds=2)]
    return [*games, *(list(random_states(game, seed=0))[-4] for game in games)]


@pytest.mark.parametrize(
    "copied", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_can_be_played(copied):
    for original in games_and_states():
        before, twin = str(original), copied(original)
        assert finished(twin) == finished(original)
        if isinstance(twin, pyspiel.State):
            twin.apply_action(twin.legal_actions()[0])
            assert str(original) == before != str(twin)


def test_a_new_process_can_play_what_it_is_sent():
    sent = games_and_states()
    said = subprocess.check_output([sys.executable, "-c", PLAY_ON], input=pickle.dumps(sent))
    states = [game.new_initial_state() for game in sent[:2]] + sent[2:]
    assert pickle.loads(said) == [str(state.child(state.legal_actions()[0])) for state in states]


@pytest.mark.parametrize("name", SHIPPED)
def test_openspiels_generic_tests_pass(name):
    from open_spiel.integration_tests import api_test
    from open_spiel.python.tests import games_sim_test

    game = load(name, num_players=2)
    members = {"game": game, "game_name": game.get_type().short_name}
    case = type("Generic", (api_test.EnforceAPIOnPartialTreeBase,), members)
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(case).run(result)
    assert result.testsRun >= 5 and not result.errors + result.failures
    games_sim_test.GamesSimTest().sim_game(game)
    assert "Returns()" in generate_playthrough.playthrough(str(game), None, seed=0)


def test_each_past_of_pingvasion_has_a_string_of_its_own():
    game = load("pingvasion", num_players=2, rounds=1, zones=1)
    assert len(get_all_states.get_all_states(game, 2, include_chance_states=True)) == 1 + 9 + 77
    dealt = next(state for state in random_states(game, seed=0) if state.is_player_node())
    tree = list(descendants(dealt))
    assert len(set(map(str, tree))) == len(tree) > 100


def test_states_of_voila_lours_share_a_string_only_if_they_share_a_future():
    game = load("voila_lours", num_players=2, mode="competitive", tokens=2, tiles="1,1,1,1")
    futures = {}
    for state in descendants(game.new_initial_state()):
        odds = state.chance_outcomes() if state.is_chance_node() else None
        future = state.returns(), odds, [str(state.child(move)) for move in state.legal_actions()]
        assert futures.setdefault(str(state), future) == future
    assert len(futures) > 20


def test_the_choices_of_any_seat_are_counted_but_not_an_invented_past():
    with counting() as tally:
        states = list(random_states(load("pingvasion", num_players=2), seed=0))
        states[-2].resample_from_infostate(0, lambda: 0.5)
    choices = [s for s in states if s.is_player_node() and len(s.legal_actions()) > 1]
    assert (tally.moves_of_any_seat, tally.decisions) == (len(choices), 0)


def test_the_exact_value_of_a_policy_is_our_solvers():
    rules = {"num_players": 2, "tokens": 3, "tiles": "2,1,1,1"}
    game = load("voila_lours", **rules)
    uniform = [policy.UniformRandomPolicy(game)] * 2
    reward = expected_game_score.policy_value(game.new_initial_state(), uniform)[0]
    ours = agents.evaluate("random", "voila_lours", exact=True, **rules).win_rate
    assert 0.01 < ours < 0.99
    assert (reward + 1) / 2 == pytest.approx(ours, abs=1e-6)


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_a_resampled_state_has_other_cards_and_a_past_of_its_own(players):
    game = load("pingvasion", num_players=players)
    sampler = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0)
    for state in [s for s in random_states(game, seed=players) if s.is_player_node()][::5]:
        seat = state.move_number() % players
        world = state.resample_from_infostate(seat, sampler)
        assert world.information_state_string(seat) == state.information_state_string(seat)
        assert world.current_player() == state.current_player()
        assert str(world) != str(state)
        assert str(world) == str(replayed(game, world.history()))


def test_a_state_from_an_observation_gives_that_observation():
    game = load("pingvasion", num_players=3)
    game_in_view = positions(started("pingvasion", num_players=3, observation="history"), seed=0)
    for seen in [env.last()[0] for env in game_in_view][:-1]:
        state = game.state_from_observation(seen)
        assert state.current_player() == 0
        assert_equal(state.information_state_tensor(), seen["observation"])
    with pytest.raises(ValueError, match=r"differs from .* in num_players"):
        load("pingvasion").state_from_observation(seen)


def test_is_mcts_beats_random_play_in_the_full_game():
    # The margin tells more than the win alone, so fewer simulations and games will do.
    game, generator = load("pingvasion", num_players=2, reward="margin"), np.random.RandomState(0)
    sampler = pyspiel.UniformProbabilitySampler(0, 0.0, 1.0)
    rollouts = mcts.RandomRolloutEvaluator(random_state=generator)
    bot = ismcts.ISMCTSBot(game, rollouts, uct_c=20, max_simulations=30, random_state=generator)
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, sampler))
    margins = []
    for seat in [0, 1] * 8:
        state = game.new_initial_state()
        while not state.is_terminal():
            searches = state.current_player() == seat
            state.apply_action(bot.step(state) if searches else random_move(state, generator))
        margins.append(state.returns()[seat])
    assert np.median(margins) > 0
    assert stats.ttest_1samp(margins, 0, alternative="greater").pvalue < 0.01


@pytest.mark.parametrize("name", SHIPPED)
def test_bad_moves_and_players_are_refused_and_change_nothing(name):
    for state in random_states(load(name, num_players=2), seed=0):
        before = state.serialize()
        for move in {-2, 0, 1, 5, 44, 45, 10**6} - set(state.legal_actions()):
            with pytest.raises(ValueError, match=f"illegal action {move}"):
                state.apply_action(move)
        assert state.serialize() == before


def test_bad_options_are_refused():
    with pytest.raises(ValueError, match="zones must be at least"):
        load("pingvasion", zones=1)
    with pytest.raises(pyspiel.SpielError, match="Unknown parameter 'round'"):
        load("pingvasion", round=1)
