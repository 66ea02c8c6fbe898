"""No observation crashes, hangs or misleads a built-in agent, and none that is real is refused."""

import contextlib
import os
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

from tests.agents.positions import TASKS
from zoobreak import agents, envs
from zoobreak.agents.loading import built_in_agents
from zoobreak.envs.engine.registry import find_game

SOLVED = [
    ("voila_lours", {"num_players": 2, "tiles": (3, 2, 1, 1)}),
    ("pingvasion", {"num_players": 2, "rounds": 1, "zones": 1}),
]
CHEAP = {"search": "search,simulations=12", "expert": "expert,simulations=6"}


def all_that_views_give(game, rules, games=6, observation="history"):
    """Every seat's observation at every step: movers, waiting seats, ends and forfeits."""
    generator, seen = np.random.default_rng(0), []
    env = envs.make_parallel(game, observation=observation, **rules)
    single = envs.make(game, observation=observation, **rules)

    def action(mask, forfeits):
        blunders = forfeits and generator.random() < 0.03
        return int((generator.random(len(mask)) * (1 - mask if blunders else mask)).argmax())

    def everyone(view):
        """As a one-seat view shows each seat, which offers action 0 once the game is over."""
        for name in view.possible_agents:
            own = view.observe(name)
            if any(view.terminations.values()):
                own["action_mask"][0] = 1
            if own["action_mask"].any():
                yield own

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "illegal action")
        for number in range(games):
            observations = env.reset(seed=number)[0]
            while env.agents:
                seen += observations.values()
                masks = {name: own["action_mask"] for name, own in observations.items()}
                observations = env.step({n: action(m, number % 2) for n, m in masks.items()})[0]
            seen += observations.values()
            single.reset(seed=number)
            while not any(single.terminations.values()):
                seen += everyone(single.unwrapped.resample(single.agent_selection, seed=number))
                single.step(action(single.last()[0]["action_mask"], number % 2))
            seen += everyone(single)
    return {key: np.array([own[key] for own in seen]) for key in seen[0]}


def load(name, game, rules, history=False):
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* was not trained for these rules")
        agent = agents.load(CHEAP.get(name, name), game, **rules)
    if history:
        agent.unwrapped.observation = "history"
    return agent


@pytest.mark.parametrize(("game", "rules"), TASKS)
def test_nothing_that_a_view_gives_is_refused(game, rules):
    batch = all_that_views_give(game, rules)
    answer = load("random", game, rules, history=True).probabilities(batch)
    assert ((answer > 0) == batch["action_mask"]).all()


@pytest.mark.parametrize("name", ["scripted", "search", "pretrained"])
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_other_floats_give_the_very_same_play(name, game):
    batch, agent = all_that_views_give(game, {}, games=1), load(name, game, {})
    for dtype in (np.float16, np.float64):
        cast = {key: rows.astype(dtype) for key, rows in batch.items()}
        assert np.array_equal(agent.probabilities(cast), agent.probabilities(batch))


@pytest.mark.parametrize(
    "edit",
    [lambda x: x / 255, lambda x: x * 0.99, lambda x: x.astype(np.int8), np.ceil, np.zeros_like],
)
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_a_scaled_or_cast_observation_is_refused(game, edit):
    batch, agent = all_that_views_give(game, {}, games=1), load("random", game, {})
    for vector, mask in zip(*batch.values(), strict=True):
        with pytest.raises(ValueError, match="observation"):
            agent.act({"observation": edit(vector), "action_mask": mask})


@pytest.mark.parametrize(
    ("game", "fields"),
    [
        ("voila_lours", "ring backs shoes behind paw_chance tokens paws"),
        ("pingvasion", "hand shown held round drawn received plays"),
    ],
)
def test_counts_must_add_up_and_the_mask_must_agree(game, fields):
    batch, generator = all_that_views_give(game, {}, games=1), np.random.default_rng(0)
    agent, layout = (
        load("random", game, {}, True),
        envs.observation_layout(game, observation="history"),
    )
    for vector, mask in zip(*batch.values(), strict=True):
        if mask.sum() == 1:
            continue
        for field in fields.split():
            edited = vector.copy()
            values = edited[layout[field]]
            if values.any():
                values[generator.choice(np.flatnonzero(values))] = 0
                with pytest.raises(ValueError, match="not one that"):
                    agent.act({"observation": edited, "action_mask": mask})
        flipped = mask ^ (np.arange(len(mask)) == generator.integers(len(mask)))
        with pytest.raises(ValueError, match="mask does not belong"):
            agent.act({"observation": vector, "action_mask": flipped})


