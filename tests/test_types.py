"""The annotations pass right programs, and catch mistakes."""

import re
from pathlib import Path

import pytest

PROGRAM = """
from typing import Any

import numpy as np

from zoobreak import agents
from zoobreak import envs
from zoobreak.envs.engine.loops import loops_for
from zoobreak.train.tournament import tournament


class Even:
    def probabilities(self, observation: dict[str, Any]) -> Any:
        return observation["action_mask"] / np.sum(observation["action_mask"], 1, keepdims=True)


class Forgetful:
    def initial_state(self, n: int) -> None: ...


def use(observation: dict[str, Any]) -> None:
    loaded = agents.load("optimal", "voila_lours")
    plain: list[agents.Agent] = [loaded, Even()]
    loaded.act(observation)
    action, state = loaded.act(observation, loaded.initial_state(1))
    loaded.probabilities(observation).argmax()
    loaded.action_values(observation).max()
    loaded.no_such_thing()  # wrong
    recurrent: agents.AgentWithMemory = Forgetful()  # wrong
    agents.evaluate(Forgetful(), "pingvasion")  # wrong
    result = agents.compare(Even(), "random", "pingvasion", [loaded, "self", Even()])
    result.difference
    result.diference  # wrong
    agents.read_evaluation("a.json")["results"][0].win_rate
    agents.read_evaluation("a.json")["result"]  # wrong
    tournament([Even(), "random"], "pingvasion")["ratings"][0]["rating"]
    tournament([Even(), "random"], "pingvasion")["ratings"][0]["elo"]  # wrong
    batch = envs.make_batch("pingvasion", 2)
    batch.reset().reward  # wrong
    loops_for(batch.games.game).observe
    loops_for(batch.games.game).obsreve  # wrong
    envs.make_single("pingvasion", [Even(), "random", loaded]).information_state(0).split()
    envs.make_single("pingvasion", Forgetful())  # wrong
    env = envs.make("pingvasion")
    [env.rewards[name] + env.num_agents for name in env.agent_iter()]
    env.unwrapped.resample(env.agent_selection).terminations
    env.agent_selecton  # wrong
    env.unwrapped.resampel(0)  # wrong
    envs.make_parallel("pingvasion").unwrapped.possible_agents[0].upper()
    envs.make_parallel("pingvasion").posible_agents  # wrong
    simulator = envs.make_simulator("pingvasion")
    simulator.start(4)[:2].chance.sum()
    simulator.start(4).chances  # wrong
    raise agents.InputError
"""


@pytest.mark.slow
def test_mypy_finds_the_wrong_lines_and_no_others(tmp_path, monkeypatch):
    from mypy import api

    monkeypatch.chdir(Path(__file__).parents[1])
    (tmp_path / "program.py").write_text(PROGRAM)
    report = api.run([str(tmp_path / "program.py")])[0]
    found = {int(line) for line in re.findall(r"program\.py:(\d+): error", report)}
    wrong = {n for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert found == wrong, report
