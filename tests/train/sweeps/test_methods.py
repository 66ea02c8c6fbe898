"""A user's method gets all that PPO gets, and what goes wrong in it is reported."""

import csv
import itertools
import json
import random
import shutil
import sys
import threading
from types import ModuleType

import numpy as np
import pytest
import torch
import yaml

from tests.train.sweeps import tiny
from tests.train.sweeps.tiny import COMMON
from tests.train.sweeps.tiny import with_methods as config
from tests.train.tiny import log_of
from zoobreak import agents
from zoobreak.envs.engine.rng import MAX_SEED
from zoobreak.envs.inputs.errors import InputError
from zoobreak.train.methods import ppo
from zoobreak.train.sweep import print_sweep, sweep

GAME, RULES = tiny.DUEL["game"], tiny.DUEL["rules"]


def showing(name, **settings):
    return tiny.SHOWING | {"name": name, "settings": settings}


def rows(results):
    return {row["name"]: row for row in results["tasks"][0]["ppo"]}


def win_rate(agent, games, seed, against=None):
    return agents.evaluate(agent, GAME, against, games, seed, **RULES).win_rate


@pytest.fixture
def mine(monkeypatch, done):
    """Puts a function in the module `mine`, and gives its entry for `methods`."""
    monkeypatch.setitem(sys.modules, "mine", module := ModuleType("mine"))
    module.__file__ = __file__

    def entry(function, **keys):
        setattr(module, function.__name__, function)
        return {"name": function.__name__, "train": f"mine:{function.__name__}", **keys}

    return entry


class Changing:
    """An agent that plays as whichever one it names just now."""

    def __init__(self, name):
        self.name = name

    def probabilities(self, observation):
        return agents.load(self.name, GAME, **RULES).probabilities(observation)


def test_a_method_is_measured_on_our_deals_and_pooled(tmp_path, mine):
    tasks = []

    def train(task, seed):
        tasks.append(task)
        yield from [(0, "random"), (10, "random"), (500, "novice"), (1000, "scripted")]

    results = sweep(config(mine(train)), tmp_path)
    row = rows(results)["train"]
    assert [run["win_rate"] for run in row["runs"]] == [win_rate("scripted", 40, s) for s in (0, 1)]
    assert row["curve"]["steps"] == [0, 500, 1000]
    novice = np.mean([win_rate("novice", 20, MAX_SEED - seed) for seed in (0, 1)])
    assert row["curve"]["win_rate"][1] == novice
    assert [across["name"] for across in results["across_tasks"]] == ["train"]
    old = json.loads((tiny.ROOT / "tests/data/formats/sweep-1/sweep.json").read_text())
    assert row.keys() == old["tasks"][0]["ppo"][0].keys()
    assert results == json.loads((tmp_path / "sweep.json").read_text())
    task = tasks[1]
    assert (task.game, task.steps, task.variants) == (GAME, 1000, [])
    assert task.rules.items() > RULES.items() and task.folder == tmp_path / "duel/train/seed-1"


def test_ppo_measures_itself_just_as_we_would(tmp_path, mine):
    own = {"num_envs": 8, "width": 8}

    def wrapped(task, seed, **settings):
        yield from ppo.train(task, seed, threads=1, **COMMON, **settings)

    methods = {"name": "ppo", "train": "ppo", "settings": own}, mine(wrapped, settings=own)
    found = rows(sweep(config(*methods), tmp_path))
    assert found["wrapped"]["ci95"] == found["ppo"]["ci95"]
    for measured in zip(*(found[name]["runs"] for name in found), strict=True):
        own, ours = (tmp_path / run["path"] for run in measured)
        curve = [(int(r["steps"]), float(r["win_rate"])) for r in log_of(own) if r["win_rate"]]
        stored = json.loads((ours / "measurements.json").read_text())["curve"]
        assert len(curve) == 4 and np.array(stored) == pytest.approx(np.array(curve))


