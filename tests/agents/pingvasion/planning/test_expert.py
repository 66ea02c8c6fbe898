import json
import pickle
from pathlib import Path

import numpy as np
import pytest

from tests.agents.positions import TASKS, some_positions
from zoobreak import agents, envs

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*not trained for these rules")]
PINNED = Path(__file__).parents[3] / "data" / "frozen_expert.json"
QUICK = "expert,simulations=64"


def every(step, batch):
    return {key: rows[::step] for key, rows in batch.items()}


@pytest.mark.parametrize("rules", [rules for game, rules in TASKS if game == "pingvasion"])
def test_an_observation_gets_one_answer_in_any_batch_and_any_copy(rules):
    batch = every(53, some_positions("pingvasion", rules))
    expert = agents.load(QUICK, "pingvasion", **rules)
    together = expert.probabilities(batch)
    twin = pickle.loads(pickle.dumps(expert))
    for row in reversed(range(len(together))):
        alone = twin.probabilities({key: rows[row] for key, rows in batch.items()})
        assert np.array_equal(alone, together[row])


def choices(players):
    batch = every(7, some_positions("pingvasion", {"num_players": players}))
    return agents.load("expert", "pingvasion", num_players=players).act(batch).tolist()


@pytest.mark.parametrize("players", [2, 4])
def test_it_plays_as_released(players):
    assert choices(players) == json.loads(PINNED.read_text())[str(players)]


def test_it_takes_either_form_of_the_observation():
    expert, answers = agents.load("expert", "pingvasion"), []
    for form in ("current", "history"):
        first = envs.make_batch("pingvasion", 4, seed=0, observation=form).reset()
        answers.append(
            expert.act({"observation": first.observation, "action_mask": first.action_mask})
        )
    assert np.array_equal(*answers)


def test_without_a_budget_it_is_pretrained():
    batch = every(7, some_positions("pingvasion", {"num_players": 2}))
    expert, pretrained = (
        agents.load(name, "pingvasion", num_players=2).act(batch)
        for name in ("expert,simulations=1", "pretrained")
    )
    assert np.array_equal(expert, pretrained)


def test_more_budget_makes_it_stronger():
    rules = {"num_players": 2, "rounds": 1, "zones": 1}
    small, large = (
        agents.evaluate(f"expert,simulations={budget}", "pingvasion", "pretrained", 300, **rules)
        for budget in (16, 200)
    )
    assert 0.6 < small.ci95[0] < small.ci95[1] < large.ci95[0]


def test_a_result_says_which_budget_and_weights_played():
    expert, pretrained = (agents.load(name, "pingvasion") for name in ("expert", "pretrained"))
    assert expert.provenance["settings"] == {"simulations": 800}
    assert expert.provenance["sha256"] == pretrained.provenance["sha256"]


@pytest.mark.parametrize(
    ("name", "game", "cause"),
    [
        ("expert,simulations=0", "pingvasion", "simulations"),
        ("expert,simulations=many", "pingvasion", "simulations"),
        ("expert,depth=2", "pingvasion", "simulations"),
        ("expert", "voila_lours", "no 'expert' agent"),
    ],
)
def test_what_it_cannot_do_is_refused(name, game, cause):
    with pytest.raises(ValueError, match=cause):
        agents.load(name, game)
