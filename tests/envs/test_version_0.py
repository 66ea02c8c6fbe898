"""What seeds, actions and observations mean in version 0. To change any is to make a version 1."""

import json

import numpy as np
import pytest

from tests.envs.support import DATA, is_over, started
from zoobreak import envs

PLAYTHROUGHS = DATA / "playthroughs_v0.jsonl"


def by_field(vector, layout):
    """The numbers that are not 0, by field and index."""
    fields = {name: vector[where] for name, where in layout.items()}
    return {
        name: {str(i): round(float(values[i]), 5) for i in np.flatnonzero(values)}
        for name, values in fields.items()
        if values.any()
    }


def playthrough(game, rules, seed, actions):
    env, samples = started(game, seed, **rules), []
    layouts = envs.observation_layout(game), envs.state_layout(game)
    for step, action in enumerate(actions):
        if step % (len(actions) // 4) == 1:
            vectors = env.last()[0]["observation"], env.state()
            samples.append(list(map(by_field, vectors, layouts)))
        env.step(action)
    assert is_over(env)
    vector = envs.make_vector(game, 3, **rules)
    _, infos = vector.reset(seed=seed)
    seats, paid = infos["seat"].tolist(), []
    for _ in range(60):
        _, rewards, terminated, _, infos = vector.step(infos["action_mask"].argmax(axis=1))
        paid += rewards[terminated].round(5).tolist()
    return {
        "layouts": [{name: where.stop for name, where in fields.items()} for fields in layouts],
        "chance": env.record()["chance"],
        "samples": samples,
        "rewards": np.round(list(env.rewards.values()), 5).tolist(),
        "against_random_play": {"seats": seats, "rewards": paid},
    }


@pytest.mark.parametrize(
    "line",
    PLAYTHROUGHS.read_text().splitlines(),
    ids=lambda line: json.loads(line)["given"]["game"],
)
def test_a_recorded_playthrough(line):
    stored = json.loads(line)
    assert playthrough(**stored["given"]) == stored["expected"]