def test_a_grid_of_networks_may_hold_a_users_own(tmp_path, done):
    networks = ["mlp,width=8", "mlp,width=4", "tests.train.networks:Awkward,units=8"]
    settings = {key: value for key, value in tiny.SETTINGS.items() if key != "width"}
    asked = tiny.config(settings=settings, grid={"network": networks}, seeds=1)
    results = sweep(asked, tmp_path)
    assert list(rows(results))[1:] == ["network=mlp, width=4", f"network={networks[2]}"]
    assert not results["failures"] and len(results["across_tasks"]) == 3
    *_, users = rows(results).values()
    (tmp_path / users["runs"][0]["path"] / "evaluation.json").unlink()
    assert sweep(asked, tmp_path) == results


def test_settings_and_grids_reach_the_methods_that_take_them(tmp_path, mine):
    calls = []

    def named(task, seed, rate=0.1, width=1, label="", on=True, sizes=()):
        calls.append((rate, width, label, on, sizes))
        yield task.steps, "novice"

    def anything(task, seed, **settings):
        calls.append(settings)
        yield task.steps, "novice"

    mine(named), mine(anything)
    (tmp_path / "c.yaml").write_text(
        yaml.safe_dump({"tasks": [tiny.DUEL], "seeds": 1, "reference_games": 10})
        + """
settings: {steps: 100, eval_games: 10, curve_games: 10, Width: 1e2}
grid: {rate: [1e-3, 1]}
methods:
  - {name: A, train: "mine:named", settings: {label: 007, "on": no, sizes: [4, 2.5]}}
  - {name: B, train: "mine:anything,deep=true", grid: {kind: [x]}}
  - {name: C, train: "tests.train.sweeps.tiny:showing"}
"""
    )
    names = list(rows(sweep(tmp_path / "c.yaml", tmp_path / "out")))
    assert names == [
        "A, rate=0.001",
        "A, rate=1.0",
        "B, kind=x, rate=0.001",
        "B, kind=x, rate=1",
        "C",
    ]
    assert repr(calls[:2]) == repr([(rate, 100, "007", False, [4, 2.5]) for rate in (0.001, 1.0)])
    assert calls[2:] == [{"Width": 100, "deep": True, "kind": "x", "rate": r} for r in (0.001, 1)]


def test_a_setting_that_no_method_takes_is_not_passed_over_in_silence():
    with pytest.warns(UserWarning, match="no method has a parameter named width"):
        tiny.plan(config(tiny.SHOWING, settings={"width": 8}))


def annotated(task, seed, size: int, rate: float = 0.1):
    yield 0, "random"


