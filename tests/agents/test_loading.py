import hashlib

import numpy as np
import pytest

from tests.agents.positions import some_positions
from zoobreak import agents

MINE = """
import numpy as np

class Lowest:
    def __init__(self, **given):
        self.given = given

    def probabilities(self, observation):
        masks = observation["action_mask"]
        return np.eye(masks.shape[1])[masks.argmax(axis=1)]

class Counting:
    def initial_state(self, n):
        return np.zeros(n)

    def step(self, observation, state):
        return Lowest().probabilities(observation), state + 1

def build(game, rules, path="", depth=0):
    return Lowest(game=game, rules=rules, path=path, depth=depth)

def counting(game, rules):
    return Counting()

def reading(game, rules, path):
    open(path).close()
    return Lowest()
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "my_own_agents.py").write_text(MINE)
    (tmp_path / "my_own_typo.py").write_text("def build(")
    monkeypatch.syspath_prepend(tmp_path)


def test_a_factory_gets_the_game_the_rules_and_its_settings(mine):
    agent = agents.load("my_own_agents:build,path=runs/a,b.pt, depth=3", "Zany Penguins", rounds=2)
    assert agent.given["game"] == "pingvasion"
    assert agent.given["rules"]["rounds"] == 2
    assert (agent.given["path"], agent.given["depth"]) == ("runs/a,b.pt", 3)


def test_an_evaluation_can_be_repeated_from_a_factorys_settings_and_hashes(mine, tmp_path):
    path = tmp_path / "seed1.pt"
    path.write_bytes(b"weights")
    name = f"my_own_agents:build,path={path},depth=1e999"
    described = agents.evaluate(name, "pingvasion", "random", games=4).lineup[0]
    assert described["settings"] == {"path": str(path), "depth": "1e999"}  # JSON has no infinity.
    assert described["files"] == {str(path): hashlib.sha256(b"weights").hexdigest()}


def test_an_agent_with_memory_acts_with_its_state(mine):
    agent = agents.load("my_own_agents:counting", "pingvasion")
    one = {key: rows[0] for key, rows in some_positions("pingvasion", {}, 1).items()}
    action, state = agent.act(one, agent.initial_state(1))
    assert (action, state.tolist()) == (one["action_mask"].argmax(), [1])
    with pytest.raises(ValueError, match="has memory"):
        agent.act(one)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("scriptd", "Did you mean 'scripted'.*random, novice"),
        ("optimal", "not solved.*search"),
        ("search,simulatons=5", "Did you mean 'simulations'"),
        ("search,simulations=0", "simulations must be from 1"),
        ("search,simulations=5,simulations=6", "given twice"),
        ("search,simulations=5,Simulations=6", "given twice"),
        ("random,depth=2", "unknown setting 'depth'"),
        ("no_such_module:build", "cannot import"),
        ("my_own_agents:missing", "no function 'missing'"),
        ("my_own_agents:build,colour=red", "colour"),
        ("my_own_agents:reading,path=absent.pt", "FileNotFoundError.*absent.pt.*agents.py, line"),
        ("my_own_typo:build", "SyntaxError.*my_own_typo.py, line 1"),
        (r"C:\runs\absent", "No such file"),
        ("runs/absent.safetensors", "No such file"),
    ],
)
def test_a_bad_name_is_refused_with_its_cause(name, message, mine):
    with pytest.raises(ValueError, match=message):
        agents.load(name, "pingvasion")


def test_names_are_read_as_people_spell_them():
    agent = agents.load(" Search , Simulations=1e2", "Voilà l'ours")
    assert agent.provenance["settings"] == {"simulations": 100}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda seen: seen["action_mask"][1].fill(0), "all zero"),
        (lambda seen: seen["observation"][1].fill(np.nan), "outside"),
        (lambda seen: seen["observation"].fill(0), "not one that"),
        (lambda seen: seen.update(observation=seen["observation"][:, :-1]), "shape"),
        (lambda seen: seen.pop("action_mask"), "keys"),
    ],
)
@pytest.mark.parametrize("game", ["pingvasion", "voila_lours"])
def test_a_bad_observation_never_reaches_compiled_code(game, spoil, message):
    seen = some_positions(game, {}, 1)
    spoil(seen)
    with pytest.raises(ValueError, match=message):
        agents.load("search,simulations=10", game).probabilities(seen)