def edit_at_random(game, rules, names, batch, edits=300):
    """Each agent refuses an edited observation with ValueError, or plays a legal move."""
    generator = np.random.default_rng(0)
    layout = list(envs.observation_layout(game, observation="history").values())
    vectors, masks = batch.values()
    loaded = [load("random", game, rules, history=True), *(load(n, game, rules) for n in names)]
    played = 0
    for _ in range(edits):
        row = generator.integers(len(vectors))
        vector, other = vectors[row].copy(), vectors[generator.integers(len(vectors))]
        for index in generator.integers(len(layout), size=generator.integers(1, 4)):
            values, place = vector[layout[index]], generator.integers(len(vector[layout[index]]))
            match generator.integers(5):
                case 0:
                    values[:] = other[layout[index]]
                case 1:
                    generator.shuffle(values)
                case 2:
                    values[:] = generator.choice([0, 1])
                case 3:
                    values[place] += generator.choice([-1, 1]) / generator.choice([1, 4, 5, 8, 10])
                case 4:
                    values[place] = generator.choice([generator.random(), np.nan, np.inf, -1, 99])
        for agent in loaded:
            try:
                action = agent.act({"observation": vector, "action_mask": masks[row]})
            except ValueError:
                continue
            assert masks[row, action]
            played += not np.array_equal(vector, vectors[row])
    assert played  # Some edits give another real position, and those reach the agents.


def agents_for(game, rules):
    for name in built_in_agents(find_game(game)):
        if name != "optimal" or (game, rules) in SOLVED:
            with contextlib.suppress(ValueError):  # A solver's agent plays only what it has solved.
                load(name, game, rules)
                yield name


@pytest.mark.slow
def test_edited_observations_stay_within_bounds_for_every_agent():
    """Bounds checks compile everything anew, so the child gets its observations ready-made."""
    cases = [(*t, [*agents_for(*t)], all_that_views_give(*t, 2)) for t in [*SOLVED, *TASKS]]
    program = (
        f"import pickle, runpy, sys; edit = runpy.run_path({__file__!r})['edit_at_random']\n"
        "for case in pickle.load(sys.stdin.buffer): edit(*case, edits=1000)"
    )
    subprocess.run(
        [sys.executable, "-W", "ignore", "-c", program],
        input=pickle.dumps(cases),
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        check=True,
    )


@pytest.mark.parametrize(("game", "rules"), TASKS)
def test_edited_observations_are_refused_or_played(game, rules):
    edit_at_random(
        game, rules, ["novice", "scripted", "search"], all_that_views_give(game, rules, 2)
    )


def test_a_users_own_agent_gets_what_it_is_given():
    batch = all_that_views_give("pingvasion", {}, games=1)
    batch["observation"] /= 2
    agent = agents.load("tests.agents.evaluation.players:build_lowest", "pingvasion")
    assert np.array_equal(agent.act(batch), batch["action_mask"].argmax(axis=1))


def test_a_policy_warns_of_other_rules_wherever_it_plays():
    duellist = agents.load("pretrained", "pingvasion", num_players=2)
    with pytest.warns(UserWarning, match="num_players=2, not 4"):
        env = envs.make_single("pingvasion", others=duellist)
    with pytest.warns(UserWarning, match="num_players=2, not 4") as caught:
        agents.evaluate(duellist, "pingvasion", games=100)
    assert len(caught) == 1
    vector, info = env.reset(seed=0)
    with pytest.warns(UserWarning, match="another value of num_players"):
        duellist.act({"observation": vector, "action_mask": info["action_mask"]})
    with warnings.catch_warnings(action="error"):
        duellist.act(all_that_views_give("pingvasion", {"num_players": 2}, games=1))


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "float32"])
def test_an_agent_may_answer_with_coarse_tensors_that_have_gradients(dtype):
    torch = pytest.importorskip("torch")

    class Tensors:
        scale = 1

        def probabilities(self, observation):
            logits = torch.linspace(0, 1, 45, requires_grad=True).to(getattr(torch, dtype))
            masked = logits.masked_fill(torch.tensor(observation["action_mask"] == 0), -torch.inf)
            return masked.softmax(1) * self.scale

    agent = Tensors()
    assert agents.evaluate(agent, "pingvasion", "random", games=40).games == 40
    agent.scale = 0.9
    with pytest.raises(ValueError, match="sum to"):
        agents.evaluate(agent, "pingvasion", "random", games=4)