@pytest.mark.parametrize(
    ("method", "changes", "words"),
    [
        ({"train": "pop"}, {}, "Did you mean 'ppo'"),
        ({"train": "no_such_module:train"}, {}, "cannot import the method"),
        ({"train": "__main__:train"}, {}, "name the file"),
        ({"train": None}, {}, "either `train` or `agents`"),
        ({"agents": ["novice"] * 2}, {}, "either `train` or `agents`"),
        ({"train": None, "agents": ["novice"]}, {}, "one for each of the 2 seeds, not 1"),
        ({"train": None, "agents": ["novise"] * 2}, {}, "Did you mean 'novice'"),
        ({"train": None, "agents": {"Dual": ["novice"] * 2}}, {}, "Did you mean 'Duel'"),
        ({"settings": {"agnet": "random"}}, {}, "Did you mean 'agent'"),
        ({"settings": {"steps": 5}}, {}, "the same budget"),
        ({"settings": {"at": object()}}, {}, "at must be a number"),
        ({"settings": {"agent": "random"}}, {"grid": {"agent": ["novice"]}}, "keep one"),
        ({"train": "mine:annotated"}, {}, "missing a required argument: 'size'"),
        ({"train": "mine:annotated,size=big"}, {}, "size: .*integer"),
        ({"train": "ppo,entropy=-1"}, {}, "entropy"),
        ({}, {"grid": {"width": [8]}}, "no method takes width"),
        ({}, {"settings": {"stepz": 8}}, "Did you mean 'steps'"),
        ({}, {"baseline": "nine"}, "Did you mean 'mine'"),
        ({}, {"methods": []}, "at least one"),
        ({}, {"methods": ["ppo", "PPO"]}, "given twice"),
        ({}, {"tasks": [tiny.DUEL | {"against": "novise"}]}, "against: .*Did you mean 'novice'"),
        ({}, {"tasks": [tiny.DUEL | {"against": "self"}]}, "same share"),
    ],
)
def test_a_bad_method_is_refused_before_any_work(tmp_path, mine, method, changes, words):
    mine(annotated)
    with pytest.raises(InputError, match=words):
        sweep(config(tiny.SHOWING | method, **changes), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def raising():
    yield 100, "novice"
    raise KeyError("lost")


@pytest.mark.parametrize(
    ("training", "words"),
    [
        (raising, "KeyError: 'lost' (" + __file__),
        (lambda: sys.exit(3), "SystemExit: 3"),
        (lambda: iter(()), "yielded nothing"),
        (lambda: None, "yielded nothing, but returned None"),
        (lambda: iter(["novice"]), "not (decisions_so_far, agent)"),
        (lambda: iter([("novice", 5)]), "not (decisions_so_far, agent)"),
        (lambda: iter([(float("nan"), "novice")]), "not (decisions_so_far, agent)"),
        (lambda: iter([(-1, "novice")]), "not (decisions_so_far, agent)"),
        (lambda: iter([(5, None)]), "is not an agent"),
        (lambda: iter([(5, torch.nn.Linear(1, 1))]), "is not an agent"),
        (lambda: iter([(9, "novice"), (5, "novice")]), "5 decisions after 9"),
        (lambda: ((step, "novice") for step in itertools.count(0, 50)), "1,150 decisions of 1,000"),
    ],
)
@pytest.mark.slow
def test_a_method_that_goes_wrong_is_reported_and_the_rest_go_on(tmp_path, mine, training, words):
    def bad(task, seed):
        return training()

    results = sweep(config(mine(bad), tiny.SHOWING, seeds=1), tmp_path)
    (failure,) = results["failures"]
    assert failure["path"] == "duel/bad/seed-0" and words in failure["error"]
    assert [len(row["runs"]) for row in rows(results).values()] == [0, 1]


@pytest.mark.parametrize(
    ("at", "verdict"),
    [
        ([400], "fine"),
        ([990, 1050, 1100], "fine"),
        ([400, 800, 1200], "noted"),
        ([1400], "noted"),
        ([1500], "failed"),
        ([100, 1200], "failed"),
        ([500, 1000, 1500], "failed"),
    ],
)
@pytest.mark.slow
def test_the_last_rollout_may_pass_the_budget(tmp_path, done, at, verdict):
    results = sweep(config(showing("mine", at=at), seeds=1), tmp_path)
    assert ["overran" in one["error"] for one in results["failures"]] == [True] * (
        verdict == "failed"
    )
    assert [one["decisions"] for one in results["overshoots"]] == at[-1:] * (verdict == "noted")


@pytest.mark.parametrize("copyable", [True, False])
@pytest.mark.parametrize(("decisions", "scored"), [(1000, "random"), (900, "scripted")])
def test_an_agent_is_scored_at_its_budget_or_else_as_its_method_returns(
    tmp_path, mine, decisions, scored, copyable
):
    def train(task, seed):
        agent = Changing("random")
        agent.extra = None if copyable else threading.Lock()
        yield decisions, agent
        agent.name = "scripted"

    row = rows(sweep(config(mine(train), seeds=1), tmp_path))["train"]
    assert row["win_rate"] == win_rate(scored, 40, 0)
    assert row["curve"]["win_rate"] == [win_rate("random", 20, MAX_SEED)]


def test_measuring_leaves_a_methods_random_numbers_alone(tmp_path, mine):
    draws = []

    class Drawing(Changing):
        def draw(self):
            globals_ = random.random(), np.random.random(), torch.rand(1).item()  # noqa: NPY002
            return *globals_, self.generator.random()

        def probabilities(self, observation):
            self.draw()
            return super().probabilities(observation)

    def train(task, seed):
        agent = Drawing("random")
        agent.generator = np.random.default_rng(seed)
        for decisions in (250, 500, 1000):
            draws.append(agent.draw())
            yield decisions, agent

    sweep(config(mine(train), seeds=1), tmp_path / "a")
    sweep(config(mine(train), settings=COMMON | {"curve_points": 1}, seeds=1), tmp_path / "b")
    assert draws[:3] == draws[3:] and len(set(draws)) == 3


@pytest.mark.slow
def test_only_what_is_missing_is_done_again(tmp_path, done, capsys):
    first = sweep(config(showing("a")), tmp_path)
    done.clear()
    assert sweep(config(showing("a")), tmp_path) == first and not done
    shutil.rmtree(tmp_path / "duel/a/seed-1")
    sweep(config(showing("a"), showing("b")), tmp_path)
    assert done == ["duel/a/seed-1", "duel/b/seed-0", "duel/b/seed-1"]
    before = tiny.contents(tmp_path / "duel/a")
    for changed, words in [
        (config(showing("a", agent="random")), "agent is novice, not random"),
        (config(showing("a"), settings=COMMON | {"steps": 9}), "steps is 1000, not 9"),
        (config(showing("a"), tasks=[tiny.DUEL | {"against": "novice"}]), "against is None"),
        (config({"name": "a", "train": "ppo,width=8,num_envs=64"}), "method is"),
    ]:
        done.clear()
        sweep(changed, tmp_path, seed=0)
        assert words in capsys.readouterr().err and "duel/a/seed-0" in done
        done.clear()
        assert sweep(config(showing("a")), tmp_path) == first and not done
    assert tiny.contents(tmp_path / "duel/a") == before


def test_a_failed_run_that_left_nothing_may_take_other_settings(tmp_path, done):
    assert sweep(config(showing("a", at=[250, 9000]), seeds=1), tmp_path)["failures"]
    results = sweep(config(showing("a", at=[500, 1000]), seeds=1), tmp_path)
    assert rows(results)["a"]["curve"]["steps"] == [500, 1000]


def test_a_method_that_resumes_keeps_its_curve(tmp_path, mine):
    def train(task, seed):
        saved = task.folder / "saved"
        if not saved.exists():
            yield 250, "random"
            saved.touch()
            yield 500, "random"
            raise RuntimeError("out of order")
        yield from [(500, "scripted"), (1000, "scripted")]

    assert sweep(config(mine(train), seeds=1), tmp_path)["failures"]
    details = tmp_path / "duel/train/seed-0/traceback.txt"
    assert 'raise RuntimeError("out of order")' in details.read_text()
    curve = rows(sweep(config(mine(train), seeds=1), tmp_path))["train"]["curve"]
    assert curve["steps"] == [250, 500, 1000]
    assert curve["win_rate"] == [win_rate("random", 20, MAX_SEED), 0.5, 0.5]
    assert not details.exists()


def test_the_first_format_of_measurements_is_still_read(tmp_path, done):
    (folder := tmp_path / "duel/mine/seed-0").mkdir(parents=True)
    stored = tiny.ROOT / "tests/data/formats/measurements-1.json"
    shutil.copy(stored, folder / "measurements.json")
    row = rows(sweep(config(tiny.SHOWING, seeds=1), tmp_path))["mine"]
    assert row["win_rate"] == json.loads(stored.read_text())["result"]["win_rate"]
    assert "duel/mine/seed-0" not in done


def test_agents_trained_elsewhere_get_a_pooled_row(tmp_path, done, policies):
    files = [shutil.copy(policies[0], tmp_path / "a.safetensors"), tmp_path / "b.safetensors"]
    asked = config({"name": "theirs", "agents": {"duel": files}})
    (failure,) = sweep(asked, tmp_path / "out")["failures"]
    assert failure["path"] == "duel/theirs/seed-1.json"
    shutil.copy(policies[1], files[1])
    done.clear()
    results = sweep(asked, tmp_path / "out")
    row = rows(results)["theirs"]
    assert set(done) == {failure["path"]} and row["ci95"] and row["curve"] is None
    assert row["win_rate"] == np.mean([win_rate(policies[seed], 40, seed) for seed in (0, 1)])
    assert [across["name"] for across in results["across_tasks"]] == ["theirs"]
    assert rows(sweep(asked, tmp_path / "out", seed=1))["theirs"]["runs"] == row["runs"]


def test_a_task_names_its_opponent(tmp_path, done, policies):
    opponent, out = shutil.copy(policies[0], tmp_path / "rival.safetensors"), tmp_path / "out"
    asked = tiny.config(tasks=[tiny.DUEL | {"against": opponent}], methods=["ppo", tiny.SHOWING])
    results = sweep(asked, out, seed=0)
    (task,), found = results["tasks"], rows(results)
    assert task["references"][1]["win_rate"] == win_rate("scripted", 200, 0, opponent)
    assert found["mine"]["win_rate"] == win_rate("novice", 20, 0, opponent)
    assert found["mine"]["curve"]["win_rate"][-1] == win_rate("novice", 10, MAX_SEED, opponent)
    assert found["ppo"]["win_rate"] == win_rate(out / "duel/ppo/seed-0", 20, 0, opponent)
    stored = out / "duel/ppo/seed-0/measurements.json"
    stored.write_text(json.dumps(json.loads(stored.read_text()) | {"result": None}))
    assert sweep(asked, out, seed=0) == results  # as if stopped between its end and its score
    shutil.copy(policies[1], opponent)
    for changed in (asked, tiny.config()):
        done.clear()
        assert not sweep(changed, out, seed=0)["failures"]
        assert {"duel/ppo/seed-0", "duel/references/scripted.json"} <= set(done)


@pytest.mark.slow
def test_methods_are_compared_with_the_baseline_at_the_same_point(tmp_path, done, capsys):
    methods = showing("weak", agent="random"), showing("one with a long name", agent="scripted")
    settings = {"eval_games": 200, "curve_games": 10}
    asked = config(
        *methods, tasks=[tiny.RING], settings=settings, grid={"steps": [10, 20]}, seeds=4
    )
    results = sweep(asked, tmp_path)
    found, (_, gap) = rows(results), results["differences"]
    assert (gap["name"], gap["baseline"]) == ("one with a long name, steps=20", "weak, steps=20")
    ours, theirs = found[gap["name"]], found[gap["baseline"]]
    assert gap["difference"] == pytest.approx(ours["win_rate"] - theirs["win_rate"])
    assert gap["regret_difference"] == pytest.approx(ours["regret"] - theirs["regret"])
    assert gap["difference_ci95"][0] > 0 > gap["regret_difference_ci95"][1]
    *_, last = csv.DictReader((tmp_path / "sweep.csv").read_text().splitlines())
    assert float(last["difference"]) == gap["difference"]
    print_sweep(results)
    shown = capsys.readouterr().out
    assert "difference from weak, steps=20" in shown and f"{gap['difference']:+.3f}" in shown
    assert max(map(len, shown.splitlines())) <= 80
    chosen = sweep(asked | {"baseline": "Weak, steps=10"}, tmp_path)["differences"]
    assert [one["baseline"] for one in chosen] == ["weak, steps=10"] * 3


def test_a_method_may_keep_to_some_tasks(tmp_path, done):
    asked = config(
        showing("all"), showing("some") | {"tasks": "Duel"}, tasks=[tiny.DUEL, tiny.RING]
    )
    results = sweep(asked | {"seeds": 1}, tmp_path)
    assert [len(task["ppo"]) for task in results["tasks"]] == [2, 1]
    assert [(one["name"], one["tasks"]) for one in results["across_tasks"]] == [("all", 2)]
