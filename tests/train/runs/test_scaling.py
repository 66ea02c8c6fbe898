"""A short run is given smaller rollouts and batches than its preset has."""

import csv

import pytest

from zoobreak import agents
from zoobreak.train import ppo
from zoobreak.train.console.presets import PRESETS
from zoobreak.train.methods.ppo.settings import resolve

FITTED = ("num_envs", "batch_size", "epochs", "learning_rate")


def fitted(config=None, **given):
    settings = resolve(config, given)
    return {name: getattr(settings, name) for name in FITTED}


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.yaml")))
def test_only_a_smaller_budget_changes_a_preset(preset):
    whole = resolve(preset, {})
    assert fitted(preset, steps=2 * whole.steps) == fitted(preset)
    short = fitted(preset, steps=whole.steps // 16)
    assert short["num_envs"] == round(whole.num_envs / 16)
    assert short["batch_size"] == whole.batch_size // 8
    assert short["epochs"] == 2 * whole.epochs
    assert short["learning_rate"] == pytest.approx(whole.learning_rate / 8**0.5, rel=0.05)
    task = {"game": whole.game, "rules": whole.rules, "network": whole.network}
    assert fitted(steps=whole.steps // 16, **task) == short
    assert fitted(preset, steps=1)["num_envs"] == 1


def test_a_users_network_is_fitted_as_the_plain_one_is():
    assert fitted(network="mine:build", steps=1e5) == fitted(network="mlp", steps=1e5)
    assert fitted(network="mlp", steps=1e5) != fitted(network="mlp")


@pytest.mark.parametrize("name", FITTED)
def test_what_a_flag_or_a_file_gives_is_kept(name, tmp_path):
    value = fitted()[name]
    assert fitted(steps=1e5)[name] != value
    assert fitted(steps=1e5, **{name: value})[name] == value
    assert fitted("voila_lours", steps=1e5, **{name: value})[name] == value
    (tmp_path / "mine.yaml").write_text(f"{name}: {value}\n")
    assert fitted(tmp_path / "mine.yaml", steps=1e5)[name] == value


def test_a_given_batch_keeps_the_presets_epochs_and_learning_rate():
    changes = {"batch_size": 256, "num_envs": 64}
    assert fitted(steps=1e5, **changes) == fitted() | changes


@pytest.mark.slow
def test_a_short_run_learns_within_its_budget(tmp_path):
    task = {"game": "voila_lours", "rules": {"num_players": 2, "paws": 2}}
    run = ppo.run(out=tmp_path, **task, steps=1e5, eval_games=2000, progress=False)
    *_, last = csv.DictReader((run / "progress.csv").read_text().splitlines())
    assert 100_000 <= int(last["steps"]) <= 110_000
    assert agents.read_evaluation(run / "evaluation.json")["results"][0].regret < 0.05
