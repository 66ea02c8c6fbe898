"""The track `offline`, and runs on a file of logged games."""

import hashlib
import inspect
import json
from importlib import import_module
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tests.train.sweeps import tiny
from zoobreak import agents, envs
from zoobreak.envs.inputs.factories import split_settings
from zoobreak.envs.inputs.files import read_results, read_yaml
from zoobreak.envs.inputs.parameters import guessed
from zoobreak.train import benchmark, run
from zoobreak.train.selfplay import Rollouts
from zoobreak.train.selfplay.datasets import logged_games
from zoobreak.train.tracks.results import PUBLISHED
from zoobreak.train.tracks.track import FOLDER, find_tracks, sweep_config

ROOT = Path(__file__).parents[3]
(TRACK,) = find_tracks("offline_v0")
ROWS = ["bc", "cql", "cql,penalty=0", "iql"]
TUNING = read_yaml(ROOT / "configs/sweeps/tuning_offline.yaml")
BRIEF = "rounds=2,updates=1,batch_size=8"


def dataset(task, seed):
    config = {"tasks": [TRACK.sweep_task(task)], "methods": ["bc"], "seeds": [seed]}
    (request,) = tiny.requests(config).values()
    return logged_games(request.data, request.game, request.seed, request.variants, request.rules)


def digest(batch):
    """The last bit of a logarithm may differ among machines, so probabilities are rounded."""
    arrays = {name: array for name, array in vars(batch).items() if name != "origin"}
    arrays["log_prob"] = np.exp(batch.log_prob.astype(float)).round(4)
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def published():
    (track,) = (one for one in read_results(PUBLISHED)["tracks"] if one["name"] == "offline")
    return {row["name"]: row for row in track["rows"]}


@pytest.mark.parametrize("task", TRACK.tasks, ids=lambda task: task.name)
@pytest.mark.parametrize("seed", [0, pytest.param(100, marks=pytest.mark.slow)])
def test_no_dataset_has_changed(task, seed):
    frozen = json.loads((ROOT / "tests/data/frozen_datasets.json").read_text())
    assert digest(dataset(task, seed)) == frozen[TRACK.title][task.name][str(seed)]


@pytest.mark.slow
@pytest.mark.parametrize("task", TRACK.tasks, ids=lambda task: task.name)
def test_the_published_regret_of_a_logger_is_what_its_games_show(task):
    batch = dataset(task, 0)
    values = agents.load("optimal", task.game, **task.rules).action_values(vars(batch))
    lost = np.bincount(batch.game, np.nanmax(values, 1) - values[range(len(batch)), batch.action])
    error = lost.std() / len(lost) ** 0.5
    assert published()["logger"]["parts"][task.name]["score"] == pytest.approx(
        lost.mean(), abs=4 * error
    )


def test_it_runs_only_when_it_is_named():
    assert "offline" not in [track.name for track in find_tracks(None)]


def test_tuning_tried_sixteen_candidates_each_on_the_tracks_datasets_and_another_seed():
    assert [task["data"] for task in TUNING["tasks"]] == [task.data for task in TRACK.tasks]
    assert [len(set(product(*one["grid"].values()))) for one in TUNING["methods"]] == [16] * 4
    requests = tiny.requests(TUNING | {"tasks": TUNING["tasks"][:1]}).values()
    assert [request.seed for request in requests] == [100] * 64


@pytest.mark.parametrize("row", ROWS)
def test_a_baseline_has_one_tried_setting_for_all_datasets_and_was_published_with_it(row):
    (entry,) = sweep_config([row], [TRACK], seeds=1)["methods"]
    by_task = guessed(read_yaml(FOLDER / "methods.yaml"))[row][TRACK.title]
    method, stated = split_settings(row)
    chosen = by_task["random"] | guessed(stated)
    assert list(by_task.values()) == [by_task["random"]] * len(TRACK.tasks)
    assert all(guessed(one) | guessed(stated) == chosen for one in entry["task_settings"].values())
    assert chosen in [
        guessed(split_settings(one["train"])[1] | dict(zip(one["grid"], point, strict=True)))
        for one in TUNING["methods"]
        if split_settings(one["train"])[0] == method
        for point in product(*one["grid"].values())
    ]
    assert all(chosen.items() <= one.items() for one in published()[row]["settings"].values())
    if not stated:
        defaults = inspect.signature(import_module(f"zoobreak.train.methods.{row}").train)
        assert {key: defaults.parameters[key].default for key in chosen} == chosen


