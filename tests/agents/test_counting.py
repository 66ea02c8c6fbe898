"""The engine counts the unforced moves that code plays, and notices what it leans on."""

import copy
import pickle
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from tests.envs.support import (
    GAMES,
    TASKS,
    Counter,
    Driver,
    build,
    finish,
    pick,
    positions,
    started,
    task_id,
)
from zoobreak import agents, envs
from zoobreak.agents.exact import solving
from zoobreak.agents.loaded import effort_of
from zoobreak.agents.networks import ModuleAgent
from zoobreak.agents.networks.files import read_policy, write_policy
from zoobreak.agents.networks.kernel_agent import KernelAgent
from zoobreak.agents.networks.pretrained import pretrained_file
from zoobreak.envs.engine.counting import counting
from zoobreak.envs.engine.registry import find_game
from zoobreak.train.selfplay import Rollouts

RING = {"num_players": 1, "tiles": (3, 1, 1, 1)}
DUEL = {"num_players": 2, "rounds": 1, "zones": 1}


def choices(masks):
    return int((np.atleast_2d(masks).sum(axis=1) > 1).sum())


def offered(driver):
    """The masks that the driver's next step answers."""
    if driver.view == "parallel":
        return [seen["action_mask"] for seen in driver.output[0].values()]
    if driver.view == "batch":
        return driver.output["action_mask"]
    return driver.output[0 if driver.view == "aec" else -1]["action_mask"]


def a_choice(game, observation="current", **rules):
    env = started(game, observation=observation, **rules)
    return next(e.last()[0] for e in positions(env, 0) if choices(e.last()[0]["action_mask"]))


class Wrapping:
    def __init__(self, inner):
        self.inner, self.observation = inner, getattr(inner, "observation", "current")

    def probabilities(self, observation):
        return self.inner.probabilities(observation)


class Pondering:
    """Plays one whole game of its own for each decision."""

    def __init__(self, on_a_thread=False):
        self.moves, self.asked, self._on_a_thread = 0, 0, on_a_thread

    def probabilities(self, observation):
        masks = observation["action_mask"]
        self.asked += choices(masks)
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._play).result() if self._on_a_thread else self._play()
        return masks / masks.sum(axis=1, keepdims=True)

    def _play(self):
        self.moves += sum(choices(e.last()[0]["action_mask"]) for e in positions(started("pig"), 0))


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("view", ["aec", "parallel", "batch", "single", "vector"])
def test_a_view_counts_the_unforced_moves_that_it_is_given(view, game):
    driver, expected = Driver(view, build(view, game)), 0
    with counting() as tally:
        for _ in range(150):
            expected += 0 if driver.ended() else choices(offered(driver))
            driver.run(1)
    kinds = (expected, 0) if view in ("single", "vector") else (0, expected)
    assert (tally.decisions, tally.moves_of_any_seat) == kinds
    assert tally.moves == expected > 10 and not tally.touched


@pytest.mark.parametrize(
    ("game", "rules"),
    [*TASKS, ("voila_lours", {"tiles": (3, 1, 1, 1)}), ("pingvasion", DUEL | {"rounds": 3})],
    ids=task_id,
)
def test_a_move_is_forced_exactly_when_its_mask_allows_no_other(game, rules):
    batch, generator = envs.make_batch(game, 64, seed=0, **rules), np.random.default_rng(0)
    masks = batch.reset().action_mask
    for _ in range(300):
        with counting() as tally:
            after = batch.step(pick(masks, generator)).action_mask
        assert tally.moves == choices(masks)
        masks = after


def test_copies_count_and_a_refused_move_does_not():
    env = started("pingvasion", illegal_action="raise")
    mask = env.last()[0]["action_mask"]
    twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env.resample(0, seed=1)]
    with counting() as tally:
        for twin in twins:
            twin.step(mask.argmax())
        with pytest.raises(ValueError, match="illegal"):
            env.step(mask.argmin())
    assert tally.moves == 3


def test_blocks_nest_and_see_all_threads():
    def play(threads):
        batch = envs.make_batch("pingvasion", 4096, seed=0, threads=threads)
        masks = batch.reset().action_mask
        batch.step(pick(masks, np.random.default_rng(0)))
        return choices(masks)

    with counting() as outer:
        first = play(2)
        with counting() as inner, ThreadPoolExecutor(3) as pool:
            later = sum(pool.map(play, [1, 2, 1]))
    play(1)
    assert (outer.moves, inner.moves) == (first + later, later)


def test_rollouts_count_the_learner_alone_and_an_evaluation_counts_nobody():
    def flat(seen):
        return torch.zeros(len(seen), 45), torch.zeros(len(seen))

    with counting() as tally:
        batch = Rollouts("pingvasion", 8, ["self", "random"], seed=0).collect(flat)
        agents.evaluate("random", "pingvasion", against="random", games=8)
    assert (tally.decisions, tally.moves, tally.touched) == (len(batch), len(batch), set())


