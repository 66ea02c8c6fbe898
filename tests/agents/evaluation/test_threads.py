"""Kernels, threads and the second process make an evaluation faster, and change no result."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from tests.agents.evaluation.players import Lowest
from zoobreak import agents
from zoobreak.agents.evaluation import deals, precompiling, regret
from zoobreak.agents.loaded import effort_of
from zoobreak.agents.networks.kernel_agent import KernelAgent
from zoobreak.envs.engine.registry import find_game

TASKS = [("voila_lours", {"num_players": 2}), ("pingvasion", {"num_players": 2})]


@pytest.mark.parametrize(("game", "rules"), TASKS)
def test_kernels_on_threads_give_what_torch_gives_on_one(game, rules, monkeypatch, tmp_path):
    def run(folder, threads):
        agent = agents.load("pretrained", game, **rules)
        saves = {"save_deals": folder / "deals.csv", "save_records": folder}
        result = agents.evaluate(agent, game, "random", 800, threads=threads, **saves, **rules)
        tally, decisions = effort_of(agent)
        files = {path.name: path.read_text() for path in folder.iterdir()}
        return result, files, tally.touched, decisions

    callers, usual = set(), KernelAgent.outputs

    def outputs(*arguments):
        callers.add(threading.get_ident())
        return usual(*arguments)

    monkeypatch.setattr(KernelAgent, "outputs", outputs)
    fast = run(tmp_path / "fast", threads=3)
    assert len(callers) > 1 and fast[2] == {"pretrained"}
    monkeypatch.setattr(deals, "_has_kernel", lambda agent: False)
    assert run(tmp_path / "plain", threads=1) == fast


def test_a_users_agent_is_called_from_the_callers_thread_alone():
    callers = set()

    class Watched(Lowest):
        def probabilities(self, observation):
            callers.add(threading.get_ident())
            return super().probabilities(observation)

    agents.evaluate("random", "pingvasion", Watched(), 4000, rounds=1, threads=4)
    assert callers == {threading.get_ident()}


def test_a_hook_on_a_loaded_network_is_not_passed_over():
    agent, calls = agents.load("pretrained", "pingvasion"), []
    agent.module.actor.register_forward_hook(lambda *_: calls.append(1))
    agents.evaluate(agent, "pingvasion", "random", 4)
    assert calls


def test_an_error_on_another_thread_reaches_the_caller(monkeypatch):
    def watch(*_):
        if threading.current_thread() is not threading.main_thread():
            raise MemoryError

    monkeypatch.setattr(regret.Regret, "_watch", watch)
    with pytest.raises(MemoryError):
        agents.evaluate("random", "voila_lours", games=1000, num_players=1)


@pytest.mark.parametrize("threads", [0, 1.5, None])
def test_threads_is_checked(threads):
    with pytest.raises(agents.InputError, match="threads"):
        agents.evaluate("random", "pingvasion", threads=threads)


def test_a_second_process_starts_only_for_a_cold_cache_and_ends_with_the_block(monkeypatch):
    started, usual = [], precompiling._started

    def start(task):
        started.append(usual(task))
        return started[-1]

    def evaluate(threads):
        agents.evaluate("random", "pingvasion", "random", 4, threads=threads)
        return [process.returncode is not None for process in started]

    evaluate(threads=1)
    monkeypatch.setattr(sys, "path", [*sys.path, Path()])
    monkeypatch.setattr(precompiling, "usable_cores", lambda: 2)
    monkeypatch.setattr(precompiling, "_started", start)
    assert evaluate(threads=2) == []
    monkeypatch.setattr(precompiling, "awaits_compiling", lambda function: True)
    assert evaluate(threads=1) == []
    assert evaluate(threads=2) == [True]
    monkeypatch.setattr(precompiling, "usable_cores", lambda: 1)
    assert evaluate(threads=2) == [True]


@pytest.mark.slow
def test_the_second_process_ends_when_the_first_is_killed(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    script = (
        "import os; from zoobreak.agents.evaluation.precompiling import _started\n"
        """print(_started('["pingvasion", 0, {}, ["scripted"]]').pid, flush=True); os._exit(0)"""
    )
    second = psutil.Process(int(subprocess.check_output([sys.executable, "-c", script])))
    with contextlib.suppress(psutil.NoSuchProcess):
        while second.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.1)
    assert not list(tmp_path.rglob("*write_results*"))


@pytest.mark.slow
def test_the_second_process_compiles_just_what_an_evaluation_needs(tmp_path, monkeypatch):
    def compiled():
        return {path.name for path in tmp_path.rglob("*.nbc")}

    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    game = find_game("pingvasion")
    task = json.dumps([game.name, game.version, game.options.read({}).plain(), ["scripted"]])
    with precompiling._started(task) as process:
        assert process.wait() == 0
    ahead = compiled()
    script = "from zoobreak import agents; agents.evaluate('scripted', 'pingvasion', games=4)"
    subprocess.run([process.args[0], "-c", script], check=True)
    assert compiled() == ahead
