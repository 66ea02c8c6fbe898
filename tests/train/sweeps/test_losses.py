"""Sweeps over variants and held-out rules, and their curves of regret and of the exact gain."""

import json

import numpy as np
import pytest
from matplotlib.figure import Figure

from tests.train.sweeps import tiny
from tests.train.sweeps.tiny import with_methods as config
from zoobreak import agents
from zoobreak.train.exploit import exploitability
from zoobreak.train.sweep import print_sweep, sweep
from zoobreak.train.sweeps.report.plot import curves_picture

RULES = {"num_players": 2, "tiles": [3, 2, 1, 1]}
TRAINING, HELD_OUT = [{"paws": 2}, {"tiles": [2, 2, 1, 1]}], [{"tokens": 4}, {"tokens": 7}]
MIX = {"name": "Mix", "game": "voila_lours", "rules": RULES, "variants": TRAINING}
ONE_ROUND = {"num_players": 2, "rounds": 1, "zones": 1}
SMALLEST = {"name": "Smallest", "game": "pingvasion", "rules": ONE_ROUND}
SMALL_PPO = {"name": "ppo", "train": "ppo", "settings": {"num_envs": 16, "width": 8}}
HANDED = []


@pytest.fixture
def panels(monkeypatch, done):
    """The panels of the sweep's last plot."""
    drawn = []

    def note(figure, *_, **__):
        drawn[:] = figure.axes

    monkeypatch.setattr("zoobreak.train.sweeps.report.plot.curves_picture", curves_picture)
    monkeypatch.setattr(Figure, "savefig", note)
    return drawn


def noting(task, seed):
    HANDED.append((task, [path.read_text() for path in task.folder.glob("*.json")]))
    yield task.steps // 2, "novice"
    yield task.steps, "optimal"


class Remembers:
    def initial_state(self, n):
        return np.zeros(n)

    def step(self, observation, state):
        masks = observation["action_mask"]
        return masks / masks.sum(axis=1, keepdims=True), state


def remembering(task, seed):
    yield task.steps, Remembers()


def test_a_method_gets_its_training_rules_and_is_scored_on_others(tmp_path, done):
    task = MIX | {"held_out": HELD_OUT}
    asked = config(f"{__name__}:noting", tiny.SHOWING, tasks=[task], seeds=1, references="novice")
    (found,) = sweep(asked, tmp_path)["tasks"]
    handed, files = HANDED[-1]
    assert handed.variants == [{"paws": 2}, {"tiles": (2, 2, 1, 1)}] and handed.rules["tokens"] == 9
    assert files and not any('"tokens":4' in "".join(text.split()) for text in files)
    assert [rules["tokens"] for rules in found["scored_on"]] == [4, 7]
    best, novice = found["ppo"]
    assert best["regret"] == 0 and best["regret_curve"]["mean"][0] > 0
    for row, games in ((novice["runs"][0], 40), (found["references"][-1], 200)):
        truth = agents.evaluate("novice", "voila_lours", games=games, variants=HELD_OUT, **RULES)
        assert row["regret"] == pytest.approx(truth.regret) and row["ci95"] == truth.ci95
        assert [v["regret"] for v in row["variants"]] == [v.regret for v in truth.variants]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("held_out", [None, HELD_OUT])
def test_ppo_trains_on_the_variants(held_out, tmp_path, done):
    results = sweep(config(SMALL_PPO, tasks=[MIX | {"held_out": held_out}], seeds=1), tmp_path)
    (run,) = results["tasks"][0]["ppo"][0]["runs"]
    with pytest.warns(UserWarning, match="nearest variant"):
        agents.load(tmp_path / run["path"], "voila_lours", tokens=4)
    agent = agents.load(tmp_path / run["path"], "voila_lours").unwrapped
    agent.trained_rules = ()
    truth = agents.evaluate(agent, "voila_lours", games=40, variants=held_out or TRAINING, **RULES)
    assert run["regret"] == truth.regret