def test_search_counts_its_playouts():
    """In the last choice of a game, a playout is that one move."""
    env = started("pingvasion", **DUEL)
    for _ in range(5):
        env.step(env.last()[0]["action_mask"].argmax())
    seen = env.last()[0]
    assert seen["action_mask"].sum() == 4
    agent = agents.load("search,simulations=80", "pingvasion", **DUEL)
    with counting() as tally:
        agent.probabilities(seen)
    # The mover is seat 0 of its worlds, so its rival is yet to move in them, or is forced to.
    assert 80 < tally.decisions <= 160
    assert (effort_of(agent)[0].decisions, effort_of(agent)[1]) == (tally.decisions, 1)


@pytest.mark.parametrize("on_a_thread", [False, True])
def test_an_agents_effort_is_its_own_and_not_its_opponents(on_a_thread):
    own, other = Pondering(on_a_thread), Pondering()
    loaded = agents.loading.as_agent(own, find_game("pig"), find_game("pig").options())
    agents.evaluate(loaded, "pig", against=other, games=4)
    tally, asked = effort_of(loaded)
    assert (tally.moves, asked) == (own.moves, own.asked)
    assert min(own.moves, own.asked, other.moves) > 0


def test_agents_that_are_asked_at_once_keep_their_efforts_apart():
    both, seen = threading.Barrier(2, timeout=60), a_choice("pig")

    class Meeting(Pondering):
        def _play(self):
            both.wait()
            super()._play()
            both.wait()

    game = find_game("pig")
    pair = [agents.loading.as_agent(Meeting(), game, game.options()) for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda agent: agent.act(seen), pair))
    assert [effort_of(agent)[0].moves for agent in pair] == [agent.moves for agent in pair]


def test_an_agent_with_memory_has_its_decisions_counted():
    game = find_game("pingvasion")
    agent = agents.loading.as_agent(Counter(), game, game.options())
    agent.act(a_choice("pingvasion"), agent.initial_state(1))
    assert effort_of(agent)[1] == 1
    envs.make_single("pingvasion", agent, seat=3).reset(seed=0)
    assert effort_of(agent)[1] == 4


@pytest.mark.parametrize(
    ("name", "game", "rules"),
    [
        ("optimal", "voila_lours", RING),
        ("pretrained", "voila_lours", {}),
        ("pretrained", "pingvasion", {}),
        pytest.param("equilibrium", "pingvasion", DUEL, marks=pytest.mark.slow),
        pytest.param("expert,simulations=512", "pingvasion", {}, marks=pytest.mark.slow),
    ],
)
def test_a_strong_agent_is_noticed_when_it_is_loaded_and_however_it_is_asked(name, game, rules):
    seen, expected = a_choice(game, "history", **rules), name.partition(",")[0]
    with counting() as tally:
        agent = agents.load(name, game, **rules)
    assert expected in tally.touched
    if getattr(agent, "observation", None) != "history":
        seen = a_choice(game, **rules)
    batch = {key: rows[None] for key, rows in seen.items()}
    for asked in (agent, agent.unwrapped, Wrapping(agent), copy.deepcopy(agent.unwrapped)):
        with counting() as tally:
            asked.probabilities(batch)
        assert expected in tally.touched
        assert (tally.decisions > 16) == (expected == "expert")
    assert expected in effort_of(agent)[0].touched


def test_the_weights_of_pretrained_are_noticed_in_any_file_or_module(tmp_path):
    shipped = pretrained_file(game := find_game("voila_lours"), game.options())
    header, weights, _ = read_policy(shipped)
    shutil.copy(shipped, tmp_path / "copy.safetensors")
    write_policy(tmp_path / "retold.safetensors", header.model_copy(update={"config": {}}), weights)
    write_policy(tmp_path / "other.safetensors", header, {k: v / 2 for k, v in weights.items()})
    batch = {key: rows[None] for key, rows in a_choice("voila_lours").items()}
    for name, expected in [("copy", {"pretrained"}), ("retold", {"pretrained"}), ("other", set())]:
        with counting() as tally:
            policy = agents.load(tmp_path / f"{name}.safetensors", "voila_lours").unwrapped
        assert tally.touched == expected
        for agent in (ModuleAgent(copy.deepcopy(policy.module)), KernelAgent(policy)):
            with counting() as tally:
                agent.probabilities(batch)
            assert tally.touched == expected


def test_a_solver_is_noticed_each_time_though_its_table_is_kept():
    game, seen = find_game("voila_lours"), a_choice("voila_lours", **RING)
    options, optimal = game.options.read(RING), agents.load("optimal", "voila_lours", **RING)
    scored = agents.load("random", "voila_lours", **RING)
    uses = [
        lambda: solving.best_play(game, options),
        lambda: optimal.action_values(seen),
        lambda: agents.evaluate(scored, "voila_lours", games=8, regret=True, **RING),
        lambda: agents.evaluate(scored, "voila_lours", exact=True, regret=False, **RING),
    ]
    for use in uses * 2:
        with counting() as tally:
            use()
        assert "a solver" in tally.touched and tally.moves == 0
    assert not effort_of(scored)[0].touched
    with counting() as tally:
        solving.is_solved(game, options)
        finish(started("voila_lours", **RING))
    assert not tally.touched
