"""The agent `optimal`, and the map of choices."""

import pickle

import numpy as np
import pytest
from PIL import Image

from zoobreak import agents, envs
from zoobreak.agents.exact import solving
from zoobreak.agents.loading import as_agent
from zoobreak.agents.voila_lours.solver.plot import flip_maps
from zoobreak.envs.inputs.errors import InputError
from zoobreak.envs.voila_lours import GAME


class FlipsWhenNear:
    def probabilities(self, observation):
        behind = observation["observation"][:, envs.observation_layout("voila_lours")["behind"]]
        return np.eye(21)[(np.round(behind[:, 0] * 20) <= 3).astype(int)]


def test_it_is_pickled_without_its_table():
    optimal = agents.load("optimal", "voila_lours", num_players=2)
    env = envs.make("voila_lours", num_players=2)
    env.reset(seed=0, options={"chance": ["shoe"]})
    env.step(1)
    observation = env.last()[0]
    values = optimal.action_values(observation)
    stored = pickle.dumps(optimal)
    assert len(stored) < 5000
    np.testing.assert_array_equal(pickle.loads(stored).action_values(observation), values)
    assert optimal.probabilities(observation)[np.nanargmax(values)] == 1


def test_it_plays_the_parallel_view_where_seats_wait():
    optimal = agents.load("optimal", "voila_lours", num_players=2)
    env = envs.make_parallel("voila_lours", num_players=2, illegal_action="raise")
    observations, _ = env.reset(seed=0)
    while env.agents:
        actions = {name: optimal.act(observations[name]) for name in env.agents}
        assert all(observations[name]["action_mask"][actions[name]] for name in env.agents)
        observations, *_ = env.step(actions)


def test_the_map_shows_how_often_each_agent_flips():
    options = GAME.options(num_players=2)
    even, near = flip_maps(options, [as_agent("random", GAME, options), FlipsWhenNear()])
    shoes, distances = np.indices(even.shape) + np.array([1, 2])[:, None, None]
    assert len(even) == options.tokens - options.paws
    np.testing.assert_array_equal(even, np.where(shoes < distances, 0.5, np.nan))
    np.testing.assert_array_equal(near, np.where(shoes < distances, distances - shoes <= 3, np.nan))


@pytest.mark.parametrize("rules", [{"num_players": 2}, {"tiles": (0, 0, 4, 0), "tokens": 2}])
def test_the_map_is_a_picture(tmp_path, rules):
    options = GAME.options(**rules)
    agent = as_agent("random", GAME, options)
    agent.provenance["name"] = r"$\not math$"
    solving.plot_choices(GAME, options, agent, tmp_path / "map.PNG")
    with Image.open(tmp_path / "map.PNG") as picture:
        assert picture.format == "PNG"
        assert np.asarray(picture).std() > 0
    with pytest.raises(InputError, match="picture format"):
        solving.plot_choices(GAME, options, agent, tmp_path / "map.doc")