@pytest.mark.parametrize("method", [tiny.SHOWING, SMALL_PPO])
@pytest.mark.parametrize("change", [{"variants": TRAINING[:1]}, {"held_out": HELD_OUT}])
@pytest.mark.slow
def test_other_variants_are_another_run(method, change, tmp_path, done):
    sweep(config(method, tasks=[MIX], seeds=1), tmp_path)
    assert not sweep(config(method, tasks=[MIX | change], seeds=1), tmp_path)["failures"]
    assert done.count(f"mix/{method['name']}/seed-0") == 2


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"variants": [{}, {"paws": 9}]}, "task 'Mix': variant 1"),
        ({"held_out": [{"paws": 9}]}, "held_out: variant 0"),
        ({"held_out": [{"paws": 3}, {"paws": 2}]}, "variant 1 is also among the rules of training"),
        ({"held_out": [{"num_players": 3}]}, "number of players"),
        ({"held_out": 0}, "must be a list"),
        ({"settings": {"variants": TRAINING}}, "variants belongs in a task"),
    ],
)
def test_bad_rules_are_named(change, cause):
    with pytest.raises(ValueError, match=cause):
        tiny.plan(config(SMALL_PPO, tasks=[MIX | change]))


def test_a_methods_settings_for_one_task():
    method = SMALL_PPO | {"task_settings": {"mix": {"epochs": 7, "width": 16}}}
    mix, duel = tiny.requests(config(method, tasks=[MIX, tiny.DUEL], seeds=1)).values()
    (alone,) = tiny.requests(config(SMALL_PPO, seeds=1)).values()
    assert (mix.settings["epochs"], mix.settings["width"], duel) == (7, 8, alone)
    with pytest.raises(ValueError, match="unknown task 'mixx'"):
        tiny.plan(config(SMALL_PPO | {"task_settings": {"mixx": {}}}, tasks=[MIX]))


def test_the_exact_gain_is_followed_reported_and_plotted(tmp_path, panels, capsys):
    results = sweep(config(tiny.SHOWING, SMALL_PPO, tasks=[SMALLEST]), tmp_path, progress=True)
    (task,) = results["tasks"]
    (novice, ppo), (random, _) = task["ppo"], task["references"]
    truth = exploitability("novice", "pingvasion", **ONE_ROUND)["gain"]
    assert novice["gain"] == truth and novice["gain_curve"]["mean"] == [truth, truth]
    assert random["gain"] == pytest.approx(0.400623, abs=1e-6)  # from a separate implementation
    run = ppo["runs"][0]
    assert run["gain"] == exploitability(tmp_path / run["path"], "pingvasion")["gain"]
    assert results["differences"][0]["gain_difference"] == pytest.approx(ppo["gain"] - truth)
    assert f"exploitability {truth:.4f}" in " ".join(capsys.readouterr().err.split())
    print_sweep(results)
    assert f"{truth:.4f}" in capsys.readouterr().out
    assert "gain" in (tmp_path / "sweep.csv").read_text()
    assert "exploitability" in (tmp_path / "sweep.md").read_text()
    axes = panels[0]
    assert "exploitability" in axes.get_ylabel() and axes.get_yscale() == "log"
    assert [truth, truth] in [list(line.get_ydata()) for line in axes.lines]


def test_an_agent_with_memory_has_no_gain_and_fails_only_if_one_is_asked_for(tmp_path, panels):
    method = f"{__name__}:remembering"
    results = sweep(config(method, tasks=[SMALLEST], seeds=1), tmp_path / "free")
    assert not results["failures"] and "gain" not in results["tasks"][0]["ppo"][0]
    assert panels[0].get_yscale() == "linear"
    asked = config(method, tasks=[SMALLEST | {"settings": {"gain_points": 1}}], seeds=1)
    assert "has memory" in sweep(asked, tmp_path / "asked")["failures"][0]["error"]


def test_a_sweep_without_such_curves_is_still_shown(capsys):
    old = json.loads((tiny.ROOT / "tests/data/formats/sweep-1/sweep.json").read_text())
    print_sweep(old)
    assert old["tasks"][0]["name"] in capsys.readouterr().out


def test_a_reference_that_was_scored_without_its_gain_gets_it_later(tmp_path, done):
    asked = config({"name": "old", "agents": "novice"}, tasks=[SMALLEST], seeds=1)
    without = asked | {"settings": asked["settings"] | {"gain_points": 0}}
    assert "gain" not in sweep(without, tmp_path)["tasks"][0]["references"][0]
    (task,) = sweep(asked, tmp_path)["tasks"]
    assert all("gain" in row for row in (*task["references"], *task["ppo"]))