def test_no_baseline_played_a_move_and_none_is_best_on_every_dataset():
    rows = [published()[name] for name in ROWS]
    assert all(row["moves_played"] == 0 and row["comparable"] for row in rows)
    best = {min(rows, key=lambda row: row["parts"][part]["score"])["name"] for part in TRACK.parts}
    assert len(best) > 1


def playing(task, seed):
    Rollouts(task.game, 1, seed=seed, **task.rules).collect("random")
    yield task.steps, "novice"


def simulating(task, seed):
    yield task.steps, "search,simulations=2"


def choosing(task, seed):
    agents.evaluate("novice", task.game, games=10, regret=False, **task.rules)
    yield task.steps, "novice"


def best(task, seed):
    yield task.steps, "optimal"


@pytest.mark.slow
@pytest.mark.usefixtures("quick", "no_picture")
def test_the_command_shows_the_logger_and_marks_all_that_leaves_the_data(tmp_path, capsys):
    cheats = [f"{__name__}:{name}" for name in ("playing", "choosing", "simulating", "best")]
    flags = ["--track", "offline", "--seeds", "1", "--out", str(tmp_path)]
    benchmark.main([f"cql,{BRIEF}", *cheats, *flags])
    assert "logger" in capsys.readouterr().out
    (track,) = read_results(tmp_path / "benchmark.json")["tracks"]
    caveats = [" ".join(c for c in row["caveats"] if "seeds" not in c) for row in track["rows"]]
    assert not caveats[0] and list(track["rows"][0]["parts"]) == list(TRACK.parts)
    for caveat, word in zip(
        caveats[1:], ["played", "played", "simulated", "optimal"], strict=False
    ):
        assert word in caveat


@pytest.mark.usefixtures("no_plot")
@pytest.mark.parametrize("method", ["bc", "cql", "iql"])
def test_a_users_file_gives_the_game_the_rules_and_the_observation(method, tmp_path):
    rules, out = {"num_players": 2, "rounds": 2, "zones": 2}, tmp_path / "run"
    rollouts = Rollouts("pingvasion", 5, "novice", seed=0, observation="history", **rules)
    rollouts.collect("scripted", epsilon=0.1).save(path := tmp_path / "games.npz")
    flags = ["--eval-games", "20", "--curve-games", "10", "--curve-points", "1"]
    run.main([f"{method},{BRIEF}", "--data", str(path), "--out", str(out), *flags])
    policy = agents.load(out, "pingvasion")
    assert policy.observation == "history"
    assert rules.items() <= policy.trained_rules[0].plain().items()


@pytest.mark.parametrize(
    ("method", "settings", "message"),
    [
        ("bc", {"game": "pingvasion"}, "not of pingvasion"),
        ("bc", {"rules": {"num_players": 3}}, "other rules"),
        ("bc", {"steps": 100}, "leave out steps"),
        ("bc", {"data": None}, "learns from logged games"),
        ("bc", {"data": __file__}, "foreign file"),
        ("dqn", {}, "takes no data"),
    ],
)
def test_data_that_does_not_fit_the_run_is_refused(method, settings, message, tmp_path):
    task = {"game": "voila_lours", "data": tmp_path / "games.npz"}
    Rollouts("voila_lours", 2, num_players=2).collect("random").save(task["data"])
    with pytest.raises(envs.InputError, match=message):
        run.run(method, tmp_path / "run", **task | settings)


def test_a_setting_has_its_tuning_however_its_number_is_written():
    entries = sweep_config(["cql,penalty=0", "cql,penalty=0.0", "cql"], [TRACK], 1)["methods"]
    whole, decimal, usual = (entry["task_settings"] for entry in entries)
    assert whole == decimal != usual
